//! Claiming a job and renewing its lease.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use crate::store::{Ending, Result, Store, finish};
use crate::{
    Time,
    batch::Batcher,
    db::{Db, Tx, sql},
    digest,
    job::input_of,
    message::{self, Message, UNDECODABLE},
};

/// After this many lost attempts in a row, a job runs alone in its worker.
pub(in crate::store) const LOSSES_BEFORE_ALONE: i64 = 2;

/// A message, as the job store needs to see it.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The job that it points to: its own `id`, else the queue's id for it.
    pub id: String,
    pub text: String,
    /// On the queue's clock.
    pub inserted_at: Time,
    /// `None` when it cannot be decoded.
    pub message: Option<Message>,
    /// Whether the worker has emptied its other slots for this job.
    pub alone: bool,
}

impl Delivery {
    pub fn new(message_id: &str, text: String, inserted_at: Time, default_kind: Option<&str>) -> Self {
        // XML cannot carry NUL, so Azure's messages hold none, and PostgreSQL could not store one.
        let text = if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text };
        let message = message::decode(&text, default_kind).ok();
        let id = message.as_ref().and_then(|message| message.id.as_deref()).unwrap_or(message_id).to_owned();
        Self { id, text, inserted_at, message, alone: false }
    }

    /// Only a message without an id needs its hash to find its job.
    pub(in crate::store) fn hash(&self) -> Option<String> {
        self.message.as_ref().is_none_or(|message| message.id.is_none()).then(|| digest(&self.text))
    }
}

/// A job that this worker may run.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Claim {
    pub seq: i64,
    pub id: String,
    pub kind: String,
    /// JSON.
    pub params: String,
    /// The message as an outside producer sent it.
    pub text: Option<String>,
    /// This attempt's number, which is also the fence: every later write must show it.
    pub attempt: i64,
    /// Attempts charged since the job was submitted or replayed, this one included.
    pub spent: i64,
    /// How long the job had been due.
    pub waited_ms: i64,
}

#[derive(Clone)]
pub(in crate::store) struct Terms {
    pub db: Db,
    worker: String,
    lease: Duration,
}

/// The job store as one worker uses it.
pub struct Claimant {
    pub(in crate::store) store: Store,
    claims: Batcher<Arc<Delivery>, Option<Claim>>,
    renewals: Batcher<(i64, i64, u32), bool>,
    endings: Batcher<Arc<Ending>, bool>,
}

impl Store {
    pub fn claimant(&self, worker: &str, lease: Duration) -> Claimant {
        let terms = Terms { db: self.db.clone(), worker: worker.to_owned(), lease };
        Claimant {
            store: self.clone(),
            claims: Batcher::new(terms.clone(), |terms, batch| Box::pin(terms.claim(batch))),
            renewals: Batcher::new(terms, |terms, batch| Box::pin(terms.renew(batch))),
            endings: Batcher::new(self.db.clone(), |db, batch| Box::pin(finish::commit(db, batch))),
        }
    }
}

impl Claimant {
    /// Takes the lease, charges an attempt and raises the fence. On `None`, ask [`Self::refusal`] why.
    pub async fn claim(&self, delivery: Arc<Delivery>) -> Result<Option<Claim>> {
        self.claims.write(delivery).await
    }

    /// Extends the lease and records progress, in thousandths. False: the job is no longer this attempt's.
    pub async fn renew(&self, claim: &Claim, progress: u32) -> Result<bool> {
        self.renewals.write((claim.seq, claim.attempt, progress)).await
    }

    /// Records how an attempt ended. False: the job is no longer this attempt's, and nothing was written.
    pub async fn finish(&self, ending: Arc<Ending>) -> Result<bool> {
        self.endings.write(ending).await
    }

    /// Gives a job that was undecodable the kind and params that its text has turned out to hold.
    pub async fn relabel(&self, claim: &Claim, message: &Message) -> Result<()> {
        let update = sql("UPDATE jobs SET kind = $1, params = $2 WHERE seq = $3 AND attempt = $4");
        let update = update.bind(&*message.kind).bind(message.params.to_string()).bind(claim.seq).bind(claim.attempt);
        update.run(&self.store.db.writer).await.map(drop)
    }
}

