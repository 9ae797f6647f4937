//! The worker's loop, once for each queue: wait for free slots, receive that many messages, and start a task for each.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use reportq_shared::{Time, queue::QueuePair};
use tokio::time::sleep;

use crate::{
    Worker,
    slots::{Slot, Slots},
};

/// The worker as a reader of one queue.
pub struct Consumer {
    pub queue: QueuePair,
    pub slots: Slots,
    /// The queue has handed out everything that was sent before this time, on the database's clock. The sweep takes
    /// that as evidence of lost messages.
    pub passed_at: AtomicI64,
}

impl Consumer {
    pub fn new(queue: QueuePair, slots: u32) -> Self {
        Self { slots: Slots::new(slots as usize, queue.work.backend()), queue, passed_at: AtomicI64::default() }
    }

    pub fn passed(&self, time: Time) {
        self.passed_at.fetch_max(time.0, Relaxed);
    }
}

impl Worker {
    /// Returns when the worker is asked to stop. A receive that is under way is never dropped with its messages.
    pub(crate) async fn receive(self: &Arc<Self>, consumer: &Arc<Consumer>) {
        let queue = &consumer.queue.work;
        self.stop.run_until_cancelled(self.wait_for_demand(consumer)).await;
        let mut empty = 0;
        while let Some(slots) = self.stop.run_until_cancelled(self.free_slots(consumer)).await {
            let (room, asked_at) = (slots.len(), self.vitals.database_time());
            let messages = match queue.receive(room, self.lease).await {
                Ok(messages) => messages,
                Err(error) => {
                    tracing::warn!("cannot receive: {error}");
                    drop(slots);
                    self.stop.run_until_cancelled(sleep(Duration::from_secs(2))).await;
                    continue;
                }
            };
            let received = messages.len();
            for (message, slot) in messages.into_iter().zip(slots) {
                self.tasks.spawn(self.clone().handle(consumer.clone(), message, slot));
            }

            if received == 0 {
                consumer.passed(asked_at);
            }
            empty = if received == 0 { empty + 1 } else { 0 };
            if received < room {
                self.stop.run_until_cancelled(queue.idle(empty)).await;
            }
        }
    }

    /// At least one, once the worker is fit to work.
    async fn free_slots(&self, consumer: &Consumer) -> Vec<Slot> {
        consumer.slots.wait_for_one().await;
        self.wait_until_fit(&consumer.queue).await;
        consumer.slots.take_free(&self.company).await
    }

    /// A queue on demand is neither created nor polled until it has had a job.
    async fn wait_for_demand(&self, consumer: &Consumer) {
        let name = &consumer.queue.name;
        while self.services.config.queues[name].on_demand
            && !self.services.store.has_had_jobs(name).await.unwrap_or(false)
        {
            sleep(Duration::from_millis(500)).await;
        }
    }
}
