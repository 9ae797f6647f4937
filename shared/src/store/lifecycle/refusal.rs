//! Why a message could not claim its job. Nothing here writes.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::claim::CRASHES_BEFORE_ALONE;
use crate::{
    Time,
    db::sql,
    digest,
    job::{State, WaitsFor},
    message::{self, Message, UNDECODABLE},
    store::{Delivery, Result, Store, Ticket},
};

/// How soon to look again at a job that is about to change.
const SHORTLY: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The job is finished or deleted, or another message will wake it.
    NotNeeded,
    /// The job is leased elsewhere, or not yet due, for this long.
    NotYet(Duration),
    /// The message should claim this instead: the job has just changed, or goes by another id or spelling.
    Claimable(Ticket),
    Paused(Standing),
    /// Its worker died or froze.
    LeaseLapsed(Standing),
    /// It keeps losing its worker, and may only run alone.
    CrashesWorkers(Standing),
    /// Another tool took the message from the poison queue back to the work queue.
    MovedBack(Standing),
    /// Its kind has limits, and the relay has not admitted it.
    NotAdmitted(Standing),
}

/// A job's row, as far as a refusal depends on it.
#[derive(Debug, PartialEq, Deserialize)]
pub struct Standing {
    pub seq: i64,
    pub id: String,
    pub kind: String,
    params: String,
    state: State,
    pub attempt: i64,
    pub attempts_charged: i64,
    consecutive_crashes: i64,
    due_at: Time,
    lease_until: Option<Time>,
    waits_for: Option<WaitsFor>,
    pub admitted: bool,
    poisoned_at: Option<Time>,
    paused: bool,
    /// On the database's clock.
    pub now: Time,
}

impl Standing {
    pub fn runs_alone(&self) -> bool {
        self.consecutive_crashes >= CRASHES_BEFORE_ALONE
    }
}

impl Store {
    pub async fn refusal(&self, delivery: &Delivery) -> Result<Refusal> {
        let Some(job) = self.job_of(delivery).await? else {
            let tombstone = sql("SELECT content FROM tombstones WHERE name = $1").bind(&*delivery.ticket.id);
            return Ok(match tombstone.value::<Option<String>>(&self.db.reader).await? {
                Some(content) if repeats_id(delivery, content.as_deref()) => Refusal::Claimable(own_ticket(delivery)),
                Some(_) => Refusal::NotNeeded,
                None => Refusal::NotYet(SHORTLY),
            });
        };
        if repeats_id(delivery, content(&job.kind, &job.params).as_deref()) {
            return Ok(Refusal::Claimable(own_ticket(delivery)));
        }
        let ticket = self.ticket(&job.id, &job.kind, job.params.clone());
        let busy_until = job.lease_until.unwrap_or(job.due_at);
        Ok(match job.state {
            State::Succeeded | State::Cancelled => Refusal::NotNeeded,
            State::Failed => match job.poisoned_at {
                // Until the copy's time is known, a move-back cannot be told from a late duplicate.
                None => Refusal::NotYet(SHORTLY),
                Some(poisoned_at) if delivery.inserted_at < poisoned_at => Refusal::NotNeeded,
                Some(_) => Refusal::MovedBack(job),
            },
            _ if job.waits_for.is_some() => Refusal::NotNeeded,
            _ if busy_until > job.now => Refusal::NotYet(busy_until.since(job.now)),
            State::Running => Refusal::LeaseLapsed(job),
            _ if job.paused => Refusal::Paused(job),
            _ if ticket.limited && !job.admitted => Refusal::NotAdmitted(job),
            _ if job.runs_alone() && ticket == delivery.ticket => Refusal::CrashesWorkers(job),
            State::Queued => Refusal::Claimable(ticket),
        })
    }

    async fn standing(&self, id: &str) -> Result<Option<Standing>> {
        let query = sql("SELECT seq, id, kind, params, state, attempt, attempts_charged, consecutive_crashes, due_at,
                    lease_until, waits_for, admitted, poisoned_at, {now} AS now,
                    (SELECT paused FROM control) = 1 OR queue IN (SELECT queue FROM paused_queues) AS paused
             FROM jobs WHERE id = $1");
        query.bind(id).first(&self.db.reader).await
    }

    /// By id; or, for text without an id that has been in the poison queue, by its hash.
    async fn job_of(&self, delivery: &Delivery) -> Result<Option<Standing>> {
        let by_id = self.standing(&delivery.ticket.id).await?;
        let (None, Some(hash)) = (&by_id, delivery.hash()) else { return Ok(by_id) };
        let by_hash =
            sql("SELECT id FROM jobs WHERE hash = $1 AND (alias = $2 OR state = 'failed' AND poisoned_at <= $3)
                           ORDER BY CASE WHEN alias = $2 THEN 0 ELSE 1 END, seq LIMIT 1");
        let by_hash = by_hash.bind(hash).bind(&*delivery.message_id).bind(delivery.inserted_at);
        let Some(id) = by_hash.value::<String>(&self.db.reader).await? else { return Ok(None) };
        self.standing(&id).await
    }
}

/// What a message must hold to be this job's own. `None` for a job whose messages of ours cannot carry its params.
pub fn content(kind: &str, params: &str) -> Option<String> {
    let fits = params.len() + 256 < message::MAX_JSON;
    let params: Value = serde_json::from_str(params).ok().filter(|_| fits)?;
    Some(content_digest(kind, &params))
}

fn content_digest(kind: &str, params: &Value) -> String {
    digest(json!([kind, params]).to_string())
}

/// Whether the message has a job's id and yet another kind or other params than that job, whose `content` is given.
fn repeats_id(delivery: &Delivery, content: Option<&str>) -> bool {
    let Some(Message { id: Some(id), kind, params, .. }) = &delivery.message else { return false };
    let differs = |theirs: &str| theirs != content_digest(kind, params);
    *id == delivery.ticket.id && kind != UNDECODABLE && content.is_some_and(differs)
}

/// A message that repeats an id becomes a job of its own, which the worker poisons with the reason.
fn own_ticket(delivery: &Delivery) -> Ticket {
    Ticket { id: digest(&delivery.text), limited: false, ..delivery.ticket.clone() }
}
