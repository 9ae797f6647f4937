//! What a worker tells the database about itself, and what it hears back: pauses, cancels and outages.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use reportq_shared::{
    Time,
    job::Outcome,
    store::{Claim, Control, Ending, Heartbeat, Next, Tally},
};
use tokio::time::{sleep, timeout};

use crate::Worker;

const POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Pulse(Mutex<Readings>);

#[derive(Default)]
struct Readings {
    control: Control,
    outage: bool,
    passed_at: Time,
    tally: Tally,
}

impl Pulse {
    fn readings(&self) -> MutexGuard<'_, Readings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cancels(&self) -> i64 {
        self.readings().control.cancels
    }

    /// Stops the worker from receiving until the database and the file store both answer.
    pub fn outage(&self) {
        self.readings().outage = true;
    }

    /// The queue has handed out everything from before `time`. The sweep takes this as evidence of lost messages.
    pub fn passed(&self, time: Time) {
        let mut readings = self.readings();
        readings.passed_at = readings.passed_at.max(time);
    }

    pub fn started(&self, claim: &Claim) {
        tracing::debug!(waited_ms = claim.waited_ms, "started");
        metrics::histogram!("reportq_waiting_seconds").record(claim.waited_ms as f64 / 1000.0);
        let tally = &mut self.readings().tally;
        tally.started += 1;
        tally.waited_ms += claim.waited_ms;
    }

    pub fn ended(&self, ending: &Ending) {
        let (outcome, error) = (ending.outcome.as_str(), ending.error.as_deref());
        match ending.next {
            Next::RetryAfter(delay) => tracing::warn!(outcome, error, ?delay, "will be tried again"),
            Next::Poison(_) => tracing::warn!(outcome, error, "poisoned"),
            Next::Succeed(_) | Next::Cancel => tracing::info!(outcome, "finished"),
        }
        metrics::counter!("reportq_attempts_total", "outcome" => outcome).increment(1);
        let tally = &mut self.readings().tally;
        tally.succeeded += i64::from(ending.outcome == Outcome::Succeeded);
        tally.failed += i64::from(ending.outcome == Outcome::Failed);
    }
}

impl Worker {
    /// Runs for ever: one poll for all of this worker's jobs, and a heartbeat.
    pub(crate) async fn keep_in_touch(&self) {
        let listen = async {
            loop {
                if let Ok(control) = self.services.store.control().await {
                    self.pulse.readings().control = control;
                }
                sleep(POLL).await;
            }
        };
        let speak = async {
            loop {
                self.beat().await;
                sleep(Heartbeat::EVERY).await;
            }
        };
        tokio::join!(listen, speak);
    }

    async fn beat(&self) {
        let (passed_at, tally) = {
            let mut readings = self.pulse.readings();
            (readings.passed_at, std::mem::take(&mut readings.tally))
        };
        let beat = Heartbeat { name: &self.name, slots: self.settings.slots() as usize, passed_at, tally };
        if let Err(error) = self.services.store.heartbeat(beat).await {
            tracing::warn!("cannot record a heartbeat: {error}");
            self.pulse.outage();
        }
    }

    pub(crate) async fn sign_off(&self) {
        let goodbye = async {
            self.beat().await;
            self.services.store.sign_off(&self.name).await
        };
        _ = timeout(Duration::from_secs(1), goodbye).await;
    }

    /// Waits out a pause or an outage.
    pub(crate) async fn until_fit(&self) {
        while self.pulse.readings().control.paused {
            sleep(POLL).await;
        }
        if std::mem::take(&mut self.pulse.readings().outage) {
            while let Err(error) = self.check_services().await {
                tracing::warn!("not receiving: {error}");
                sleep(10 * POLL).await;
            }
        }
    }

    pub(crate) async fn check_services(&self) -> anyhow::Result<()> {
        self.services.store.check().await?;
        Ok(self.services.files.check().await?)
    }
}
