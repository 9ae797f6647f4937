//! Ending an attempt: the outcome, the job's next state and any poison copy commit together, under the fence.

use std::{collections::HashSet, sync::Arc, time::Duration};

use crate::store::{Result, cause::cause_of};
use crate::{
    db::{Db, Tx, sql},
    digest,
    job::{Outcome, State},
};

/// Errors are cut to this many characters.
const LONGEST_ERROR: usize = 8000;

#[derive(Clone, Debug)]
pub struct Ending {
    pub seq: i64,
    pub attempt: i64,
    pub outcome: Outcome,
    pub error: Option<String>,
    pub next: Next,
}

/// What becomes of the job.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// With its result, as JSON.
    Succeed(String),
    RetryAfter(Duration),
    /// With the text of the message that was delivered.
    Poison(String),
    Cancel,
}

pub(in crate::store) async fn commit(db: &Db, endings: &[Arc<Ending>]) -> Result<Vec<bool>> {
    let mut tx = db.begin().await?;
    let applied = end_attempts(&mut tx, endings).await?;
    tx.commit().await?;
    Ok(applied)
}

/// Says of each ending whether its attempt still held the job.
pub(in crate::store) async fn end_attempts(tx: &mut Tx, endings: &[Arc<Ending>]) -> Result<Vec<bool>> {
    let rows = endings.iter().map(|ending| {
        let (state, result, delay) = match &ending.next {
            Next::Succeed(result) => (State::Succeeded, Some(result), None),
            Next::RetryAfter(delay) => (State::Queued, None, Some(delay.as_millis() as i64)),
            Next::Poison(_) => (State::Failed, None, None),
            Next::Cancel => (State::Cancelled, None, None),
        };
        (ending.seq, ending.attempt, state, ending.outcome, ending.error(), result, delay)
    });
    let applied: Vec<(i64, i64)> =
        sql("UPDATE jobs SET state = batch.next, error = batch.error, result = batch.result,
                due_at = {now} + COALESCE(batch.delay, 0),
                finished_at = CASE WHEN batch.delay IS NULL THEN {now} END,
                spent = CASE batch.outcome WHEN 'interrupted' THEN spent - 1 ELSE spent END,
                losses = CASE batch.outcome WHEN 'lost' THEN losses + 1 WHEN 'interrupted' THEN losses ELSE 0 END
         FROM batch WHERE seq = batch.job AND attempt = batch.fence AND state = 'running' RETURNING seq, attempt")
        .batch("job BIGINT, fence BIGINT, next TEXT, outcome TEXT, error TEXT, result TEXT, delay BIGINT", rows)
        .all(&mut *tx)
        .await?;
    let applied: HashSet<_> = applied.into_iter().collect();
    let holds = |ending: &Arc<Ending>| applied.contains(&(ending.seq, ending.attempt));
    let ended: Vec<_> = endings.iter().filter(|ending| holds(ending)).collect();

    sql("INSERT INTO attempts (job, number, worker, started_at, finished_at, outcome, error)
         SELECT seq, attempt, worker, started_at, {now}, outcome, error FROM batch JOIN jobs ON seq = batch.job")
    .batch("job BIGINT, outcome TEXT", ended.iter().map(|ending| (ending.seq, ending.outcome)))
    .run(&mut *tx)
    .await?;
    for ending in ended {
        if let Next::Poison(text) = &ending.next {
            owe_poison_copy(tx, ending.seq, text, &ending.error().unwrap_or_default()).await?;
        }
    }
    Ok(endings.iter().map(holds).collect())
}

/// The copy is an outside producer's own text where there is one, even if a message of ours delivered the job.
pub(in crate::store) async fn owe_poison_copy(tx: &mut Tx, job: i64, delivered: &str, error: &str) -> Result<()> {
    let row = sql("SELECT COALESCE(text, $2), params FROM jobs WHERE seq = $1").bind(job).bind(delivered);
    let Some((text, params)): Option<(String, String)> = row.first(&mut *tx).await? else { return Ok(()) };
    let hash = digest(&text);
    let update = sql("UPDATE jobs SET cause = $2, hash = $3, poisoned_at = NULL, send_at = NULL WHERE seq = $1");
    update.bind(job).bind(cause_of(error, &params)).bind(&*hash).run(&mut *tx).await?;
    let insert = sql("INSERT INTO poison_copies (job, fate, tend_at, hash, text) VALUES ($1, 'keep', {now}, $2, $3)");
    insert.bind(job).bind(hash).bind(text).run(tx).await.map(drop)
}

impl Ending {
    fn error(&self) -> Option<String> {
        Some(self.error.as_ref()?.chars().filter(|c| *c != '\0').take(LONGEST_ERROR).collect())
    }
}
