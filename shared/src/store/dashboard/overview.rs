//! The figures on the dashboard. None of them reads more than an index, however many jobs are stored.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Time,
    db::sql,
    job::State,
    store::{Result, Store, heartbeat::SILENCE},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub queued: i64,
    pub running: i64,
    pub succeeded: i64,
    pub failed: i64,
    pub cancelled: i64,
}

impl Counts {
    fn sum<'a>(counts: impl Iterator<Item = &'a Count> + Clone) -> Self {
        let total = |state| counts.clone().filter(|count| count.state == state).map(|count| count.jobs).sum();
        Self {
            queued: total(State::Queued),
            running: total(State::Running),
            succeeded: total(State::Succeeded),
            failed: total(State::Failed),
            cancelled: total(State::Cancelled),
        }
    }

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
    /// Whether every queue is paused.
    pub paused: bool,
    /// The same figures for each queue.
    pub queues: Vec<QueueStats>,
    /// True while this database may be an old copy, and so removes no file. See `reportq doctor`.
    pub behind_files: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueueStats {
    pub name: String,
    pub jobs: Counts,
    /// Jobs that a limit or their children hold back do not count.
    pub oldest_due_seconds: Option<f64>,
    /// Workers that are alive and serve it.
    pub workers: i64,
    /// Those workers' slots for it.
    pub slots: i64,
    pub paused: bool,
}

/// How many jobs of one kind are in one queue and state.
#[derive(Clone, Debug, Deserialize)]
pub struct Count {
    pub kind: String,
    pub queue: String,
    pub state: State,
    pub jobs: i64,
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
    /// Attempts whose worker died.
    pub lost: i64,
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
        #[derive(Default, Deserialize)]
        struct Whole {
            workers: i64,
            paused: bool,
            behind_files: bool,
        }
        let counts = self.counts().await?;
        let whole = sql("SELECT (SELECT COUNT(*) FROM workers WHERE seen_at > {now} - $1) AS workers, paused,
                    EXISTS (SELECT 1 FROM facts WHERE name = 'behind' AND value <> '') AS behind_files FROM control");
        let whole: Whole = whole.bind(SILENCE).first(&self.db.reader).await?.unwrap_or_default();
        let mut kinds: Vec<String> = counts.iter().map(|count| count.kind.clone()).collect();
        kinds.dedup();
        let queues = self.queue_stats(&counts).await?;
        Ok(Stats {
            jobs: Counts::sum(counts.iter()),
            kinds,
            oldest_due_seconds: queues.iter().filter_map(|queue| queue.oldest_due_seconds).reduce(f64::max),
            workers: whole.workers,
            paused: whole.paused || queues.iter().all(|queue| queue.paused),
            behind_files: whole.behind_files,
            queues,
        })
    }

    /// For each queue that is in use or has jobs.
    async fn queue_stats(&self, counts: &[Count]) -> Result<Vec<QueueStats>> {
        #[derive(Serialize)]
        struct Named<'a> {
            name: &'a str,
        }
        #[derive(Deserialize)]
        struct Row {
            name: String,
            waited_ms: Option<i64>,
            workers: i64,
            slots: i64,
            paused: bool,
        }
        let configured = self.config.queues.iter().filter(|(_, queue)| !queue.on_demand).map(|(name, _)| name);
        let names: BTreeSet<&String> = configured.chain(counts.iter().map(|count| &count.queue)).collect();
        let query = sql("WITH {batch: name TEXT},
                 alive AS (SELECT queue, consumers.slots FROM consumers JOIN workers ON name = worker WHERE seen_at > {now} - $2)
             SELECT name,
                 {now} - (SELECT MIN(due_at) FROM jobs WHERE queue = name AND state = 'queued' AND waits_for IS NULL) AS waited_ms,
                 (SELECT COUNT(*) FROM alive WHERE queue = name) AS workers,
                 (SELECT CAST(COALESCE(SUM(slots), 0) AS BIGINT) FROM alive WHERE queue = name) AS slots,
                 (SELECT paused FROM control) = 1 OR name IN (SELECT queue FROM paused_queues) AS paused
             FROM batch");
        let query = query.batch(names.into_iter().map(|name| Named { name })).bind(SILENCE);
        let figures = |Row { name, waited_ms, workers, slots, paused }| QueueStats {
            jobs: Counts::sum(counts.iter().filter(|count| count.queue == name)),
            oldest_due_seconds: waited_ms.filter(|ms| *ms >= 0).map(|ms| ms as f64 / 1000.0),
            name,
            workers,
            slots,
            paused,
        };
        Ok(query.all(&self.db.reader).await?.into_iter().map(figures).collect())
    }

    /// In the order of their kinds, and without zeros.
    pub async fn counts(&self) -> Result<Vec<Count>> {
        let query = sql("SELECT kind, queue, state, CAST(SUM(n) AS BIGINT) AS jobs FROM counts
                         GROUP BY kind, queue, state HAVING SUM(n) > 0 ORDER BY kind");
        query.all(&self.db.reader).await
    }

    /// The latest `steps` of length `step`, oldest first, the idle ones included. A day is kept.
    pub async fn activity(&self, step: Duration, steps: u32) -> Result<Vec<Activity>> {
        let length = step.as_millis() as i64;
        let first = (self.now().await? - step * (steps - 1)).0 / length * length;
        let query = sql("SELECT MIN(at) / $2 * $2 AS at, CAST(SUM(started) AS BIGINT) AS started,
                            CAST(SUM(waited_ms) AS BIGINT) AS waited_ms, CAST(SUM(succeeded) AS BIGINT) AS succeeded,
                            CAST(SUM(failed) AS BIGINT) AS failed, CAST(SUM(lost) AS BIGINT) AS lost
                     FROM activity WHERE at >= $1 GROUP BY activity.at / $2");
        let busy: Vec<Activity> = query.bind(first).bind(length).all(&self.db.reader).await?;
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
