//! The record of what each poison queue holds, is owed, and should lose.
//!
//! A write to several copies locks them in the order of `seq`, after their jobs.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cause::cause_of;
use crate::{
    Time,
    db::{Tx, sql},
    digest,
    queue::{Receipt, Sent},
    store::{Result, Store},
};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Keep,
    /// Its job was replayed, discarded or deleted.
    Remove,
    /// Another tool took it back to the work queue, so it is not worth a scan.
    Moved,
}

/// One message in a poison queue, or one that is owed to it.
#[derive(Debug, Deserialize)]
pub struct PoisonCopy {
    pub seq: i64,
    pub fate: Fate,
    /// Set while the copy is owed a send, a removal or a scan.
    pub pending_at: Option<Time>,
    pub puts: i64,
    pub scans: i64,
    pub message_id: Option<String>,
    receipt: Option<String>,
    pub hash: String,
}

#[derive(Deserialize)]
pub struct CopyText {
    pub seq: i64,
    pub text: String,
}

impl PoisonCopy {
    pub fn receipt(&self) -> Option<Receipt> {
        Some(Receipt { message_id: self.message_id.clone()?, token: self.receipt.clone()? })
    }
}

/// Gives a job that has just failed its cause, and the debt of a copy. The copy is an outside producer's own text
/// where there is one, even if a message of ours `delivered` the job.
pub(super) async fn owe(tx: &mut Tx, job: i64, delivered: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Failed {
        kind: String,
        queue: String,
        params: String,
        error: Option<String>,
        text: Option<String>,
    }
    let failed = sql("SELECT kind, queue, params, error, text FROM jobs WHERE seq = $1").bind(job);
    let Some(Failed { kind, queue, params, error, text }) = failed.first(&mut *tx).await? else { return Ok(()) };
    let text = text.as_deref().unwrap_or(delivered);
    let (cause, hash) = (cause_of(&kind, &error.unwrap_or_default(), &params), digest(text));
    let update = sql("UPDATE jobs SET cause = $2, hash = $3, poisoned_at = NULL WHERE seq = $1");
    update.bind(job).bind(cause).bind(&*hash).run(&mut *tx).await?;
    let insert = sql("INSERT INTO poison_copies (job, queue, fate, pending_at, hash, text)
                      VALUES ($1, $2, 'keep', {now}, $3, $4)");
    insert.bind(job).bind(queue).bind(hash).bind(text).run(tx).await.map(drop)
}

/// For jobs that are no longer failed.
pub async fn disown(tx: &mut Tx, jobs: &[i64], fate: Fate) -> Result<()> {
    let update = sql("UPDATE poison_copies SET fate = $2, pending_at = {now} WHERE seq IN
         (SELECT seq FROM poison_copies WHERE job {in numbers} AND fate = 'keep' ORDER BY seq + 0 {for update})");
    update.list(jobs).bind(if fate == Fate::Moved { "moved" } else { "remove" }).run(tx).await.map(drop)
}

impl Store {
    /// The queues whose poison queue is owed something.
    pub(crate) async fn queues_with_pending_copies(&self) -> Result<Vec<String>> {
        sql("SELECT DISTINCT queue FROM poison_copies WHERE pending_at < {now}").column(&self.db.reader).await
    }

    /// Copies that have been owed something for at least `age`.
    pub(crate) async fn pending_copies(&self, queue: &str, age: Duration, limit: usize) -> Result<Vec<PoisonCopy>> {
        let query = sql("SELECT seq, fate, pending_at, puts, scans, message_id, receipt, hash FROM poison_copies
                         WHERE queue = $1 AND pending_at < {now} - $2 ORDER BY pending_at LIMIT $3");
        query.bind(queue).bind(age).bind(limit).all(&self.db.reader).await
    }

    pub(crate) async fn all_copies(&self, queue: &str) -> Result<Vec<PoisonCopy>> {
        let query = sql("SELECT seq, fate, pending_at, puts, scans, message_id, receipt, hash FROM poison_copies
                         WHERE queue = $1 ORDER BY seq");
        query.bind(queue).all(&self.db.searcher).await
    }

    /// Records that a send begins, before it does, and returns the texts.
    pub(crate) async fn begin_puts(&self, copies: &[i64]) -> Result<Vec<CopyText>> {
        let update = sql("UPDATE poison_copies SET puts = puts + 1 WHERE fate = 'keep' AND seq IN
             (SELECT seq FROM poison_copies WHERE seq {in numbers} ORDER BY seq {for update}) RETURNING seq, text");
        update.list(copies).all(&self.db.writer).await
    }

    /// Records where copies are. One that may have a twin stays owed a scan, unless a scan has just `seen` it.
    ///
    /// Returns those that it recorded. A send that was overtaken by another, or by a removal, is not.
    pub(crate) async fn locate_copies(&self, copies: &[(i64, Sent)], seen: bool) -> Result<Vec<i64>> {
        #[derive(Serialize)]
        struct Located<'a> {
            copy: i64,
            message_id: &'a str,
            receipt: &'a str,
            inserted_at: i64,
        }
        let seqs = || copies.iter().map(|(seq, _)| seq);
        let rows = || {
            copies.iter().map(|(copy, Sent { receipt, inserted_at })| Located {
                copy: *copy,
                message_id: &receipt.message_id,
                receipt: &receipt.token,
                inserted_at: inserted_at.0,
            })
        };
        let mut tx = self.db.begin().await?;
        let lock_jobs = sql("SELECT 1 FROM jobs WHERE seq IN (SELECT job FROM poison_copies WHERE seq {in numbers})
                             {in lock order} {for update}");
        lock_jobs.list(seqs()).run(&mut tx).await?;
        sql("SELECT 1 FROM poison_copies WHERE seq {in numbers} ORDER BY seq {for update}")
            .list(seqs())
            .run(&mut tx)
            .await?;
        let jobs = sql("WITH {batch: copy BIGINT, inserted_at BIGINT}
             UPDATE jobs SET poisoned_at = batch.inserted_at FROM batch JOIN poison_copies ON poison_copies.seq = batch.copy
             WHERE jobs.seq = job AND fate = 'keep' AND poisoned_at IS NULL");
        jobs.batch(rows()).run(&mut tx).await?;
        let update = sql("WITH {batch: copy BIGINT, message_id TEXT, receipt TEXT}
             UPDATE poison_copies SET message_id = batch.message_id, receipt = batch.receipt, scans = 0,
                    puts = CASE WHEN $2 = 1 THEN 1 ELSE puts END,
                    pending_at = CASE WHEN fate <> 'keep' OR (puts > 1 AND $2 = 0) THEN pending_at END
             FROM batch WHERE seq = batch.copy AND ($2 = 1 OR poison_copies.message_id IS NULL) RETURNING seq");
        let located = update.batch(rows()).bind(seen).column(&mut tx).await?;
        tx.commit().await?;
        Ok(located)
    }

    /// For copies whose message is gone, as it should be.
    pub(crate) async fn forget_copies(&self, copies: &[i64]) -> Result<()> {
        let delete = sql("DELETE FROM poison_copies
             WHERE seq IN (SELECT seq FROM poison_copies WHERE seq {in numbers} ORDER BY seq {for update})");
        delete.list(copies).run(&self.db.writer).await.map(drop)
    }

    /// For copies whose message is gone although their job is still failed.
    pub(crate) async fn owe_copies_again(&self, copies: &[i64]) -> Result<()> {
        let update = sql("UPDATE poison_copies SET message_id = NULL, receipt = NULL, puts = 0, pending_at = {now}
             WHERE seq IN (SELECT seq FROM poison_copies WHERE seq {in numbers} ORDER BY seq {for update})");
        update.list(copies).run(&self.db.writer).await.map(drop)
    }

    /// For copies that a scan missed, and that another tool may be hiding.
    pub(crate) async fn scan_again_later(&self, copies: &[i64]) -> Result<()> {
        let update =
            sql("UPDATE poison_copies SET scans = scans + 1, pending_at = {now} + 1000 * (scans + 1) * (scans + 1)
             WHERE seq IN (SELECT seq FROM poison_copies WHERE seq {in numbers} ORDER BY seq {for update})");
        update.list(copies).run(&self.db.writer).await.map(drop)
    }
}
