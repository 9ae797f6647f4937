//! Azure's semantics on a SQLite file, so that one machine needs no account.
//!
//! It shares no transaction with the job store: web and worker run the same code on it as on Azure. It holds only
//! wake-ups, so its commits do not wait for the disk: what a power cut takes back is sent or removed again.

use std::{collections::HashSet, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Backend, MAX_TEXT, Queue, QueueError, Receipt, Received, Result, Sent, counted, nudge::Nudge};
use crate::{
    Time,
    db::{self, Batcher, Db, DbError, Sql, sql},
};

const POLL: Duration = Duration::from_millis(50);

/// Deletes share a commit this often, and leave the file to receives in between.
const BETWEEN_DELETES: Duration = Duration::from_millis(10);

/// What a queue's name follows in the name of its table.
const PREFIX: &str = "queue:";

/// A [`Receipt`] as the table has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Key {
    seq: i64,
    receipt: i64,
}

#[derive(Serialize)]
struct Hiding {
    seq: i64,
    receipt: i64,
    new_receipt: i64,
    hide_ms: u64,
}

#[derive(Deserialize)]
struct Row {
    seq: i64,
    inserted_at: Time,
    dequeues: i64,
    text: String,
}

pub struct EmbeddedQueue {
    table: Arc<Table>,
    sends: Batcher<String, Sent>,
    hides: Batcher<Hiding, bool>,
    deletes: Batcher<Key, bool>,
}

struct Table {
    db: Db,
    name: String,
    nudge: Nudge,
}

/// A folder's `queue.db`, which holds all its queues.
pub struct QueueFile<'a> {
    folder: &'a Path,
    db: Db,
}

impl<'a> QueueFile<'a> {
    pub async fn open(folder: &'a Path) -> Result<Self, DbError> {
        Ok(Self { folder, db: Db::sqlite(&folder.join("queue.db"), reportq_migrations::QUEUE).await? })
    }

    /// Makes the queue if it is missing.
    pub async fn queue(&self, name: &str) -> Result<EmbeddedQueue, DbError> {
        let mut tx = self.db.begin().await?;
        let index = format!("\"visible:{name}\"");
        tx.script(&reportq_migrations::QUEUE_TABLE.replace("{queue}", &table(name)).replace("{index}", &index)).await?;
        // Each queue numbers its messages in a range of its own, since a message's id may become a job's.
        let range = sql("INSERT INTO sqlite_sequence SELECT $1, (SELECT COUNT(*) FROM sqlite_sequence) << 40
                         WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = $1)");
        range.bind(format!("{PREFIX}{name}")).run(&mut tx).await?;
        tx.commit().await?;
        let nudge = Nudge::new(self.folder.join(format!("{name}.sock")));
        let table = Arc::new(Table { db: self.db.clone(), name: name.into(), nudge });
        Ok(EmbeddedQueue {
            sends: Batcher::new(table.clone(), |table, batch| Box::pin(table.send(batch))),
            hides: Batcher::new(table.clone(), |table, batch| Box::pin(table.hide(batch))),
            deletes: Batcher::with_pause(BETWEEN_DELETES, table.clone(), |table, batch| Box::pin(table.delete(batch))),
            table,
        })
    }
}

impl EmbeddedQueue {
    async fn depth_of(&self, name: &str) -> Result<u64> {
        Ok(on(name, "SELECT COUNT(*) FROM {queue}").value(&self.table.db.reader).await?.unwrap_or(0))
    }
}

/// The first `$2` messages that are visible at `$1`. One that was never hidden has a `visible_at` of 0, so each half
/// is a short run of the index, however many are hidden.
const FRONT: &str = "SELECT seq FROM (SELECT seq FROM {queue} WHERE visible_at = 0 ORDER BY seq LIMIT $2) UNION ALL
     SELECT seq FROM (SELECT seq FROM {queue} WHERE visible_at BETWEEN 1 AND $1 ORDER BY visible_at LIMIT $2)
     ORDER BY seq LIMIT $2";

#[async_trait]
impl Queue for EmbeddedQueue {
    fn name(&self) -> &str {
        &self.table.name
    }

    fn address(&self) -> String {
        self.name().into()
    }

    fn backend(&self) -> Backend {
        Backend {
            batch: db::LARGEST_BATCH,
            tick: Duration::from_millis(1),
            linger: Duration::from_millis(4),
            pickup: 4 * POLL,
            on_azure: false,
        }
    }

    async fn send(&self, text: String) -> Result<Sent> {
        if text.len() > MAX_TEXT {
            return Err(QueueError::TooLarge);
        }
        counted("put", self.sends.write(text).await.map_err(Into::into))
    }

