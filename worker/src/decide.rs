//! What becomes of a job after an attempt.

use std::time::Duration;

use reportq_jobs::JobError;
use reportq_shared::{
    job::Outcome,
    store::{Claim, Ending, Next},
};
use serde_json::Value;

use crate::Settings;

use crate::attempt::Failure;

const LONGEST_DELAY: Duration = Duration::from_secs(3600);

/// The longest that a job waits after an outage, however many it has met.
const LONGEST_AFTER_OUTAGE: Duration = Duration::from_secs(30);

pub fn decide(result: Result<Value, Failure>, claim: &Claim, text: &str, policy: &Settings) -> Ending {
    let tries_left = claim.spent < i64::from(policy.max_attempts);
    let (outcome, next, error) = match result {
        Ok(value) => (Outcome::Succeeded, Next::Succeed(value.to_string()), None),
        Err(Failure::Job(JobError::Passing(error))) if tries_left => {
            (Outcome::Failed, Next::RetryAfter(back_off(policy.retry_delay, claim.spent)), Some(error))
        }
        Err(Failure::Job(JobError::Passing(error) | JobError::Permanent(error))) => {
            (Outcome::Failed, Next::Poison(text.to_owned()), Some(error))
        }
        Err(Failure::Job(JobError::Outage(error))) => {
            let delay = back_off(policy.retry_delay, claim.attempt).min(LONGEST_AFTER_OUTAGE);
            (Outcome::Interrupted, Next::RetryAfter(delay), Some(error))
        }
        Err(Failure::GivenBack) => {
            (Outcome::Interrupted, Next::RetryAfter(Duration::ZERO), Some("The worker was stopped.".into()))
        }
    };
    Ending { seq: claim.seq, attempt: claim.attempt, outcome, error, next }
}

/// Doubles with each try. Up to a quarter more, at random, keeps jobs that failed together from returning together.
fn back_off(first: Duration, tries: i64) -> Duration {
    let doubled = first.saturating_mul(1 << (tries - 1).clamp(0, 30));
    doubled.min(LONGEST_DELAY).mul_f64(1.0 + fastrand::f64() / 4.0)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn ending(result: Result<Value, Failure>, spent: i64) -> (Outcome, Next) {
        let policy = Settings::parse_from(["worker", "--max-attempts=5", "--retry-delay=2s"]);
        let (id, kind, params) = Default::default();
        let claim = Claim { seq: 1, id, kind, params, text: None, attempt: spent, spent, waited_ms: 0 };
        let ending = decide(result, &claim, "text", &policy);
        (ending.outcome, ending.next)
    }

    fn failing(error: fn(String) -> JobError) -> Result<Value, Failure> {
        Err(Failure::Job(error("why".into())))
    }

    #[test]
    fn only_the_jobs_own_failures_poison_it() {
        let poisoned = (Outcome::Failed, Next::Poison("text".into()));
        assert_eq!(ending(Ok(1.into()), 5), (Outcome::Succeeded, Next::Succeed("1".into())));
        assert_eq!(ending(failing(JobError::Permanent), 1), poisoned);
        assert_eq!(ending(failing(JobError::Passing), 5), poisoned);
        assert_eq!(
            ending(failing(JobError::Outage), 99),
            (Outcome::Interrupted, Next::RetryAfter(LONGEST_AFTER_OUTAGE))
        );
        assert_eq!(ending(Err(Failure::GivenBack), 5), (Outcome::Interrupted, Next::RetryAfter(Duration::ZERO)));
    }

    #[test]
    fn the_back_off_doubles() {
        for (spent, seconds) in [(1, 2.0), (2, 4.0), (3, 8.0), (4, 16.0)] {
            let (Outcome::Failed, Next::RetryAfter(delay)) = ending(failing(JobError::Passing), spent) else {
                panic!("no retry")
            };
            assert!((seconds..=seconds * 1.25).contains(&delay.as_secs_f64()), "{spent}: {delay:?}");
        }
        assert!(back_off(Duration::from_secs(2), 10_000) <= LONGEST_DELAY.mul_f64(1.25));
    }
}
