//! What a worker tells the database about itself, and what it hears back: pauses, cancels, outages and the time.

use std::{
    sync::{Mutex, MutexGuard, PoisonError, atomic::Ordering::Relaxed},
    time::Duration,
};

use reportq_shared::{
    Time,
    queue::QueuePair,
    runtime::telemetry::prometheus,
    store::{self, Claim, Control, Delivery, Ending, Heartbeat, Next, Starts},
};
use tokio::time::{sleep, timeout};

use crate::Worker;

const POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Vitals(Mutex<Readings>);

#[derive(Default)]
struct Readings {
    control: Control,
    /// When the database last answered after a gap, on its own clock.
    back_in_touch_at: Time,
    outage: bool,
    starts: Starts,
}

impl Vitals {
    fn readings(&self) -> MutexGuard<'_, Readings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cancels(&self) -> i64 {
        self.readings().control.cancels
    }

    /// As of the last poll, and so never ahead of the database, whatever this machine's clock says.
    pub fn database_time(&self) -> Time {
        self.readings().control.now
    }

    /// Stops the worker from receiving until the database and the file store both answer.
    pub fn note_outage(&self) {
        self.readings().outage = true;
    }

    /// Whether this worker has lately been cut off for long enough that a healthy worker's lease could have lapsed.
    pub fn was_out_of_touch(&self, now: Time, lease: Duration) -> bool {
        let readings = self.readings();
        is_gap(readings.control.now, now, lease) || now < readings.back_in_touch_at + lease / 2
    }
}

/// A lease is renewed when a third of it has gone, so only a longer silence than the rest lets it lapse.
fn is_gap(earlier: Time, later: Time, lease: Duration) -> bool {
    earlier != Time::default() && Duration::from_millis(later.0.abs_diff(earlier.0)) > lease * 2 / 3
}

impl Worker {
    /// Runs for ever: one poll for all of this worker's jobs, and a heartbeat.
    pub(crate) async fn keep_in_touch(&self) {
        let listen = async {
            loop {
                if let Ok(control) = self.services.store.control().await {
                    self.hear(control);
                }
                sleep(POLL).await;
            }
        };
        let speak = async {
            loop {
                self.beat().await;
                if self.state.threads.are_stuck() {
                    self.stop.cancel();
                }
                sleep(Heartbeat::EVERY).await;
            }
        };
        tokio::join!(listen, speak);
    }

    fn hear(&self, control: Control) {
        let mut readings = self.vitals.readings();
        if is_gap(readings.control.now, control.now, self.lease) {
            readings.back_in_touch_at = control.now;
        }
        // After the clock was set back, the old evidence would lie in the future.
        if control.now < readings.control.now {
            self.consumers.iter().for_each(|consumer| consumer.passed_at.store(0, Relaxed));
        }
        readings.control = control;
    }

    async fn beat(&self) {
        let consumers = self.consumers.iter().map(|consumer| store::Consumer {
            queue: &consumer.queue.name,
            address: consumer.queue.work.address(),
            slots: consumer.slots.count as u32,
            passed_at: consumer.passed_at.load(Relaxed),
        });
        let starts = std::mem::take(&mut self.vitals.readings().starts);
        let beat = Heartbeat { name: &self.name, consumers: consumers.collect(), starts };
        if let Err(error) = self.services.store.heartbeat(beat).await {
            tracing::warn!("cannot record a heartbeat: {error}");
            self.vitals.note_outage();
        }
    }

    pub(crate) async fn sign_off(&self) {
        let goodbye = async {
            self.beat().await;
            self.services.store.sign_off(&self.name).await
        };
        _ = timeout(Duration::from_secs(1), goodbye).await;
    }

    /// Waits out an outage, and a pause of the embedded queue. A paused queue on Azure is emptied into the outbox.
    pub(crate) async fn wait_until_fit(&self, queue: &QueuePair) {
        while !queue.work.backend().on_azure && self.vitals.readings().control.is_paused(&queue.name) {
            sleep(POLL).await;
        }
        while self.vitals.readings().outage {
            match self.check_services().await {
                Ok(()) => self.vitals.readings().outage = false,
                Err(error) => {
                    tracing::warn!("not receiving: {error}");
                    sleep(10 * POLL).await;
                }
            }
        }
    }

    pub(crate) async fn check_services(&self) -> anyhow::Result<()> {
        self.services.store.check().await?;
        Ok(self.services.files.check().await?)
    }

    pub(crate) fn note_started(&self, claim: &Claim, delivery: &Delivery) {
        let waited = claim.started_at.since(claim.due_at);
        tracing::debug!(waited_ms = waited.as_millis(), "started");
        prometheus::attempt_started(&self.services.config, delivery, waited);
        let starts = &mut self.vitals.readings().starts;
        starts.count += 1;
        starts.waited_ms += waited.as_millis() as i64;
    }

    pub(crate) fn note_ended(&self, ending: &Ending, delivery: &Delivery) {
        let (outcome, error) = (ending.outcome.as_str(), ending.error.as_deref());
        match ending.next {
            Next::RetryAfter(delay) | Next::RetryWithinLimits(delay) if error.is_some() => {
                tracing::warn!(outcome, error, ?delay, "will be tried again");
            }
            Next::RetryAfter(_) | Next::RetryWithinLimits(_) | Next::AwaitChildren => {
                tracing::info!(outcome, "will run later")
            }
            Next::Poison(_) => tracing::warn!(outcome, error, "poisoned"),
            Next::Succeed(_) | Next::Cancel => tracing::info!(outcome, "finished"),
        }
        prometheus::attempt_ended(&self.services.config, delivery, ending);
    }
}
