//! Why a message could not claim its job, and what the worker should do with it.

use std::time::Duration;

use crate::store::{
    Claimant, Delivery, Ending, Fate, Next, Result, actions, claim::LOSSES_BEFORE_ALONE, finish::end_attempts,
};
use crate::{
    Time,
    db::{Tx, sql},
    job::{Outcome, State},
};

/// How soon to look again at a job that is about to change, or whose queue is paused.
const SHORTLY: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The job is finished or deleted: delete the message.
    Stale,
    /// The job is leased elsewhere or not yet due: hide the message for this long.
    Wait(Duration),
    /// The job with this id can be claimed now: a lapsed lease was recorded as lost, or a move-back as a replay.
    Retry(String),
    /// The job with this id keeps losing its worker: claim it again with the other slots empty.
    Alone(String),
}

#[derive(serde::Deserialize)]
struct Row {
    seq: i64,
    id: String,
    state: State,
    attempt: i64,
    spent: i64,
    losses: i64,
    due_in: i64,
    poisoned_at: Option<Time>,
    paused: i64,
}

const ROW: &str = "SELECT seq, id, state, attempt, spent, losses, due_at - {now} AS due_in, poisoned_at,
                          (SELECT paused FROM control) AS paused FROM jobs";

impl Claimant {
    pub async fn refusal(&self, delivery: &Delivery, max_attempts: u32) -> Result<Refusal> {
        let Some(row) = self.find(delivery).await? else {
            let deleted = self.store.is_buried(&delivery.id).await?;
            return Ok(if deleted { Refusal::Stale } else { Refusal::Wait(SHORTLY) });
        };
        Ok(match row.state {
            State::Succeeded | State::Cancelled => Refusal::Stale,
            State::Failed => match row.poisoned_at {
                // Until the copy's time is known, a move-back cannot be told from a late duplicate.
                None => Refusal::Wait(SHORTLY),
                Some(poisoned_at) if delivery.inserted_at < poisoned_at => Refusal::Stale,
                Some(_) => self.moved_back(&row, delivery).await?,
            },
            _ if row.due_in > 0 => Refusal::Wait(Duration::from_millis(row.due_in as u64)),
            _ if row.paused != 0 => Refusal::Wait(SHORTLY),
            State::Running => self.lost(&row, delivery, max_attempts).await?,
            State::Queued if row.losses >= LOSSES_BEFORE_ALONE && !delivery.alone => Refusal::Alone(row.id),
            State::Queued => Refusal::Retry(row.id),
        })
    }

    /// By id; or, for text without an id that has been in the poison queue, by its hash.
    async fn find(&self, delivery: &Delivery) -> Result<Option<Row>> {
        let reader = &self.store.db.reader;
        let by_id = sql(format!("{ROW} WHERE id = $1")).bind(&*delivery.id).first(reader).await?;
        let (None, Some(hash)) = (&by_id, delivery.hash()) else { return Ok(by_id) };
        let by_hash = format!(
            "{ROW} WHERE hash = $1 AND (alias = $2 OR state = 'failed' AND poisoned_at <= $3)
             ORDER BY CASE WHEN alias = $2 THEN 0 ELSE 1 END, seq LIMIT 1"
        );
        sql(by_hash).bind(hash).bind(&*delivery.id).bind(delivery.inserted_at).first(reader).await
    }

    /// Records that the attempt's worker died. Only a loss while the job ran alone can poison it.
    async fn lost(&self, row: &Row, delivery: &Delivery, max_attempts: u32) -> Result<Refusal> {
        let poison = row.losses >= LOSSES_BEFORE_ALONE && row.spent >= i64::from(max_attempts);
        let (error, next) = if poison {
            (
                "The worker died while running this job alone, so the job is the likely cause.",
                Next::Poison(delivery.text.clone()),
            )
        } else {
            ("The worker died or stopped answering.", Next::RetryAfter(Duration::ZERO))
        };
        let mut tx = self.store.db.begin().await?;
        if !still(&mut tx, row, "state = 'running' AND due_at <= {now}").await? {
            return Ok(Refusal::Retry(row.id.clone()));
        }
        let ending =
            Ending { seq: row.seq, attempt: row.attempt, outcome: Outcome::Lost, error: Some(error.into()), next };
        end_attempts(&mut tx, &[ending.into()]).await?;
        tx.commit().await?;
        tracing::warn!(job.id = row.id, attempt = row.attempt, poison, "attempt lost");
        metrics::counter!("reportq_attempts_total", "outcome" => "lost").increment(1);
        Ok(if poison { Refusal::Stale } else { Refusal::Retry(row.id.clone()) })
    }

    async fn moved_back(&self, row: &Row, delivery: &Delivery) -> Result<Refusal> {
        let mut tx = self.store.db.begin().await?;
        if !still(&mut tx, row, "state = 'failed'").await? {
            // Another message with the same text may have taken this row, so the search starts afresh.
            return Ok(Refusal::Retry(delivery.id.clone()));
        }
        actions::replay(&mut tx, &[row.seq], Fate::Moved).await?;
        // The message in hand is the wake-up, and its later deliveries must find this row too.
        let update = sql("UPDATE jobs SET send_at = NULL, sent_at = {now}, alias = $2 WHERE seq = $1");
        update.bind(row.seq).bind(&*delivery.id).run(&mut tx).await?;
        actions::record(&mut tx, &[row.seq], "replay", "a tool that moved its message back").await?;
        tx.commit().await?;
        Ok(Refusal::Retry(row.id.clone()))
    }
}

/// Locks the row, if it is at the same attempt and `condition` holds.
async fn still(tx: &mut Tx, row: &Row, condition: &str) -> Result<bool> {
    let query = sql(format!("SELECT seq FROM jobs WHERE seq = $1 AND attempt = $2 AND {condition} {{for update}}"));
    Ok(query.bind(row.seq).bind(row.attempt).first::<(i64,)>(tx).await?.is_some())
}
