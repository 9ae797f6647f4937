//! Messages that ReportQ did not send: an outside producer's, and those that another tool moves or poisons.

use std::collections::HashSet;

use serde::Serialize;

use super::{finish::end_idle_jobs, poison_copies, replay::replay};
use crate::{
    db::{Db, Executor, sql},
    digest,
    job::{State, input_of},
    message::Message,
    store::{Claim, Claimant, Delivery, Fate, Result, Standing, Store, admin::actions, admin::expiry::REMEMBERED},
};

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    kind: &'a str,
    queue: &'a str,
    params: &'a str,
    limited: bool,
    run_at: Option<i64>,
    input: Option<&'a str>,
    traceparent: Option<&'a str>,
    text: &'a str,
    hash: Option<String>,
    inserted_at: i64,
}

impl Claimant {
    /// Gives an outside producer's message a row. False when its job exists, was deleted, or is back from the poison queue.
    pub async fn adopt(&self, delivery: &Delivery) -> Result<bool> {
        self.adoptions.write(delivery.clone()).await
    }
}

impl Store {
    /// Counts a message that another tool moved back as a replay of its failed job. False when that has moved on.
    pub async fn replay_moved_back(&self, job: &Standing, delivery: &Delivery) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        let failed = sql("SELECT 1 FROM jobs WHERE seq = $1 AND attempt = $2 AND state = 'failed' {for update}");
        let is_failed = failed.bind(job.seq).bind(job.attempt).exists(&mut tx).await?;
        if is_failed {
            replay(&mut tx, &[job.seq], Fate::Moved).await?;
            // The message in hand is the wake-up. Its later deliveries must find this row, and an earlier one's no other.
            let retire = sql("INSERT INTO tombstones (name, until) SELECT alias, {now} + $2 FROM jobs
                              WHERE seq = $1 AND alias <> id AND alias <> $3 ON CONFLICT (name) DO NOTHING");
            retire.bind(job.seq).bind(REMEMBERED).bind(&*delivery.message_id).run(&mut tx).await?;
            let update = sql("UPDATE jobs SET send_at = NULL, sent_at = {now}, queue = $2, alias = $3 WHERE seq = $1");
            update.bind(job.seq).bind(&*delivery.queue).bind(&*delivery.message_id).run(&mut tx).await?;
            actions::record(&mut tx, &[job.seq], "replay", "a tool that moved its message back").await?;
        }
        tx.commit().await?;
        Ok(is_failed)
    }

    /// Gives a job that was undecodable the kind and params that its text has turned out to hold.
    pub async fn relabel(&self, claim: &Claim, message: &Message) -> Result<()> {
        let update = sql("UPDATE jobs SET kind = $1, params = $2 WHERE seq = $3 AND attempt = $4");
        let update = update.bind(&*message.kind).bind(message.params.to_string()).bind(claim.seq).bind(claim.attempt);
        update.run(&self.db.writer).await.map(drop)
    }

    /// Gives a failed job, and the debt of a copy, to a message that something else put in the poison queue.
    ///
    /// False when the message names a job that exists or was deleted.
    pub(crate) async fn import_poison(&self, message: &Delivery, error: &str) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        let adopted = insert(&mut tx, std::slice::from_ref(message)).await?;
        let explain = sql("UPDATE jobs SET error = $2 WHERE id {in texts} RETURNING seq").list(&adopted).bind(error);
        if let Some(job) = explain.value(&mut tx).await? {
            end_idle_jobs(&mut tx, &[job], State::Failed).await?;
            poison_copies::owe(&mut tx, job, &message.text).await?;
        }
        tx.commit().await?;
        Ok(!adopted.is_empty())
    }

    /// Whether the message's job was deleted, or has been poisoned with this very text.
    pub(crate) async fn accounts_for(&self, message: &Delivery) -> Result<bool> {
        let id = message.ticket.id.as_str();
        let poisoned = sql("SELECT 1 FROM jobs WHERE id = $1 AND hash = $2").bind(id).bind(digest(&message.text));
        Ok(poisoned.exists(&self.db.reader).await? || self.has_tombstone(id).await?)
    }
}

/// Durable, since the message of a limited kind is deleted once it has its row.
pub(super) async fn adopt(db: &Db, deliveries: &[Delivery]) -> Result<Vec<bool>> {
    let adopted = insert(&db.writer, deliveries).await?;
    Ok(deliveries.iter().map(|delivery| adopted.contains(&delivery.ticket.id)).collect())
}

/// Returns the new ids. One statement looks for both the row and its tombstone, so no delete can slip between.
async fn insert(on: impl Into<Executor<'_>>, deliveries: &[Delivery]) -> Result<HashSet<String>> {
    let insert = sql("WITH {batch: id TEXT, kind TEXT, queue TEXT, params TEXT, limited BOOLEAN, run_at BIGINT,
                           input TEXT, traceparent TEXT, text TEXT, hash TEXT, inserted_at BIGINT}
         INSERT INTO jobs (id, kind, queue, params, input, traceparent, text, state, created_at, sent_at, due_at,
                           waits_for, send_at)
         SELECT id, kind, queue, params, input, traceparent, text, 'queued', {now}, {now},
                CASE WHEN run_at > {now} THEN run_at ELSE {now} END,
                CASE WHEN limited THEN 'limit' END, CASE WHEN limited THEN run_at END
         FROM batch WHERE NOT EXISTS (SELECT 1 FROM tombstones WHERE name = batch.id)
                      AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = batch.id)
                      AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.hash = batch.hash AND (alias = batch.id
                          OR state = 'failed' AND COALESCE(poisoned_at, finished_at + 1000) <= batch.inserted_at))
         {in lock order} ON CONFLICT (id) DO NOTHING RETURNING id");
    Ok(insert.batch(deliveries.iter().map(row)).column(on).await?.into_iter().collect())
}

fn row(delivery: &Delivery) -> Row<'_> {
    let (ticket, message) = (&delivery.ticket, delivery.message.as_ref());
    Row {
        id: &ticket.id,
        kind: &ticket.kind,
        queue: &delivery.queue,
        params: &ticket.params,
        limited: ticket.limited,
        run_at: message.and_then(|message| message.run_at).map(|time| time.0),
        input: message.and_then(|message| input_of(&message.params)),
        traceparent: message.and_then(|message| message.traceparent.as_deref()),
        text: &delivery.text,
        hash: delivery.hash(),
        inserted_at: delivery.inserted_at.0,
    }
}
