//! Accepting a job: one insert, which also records that the job is owed a message.

use serde::Serialize;
use serde_json::Value;

use super::outbox::{HEAD_START, Pending};
use crate::{
    Time,
    db::{Db, sql},
    digest,
    job::{Job, State, WaitsFor, input_of},
    message::{self, TooLarge},
    new_id,
    store::{Result, Store},
};

#[derive(Clone, Debug, Default)]
pub struct NewJob {
    pub kind: String,
    pub params: Value,
    pub run_at: Option<Time>,
    pub owner: Option<String>,
    pub owner_name: Option<String>,
    /// Groups take turns within a limited kind. Without one, the group is the owner.
    pub group: Option<String>,
    /// The id of the job that submits it.
    pub parent: Option<String>,
    pub traceparent: Option<String>,
    /// An `Idempotency-Key`, and a fingerprint of the request's content.
    pub idempotency: Option<(String, String)>,
}

#[derive(Debug)]
pub enum Accepted {
    /// The row is on disk.
    New(Job),
    /// The same key and content were accepted before, as this job.
    Repeated(Job),
    /// The same key was accepted before with other content.
    KeyReused,
    TooLarge(TooLarge),
}

/// What the insert writes. Times are in milliseconds.
#[derive(Serialize)]
pub struct Row {
    id: String,
    kind: String,
    queue: String,
    params: String,
    created_at: i64,
    run_at: Option<i64>,
    /// How long from now the leader's relay should send its message. Null for a job that waits in line for a limit.
    send_in: Option<i64>,
    waits_for: Option<WaitsFor>,
    owner: Option<String>,
    owner_name: Option<String>,
    group_name: Option<String>,
    parent: Option<String>,
    traceparent: Option<String>,
    input: Option<String>,
    fingerprint: Option<String>,
}

impl Store {
    pub async fn accept(&self, new: NewJob) -> Result<Accepted> {
        // A key decides the id, so that the id's uniqueness is all that makes a retried submit harmless.
        let id = new.idempotency.as_ref().map_or_else(new_id, |(key, _)| digest(format!("{:?} {key}", new.owner)));
        let (job, mut row) = self.queued_job(id, &new);
        if let Err(too_large) = message::json(&row.id, &row.kind, &row.params, row.traceparent.as_deref()) {
            return Ok(Accepted::TooLarge(too_large));
        }
        // A job that may run now goes straight to this process's relay. The outbox is then only the fallback.
        let may_run_now = row.run_at.is_none() && row.waits_for.is_none();
        let relay = if may_run_now { self.senders.reserve(&row.queue) } else { None };
        if relay.is_some() {
            row.send_in = Some(HEAD_START.as_millis() as i64);
        }
        let pending = Pending::first(&row.id, &row.kind, &row.queue, &row.params, new.traceparent);
        let fingerprint = row.fingerprint.clone();
        self.accepts.write(row).await?;

        if let Some((_, content)) = new.idempotency
            && let Some(earlier) = Box::pin(self.earlier_submit(&job.id, &content, fingerprint)).await?
        {
            return Ok(earlier);
        }
        if let Some(relay) = relay {
            relay.send((pending, tokio::time::Instant::now()));
        }
        Ok(Accepted::New(job))
    }

    /// A new job as its submitter sees it, and as the insert writes it.
    pub(super) fn queued_job(&self, id: String, new: &NewJob) -> (Job, Row) {
        let (policy, created_at) = (self.config.policy(&new.kind), Time::now());
        let run_at = new.run_at.filter(|time| *time > created_at);
        let job = Job {
            id,
            kind: new.kind.clone(),
            queue: policy.queue().into(),
            state: State::Queued,
            params: new.params.clone(),
            created_at,
            run_at: run_at.or(Some(created_at)),
            waits_for: policy.is_limited().then_some(WaitsFor::Limit),
            owner: new.owner.clone(),
            owner_name: new.owner_name.clone(),
            group: new.group.clone().or_else(|| new.owner.clone()),
            parent: new.parent.clone(),
            seq: 0,
            progress: 0.0,
            finished_at: None,
            error: None,
            error_data: None,
            cause: None,
            result: None,
            attempts: Vec::new(),
        };
        let row = Row {
            id: job.id.clone(),
            kind: job.kind.clone(),
            queue: job.queue.clone(),
            params: job.params.to_string(),
            created_at: created_at.0,
            run_at: run_at.map(|time| time.0),
            send_in: job.waits_for.is_none().then_some(0),
            waits_for: job.waits_for,
            owner: job.owner.clone(),
            owner_name: job.owner_name.clone(),
            group_name: job.group.clone(),
            parent: job.parent.clone(),
            traceparent: new.traceparent.clone(),
            input: input_of(&job.params).map(str::to_owned),
            // The random part tells this request's row from that of an earlier one with the same content.
            fingerprint: new.idempotency.as_ref().map(|(_, content)| format!("{content} {}", new_id())),
        };
        (job, row)
    }

    async fn earlier_submit(&self, id: &str, content: &str, ours: Option<String>) -> Result<Option<Accepted>> {
        let stored = sql("SELECT fingerprint FROM jobs WHERE id = $1").bind(id).value(&self.db.reader).await?;
        let stored: Option<String> = stored.flatten();
        if stored == ours {
            return Ok(None);
        }
        let same_content =
            stored.is_some_and(|stored| stored.rsplit_once(' ').is_some_and(|(theirs, _)| theirs == content));
        Ok(Some(self.job(id).await?.filter(|_| same_content).map_or(Accepted::KeyReused, Accepted::Repeated)))
    }
}

/// A delayed job waits in the outbox and not on the queue, so the queue's limit of 7 days does not apply.
pub async fn insert(db: &Db, rows: &[Row]) -> Result<Vec<()>> {
    let insert = sql("WITH {batch: id TEXT, kind TEXT, queue TEXT, params TEXT, created_at BIGINT, run_at BIGINT,
                           send_in BIGINT, waits_for TEXT, owner TEXT, owner_name TEXT, group_name TEXT, parent TEXT,
                           traceparent TEXT, input TEXT, fingerprint TEXT}
         INSERT INTO jobs (id, kind, queue, params, state, created_at, due_at, send_at, waits_for,
                           owner, owner_name, group_name, parent, traceparent, input, fingerprint)
         SELECT id, kind, queue, params, 'queued', created_at, COALESCE(run_at, {now}), COALESCE(run_at, {now} + send_in),
                waits_for, owner, owner_name, COALESCE(group_name, ''), parent, traceparent, input, fingerprint
         FROM batch WHERE true {in lock order} ON CONFLICT (id) DO NOTHING");
    insert.batch(rows).run(&db.writer).await?;
    Ok(vec![(); rows.len()])
}