impl Terms {
    async fn claim(&self, batch: &[Arc<Delivery>]) -> Result<Vec<Option<Claim>>> {
        let mut tx = self.db.begin().await?;
        let batch: Vec<&Delivery> = batch.iter().map(Arc::as_ref).collect();
        let mut claims = self.take(&mut tx, &batch).await?;
        let rest: Vec<&Delivery> =
            batch.iter().copied().filter(|delivery| !claims.contains_key(&delivery.id)).collect();
        if !rest.is_empty() && adopt(&mut tx, &rest).await? > 0 {
            claims.extend(self.take(&mut tx, &rest).await?);
        }
        tx.commit().await?;
        // Of two messages for one job, only the first gets the claim.
        Ok(batch.iter().map(|delivery| claims.remove(&delivery.id)).collect())
    }

    /// The compare-and-set.
    ///
    /// `state || ''` hides the index of queued jobs from PostgreSQL, which after a burst would scan the whole backlog.
    async fn take(&self, tx: &mut Tx, batch: &[&Delivery]) -> Result<HashMap<String, Claim>> {
        let claims: Vec<Claim> = sql(
            "UPDATE jobs SET state = 'running', attempt = attempt + 1, spent = spent + 1, worker = $2, progress = 0,
                             started_at = {now}, ready_at = due_at, due_at = {now} + $3, send_at = NULL, resends = 0
             WHERE id IN (SELECT id FROM batch) AND state || '' = 'queued' AND due_at <= {now}
               AND (losses < $4 OR id IN (SELECT id FROM batch WHERE alone = 1))
               AND (SELECT paused FROM control) = 0
             RETURNING seq, id, kind, params, text, attempt, spent, started_at - ready_at AS waited_ms",
        )
        .batch("id TEXT, alone BIGINT", batch.iter().map(|delivery| (&delivery.id, u8::from(delivery.alone))))
        .bind(&*self.worker)
        .bind(self.lease)
        .bind(LOSSES_BEFORE_ALONE)
        .all(tx)
        .await?;
        Ok(claims.into_iter().map(|claim| (claim.id.clone(), claim)).collect())
    }

    async fn renew(&self, batch: &[(i64, i64, u32)]) -> Result<Vec<bool>> {
        let renewed: Vec<(i64, i64)> = sql("UPDATE jobs SET due_at = {now} + $2, progress = batch.done FROM batch
             WHERE seq = batch.job AND attempt = batch.fence AND state = 'running' RETURNING seq, attempt")
        .batch("job BIGINT, fence BIGINT, done BIGINT", batch)
        .bind(self.lease)
        .all(&self.db.writer)
        .await?;
        let renewed: HashSet<_> = renewed.into_iter().collect();
        Ok(batch.iter().map(|&(seq, attempt, _)| renewed.contains(&(seq, attempt))).collect())
    }
}

/// Gives a row to each outside producer's message, unless its job was deleted or it is back from the poison queue.
pub(in crate::store) async fn adopt(tx: &mut Tx, deliveries: &[&Delivery]) -> Result<u64> {
    let rows = deliveries.iter().map(|delivery| {
        let message = delivery.message.as_ref();
        let kind = message.map_or(UNDECODABLE, |message| &message.kind);
        let params = message.map_or_else(|| "{}".into(), |message| message.params.to_string());
        let input = message.and_then(|message| input_of(&message.params));
        let traceparent = message.and_then(|message| message.traceparent.as_ref());
        (&delivery.id, kind, params, input, traceparent, &delivery.text, delivery.hash(), delivery.inserted_at.0)
    });
    sql("INSERT INTO jobs (id, kind, params, input, traceparent, text, state, created_at, due_at, sent_at)
         SELECT id, kind, params, input, traceparent, text, 'queued', {now}, {now}, {now} FROM batch
         WHERE NOT EXISTS (SELECT 1 FROM tombstones WHERE name = batch.id)
           AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.hash = batch.hash AND (alias = batch.id
                           OR state = 'failed' AND COALESCE(poisoned_at, finished_at + 1000) <= batch.inserted_at))
         ON CONFLICT (id) DO NOTHING")
    .batch(
        "id TEXT, kind TEXT, params TEXT, input TEXT, traceparent TEXT, text TEXT, hash TEXT, inserted_at BIGINT",
        rows,
    )
    .run(tx)
    .await
}
