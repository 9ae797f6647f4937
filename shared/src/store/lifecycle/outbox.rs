//! The outbox: a row whose `send_at` is set is owed a message from that time.

use std::{
    collections::HashMap,
    sync::{PoisonError, RwLock},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tokio::{sync::mpsc, time::Instant};

use crate::{
    db::sql,
    message,
    store::{Result, Store},
};

/// How long the process that accepted or admitted a job has to send its message, before the leader's relay does.
pub const HEAD_START: Duration = Duration::from_secs(3);

/// A job that is owed a message.
#[derive(Deserialize)]
pub struct Pending {
    pub id: String,
    pub kind: String,
    pub queue: String,
    params: String,
    traceparent: Option<String>,
    attempt: i64,
    resends: i64,
    /// Whether it is past its kind's limits: it holds a place within them, or was running before they were set.
    pub admitted: bool,
    /// Whether it goes into its kind's line now that it is due.
    #[serde(default)]
    pub is_held: bool,
    /// Whether it was submitted and has never had a message, so that its queue may still change.
    #[serde(default)]
    pub is_unrouted: bool,
}

impl Pending {
    pub(super) fn first(id: &str, kind: &str, queue: &str, params: &str, traceparent: Option<String>) -> Self {
        let (id, kind, queue, params) = (id.into(), kind.into(), queue.into(), params.into());
        Self {
            id,
            kind,
            queue,
            params,
            traceparent,
            attempt: 0,
            resends: 0,
            admitted: false,
            is_held: false,
            is_unrouted: false,
        }
    }

    pub fn text(&self) -> String {
        // An outside producer's job may outgrow the limit once it carries its id. Workers read the row's params.
        let encode = |params| message::encode(&self.id, &self.kind, params, self.traceparent.as_deref());
        encode(&self.params).or_else(|_| encode("{}")).expect("three names fit a message")
    }

    /// Which debt this is. A later one for the same job differs in its attempt or its resends.
    pub(super) fn debt(&self) -> Debt<'_> {
        Debt { id: &self.id, attempt: self.attempt, resends: self.resends }
    }
}

#[derive(Serialize)]
pub(super) struct Debt<'a> {
    id: &'a str,
    attempt: i64,
    resends: i64,
}

/// For each queue, the way from `accept` to this process's relay, if it runs one. Each job comes with its time.
#[derive(Default)]
pub struct Senders(RwLock<HashMap<String, mpsc::Sender<(Pending, Instant)>>>);

impl Senders {
    /// `None` when there is no relay here, or it is behind.
    pub(super) fn reserve(&self, queue: &str) -> Option<mpsc::OwnedPermit<(Pending, Instant)>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(queue)?.clone().try_reserve_owned().ok()
    }
}

impl Store {
    /// The jobs that this process accepts for `queue` from now on, for as long as at most `room` of them wait.
    pub(crate) fn newly_accepted(&self, queue: &str, room: usize) -> mpsc::Receiver<(Pending, Instant)> {
        let (sender, receiver) = mpsc::channel(room);
        self.senders.0.write().unwrap_or_else(PoisonError::into_inner).insert(queue.into(), sender);
        receiver
    }

    /// A paused queue has none, so that its backlog starts no workers.
    pub(crate) async fn pending(&self, queue: &str, limit: usize) -> Result<Vec<Pending>> {
        let query = sql("SELECT id, kind, queue, params, traceparent, attempt, resends,
                    admitted = 1 OR state = 'running' AS admitted,
                    waits_for IS NOT NULL AS is_held, attempt = 0 AND sent_at IS NULL AS is_unrouted FROM jobs
             WHERE queue = $1 AND send_at <= {now}
               AND (SELECT paused FROM control) = 0 AND NOT EXISTS (SELECT 1 FROM paused_queues WHERE queue = $1)
             ORDER BY send_at LIMIT $2");
        query.bind(queue).bind(limit).all(&self.db.reader).await
    }

    /// A row that a worker has claimed meanwhile is left alone.
    pub(crate) async fn mark_sent(&self, sent: &[Pending]) -> Result<()> {
        let update = sql("WITH {locked batch: id TEXT, attempt BIGINT, resends BIGINT}
             UPDATE jobs SET send_at = NULL, sent_at = {now} FROM batch
             WHERE jobs.id = batch.id AND jobs.attempt = batch.attempt AND jobs.resends = batch.resends");
        update.batch(sent.iter().map(Pending::debt)).run(&self.db.unsynced).await.map(drop)
    }

    /// Gives jobs that have not run yet to another queue's relay.
    pub(crate) async fn reroute(&self, jobs: &[Pending], queue: &str) -> Result<()> {
        let update = sql("WITH {locked batch: id TEXT, attempt BIGINT}
             UPDATE jobs SET queue = $2 FROM batch WHERE jobs.id = batch.id AND jobs.attempt = batch.attempt");
        update.batch(jobs.iter().map(Pending::debt)).bind(queue).run(&self.db.unsynced).await.map(drop)
    }

    /// Owes a queued job a new message, so that the one in hand may be deleted. False when the job has moved on.
    pub async fn return_to_outbox(&self, id: &str) -> Result<bool> {
        let update = sql("UPDATE jobs SET send_at = due_at, resends = resends + 1
                          WHERE id = $1 AND state || '' = 'queued' AND waits_for IS NULL");
        Ok(update.bind(id).run(&self.db.writer).await? == 1)
    }

    /// The text of a job's message: an outside producer's own, or the one that we send.
    pub async fn message_text(&self, id: &str) -> Result<Option<String>> {
        let theirs = sql("SELECT text FROM jobs WHERE id = $1 AND text IS NOT NULL").bind(id);
        if let Some(text) = theirs.value(&self.db.reader).await? {
            return Ok(Some(text));
        }
        let ours =
            sql("SELECT id, kind, queue, params, traceparent, attempt, resends, admitted FROM jobs WHERE id = $1");
        Ok(ours.bind(id).first(&self.db.reader).await?.as_ref().map(Pending::text))
    }
}
