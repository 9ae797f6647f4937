//! One way to run SQL on SQLite and on PostgreSQL. Everything that differs between them is in this module.

mod open;
mod sql;

use sqlx::{PgPool, Postgres, Sqlite, SqlitePool, Transaction};

pub use sql::{Sql, sql};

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

impl From<sqlx::Error> for DbError {
    fn from(error: sqlx::Error) -> Self {
        // SQLSTATE classes 22, 23 and 54 are PostgreSQL's bad value, broken constraint and exceeded limit.
        let bad_data = error.as_database_error().is_some_and(|error| {
            let code = error.code().unwrap_or_default();
            error.kind() != sqlx::error::ErrorKind::Other
                || (code.len() == 5 && matches!(&code[..2], "22" | "23" | "54"))
        });
        if bad_data { Self::Rejected(error.to_string()) } else { Self::Unavailable(error.to_string()) }
    }
}

#[derive(Clone)]
pub enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// Reads have connections of their own, so that a page never waits behind a write.
#[derive(Clone)]
pub struct Db {
    pub reader: Pool,
    pub writer: Pool,
}

/// A write transaction. Dropping it rolls it back.
pub enum Tx {
    Sqlite(Transaction<'static, Sqlite>),
    Postgres(Transaction<'static, Postgres>),
}

impl Db {
    pub async fn begin(&self) -> Result<Tx> {
        match &self.writer {
            // A deferred transaction that reads and then writes fails at once if another process wrote between.
            Pool::Sqlite(pool) => Ok(Tx::Sqlite(bounded(pool.begin_with("BEGIN IMMEDIATE")).await?)),
            Pool::Postgres(pool) => Ok(Tx::Postgres(bounded(pool.begin()).await?)),
        }
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(tx) => bounded(tx.commit()).await,
            Self::Postgres(tx) => bounded(tx.commit()).await,
        }
    }
}

/// A server that has stopped answering is an outage like any other.
async fn bounded<T>(call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let answer = tokio::time::timeout(2 * open::PATIENCE, call).await;
    Ok(answer.map_err(|_| DbError::Unavailable("it did not answer in time".into()))??)
}
