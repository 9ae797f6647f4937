//! Accepting a job: one insert that also records that a message is owed.

use serde_json::Value;

use crate::store::{Result, Store};
use crate::{
    Time,
    db::{Db, sql},
    digest,
    job::{Job, State, input_of},
    message::{self, TooLarge},
    new_id,
};

#[derive(Clone, Debug, Default)]
pub struct NewJob {
    pub kind: String,
    pub params: Value,
    pub run_at: Option<Time>,
    pub owner: Option<String>,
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

pub(in crate::store) struct Row {
    id: String,
    kind: String,
    params: String,
    created_at: Time,
    run_at: Option<Time>,
    owner: Option<String>,
    traceparent: Option<String>,
    input: Option<String>,
    fingerprint: Option<String>,
}

impl Store {
    pub async fn accept(&self, new: NewJob) -> Result<Accepted> {
        let NewJob { kind, params, run_at, owner, traceparent, idempotency } = new;
        // A key decides the id, so that the id's uniqueness is all that makes a retried submit harmless.
        let id = idempotency.as_ref().map_or_else(new_id, |(key, _)| digest(format!("{owner:?} {key}")));
        let json = params.to_string();
        if let Err(too_large) = message::json(&id, &kind, &json, traceparent.as_deref()) {
            return Ok(Accepted::TooLarge(too_large));
        }
        // The random part tells this request's row from that of an earlier one with the same content.
        let fingerprint = idempotency.as_ref().map(|(_, content)| format!("{content} {}", new_id()));
        let created_at = Time::now();
        let run_at = run_at.filter(|time| *time > created_at);
        let row = Row {
            id: id.clone(),
            kind: kind.clone(),
            params: json,
            created_at,
            run_at,
            owner: owner.clone(),
            traceparent,
            input: input_of(&params).map(str::to_owned),
            fingerprint: fingerprint.clone(),
        };
        self.accepts.write(row).await?;
        self.owed.notify_one();

        if let Some((_, content)) = idempotency
            && let Some(earlier) = Box::pin(self.earlier_submit(&id, &content, fingerprint)).await?
        {
            return Ok(earlier);
        }
        Ok(Accepted::New(Job {
            seq: 0,
            id,
            kind,
            state: State::Queued,
            params,
            progress: 0.0,
            created_at,
            run_at: run_at.or(Some(created_at)),
            finished_at: None,
            error: None,
            cause: None,
            result: None,
            owner,
            attempts: Vec::new(),
        }))
    }

    async fn earlier_submit(&self, id: &str, content: &str, ours: Option<String>) -> Result<Option<Accepted>> {
        let stored = sql("SELECT fingerprint FROM jobs WHERE id = $1").bind(id).first(&self.db.reader).await?;
        let stored: Option<String> = stored.and_then(|(fingerprint,)| fingerprint);
        if stored == ours {
            return Ok(None);
        }
        let same_content =
            stored.is_some_and(|stored| stored.rsplit_once(' ').is_some_and(|(theirs, _)| theirs == content));
        Ok(Some(self.job(id).await?.filter(|_| same_content).map_or(Accepted::KeyReused, Accepted::Repeated)))
    }
}

/// A delayed job waits in the outbox and not on the queue, so the queue's limit of 7 days does not apply.
pub(in crate::store) async fn insert(db: &Db, rows: &[Row]) -> Result<Vec<()>> {
    let values =
        rows.iter().map(|Row { id, kind, params, created_at, run_at, owner, traceparent, input, fingerprint }| {
            (id, kind, params, created_at.0, run_at.map(|time| time.0), owner, traceparent, input, fingerprint)
        });
    sql("INSERT INTO jobs (id, kind, params, state, created_at, due_at, send_at, owner, traceparent, input, fingerprint)
         SELECT id, kind, params, 'queued', created_at, COALESCE(run_at, {now}), COALESCE(run_at, {now}),
                owner, traceparent, input, fingerprint
         FROM batch WHERE true ON CONFLICT (id) DO NOTHING")
    .batch(
        "id TEXT, kind TEXT, params TEXT, created_at BIGINT, run_at BIGINT, owner TEXT, traceparent TEXT, input TEXT,
         fingerprint TEXT",
        values,
    )
    .run(&db.writer)
    .await?;
    Ok(vec![(); rows.len()])
}
