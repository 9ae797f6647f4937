//! The outbox: the rows that are owed a message.

use std::time::Duration;

use crate::store::{Result, Store};
use crate::{Time, db::sql, message};

#[derive(serde::Deserialize)]
pub(crate) struct Owed {
    seq: i64,
    attempt: i64,
    id: String,
    kind: String,
    params: String,
    traceparent: Option<String>,
}

impl Owed {
    const COLUMNS: &str = "seq, attempt, id, kind, params, traceparent";

    pub fn text(&self) -> String {
        // An outside producer's job may outgrow the limit once it carries its id. Workers read the row's params.
        let encode = |params| message::encode(&self.id, &self.kind, params, self.traceparent.as_deref());
        encode(&self.params).or_else(|_| encode("{}")).expect("three names fit a message")
    }
}

impl Store {
    pub(crate) async fn owed(&self, limit: usize) -> Result<Vec<Owed>> {
        let query = format!("SELECT {} FROM jobs WHERE send_at <= {{now}} ORDER BY send_at LIMIT $1", Owed::COLUMNS);
        sql(query).bind(limit).all(&self.db.reader).await
    }

    /// Waits until this process adds to the outbox.
    pub(crate) async fn newly_owed(&self) {
        self.owed.notified().await;
    }

    /// A row that a worker has claimed meanwhile is left alone.
    pub(crate) async fn mark_sent(&self, sent: &[&Owed]) -> Result<()> {
        sql("UPDATE jobs SET send_at = NULL, sent_at = {now}
             FROM batch WHERE jobs.seq = batch.seq AND jobs.attempt = batch.attempt")
        .batch("seq BIGINT, attempt BIGINT", sent.iter().map(|row| (row.seq, row.attempt)))
        .run(&self.db.writer)
        .await
        .map(drop)
    }

    /// The text of a job's message: an outside producer's own, or the one that we send.
    pub async fn message_text(&self, id: &str) -> Result<Option<String>> {
        let query = sql(format!("SELECT {}, text FROM jobs WHERE id = $1", Owed::COLUMNS)).bind(id);
        let row: Option<(_, _, _, _, _, _, Option<String>)> = query.first(&self.db.reader).await?;
        Ok(row.map(|(seq, attempt, id, kind, params, traceparent, theirs)| {
            theirs.unwrap_or_else(|| Owed { seq, attempt, id, kind, params, traceparent }.text())
        }))
    }

    /// Claimable jobs whose message should have been handed out before `before`.
    ///
    /// Each message that was sent again in vain makes its job wait longer for the next.
    pub(crate) async fn overdue(&self, before: Time, limit: usize) -> Result<Vec<(i64, i64)>> {
        let overdue = "send_at IS NULL AND due_at < $1 AND COALESCE(sent_at, 0) + resends * resends * 1000 < $1";
        let query = format!(
            "SELECT seq, attempt FROM jobs WHERE state = 'queued' AND {overdue} UNION ALL
             SELECT seq, attempt FROM jobs WHERE {} AND {overdue} LIMIT $2",
            crate::store::list::RUNNING
        );
        sql(query).bind(before).bind(limit).all(&self.db.reader).await
    }

    /// Puts `overdue` jobs back in the outbox.
    pub(crate) async fn owe_again(&self, jobs: &[(i64, i64)]) -> Result<u64> {
        let owed = sql("UPDATE jobs SET send_at = {now}, resends = resends + 1 FROM batch
                        WHERE jobs.seq = batch.seq AND jobs.attempt = batch.attempt AND finished_at IS NULL")
        .batch("seq BIGINT, attempt BIGINT", jobs)
        .run(&self.db.writer)
        .await?;
        self.owed.notify_one();
        Ok(owed)
    }

    /// The database's time, `ago` earlier.
    pub(crate) async fn clock(&self, ago: Duration) -> Result<Time> {
        let now = sql("SELECT {now} - $1").bind(ago).first(&self.db.reader).await?;
        Ok(now.map(|(time,)| time).unwrap_or_default())
    }
}
