//! One way to run SQL on SQLite and on PostgreSQL. Everything that differs between them is in this module.

mod cell;
mod postgres;
mod sql;
mod sqlite;

use std::{path::Path, time::Duration};

pub use sql::{Sql, sql};

/// How long a call waits for a lock or a connection before it counts as an outage.
const PATIENCE: Duration = Duration::from_secs(4);

pub type Result<T, E = DbError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum DbError {
    /// Down, locked, full or unreachable: the same call may work later.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The data was refused: the same call will fail again.
    #[error("the database refused the data: {0}")]
    Rejected(String),
    #[error(
        "the database is from a newer release of ReportQ (schema {found}, and this release knows {known}); \
         upgrade ReportQ, or restore a backup from before the upgrade"
    )]
    TooNew { found: usize, known: usize },
}

#[derive(Clone)]
pub enum Pool {
    Sqlite(sqlite::Pool),
    Postgres(sqlx::PgPool),
}

/// Reads have connections of their own, so that a page never waits behind a write.
#[derive(Clone)]
pub struct Db {
    pub reader: Pool,
    pub writer: Pool,
}

/// A write transaction. Dropping it rolls it back.
pub enum Tx {
    Sqlite(sqlite::Session),
    Postgres(sqlx::PgTransaction<'static>),
}

impl Db {
    pub async fn sqlite(file: &Path, schema: &[&str]) -> Result<Self> {
        let (writer, reader) = (sqlite::Pool::open(file, 1).await?, sqlite::Pool::open(file, 3).await?);
        Self { reader: Pool::Sqlite(reader), writer: Pool::Sqlite(writer) }.migrated(schema).await
    }

    pub async fn postgres(url: &str, schema: &[&str]) -> Result<Self> {
        let [reader, writer] = postgres::connect(url, [4, 3]).await?.map(Pool::Postgres);
        Self { reader, writer }.migrated(schema).await
    }

    pub async fn begin(&self) -> Result<Tx> {
        match &self.writer {
            Pool::Sqlite(pool) => Ok(Tx::Sqlite(pool.session().await?.in_transaction())),
            Pool::Postgres(pool) => Ok(Tx::Postgres(Box::pin(postgres::bounded(pool.begin())).await?)),
        }
    }

    /// Takes the steps of `schema` that the database lacks. Processes that start together take turns.
    async fn migrated(self, schema: &[&str]) -> Result<Self> {
        let mut tx = self.begin().await?;
        sql("{one at a time} CREATE TABLE IF NOT EXISTS migrations (step BIGINT PRIMARY KEY)").script(&mut tx).await?;
        let found = sql("SELECT step FROM migrations").all::<(i64,)>(&mut tx).await?.len();
        if found > schema.len() {
            return Err(DbError::TooNew { found, known: schema.len() });
        }
        for (index, step) in schema.iter().enumerate().skip(found) {
            sql(*step).script(&mut tx).await?;
            sql("INSERT INTO migrations VALUES ($1)").bind(index + 1).run(&mut tx).await?;
        }
        tx.commit().await.map(|()| self)
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(mut session) => session.script("COMMIT".into()).await,
            Self::Postgres(tx) => Box::pin(postgres::bounded(tx.commit())).await,
        }
    }
}

/// The rows that a statement returned, and how many it changed.
type Output<T> = (Vec<T>, u64);
