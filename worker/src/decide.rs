//! What becomes of a job after an attempt. Every retry and every poisoning is decided here, by pure functions.

use std::time::Duration;

use reportq_jobs::JobError;
use reportq_shared::{
    job::Outcome,
    store::{Claim, Ending, Next, Standing},
};

use crate::attempt::{Failure, Run};

const LONGEST_BACK_OFF: Duration = Duration::from_secs(3600);

/// The longest that a job waits after an outage, however many it has met.
const LONGEST_AFTER_OUTAGE: Duration = Duration::from_secs(30);

const LONGEST_DEFERRAL: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// After this many attempts in a row at no charge, a job that claims an outage is doubted.
const FREE_ATTEMPTS: i64 = 10;

/// The most bytes of JSON in a result, or in an error's data.
const LARGEST_JSON: usize = 1024 * 1024;

/// A kind's policy, with the settings filled in.
pub struct Terms {
    pub tries: u32,
    pub retry_delay: Duration,
    pub timeout: Duration,
}

/// `text` is the message's, which a poison copy repeats.
pub fn after_run(run: Run, claim: &Claim, text: &str, terms: &Terms) -> Ending {
    let again = |delay| retry(claim.admitted, delay);
    let poison = || Next::Poison(text.to_owned());
    let retry_or_poison = || match claim.attempts_charged {
        charged if charged < i64::from(terms.tries) => again(back_off(terms.retry_delay, charged)),
        _ => poison(),
    };
    let mut error_data = None;
    let (outcome, next, error) = match run.result.map(|value| value.to_string()) {
        Ok(result) if result.len() <= LARGEST_JSON => (Outcome::Succeeded, Next::Succeed(result), None),
        Ok(result) => {
            let why =
                format!("The result is {} bytes, over the limit of {LARGEST_JSON}. Save it as a file.", result.len());
            (Outcome::Failed, poison(), Some(why))
        }
        Err(Failure::Job(JobError::Passing(why))) => (Outcome::Failed, retry_or_poison(), Some(why)),
        Err(Failure::Job(JobError::Permanent(why))) => (Outcome::Failed, poison(), Some(why)),
        Err(Failure::Job(JobError::Invalid { message, data })) => {
            error_data = Some(data.to_string()).filter(|json| json.len() <= LARGEST_JSON);
            (Outcome::Failed, poison(), Some(message))
        }
        // When the services answer everyone but this job, the trouble is the job's: an unreadable file, say.
        Err(Failure::Job(JobError::Outage(why))) if run.outage_is_its_own => {
            (Outcome::Failed, retry_or_poison(), Some(why))
        }
        Err(Failure::Job(JobError::Outage(why))) => {
            let delay = back_off(terms.retry_delay, claim.interruptions + 1).min(LONGEST_AFTER_OUTAGE);
            (Outcome::Interrupted, again(delay), Some(why))
        }
        Err(Failure::Job(JobError::Later(delay))) => (Outcome::Deferred, again(delay.min(LONGEST_DEFERRAL)), None),
        Err(Failure::Job(JobError::AwaitingChildren)) => (Outcome::Deferred, Next::AwaitChildren, None),
        Err(Failure::GivenBack) => {
            (Outcome::Interrupted, again(Duration::ZERO), Some("The worker was stopped.".into()))
        }
    };
    Ending {
        error,
        error_data,
        ran: Some(run.length),
        saved_nothing: claim.attempt == 1 && !run.saved_a_file,
        ..Ending::new(claim.seq, &claim.id, claim.attempt, outcome, next)
    }
}

pub fn doubts_outage(claim: &Claim) -> bool {
    claim.interruptions >= FREE_ATTEMPTS
}

/// Only a loss while the job ran alone can poison it, so a job that kills its process takes no neighbour with it.
pub fn after_crash(job: &Standing, text: &str, terms: &Terms) -> Ending {
    let (next, why) = if job.runs_alone() && job.attempts_charged >= i64::from(terms.tries) {
        (Next::Poison(text.into()), "The worker died while running this job alone, so the job is the likely cause.")
    } else {
        (retry(job.admitted, Duration::ZERO), "The worker died or stopped answering.")
    };
    Ending { error: Some(why.into()), ..Ending::new(job.seq, &job.id, job.attempt, Outcome::Lost, next) }
}

