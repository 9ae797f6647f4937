//! Running a claimed job while its lease is renewed.

use std::{any::Any, sync::Arc, time::Duration};

use reportq_jobs::{Context, JobError, Progress};
use reportq_shared::{
    message::{self, UNDECODABLE},
    store::{Claim, Delivery},
};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use tracing::Instrument;

use crate::{Worker, decide, family::StoredFamily};

/// How often a running job's progress, and any cancel, is looked at.
const TICK: Duration = Duration::from_millis(100);

/// How often a running job's log is saved.
const LOG_EVERY: Duration = Duration::from_secs(1);

/// How an attempt went.
pub struct Run {
    pub result: Result<Value, Failure>,
    pub length: Duration,
    pub saved_a_file: bool,
    /// For a job that reports an outage time after time: the database and the file store both answer.
    pub outage_is_its_own: bool,
}

/// Why an attempt has no result.
#[derive(Debug)]
pub enum Failure {
    Job(JobError),
    /// The worker is stopping.
    GivenBack,
}

impl Worker {
    pub(crate) async fn attempt(self: &Arc<Self>, claim: &Arc<Claim>, delivery: &Arc<Delivery>) -> Run {
        self.note_started(claim, delivery);
        let (began, progress) = (Instant::now(), Arc::new(Progress::default()));
        // A task of its own, so that a panic ends this job alone and a busy job cannot delay its renewals.
        let mut job =
            tokio::spawn(self.clone().run_job(claim.clone(), delivery.clone(), progress.clone()).in_current_span());
        let result = tokio::select! {
            biased;
            ended = &mut job => ended.unwrap_or_else(|error| Err(panicked(error.try_into_panic().ok()))).map_err(Failure::Job),
            why = self.keep_lease(claim, &delivery.ticket.kind, &progress) => Err(why),
            never = self.keep_log(claim, &progress) => match never {},
        };
        progress.stop();
        job.abort();
        let length = began.elapsed();
        self.save_log(claim, &progress, 0).await;

        let mut outage_is_its_own = false;
        if let Err(Failure::Job(JobError::Outage(_))) = result {
            outage_is_its_own = decide::doubts_outage(claim) && Box::pin(self.check_services()).await.is_ok();
            self.vitals.note_outage();
        }
        Run { result, length, saved_a_file: progress.saved_a_file(), outage_is_its_own }
    }

    async fn run_job(
        self: Arc<Self>,
        claim: Arc<Claim>,
        delivery: Arc<Delivery>,
        progress: Arc<Progress>,
    ) -> Result<Value, JobError> {
        let context = Context {
            state: self.state.clone(),
            id: claim.id.clone(),
            seq: claim.seq,
            attempt: claim.attempt,
            tries: claim.attempts_charged,
            progress,
            family: Box::new(StoredFamily { worker: self.clone(), parent: claim.clone() }),
        };
        if let Some(text) = &claim.text {
            let message = Box::pin(self.read_outside_message(&claim, &delivery, text)).await?;
            return self.registry.run(&message.kind, message.params, &context).await;
        }
        // The claim has matched these with the row's.
        let params =
            serde_json::from_str(&delivery.ticket.params).map_err(|error| JobError::Permanent(error.to_string()))?;
        self.registry.run(&delivery.ticket.kind, params, &context).await
    }

    /// An outside producer's text is read on each attempt: new settings or a new release may now understand it.
    async fn read_outside_message(
        &self,
        claim: &Claim,
        delivery: &Delivery,
        text: &str,
    ) -> Result<message::Message, JobError> {
        let message = self.services.config.decode(&delivery.queue, text).map_err(JobError::Permanent)?;
        if delivery.ticket.kind == UNDECODABLE {
            self.services.store.relabel(claim, &message).await.map_err(|error| JobError::Outage(error.to_string()))?;
        } else if let Some(id) = message.id.as_ref().filter(|id| **id != claim.id) {
            let why =
                format!("The id \"{id}\" already names a job with another kind or other params. An id names one job.");
            return Err(JobError::Permanent(why));
        }
        if let Some(version) = message.v.filter(|version| *version != message::VERSION) {
            let known = message::VERSION;
            return Err(JobError::Passing(format!(
                "The message has version {version}, and this worker knows {known}."
            )));
        }
        Ok(message)
    }

    /// Renews the lease in the database and writes progress with it. Returns when the job has to stop.
    async fn keep_lease(&self, claim: &Claim, kind: &str, progress: &Progress) -> Failure {
        let (lease, began) = (self.lease, Instant::now());
        let limit = self.terms(kind).timeout;
        let (mut renewed, mut written) = (began, (0, None));
        loop {
            sleep(TICK).await;
            if self.give_back.is_cancelled() {
                return Failure::GivenBack;
            }
            if began.elapsed() >= limit {
                let why = format!("The job timed out after {limit:?} (its kind's timeout, or REPORTQ_JOB_TIMEOUT).");
                return Failure::Job(JobError::Passing(why));
            }
            // Any cancel makes every running job renew, and the one that was cancelled is refused.
            let news = (progress.thousandths(), Some(self.vitals.cancels()));
            if news == written && renewed.elapsed() < lease / 3 {
                continue;
            }
            let asked = Instant::now();
            match timeout(lease / 3, self.claimant.renew(claim, news.0)).await {
                Ok(Ok(true)) => (renewed, written) = (asked, news),
                // The fence will refuse this ending too.
                Ok(Ok(false)) => return Failure::GivenBack,
                _ if renewed.elapsed() < lease => {}
                _ => {
                    return Failure::Job(JobError::Outage(
                        "The database did not answer before the lease ran out.".into(),
                    ));
                }
            }
        }
    }

    /// So that the page shows the log while the job runs, and a lost attempt keeps it.
    async fn keep_log(&self, claim: &Claim, progress: &Progress) -> std::convert::Infallible {
        let mut saved = 0;
        loop {
            sleep(LOG_EVERY).await;
            saved = self.save_log(claim, progress, saved).await;
        }
    }

    /// Saves the log if it has grown past `saved` bytes, and returns how many are saved now.
    async fn save_log(&self, claim: &Claim, progress: &Progress, saved: usize) -> usize {
        let Some(log) = progress.log_beyond(saved) else { return saved };
        let length = log.len();
        let written = Box::pin(self.claimant.save_log(claim, log)).await;
        written.inspect_err(|error| tracing::warn!("cannot save the job's log: {error}")).map_or(saved, |()| length)
    }
}

fn panicked(payload: Option<Box<dyn Any + Send>>) -> JobError {
    let text = payload.as_ref().and_then(|payload| {
        payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str))
    });
    JobError::Passing(format!("The job panicked: {}", text.unwrap_or("no message")))
}
