//! The worker's loop: wait for free slots, receive that many messages, and start a task for each.

use std::{sync::Arc, time::Duration};

use reportq_shared::Time;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{sleep, timeout},
};

use crate::Worker;

/// A worker with this many slots fills half of them at a time. A receive is then worth its cost, and one half runs
/// while the other commits.
const MANY_SLOTS: usize = 32;

impl Worker {
    /// Returns when the worker is asked to stop. A receive that is under way is never dropped with its messages.
    pub(crate) async fn receive(self: &Arc<Self>) {
        let queue = &self.services.queue;
        let mut empty = 0;
        while let Some(mut slots) = self.stop.run_until_cancelled(self.free_slots()).await {
            let (room, asked_at) = (slots.num_permits(), Time::now());
            let messages = match queue.receive(room, self.jobs.lease).await {
                Ok(messages) => messages,
                Err(error) => {
                    tracing::warn!("cannot receive: {error}");
                    drop(slots);
                    self.stop.run_until_cancelled(sleep(Duration::from_secs(2))).await;
                    continue;
                }
            };
            self.pulse.passed(messages.iter().map(|message| message.inserted_at).max().unwrap_or(asked_at));
            let received = messages.len();
            for message in messages {
                let slot = slots.split(1).expect("a queue returns no more than it was asked for");
                self.tasks.spawn(self.clone().handle(message, slot));
            }
            drop(slots);

            empty = if received == 0 { empty + 1 } else { 0 };
            if received < room {
                self.stop.run_until_cancelled(queue.idle(empty)).await;
            }
        }
    }

    /// Takes every free slot, up to one receive's worth, once the worker is fit to work.
    async fn free_slots(&self) -> OwnedSemaphorePermit {
        let (backend, all) = (self.services.queue.backend(), self.settings.slots() as usize);
        let mut most = backend.batch;
        if all >= MANY_SLOTS {
            _ = timeout(backend.linger, self.slots.acquire_many((all.min(most) / 2) as u32)).await;
            most = most.min(all / 2);
        }
        let mut slots = self.take_slots(1).await;
        self.until_fit().await;
        // Slots that are freed by one commit come back one by one; let them all arrive.
        tokio::task::yield_now().await;
        let more = self.slots.available_permits().min(most - 1);
        if let Ok(more) = self.slots.clone().try_acquire_many_owned(more as u32) {
            slots.merge(more);
        }
        slots
    }

    /// First come, first served: while a task waits for all the slots, nothing more is received.
    pub(crate) async fn take_slots(&self, count: u32) -> OwnedSemaphorePermit {
        self.slots.clone().acquire_many_owned(count).await.expect("the slots are never closed")
    }
}