    async fn receive(&self, most: usize, hide: Duration) -> Result<Vec<Received>> {
        let update = format!(
            "UPDATE {{queue}} SET visible_at = $1 + $3, dequeues = dequeues + 1, receipt = $4 WHERE seq IN ({FRONT})
             RETURNING seq, inserted_at, dequeues, text"
        );
        let token = new_token();
        let update = on(self.name(), &update).bind(Time::now()).bind(most).bind(hide).bind(token);
        let rows = counted("get", update.all(&self.table.db.unsynced).await.map_err(Into::into))?;
        Ok(received(rows, &token.to_string()))
    }

    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<Receipt> {
        let (key, token) = (key(receipt)?, new_token());
        let hiding =
            Hiding { seq: key.seq, receipt: key.receipt, new_receipt: token, hide_ms: hide.as_millis() as u64 };
        counted("update", held(self.hides.write(hiding).await))?;
        Ok(Receipt { message_id: receipt.message_id.clone(), token: token.to_string() })
    }

    async fn delete(&self, receipt: &Receipt) -> Result<()> {
        counted("delete", held(self.deletes.write(key(receipt)?).await))
    }

    async fn peek(&self) -> Result<Vec<Received>> {
        let front = format!("SELECT seq, inserted_at, dequeues, text FROM {{queue}} WHERE seq IN ({FRONT})");
        Ok(received(on(self.name(), &front).bind(Time::now()).bind(32_i64).all(&self.table.db.reader).await?, ""))
    }

    async fn depth(&self) -> Result<u64> {
        self.depth_of(self.name()).await
    }

    async fn is_empty(&self) -> Result<bool> {
        let any = on(self.name(), "SELECT seq FROM {queue} LIMIT 1");
        Ok(!any.exists(&self.table.db.reader).await?)
    }

    async fn neighbours(&self) -> Result<Vec<(String, u64)>> {
        let tables =
            sql("SELECT name FROM sqlite_schema ORDER BY name").column::<String>(&self.table.db.reader).await?;
        let mut queues = Vec::new();
        for name in tables.iter().filter_map(|table| table.strip_prefix(PREFIX)) {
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
        // One insert's rows are numbered in order and without gaps, so the last number gives them all.
        let insert =
            "INSERT INTO {queue} SELECT NULL, $2, 0, 0, $3, value FROM json_each($1); SELECT last_insert_rowid()";
        let insert = on(&self.name, insert).list(texts).bind(inserted_at).bind(token);
        let last: i64 = insert.value(&self.db.unsynced).await?.unwrap_or_default();
        self.nudge.send();
        let (first, token) = (last + 1 - texts.len() as i64, token.to_string());
        Ok((first..=last).map(|seq| Sent { receipt: receipt(seq, inserted_at, &token), inserted_at }).collect())
    }

    async fn hide(&self, batch: &[Hiding]) -> db::Result<Vec<bool>> {
        let update = "WITH {batch: seq BIGINT, receipt BIGINT, new_receipt BIGINT, hide_ms BIGINT}
             UPDATE {queue} SET visible_at = $2 + batch.hide_ms, receipt = batch.new_receipt FROM batch
             WHERE {queue}.seq = batch.seq AND {queue}.receipt = batch.receipt RETURNING seq, receipt";
        let update = on(&self.name, update).batch(batch).bind(Time::now());
        let hidden: HashSet<Key> = update.all(&self.db.unsynced).await?.into_iter().collect();
        Ok(batch.iter().map(|hiding| hidden.contains(&Key { seq: hiding.seq, receipt: hiding.new_receipt })).collect())
    }

    async fn delete(&self, keys: &[Key]) -> db::Result<Vec<bool>> {
        let delete = "WITH {batch: seq BIGINT, receipt BIGINT}
             DELETE FROM {queue} WHERE seq IN (SELECT seq FROM batch CROSS JOIN {queue} USING (seq, receipt))
             RETURNING seq, receipt";
        let delete = on(&self.name, delete).batch(keys);
        let mut deleted: HashSet<Key> = delete.all(&self.db.unsynced).await?.into_iter().collect();
        Ok(keys.iter().map(|key| deleted.remove(key)).collect())
    }
}

/// A queue's name is only ever letters, digits and hyphens.
fn table(name: &str) -> String {
    format!("\"{PREFIX}{name}\"")
}

/// A statement on the table of the queue `name`.
fn on(name: &str, statement: &str) -> Sql {
    sql(statement.replace("{queue}", &table(name)))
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
    seq.zip(receipt.token.parse().ok()).map(|(seq, receipt)| Key { seq, receipt }).ok_or(QueueError::Stale)
}

fn held(changed: db::Result<bool>) -> Result<()> {
    changed?.then_some(()).ok_or(QueueError::Stale)
}

fn received(mut rows: Vec<Row>, token: &str) -> Vec<Received> {
    rows.sort_unstable_by_key(|row| row.seq);
    let message = |Row { seq, inserted_at, dequeues, text }| Received {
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

#[tokio::test]
async fn two_queues_never_give_a_message_the_same_number() {
    let folder = tempfile::tempdir().unwrap();
    let file = QueueFile::open(folder.path()).await.unwrap();
    let mut numbers = HashSet::new();
    for name in ["one", "other", "one"] {
        let sent = file.queue(name).await.unwrap().send("text".into()).await.unwrap();
        assert!(numbers.insert(key(&sent.receipt).unwrap().seq), "{name}");
    }
}
