//! Ending an attempt: the outcome, the job's next state and any poison copy commit together, under the fence.

use std::{collections::HashSet, sync::Arc, time::Duration};

use serde::Serialize;

use super::{
    claim::{Fence, Leases},
    poison_copies,
};
use crate::{
    db::{Tx, sql},
    job::{Outcome, State, WaitsFor},
    store::Result,
};

/// Errors are cut to this many characters.
const LONGEST_ERROR: usize = 8000;

#[derive(Clone, Debug)]
pub struct Ending {
    pub seq: i64,
    pub id: String,
    pub attempt: i64,
    pub outcome: Outcome,
    pub next: Next,
    pub error: Option<String>,
    /// JSON.
    pub error_data: Option<String>,
    /// How long the attempt ran, where its worker can say.
    pub ran: Option<Duration>,
    /// Whether no attempt of the job can have saved a file.
    pub saved_nothing: bool,
}

/// What becomes of the job.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// With its result, as JSON.
    Succeed(String),
    /// The message in hand stays, and wakes the job then.
    RetryAfter(Duration),
    /// It goes back to the outbox, to be admitted within its kind's limits again.
    RetryWithinLimits(Duration),
    AwaitChildren,
    /// With the text of the message that was delivered.
    Poison(String),
    Cancel,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    seq: i64,
    attempt: i64,
    outcome: Outcome,
    state: State,
    result: Option<&'a str>,
    error: Option<String>,
    error_data: Option<&'a str>,
    /// Set for a job that will run again.
    delay: Option<u64>,
    waits_for: Option<WaitsFor>,
    ran: Option<u64>,
    saved_nothing: bool,
}

pub(super) async fn commit(leases: &Leases, endings: &[Arc<Ending>]) -> Result<Vec<bool>> {
    let mut tx = leases.db.begin().await?;
    let applied = end_attempts(&mut tx, endings, &leases.worker).await?;
    tx.commit().await?;
    Ok(applied)
}

/// The one way out of `running`. Says of each ending whether its attempt still held the job.
pub async fn end_attempts(tx: &mut Tx, endings: &[Arc<Ending>], recorder: &str) -> Result<Vec<bool>> {
    let update = sql("WITH {locked batch: id TEXT, seq BIGINT, attempt BIGINT, outcome TEXT, state TEXT, result TEXT,
                           error TEXT, error_data TEXT, delay BIGINT, waits_for TEXT, ran BIGINT, saved_nothing BIGINT}
         UPDATE jobs SET
             state = batch.state, result = batch.result, error = batch.error, error_data = batch.error_data,
             saved_nothing = batch.saved_nothing, lease_until = NULL, waits_for = batch.waits_for,
             due_at = COALESCE({now} + batch.delay, due_at),
             send_at = CASE WHEN batch.waits_for = 'limit' THEN {now} + batch.delay END,
             finished_at = CASE WHEN batch.delay IS NULL THEN COALESCE(started_at + batch.ran, {now}) END,
             admitted = CASE WHEN batch.delay IS NOT NULL AND batch.waits_for IS NULL THEN admitted ELSE 0 END,
             attempts_charged = attempts_charged
                 - CASE batch.outcome WHEN 'interrupted' THEN 1 WHEN 'deferred' THEN 1 ELSE 0 END,
             interruptions = CASE batch.outcome WHEN 'interrupted' THEN interruptions + 1 ELSE 0 END,
             consecutive_crashes = CASE batch.outcome WHEN 'lost' THEN consecutive_crashes + 1
                                                      WHEN 'interrupted' THEN consecutive_crashes ELSE 0 END
         FROM batch WHERE jobs.seq = batch.seq AND jobs.attempt = batch.attempt AND jobs.state || '' = 'running'
         RETURNING jobs.seq AS seq, jobs.attempt AS attempt");
    let applied: Vec<Fence> = update.batch(endings.iter().map(|ending| ending.row())).all(&mut *tx).await?;
    let applied: HashSet<Fence> = applied.into_iter().collect();
    let holds = |ending: &Ending| applied.contains(&Fence { seq: ending.seq, attempt: ending.attempt });
    let ended: Vec<&Ending> = endings.iter().map(Arc::as_ref).filter(|ending| holds(ending)).collect();

    keep_history(tx, &ended).await?;
    for ending in &ended {
        if let Next::Poison(text) = &ending.next {
            poison_copies::owe(tx, ending.seq, text).await?;
        }
    }
    count_activity(tx, &ended, recorder).await?;
    Ok(endings.iter().map(|ending| holds(ending)).collect())
}

