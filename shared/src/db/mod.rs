//! One way to run SQL on SQLite and on PostgreSQL, through `sqlx`. Everything that differs between them is in here.

mod batch;
mod dialect;
mod encode;
mod error;
mod pool;
mod postgres;
mod row;
mod sql;
mod sqlite;
mod sqlite_batch;

use std::{path::Path, time::Duration};

pub use batch::{Batcher, LARGEST_BATCH};
pub use error::{DbError, Result};
use pool::Target;
pub use pool::{Pool, Tx};
pub use sql::{Executor, Sql, sql};

/// How long a call waits for a lock or a connection before it counts as an outage.
const PATIENCE: Duration = Duration::from_secs(4);

/// Each use has connections of its own, so that a page never waits behind a write, nor the relay behind a search.
#[derive(Clone)]
pub struct Db {
    pub reader: Pool,
    /// For reads that may pass over every job.
    pub searcher: Pool,
    /// Its commits are on disk when they return.
    pub writer: Pool,
    /// The writer, except that on SQLite a power cut may take back its latest commits. See `docs/guarantees.md`.
    pub unsynced: Pool,
}

impl Db {
    pub async fn sqlite(file: &Path, schema: &[&str]) -> Result<Self> {
        Self::new(&Target::Sqlite(sqlite::options(file)), 2, 1).migrated("", schema).await
    }

    pub async fn postgres(url: &str, schema: &[&str]) -> Result<Self> {
        let options = postgres::options(url)?;
        postgres::require_own_sessions(&options).await?;
        let db = Self::new(&Target::Postgres(options), 4, 3);
        db.migrated(reportq_migrations::OWN_SCHEMA, schema).await
    }

    fn new(target: &Target, readers: usize, writers: usize) -> Self {
        let writer = Pool::new(target, writers);
        Self { reader: Pool::new(target, readers), searcher: Pool::new(target, 2), unsynced: writer.unsynced(), writer }
    }

    /// A durable write transaction.
    pub async fn begin(&self) -> Result<Tx> {
        self.writer.begin().await
    }

    /// A text that stays the same for this database, and differs for a copy of it.
    pub async fn identity(&self) -> Result<String> {
        match self.reader.target() {
            Target::Sqlite(options) => Ok(crate::created_at(options.get_filename())),
            Target::Postgres(_) => Ok(sql(postgres::IDENTITY).value(&self.reader).await?.unwrap_or_default()),
        }
    }

    /// Takes the steps of `schema` that the database lacks. Processes that start together take turns.
    async fn migrated(self, preamble: &str, schema: &[&str]) -> Result<Self> {
        let mut tx = self.begin().await?;
        let table = "CREATE TABLE IF NOT EXISTS migrations (step BIGINT PRIMARY KEY)";
        tx.script(&["{one at a time}", preamble, table].concat()).await?;
        let found = sql("SELECT step FROM migrations").column::<i64>(&mut tx).await?.len();
        if found > schema.len() {
            return Err(DbError::TooNew { found, known: schema.len() });
        }
        for (index, step) in schema.iter().enumerate().skip(found) {
            tx.script(step).await?;
            sql("INSERT INTO migrations VALUES ($1)").bind(index + 1).run(&mut tx).await?;
        }
        tx.commit().await?;
        Ok(self)
    }
}

#[cfg(test)]
mod tests;
