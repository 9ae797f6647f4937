//! A message in hand. The one place that knows its newest receipt.

use std::{
    pin::{Pin, pin},
    time::Duration,
};

use reportq_shared::queue::{QueueError, Receipt};
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, sleep_until, timeout},
};

use crate::Worker;

pub struct Held<'a> {
    worker: &'a Worker,
    receipt: Receipt,
    renew_at: Instant,
    slots: Option<OwnedSemaphorePermit>,
}

impl<'a> Held<'a> {
    pub fn new(worker: &'a Worker, receipt: Receipt, slot: OwnedSemaphorePermit) -> Self {
        Self { worker, receipt, renew_at: Instant::now() + worker.jobs.lease / 3, slots: Some(slot) }
    }

    /// Keeps the message hidden until `work` is done.
    ///
    /// A renewal that fails stops nothing: the row's lease decides who owns the job.
    pub async fn hidden_during<T>(&mut self, mut work: Pin<&mut impl Future<Output = T>>) -> T {
        loop {
            tokio::select! {
                biased;
                done = &mut work => return done,
                () = sleep_until(self.renew_at) => {}
            }
            // A renewal in flight is waited for, since it brings the receipt that the delete needs.
            let mut renewal = Box::pin(self.renew());
            tokio::select! {
                done = &mut work => {
                    renewal.await;
                    return done;
                }
                () = &mut renewal => {}
            }
        }
    }

    async fn renew(&mut self) {
        let lease = self.worker.jobs.lease;
        self.renew_at = Instant::now() + lease / 3;
        match timeout(lease / 2, self.worker.services.queue.hide(&self.receipt, lease)).await {
            Ok(Ok(receipt)) => self.receipt = receipt,
            Ok(Err(error)) => note("renew", &error),
            Err(_) => note("renew", &QueueError::Unavailable("no answer in time".into())),
        }
    }

    /// Waits until this is the only job in the worker, or until the worker stops.
    pub async fn take_every_slot(&mut self) {
        let worker = self.worker;
        // Two that each kept a slot would wait for each other for ever.
        self.slots = None;
        let every_slot = worker.stop.run_until_cancelled(worker.take_slots(worker.settings.slots()));
        self.slots = self.hidden_during(pin!(every_slot)).await;
    }

    /// Lets the message come back after `delay`. If this fails, it comes back when its lease ends.
    pub async fn hide(self, delay: Duration) {
        if let Err(error) = self.worker.services.queue.hide(&self.receipt, delay).await {
            note("put back", &error);
        }
    }

    /// If this fails, the message comes back, finds its job finished, and is deleted then.
    pub async fn delete(self) {
        if let Err(error) = self.worker.services.queue.delete(&self.receipt).await {
            note("delete", &error);
        }
    }
}

fn note(action: &str, error: &QueueError) {
    match error {
        QueueError::Stale => tracing::debug!("cannot {action} the message: {error}"),
        _ => tracing::warn!("cannot {action} the message: {error}"),
    }
}