/// Ends jobs that no attempt holds: cancelled while queued, discarded, or found in the poison queue.
pub async fn end_idle_jobs(tx: &mut Tx, jobs: &[i64], state: State) -> Result<()> {
    let update =
        sql("UPDATE jobs SET state = $2, finished_at = {now}, cause = NULL, send_at = NULL, lease_until = NULL,
                                      waits_for = NULL, admitted = 0
                      WHERE seq {in numbers} AND state <> $2");
    update.list(jobs).bind(state.as_str()).run(tx).await.map(drop)
}

/// A success is a job's last attempt, so its row already says all of it.
async fn keep_history(tx: &mut Tx, ended: &[&Ending]) -> Result<()> {
    let rows: Vec<Row> = ended.iter().filter(|it| it.outcome != Outcome::Succeeded).map(|it| it.row()).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let insert = sql("WITH {batch: seq BIGINT, outcome TEXT, ran BIGINT}
         INSERT INTO attempts (job, number, worker, started_at, finished_at, outcome, error)
         SELECT jobs.seq, attempt, worker, started_at, COALESCE(started_at + ran, {now}), outcome, error
         FROM batch JOIN jobs ON jobs.seq = batch.seq");
    insert.batch(rows).run(tx).await.map(drop)
}

/// For the charts. Each recorder has a row of its own, so that workers do not wait for each other here.
async fn count_activity(tx: &mut Tx, ended: &[&Ending], recorder: &str) -> Result<()> {
    let count = |outcome| ended.iter().filter(|ending| ending.outcome == outcome).count();
    let upsert = sql("INSERT INTO activity (at, worker, started, waited_ms, succeeded, failed, lost)
         VALUES ({now} / 1000 * 1000, $1, 0, 0, $2, $3, $4) ON CONFLICT (at, worker)
         DO UPDATE SET succeeded = activity.succeeded + $2, failed = activity.failed + $3, lost = activity.lost + $4");
    let upsert = upsert.bind(recorder).bind(count(Outcome::Succeeded)).bind(count(Outcome::Failed));
    upsert.bind(count(Outcome::Lost)).run(tx).await.map(drop)
}

impl Ending {
    /// With no error, and with nothing known of how it ran.
    pub fn new(seq: i64, id: &str, attempt: i64, outcome: Outcome, next: Next) -> Self {
        Self {
            seq,
            id: id.into(),
            attempt,
            outcome,
            next,
            error: None,
            error_data: None,
            ran: None,
            saved_nothing: false,
        }
    }

    fn row(&self) -> Row<'_> {
        let (state, result, delay, waits_for) = match &self.next {
            Next::Succeed(result) => (State::Succeeded, Some(result.as_str()), None, None),
            Next::RetryAfter(delay) => (State::Queued, None, Some(*delay), None),
            Next::RetryWithinLimits(delay) => (State::Queued, None, Some(*delay), Some(WaitsFor::Limit)),
            Next::AwaitChildren => (State::Queued, None, Some(Duration::ZERO), Some(WaitsFor::Children)),
            Next::Poison(_) => (State::Failed, None, None, None),
            Next::Cancel => (State::Cancelled, None, None, None),
        };
        Row {
            id: &self.id,
            seq: self.seq,
            attempt: self.attempt,
            outcome: self.outcome,
            state,
            result,
            error: self.error.as_ref().map(|error| error.chars().filter(|c| *c != '\0').take(LONGEST_ERROR).collect()),
            error_data: self.error_data.as_deref(),
            delay: delay.map(|delay| delay.as_millis() as u64),
            waits_for,
            ran: self.ran.map(|ran| ran.as_millis() as u64),
            saved_nothing: self.saved_nothing,
        }
    }
}
