//! A message in hand. The one place that knows its newest receipt.

use std::{pin::Pin, time::Duration};

use reportq_shared::queue::{Queue, QueueError, Receipt};
use tokio::time::{Instant, sleep_until, timeout};

pub struct InHand<'a> {
    queue: &'a dyn Queue,
    receipt: Receipt,
    lease: Duration,
    renew_at: Instant,
}

impl<'a> InHand<'a> {
    pub fn new(queue: &'a dyn Queue, receipt: Receipt, lease: Duration) -> Self {
        Self { queue, receipt, lease, renew_at: Instant::now() + lease / 3 }
    }

    pub fn is_on_azure(&self) -> bool {
        self.queue.backend().on_azure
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
        let lease = self.lease;
        self.renew_at = Instant::now() + lease / 3;
        match timeout(lease / 2, self.queue.hide(&self.receipt, lease)).await {
            Ok(Ok(receipt)) => self.receipt = receipt,
            Ok(Err(error)) => note("renew", &error),
            Err(_) => note("renew", &QueueError::Unavailable("no answer in time".into())),
        }
    }

    /// Lets the message come back after `delay`. If this fails, it comes back when its lease ends.
    pub async fn hide(self, delay: Duration) {
        if let Err(error) = self.queue.hide(&self.receipt, delay).await {
            note("put back", &error);
        }
    }

    /// If this fails, the message comes back, finds its job finished, and is deleted then.
    pub async fn delete(self) {
        if let Err(error) = self.queue.delete(&self.receipt).await {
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
