//! The figures on the dashboard. None of them reads more than an index, however many jobs are stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::store::{Result, Store, workers::SILENCE};
use crate::{Time, db::sql, job::State};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub queued: i64,
    pub running: i64,
    pub succeeded: i64,
    pub failed: i64,
    pub cancelled: i64,
}

impl Counts {
    pub fn of(&self, state: State) -> i64 {
        match state {
            State::Queued => self.queued,
            State::Running => self.running,
            State::Succeeded => self.succeeded,
            State::Failed => self.failed,
            State::Cancelled => self.cancelled,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    pub jobs: Counts,
    /// The kinds of the jobs that are stored.
    pub kinds: Vec<String>,
    /// How long the oldest job that could run now has waited.
    pub oldest_due_seconds: Option<f64>,
    /// Workers that are alive.
    pub workers: i64,
    pub paused: bool,
}

/// What the workers did in one step of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Activity {
    /// The step's start.
    pub at: Time,
    /// Attempts begun.
    pub started: i64,
    /// The time that those attempts had waited, added up.
    pub waited_ms: i64,
    pub succeeded: i64,
    /// Attempts that failed, whether or not they were retried.
    pub failed: i64,
}

/// Failed jobs with one cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PoisonGroup {
    pub cause: String,
    pub count: i64,
    pub first_seen: Time,
    pub last_seen: Time,
    /// The group's newest job, whose kind and error these are.
    pub job_id: String,
    pub kind: String,
    pub error: String,
}

impl Store {
    pub async fn stats(&self) -> Result<Stats> {
        let counts = self.counts_by_kind().await?;
        let total = |state| counts.iter().filter(|count| count.1 == state).map(|count| count.2).sum();
        let mut kinds: Vec<String> = counts.iter().map(|count| count.0.clone()).collect();
        kinds.dedup();
        let rest = "SELECT {now} - (SELECT MIN(due_at) FROM jobs WHERE state = 'queued'),
                           (SELECT COUNT(*) FROM workers WHERE seen_at > {now} - $1), paused FROM control";
        let (waited, workers, paused): (Option<i64>, i64, i64) =
            sql(rest).bind(SILENCE).first(&self.db.reader).await?.unwrap_or_default();
        Ok(Stats {
            jobs: Counts {
                queued: total(State::Queued),
                running: total(State::Running),
                succeeded: total(State::Succeeded),
                failed: total(State::Failed),
                cancelled: total(State::Cancelled),
            },
            kinds,
            oldest_due_seconds: waited.filter(|ms| *ms >= 0).map(|ms| ms as f64 / 1000.0),
            workers,
            paused: paused != 0,
        })
    }

    pub(crate) async fn counts_by_kind(&self) -> Result<Vec<(String, State, i64)>> {
        let query = "SELECT kind, state, CAST(SUM(n) AS BIGINT) FROM counts GROUP BY kind, state HAVING SUM(n) > 0 ORDER BY kind";
        sql(query).all(&self.db.reader).await
    }

    /// The latest `steps` of length `step`, oldest first, the idle ones included. A day is kept.
    pub async fn activity(&self, step: Duration, steps: u32) -> Result<Vec<Activity>> {
        let length = step.as_millis() as i64;
        let first = self.clock(step * (steps - 1)).await?.0 / length * length;
        let query = "SELECT MIN(at) / $2 * $2 AS at, CAST(SUM(started) AS BIGINT) AS started,
                            CAST(SUM(waited_ms) AS BIGINT) AS waited_ms, CAST(SUM(succeeded) AS BIGINT) AS succeeded,
                            CAST(SUM(failed) AS BIGINT) AS failed FROM activity WHERE at >= $1 GROUP BY activity.at / $2";
        let busy: Vec<Activity> = sql(query).bind(first).bind(length).all(&self.db.reader).await?;
        let step_at =
            |at| busy.iter().find(|step| step.at == at).cloned().unwrap_or(Activity { at, ..Activity::default() });
        Ok((0..i64::from(steps)).map(|index| step_at(Time(first + index * length))).collect())
    }

    /// The largest `limit` groups.
    pub async fn poison_groups(&self, limit: usize) -> Result<Vec<PoisonGroup>> {
        sql("SELECT causes.cause, count, first_seen, last_seen, id AS job_id, kind, COALESCE(error, '') AS error
             FROM (SELECT cause, COUNT(*) AS count, MIN(finished_at) AS first_seen, MAX(finished_at) AS last_seen,
                          MAX(seq) AS newest FROM jobs WHERE cause IS NOT NULL
                   GROUP BY cause ORDER BY count DESC, newest DESC LIMIT $1) AS causes
             JOIN jobs ON seq = newest ORDER BY count DESC, newest DESC")
        .bind(limit)
        .all(&self.db.reader)
        .await
    }
}
