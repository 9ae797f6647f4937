//! Azure's semantics on a SQLite file, so that one machine needs no account.
//!
//! It shares no transaction with the job store: web and worker run the same code on it as on Azure.

use std::{collections::HashSet, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use sqlx::sqlite::SqliteConnectOptions;

use super::{MAX_TEXT, Queue, QueueError, Receipt, Received, Result, Sent, Traits, counted, nudge::Nudge};
use crate::{
    Time,
    batch::Batcher,
    db::{self, Db, DbError, sql},
    new_id,
};

const POLL: Duration = Duration::from_millis(50);

const FRONT: &str = "FROM messages WHERE queue = $1 AND visible_at <= $2 ORDER BY id LIMIT $3";

pub struct EmbeddedQueue {
    table: Arc<Table>,
    sends: Batcher<String, Sent>,
    hides: Batcher<(Receipt, Duration), Option<Receipt>>,
    deletes: Batcher<Receipt, bool>,
}

struct Table {
    db: Db,
    name: String,
    nudge: Nudge,
}

impl EmbeddedQueue {
    /// Opens the queue `name` in `folder`'s `queue.db`.
    pub async fn open(folder: &Path, name: &str) -> Result<Self, DbError> {
        let db = Db::sqlite(SqliteConnectOptions::new().filename(folder.join("queue.db")), reportq_migrations::QUEUE)
            .await?;
        let table =
            Arc::new(Table { db, name: name.to_owned(), nudge: Nudge::new(folder.join(format!("{name}.sock"))) });
        Ok(Self {
            sends: Batcher::new(table.clone(), |table, batch| Box::pin(table.send(batch))),
            hides: Batcher::new(table.clone(), |table, batch| Box::pin(table.hide(batch))),
            deletes: Batcher::new(table.clone(), |table, batch| Box::pin(table.delete(batch))),
            table,
        })
    }
}

#[async_trait]
impl Queue for EmbeddedQueue {
    fn name(&self) -> &str {
        &self.table.name
    }

    fn traits(&self) -> Traits {
        Traits { batch: 1024, tick: Duration::from_millis(1), billed: false }
    }

    async fn send(&self, text: String) -> Result<Sent> {
        if text.len() > MAX_TEXT {
            return Err(QueueError::TooLarge);
        }
        counted("put", self.sends.write(text).await.map_err(Into::into))
    }

    async fn receive(&self, most: usize, hide: Duration) -> Result<Vec<Received>> {
        let (now, token) = (Time::now(), new_token());
        let update = format!(
            "UPDATE messages SET visible_at = $2 + $4, dequeues = dequeues + 1, receipt = $5
             WHERE queue = $1 AND id IN (SELECT id {FRONT}) RETURNING id, inserted_at, dequeues, text"
        );
        let update = sql(update).bind(self.name()).bind(now).bind(most).bind(hide).bind(&*token);
        let rows = counted("get", update.all(&self.table.db.writer).await.map_err(Into::into))?;
        Ok(received(rows, &token))
    }

    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<Receipt> {
        let hidden = self.hides.write((receipt.clone(), hide)).await;
        counted("update", hidden.map_err(Into::into).and_then(|receipt| receipt.ok_or(QueueError::Stale)))
    }

    async fn delete(&self, receipt: &Receipt) -> Result<()> {
        let deleted = self.deletes.write(receipt.clone()).await;
        counted(
            "delete",
            deleted.map_err(Into::into).and_then(|deleted| deleted.then_some(()).ok_or(QueueError::Stale)),
        )
    }

    async fn peek(&self) -> Result<Vec<Received>> {
        let query = sql(format!("SELECT id, inserted_at, dequeues, text {FRONT}"));
        Ok(received(query.bind(self.name()).bind(Time::now()).bind(32_i64).all(&self.table.db.reader).await?, ""))
    }

    async fn depth(&self) -> Result<u64> {
        let query = sql("SELECT COUNT(*) FROM messages WHERE queue = $1").bind(self.name());
        Ok(query.first(&self.table.db.reader).await?.map_or(0, |(depth,): (i64,)| depth as u64))
    }

    async fn is_empty(&self) -> Result<bool> {
        let query = sql("SELECT id FROM messages WHERE queue = $1 LIMIT 1").bind(self.name());
        Ok(query.first::<(String,)>(&self.table.db.reader).await?.is_none())
    }

    async fn neighbours(&self) -> Result<Vec<(String, u64)>> {
        let query = "SELECT queue, SUM(n) FROM (SELECT queue, COUNT(*) AS n FROM messages GROUP BY queue
                     UNION ALL SELECT $1, 0 UNION ALL SELECT $1 || '-poison', 0) GROUP BY queue ORDER BY queue";
        let rows: Vec<(String, i64)> = sql(query).bind(self.name()).all(&self.table.db.reader).await?;
        Ok(rows.into_iter().map(|(name, depth)| (name, depth as u64)).collect())
    }

    async fn idle(&self, _empty: u32) {
        _ = tokio::time::timeout(POLL, self.table.nudge.wait()).await;
    }
}

