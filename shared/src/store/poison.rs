//! The record of what the poison queue holds, is owed, and should lose.

use std::time::Duration;

use super::{Delivery, Result, Store, actions::each, claim::adopt, finish::owe_poison_copy};
use crate::{
    Time,
    db::sql,
    digest,
    queue::{Receipt, Sent},
};

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Keep,
    /// Its job was replayed, discarded or deleted.
    Remove,
    /// Another tool took it back to the work queue, so it is not worth a scan.
    Moved,
}

impl Fate {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Remove => "remove",
            Self::Moved => "moved",
        }
    }
}

/// One message in the poison queue, or one that is owed to it.
#[derive(Debug, serde::Deserialize)]
pub struct PoisonCopy {
    pub seq: i64,
    pub fate: Fate,
    /// Set while the copy is owed something.
    pub tend_at: Option<Time>,
    pub puts: i64,
    pub scans: i64,
    pub message_id: Option<String>,
    receipt: Option<String>,
    pub hash: String,
}

impl PoisonCopy {
    const SELECT: &str = "SELECT seq, fate, tend_at, puts, scans, message_id, receipt, hash FROM poison_copies";

    pub fn receipt(&self) -> Option<Receipt> {
        Some(Receipt { message_id: self.message_id.clone()?, token: self.receipt.clone()? })
    }
}

impl Store {
    /// Copies that have been owed something for at least `age`.
    pub(crate) async fn copies_owed(&self, age: Duration, limit: usize) -> Result<Vec<PoisonCopy>> {
        let query = format!("{} WHERE tend_at < {{now}} - $1 ORDER BY tend_at LIMIT $2", PoisonCopy::SELECT);
        sql(query).bind(age).bind(limit).all(&self.db.reader).await
    }

    pub(crate) async fn all_copies(&self) -> Result<Vec<PoisonCopy>> {
        sql(format!("{} ORDER BY seq", PoisonCopy::SELECT)).all(&self.db.reader).await
    }

    /// Records that a send begins, before it does, and returns the texts.
    pub(crate) async fn begin_puts(&self, copies: &[i64]) -> Result<Vec<(i64, String)>> {
        let update = "UPDATE poison_copies SET puts = puts + 1 WHERE seq {in} AND fate = 'keep' RETURNING seq, text";
        each(update, copies).all(&self.db.writer).await
    }

    /// Records where copies are. One that may have a twin stays owed a scan, unless a scan has just `seen` it.
    ///
    /// Returns those that it recorded. A send that was overtaken by another, or by a removal, is not.
    pub(crate) async fn locate_copies(&self, copies: &[(i64, Sent)], seen: bool) -> Result<Vec<i64>> {
        let columns = "copy BIGINT, id TEXT, token TEXT, inserted_at BIGINT";
        let rows = || {
            copies.iter().map(|(seq, sent)| (seq, &sent.receipt.message_id, &sent.receipt.token, sent.inserted_at.0))
        };
        let mut tx = self.db.begin().await?;
        sql("UPDATE jobs SET poisoned_at = batch.inserted_at FROM batch JOIN poison_copies ON poison_copies.seq = batch.copy
             WHERE jobs.seq = job AND fate = 'keep' AND poisoned_at IS NULL")
        .batch(columns, rows())
        .run(&mut tx)
        .await?;
        let located: Vec<(i64,)> =
            sql("UPDATE poison_copies SET message_id = batch.id, receipt = batch.token, scans = 0,
                    puts = CASE WHEN $2 = 1 THEN 1 ELSE puts END,
                    tend_at = CASE WHEN fate <> 'keep' OR (puts > 1 AND $2 = 0) THEN tend_at END
             FROM batch WHERE seq = batch.copy AND ($2 = 1 OR message_id IS NULL) RETURNING seq")
            .batch(columns, rows())
            .bind(i64::from(seen))
            .all(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(located.into_iter().map(|(seq,)| seq).collect())
    }

    /// For copies whose message is gone, as it should be.
    pub(crate) async fn forget_copies(&self, copies: &[i64]) -> Result<()> {
        each("DELETE FROM poison_copies WHERE seq {in}", copies).run(&self.db.writer).await.map(drop)
    }

    /// For copies whose message is gone although their job is still failed.
    pub(crate) async fn owe_copies_again(&self, copies: &[i64]) -> Result<()> {
        let update =
            "UPDATE poison_copies SET message_id = NULL, receipt = NULL, puts = 0, tend_at = {now} WHERE seq {in}";
        each(update, copies).run(&self.db.writer).await.map(drop)
    }

    /// For copies that a scan missed, and that another tool may be hiding.
    pub(crate) async fn scan_again_later(&self, copies: &[i64]) -> Result<()> {
        let update = "UPDATE poison_copies SET scans = scans + 1, tend_at = {now} + 1000 * (scans + 1) * (scans + 1)
                      WHERE seq {in}";
        each(update, copies).run(&self.db.writer).await.map(drop)
    }

    /// Gives a failed job, and the debt of a copy, to a message that something else put in the poison queue.
    ///
    /// False when the message names a job that exists or was deleted.
    pub(crate) async fn import_poison(&self, message: &Delivery, error: &str) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        if adopt(&mut tx, &[message]).await? == 0 {
            return Ok(false);
        }
        let fail = "UPDATE jobs SET state = 'failed', finished_at = {now}, error = $2 WHERE id = $1 RETURNING seq";
        let Some((job,)) = sql(fail).bind(&*message.id).bind(error).first(&mut tx).await? else { return Ok(false) };
        owe_poison_copy(&mut tx, job, &message.text, error).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// Whether the message's job was deleted, or has been poisoned with this very text.
    pub(crate) async fn accounts_for(&self, message: &Delivery) -> Result<bool> {
        let poisoned = sql("SELECT seq FROM jobs WHERE id = $1 AND hash = $2").bind(&*message.id);
        Ok(!self.numbers(poisoned.bind(digest(&message.text))).await?.is_empty() || self.is_buried(&message.id).await?)
    }
}
