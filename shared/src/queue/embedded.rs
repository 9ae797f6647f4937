//! Azure's semantics on a SQLite file, so that one machine needs no account.
//!
//! It shares no transaction with the job store: web and worker run the same code on it as on Azure.

use std::{collections::HashSet, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;

use super::{Backend, MAX_TEXT, Queue, QueueError, Receipt, Received, Result, Sent, counted, nudge::Nudge};
use crate::{
    Time,
    batch::Batcher,
    db::{self, Db, DbError, Sql, sql},
};

const POLL: Duration = Duration::from_millis(50);

/// What a queue's name follows in the name of its table.
const PREFIX: &str = "queue:";

/// A [`Receipt`] as the table has it: `seq` and `receipt`.
type Key = (i64, i64);

pub struct EmbeddedQueue {
    table: Arc<Table>,
    sends: Batcher<String, Sent>,
    /// Each with its new token and the time to hide it for.
    hides: Batcher<(Key, i64, Duration), bool>,
    deletes: Batcher<Key, bool>,
}

struct Table {
    db: Db,
    name: String,
    nudge: Nudge,
}

impl EmbeddedQueue {
    /// Opens the queue `name` in `folder`'s `queue.db`.
    pub async fn open(folder: &Path, name: &str) -> Result<Self, DbError> {
        let db = Db::sqlite(&folder.join("queue.db"), reportq_migrations::QUEUE).await?;
        let mut tx = db.begin().await?;
        on(name, reportq_migrations::QUEUE_TABLE).script(&mut tx).await?;
        tx.commit().await?;
        let table = Arc::new(Table { db, name: name.into(), nudge: Nudge::new(folder.join(format!("{name}.sock"))) });
        Ok(Self {
            sends: Batcher::new(table.clone(), |table, batch| Box::pin(table.send(batch))),
            hides: Batcher::new(table.clone(), |table, batch| Box::pin(table.hide(batch))),
            deletes: Batcher::new(table.clone(), |table, batch| Box::pin(table.delete(batch))),
            table,
        })
    }

    async fn depth_of(&self, name: &str) -> Result<u64> {
        let count = on(name, "SELECT COUNT(*) FROM {queue}").first(&self.table.db.reader).await?;
        Ok(count.map_or(0, |(depth,)| depth))
    }
}

#[async_trait]
impl Queue for EmbeddedQueue {
    fn name(&self) -> &str {
        &self.table.name
    }

    fn backend(&self) -> Backend {
        Backend { batch: 1024, tick: Duration::from_millis(1), linger: Duration::from_millis(4), on_azure: false }
    }

    async fn send(&self, text: String) -> Result<Sent> {
        if text.len() > MAX_TEXT {
            return Err(QueueError::TooLarge);
        }
        counted("put", self.sends.write(text).await.map_err(Into::into))
    }

    async fn receive(&self, most: usize, hide: Duration) -> Result<Vec<Received>> {
        let update = "UPDATE {queue} SET visible_at = $1 + $3, dequeues = dequeues + 1, receipt = $4
                      WHERE visible_at <= $1
                        AND seq <= (SELECT MAX(seq) FROM (SELECT seq FROM {queue} WHERE visible_at <= $1 ORDER BY seq LIMIT $2))
                      RETURNING seq, inserted_at, dequeues, text";
        let token = new_token();
        let update = on(self.name(), update).bind(Time::now()).bind(most).bind(hide).bind(token);
        let rows = counted("get", update.all(&self.table.db.writer).await.map_err(Into::into))?;
        Ok(received(rows, &token.to_string()))
    }

    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<Receipt> {
        let token = new_token();
        counted("update", held(self.hides.write((key(receipt)?, token, hide)).await))?;
        Ok(Receipt { message_id: receipt.message_id.clone(), token: token.to_string() })
    }

    async fn delete(&self, receipt: &Receipt) -> Result<()> {
        counted("delete", held(self.deletes.write(key(receipt)?).await))
    }

    async fn peek(&self) -> Result<Vec<Received>> {
        let front = "SELECT seq, inserted_at, dequeues, text FROM {queue} WHERE visible_at <= $1 ORDER BY seq LIMIT 32";
        Ok(received(on(self.name(), front).bind(Time::now()).all(&self.table.db.reader).await?, ""))
    }

    async fn depth(&self) -> Result<u64> {
        self.depth_of(self.name()).await
    }

    async fn is_empty(&self) -> Result<bool> {
        let any = on(self.name(), "SELECT seq FROM {queue} LIMIT 1");
        Ok(any.first::<(i64,)>(&self.table.db.reader).await?.is_none())
    }

    async fn neighbours(&self) -> Result<Vec<(String, u64)>> {
        let tables =
            sql("SELECT name FROM sqlite_schema ORDER BY name").all::<(String,)>(&self.table.db.reader).await?;
        let mut queues = Vec::new();
        for name in tables.iter().filter_map(|(table,)| table.strip_prefix(PREFIX)) {
            queues.push((name.to_owned(), self.depth_of(name).await?));
        }
        Ok(queues)
    }

    async fn idle(&self, _empty: u32) {
        _ = tokio::time::timeout(POLL, self.table.nudge.wait()).await;
    }
}

impl Table {
    async fn send(&self, texts: &[String]) -> db::Result<Vec<Sent>> {
        let (inserted_at, token) = (Time::now(), new_token());
        let insert = on(&self.name, "INSERT INTO {queue} SELECT NULL, $2, $2, 0, $3, text FROM batch RETURNING seq");
        let insert = insert.batch("text TEXT", texts.iter().map(|text| (text,))).bind(inserted_at).bind(token);
        let mut seqs: Vec<(i64,)> = insert.all(&self.db.writer).await?;
        self.nudge.send();
        seqs.sort_unstable();
        let token = token.to_string();
        Ok(seqs.into_iter().map(|(seq,)| Sent { receipt: receipt(seq, inserted_at, &token), inserted_at }).collect())
    }

    async fn hide(&self, batch: &[(Key, i64, Duration)]) -> db::Result<Vec<bool>> {
        let update = "UPDATE {queue} SET visible_at = $2 + batch.hide, receipt = batch.new FROM batch
                      WHERE seq = batch.message AND receipt = batch.old RETURNING seq, receipt";
        let rows = batch.iter().map(|((seq, old), new, hide)| (seq, old, new, hide.as_millis() as i64));
        let update = on(&self.name, update).batch("message BIGINT, old BIGINT, new BIGINT, hide BIGINT", rows);
        let hidden: HashSet<Key> = update.bind(Time::now()).all(&self.db.writer).await?.into_iter().collect();
        Ok(batch.iter().map(|&((seq, _), new, _)| hidden.contains(&(seq, new))).collect())
    }

    async fn delete(&self, keys: &[Key]) -> db::Result<Vec<bool>> {
        let delete = "DELETE FROM {queue} WHERE seq IN
                      (SELECT seq FROM batch CROSS JOIN {queue} WHERE seq = message AND receipt = token)
                      RETURNING seq, receipt";
        let delete = on(&self.name, delete).batch("message BIGINT, token BIGINT", keys);
        let mut deleted: HashSet<Key> = delete.all(&self.db.writer).await?.into_iter().collect();
        Ok(keys.iter().map(|key| deleted.remove(key)).collect())
    }
}

/// A statement on the table of the queue `name`, which is only ever letters, digits and hyphens.
fn on(name: &str, statement: &str) -> Sql {
    sql(statement.replace("{queue}", &format!("\"{PREFIX}{name}\"")))
}

fn new_token() -> i64 {
    fastrand::i64(1..1 << 47)
}

/// The time is part of the id, so that a file that was made anew does not repeat the ids of the old one.
fn receipt(seq: i64, inserted_at: Time, token: &str) -> Receipt {
    Receipt { message_id: format!("{}-{seq}", inserted_at.0), token: token.to_owned() }
}

fn key(receipt: &Receipt) -> Result<Key> {
    let seq = receipt.message_id.split_once('-').and_then(|(_, seq)| seq.parse().ok());
    seq.zip(receipt.token.parse().ok()).ok_or(QueueError::Stale)
}

fn held(changed: db::Result<bool>) -> Result<()> {
    changed?.then_some(()).ok_or(QueueError::Stale)
}

fn received(mut rows: Vec<(i64, Time, i64, String)>, token: &str) -> Vec<Received> {
    rows.sort_unstable();
    let message = |(seq, inserted_at, dequeues, text)| Received {
        receipt: receipt(seq, inserted_at, token),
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
