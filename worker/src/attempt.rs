//! Running a claimed job while both of its leases are renewed.

use std::{any::Any, pin::pin, sync::Arc, time::Duration};

use reportq_jobs::{Context, JobError, Progress};
use reportq_shared::{
    message::{self, UNDECODABLE},
    store::Claim,
};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use tracing::Instrument;

use crate::{Worker, lease::Held};

/// How often a running job's progress, and any cancel, is looked at.
const TICK: Duration = Duration::from_millis(100);

/// After this many attempts at no charge, a job that claims an outage is doubted.
const FREE_ATTEMPTS: i64 = 10;

/// Why an attempt has no result.
#[derive(Debug)]
pub enum Failure {
    Job(JobError),
    /// The worker is stopping.
    GivenBack,
}

impl Worker {
    pub(crate) async fn attempt(self: &Arc<Self>, claim: &Arc<Claim>, held: &mut Held<'_>) -> Result<Value, Failure> {
        self.pulse.started(claim);
        let (began, progress) = (Instant::now(), Arc::new(Progress::default()));
        // A task of its own, so that a panic ends this job alone and a busy job cannot delay its renewals.
        let mut job = tokio::spawn(self.clone().run_job(claim.clone(), progress.clone()).in_current_span());
        let run = async {
            let result = tokio::select! {
                biased;
                ended = &mut job => ended.unwrap_or_else(|error| Err(panicked(error.try_into_panic().ok()))).map_err(Failure::Job),
                why = self.keep_lease(claim, &progress) => Err(why),
            };
            progress.stop();
            job.abort();
            result
        };
        let result = held.hidden_during(pin!(run)).await;
        metrics::histogram!("reportq_running_seconds").record(began.elapsed());
        let Err(Failure::Job(JobError::Outage(error))) = result else { return result };
        // When the services answer everyone but this job, time after time, the trouble is the job's: an unreadable file, say.
        if claim.attempt - claim.spent >= FREE_ATTEMPTS
            && held.hidden_during(Box::pin(self.check_services()).as_mut()).await.is_ok()
        {
            return Err(Failure::Job(JobError::Passing(error)));
        }
        self.pulse.outage();
        Err(Failure::Job(JobError::Outage(error)))
    }

    async fn run_job(self: Arc<Self>, claim: Arc<Claim>, progress: Arc<Progress>) -> Result<Value, JobError> {
        let context = Context {
            state: self.state.clone(),
            id: claim.id.clone(),
            seq: claim.seq,
            attempt: claim.attempt,
            progress,
        };
        let Some(text) = &claim.text else {
            let params = serde_json::from_str(&claim.params).map_err(|error| JobError::Permanent(error.to_string()))?;
            return self.registry.run(&claim.kind, params, &context).await;
        };
        // An outside producer's text is read on each attempt: new settings or a new release may now understand it.
        let message = message::decode(text, self.jobs.default_kind.as_deref()).map_err(JobError::Permanent)?;
        if claim.kind == UNDECODABLE {
            Box::pin(self.claimant.relabel(&claim, &message))
                .await
                .map_err(|error| JobError::Outage(error.to_string()))?;
        }
        if let Some(version) = message.v.filter(|version| *version != message::VERSION) {
            let known = message::VERSION;
            return Err(JobError::Passing(format!(
                "The message has version {version}, and this worker knows {known}."
            )));
        }
        self.registry.run(&message.kind, message.params, &context).await
    }

    /// Renews the lease in the database and writes progress with it. Returns when the job has to stop.
    async fn keep_lease(&self, claim: &Claim, progress: &Progress) -> Failure {
        let (lease, limit) = (self.jobs.lease, self.settings.job_timeout);
        let began = Instant::now();
        let (mut renewed, mut written) = (began, (0, None));
        loop {
            sleep(TICK).await;
            if self.give_back.is_cancelled() {
                return Failure::GivenBack;
            }
            if began.elapsed() >= limit {
                return Failure::Job(JobError::Passing(format!(
                    "The job timed out after {limit:?} (REPORTQ_JOB_TIMEOUT)."
                )));
            }
            // Any cancel makes every running job renew, and the one that was cancelled is refused.
            let news = (progress.thousandths(), Some(self.pulse.cancels()));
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
}

fn panicked(payload: Option<Box<dyn Any + Send>>) -> JobError {
    let text = payload.as_ref().and_then(|payload| {
        payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str))
    });
    JobError::Passing(format!("The job panicked: {}", text.unwrap_or("no message")))
}