impl Table {
    async fn send(&self, texts: &[String]) -> db::Result<Vec<Sent>> {
        let (inserted_at, token) = (Time::now(), new_token());
        let sent = |_| Sent { receipt: Receipt { message_id: new_id(), token: token.clone() }, inserted_at };
        let sent: Vec<Sent> = texts.iter().map(sent).collect();
        sql("INSERT INTO messages SELECT $2, id, $3, $3, 0, $4, text FROM batch")
            .batch("id TEXT, text TEXT", sent.iter().map(|sent| &sent.receipt.message_id).zip(texts))
            .bind(&*self.name)
            .bind(inserted_at)
            .bind(token)
            .run(&self.db.writer)
            .await?;
        self.nudge.send();
        Ok(sent)
    }

    async fn hide(&self, batch: &[(Receipt, Duration)]) -> db::Result<Vec<Option<Receipt>>> {
        let token = new_token();
        let rows = batch.iter().map(|(receipt, hide)| (&receipt.message_id, &receipt.token, hide.as_millis() as i64));
        let hidden: Vec<(String,)> = sql("UPDATE messages SET visible_at = $3 + batch.hide, receipt = $4 FROM batch
             WHERE queue = $2 AND id IN (batch.message) AND receipt = batch.token RETURNING id")
        .batch("message TEXT, token TEXT, hide BIGINT", rows)
        .bind(&*self.name)
        .bind(Time::now())
        .bind(&*token)
        .all(&self.db.writer)
        .await?;
        let hidden: HashSet<String> = hidden.into_iter().map(|(id,)| id).collect();
        let renewed =
            |old: &Receipt| hidden.contains(&old.message_id).then(|| Receipt { token: token.clone(), ..old.clone() });
        Ok(batch.iter().map(|(receipt, _)| renewed(receipt)).collect())
    }

    async fn delete(&self, receipts: &[Receipt]) -> db::Result<Vec<bool>> {
        let deleted: Vec<(String, String)> = sql("DELETE FROM messages WHERE queue = $2 AND (id, receipt) IN
                                                  (SELECT message, token FROM batch) RETURNING id, receipt")
        .batch("message TEXT, token TEXT", receipts.iter().map(|receipt| (&receipt.message_id, &receipt.token)))
        .bind(&*self.name)
        .all(&self.db.writer)
        .await?;
        let deleted: HashSet<(&str, &str)> = deleted.iter().map(|(id, token)| (id.as_str(), token.as_str())).collect();
        Ok(receipts.iter().map(|receipt| deleted.contains(&(&receipt.message_id, &receipt.token))).collect())
    }
}

fn new_token() -> String {
    format!("{:016x}", fastrand::u64(..))
}

fn received(mut rows: Vec<(String, Time, i64, String)>, token: &str) -> Vec<Received> {
    rows.sort_unstable();
    let message = |(message_id, inserted_at, dequeues, text)| Received {
        receipt: Receipt { message_id, token: token.to_owned() },
        inserted_at,
        dequeues,
        text,
    };
    rows.into_iter().map(message).collect()
}

impl From<DbError> for QueueError {
    fn from(error: DbError) -> Self {
        Self::Unavailable(error.to_string())
    }
}