/// An outcome that the database refuses would be refused every time, so the job fails in its place.
pub fn after_rejection(refused: &Ending, why: &str, text: &str) -> Ending {
    let failed = Ending::new(refused.seq, &refused.id, refused.attempt, Outcome::Failed, Next::Poison(text.into()));
    Ending { error: Some(format!("The database refused the job's outcome: {why}")), ..failed }
}

/// A job that was `admitted` within its kind's limits has to be again.
fn retry(admitted: bool, delay: Duration) -> Next {
    if admitted { Next::RetryWithinLimits(delay) } else { Next::RetryAfter(delay) }
}

/// Doubles with each try. Up to a quarter more, at random, keeps jobs that failed together from returning together.
fn back_off(first: Duration, tries: i64) -> Duration {
    let doubled = first.saturating_mul(1 << (tries - 1).clamp(0, 30));
    doubled.min(LONGEST_BACK_OFF).mul_f64(1.0 + fastrand::f64() / 4.0)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const TERMS: Terms = Terms { tries: 5, retry_delay: Duration::from_secs(2), timeout: Duration::MAX };

    fn decided(result: Result<Value, Failure>, claim: &Claim) -> (Outcome, Next) {
        let run = Run { result, length: Duration::ZERO, saved_a_file: false, outage_is_its_own: false };
        let ending = after_run(run, claim, "text", &TERMS);
        (ending.outcome, ending.next)
    }

    fn ending(result: Result<Value, Failure>, tries: i64) -> (Outcome, Next) {
        decided(result, &Claim { attempts_charged: tries, interruptions: tries, ..Claim::default() })
    }

    fn failing(error: fn(String) -> JobError) -> Result<Value, Failure> {
        Err(Failure::Job(error("why".into())))
    }

    #[test]
    fn only_the_jobs_own_failures_poison_it() {
        let poisoned = (Outcome::Failed, Next::Poison("text".into()));
        assert_eq!(ending(Ok(1.into()), 5), (Outcome::Succeeded, Next::Succeed("1".into())));
        assert_eq!(ending(Ok("x".repeat(LARGEST_JSON).into()), 1), poisoned);
        assert_eq!(ending(failing(JobError::Permanent), 1), poisoned);
        assert_eq!(ending(failing(JobError::Passing), 5), poisoned);
        assert_eq!(
            ending(failing(JobError::Outage), 99),
            (Outcome::Interrupted, Next::RetryAfter(LONGEST_AFTER_OUTAGE))
        );
        assert_eq!(ending(Err(Failure::GivenBack), 5), (Outcome::Interrupted, Next::RetryAfter(Duration::ZERO)));
    }

    #[test]
    fn a_deferral_is_free_and_a_limited_job_goes_back_to_its_line() {
        let (minute, last_try) = (Duration::from_secs(60), Claim { attempts_charged: 5, ..Claim::default() });
        let later = || Err(Failure::Job(JobError::Later(minute)));
        assert_eq!(decided(later(), &last_try), (Outcome::Deferred, Next::RetryAfter(minute)));
        let admitted = Claim { admitted: true, ..last_try };
        assert_eq!(decided(later(), &admitted), (Outcome::Deferred, Next::RetryWithinLimits(minute)));
    }

    #[test]
    fn the_back_off_doubles() {
        for (tries, seconds) in [(1, 2.0), (2, 4.0), (3, 8.0), (4, 16.0)] {
            let (Outcome::Failed, Next::RetryAfter(delay)) = ending(failing(JobError::Passing), tries) else {
                panic!("no retry")
            };
            assert!((seconds..=seconds * 1.25).contains(&delay.as_secs_f64()), "{tries}: {delay:?}");
        }
        assert!(back_off(Duration::from_secs(2), 10_000) <= LONGEST_BACK_OFF.mul_f64(1.25));
    }
}
