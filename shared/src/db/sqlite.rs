//! SQLite, through `rusqlite`: each statement is one trip to a blocking thread, however many rows it returns.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::future::select_all;
use regex::bytes::Regex;
use rusqlite::{Connection, ErrorCode, config::DbConfig, functions::FunctionFlags, types::ValueRef};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{
    DbError, Output, PATIENCE, Result,
    cell::{Cell, Row},
};

/// `fullfsync` is what macOS needs for a commit to reach the disk.
const SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                        PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432;
                        PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1024;";

#[derive(Clone)]
pub struct Pool(Arc<[Arc<Mutex<Connection>>]>);

/// The use of one connection.
pub struct Session {
    /// Away while a statement runs, and for good if that call was dropped.
    lent: Option<Lent>,
    begin: bool,
}

struct Lent(OwnedMutexGuard<Connection>);

impl Pool {
    pub async fn open(file: &Path, size: usize) -> Result<Self> {
        let file = file.to_owned();
        blocking(move || (0..size).map(|_| Ok(Arc::new(Mutex::new(connect(&file)?)))).collect::<Result<_>>().map(Self))
            .await
    }

    pub async fn session(&self) -> Result<Session> {
        let first_free = select_all(self.0.iter().map(|connection| Box::pin(connection.clone().lock_owned())));
        let (connection, ..) =
            tokio::time::timeout(PATIENCE, first_free).await.map_err(|_| unavailable("it is busy"))?;
        Ok(Session { lent: Some(Lent(connection)), begin: false })
    }
}

impl Session {
    /// The transaction begins with the first statement, which saves a trip.
    pub fn in_transaction(self) -> Self {
        Self { begin: true, ..self }
    }

    pub async fn execute<T: Row>(&mut self, text: String, args: Vec<Cell>) -> Result<Output<T>> {
        self.call(move |connection| {
            let mut statement = connection.prepare_cached(&text)?;
            let width = statement.column_count();
            let mut found = statement.query(rusqlite::params_from_iter(&args))?;
            let mut rows = Vec::new();
            while let Some(row) = found.next()? {
                rows.push(T::of((0..width).map(|column| row.get_ref_unwrap(column).into()).collect())?);
            }
            Ok((rows, connection.changes()))
        })
        .await
    }

    pub async fn script(&mut self, text: String) -> Result<()> {
        self.call(move |connection| Ok(connection.execute_batch(&text)?)).await
    }

    async fn call<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lent = self.lent.take().ok_or_else(|| unavailable("the transaction has ended"))?;
        let begin = std::mem::take(&mut self.begin);
        let (output, lent) = blocking(move || {
            if begin {
                // A deferred transaction that reads and then writes fails at once if another process wrote between.
                lent.0.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
            }
            Ok((work(&lent.0)?, lent))
        })
        .await?;
        self.lent = Some(lent);
        Ok(output)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            _ = self.0.execute_batch("ROLLBACK");
        }
    }
}

fn connect(file: &Path) -> Result<Connection> {
    let mut connection = Connection::open(file)?;
    connection.busy_handler(Some(wait_for_lock))?;
    // When two processes create the file at once, SQLite refuses one's switch to WAL without waiting.
    let began = Instant::now();
    while let Err(error) = connection.execute_batch(SETTINGS) {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || began.elapsed() > PATIENCE {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    // Or a statement with a bound LIMIT would be planned again at each run.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.create_scalar_function("regexp", 2, FunctionFlags::SQLITE_UTF8, |call| {
        let compile = |pattern: ValueRef<'_>| anyhow::Ok(Regex::new(pattern.as_str()?)?);
        let pattern = call.get_or_create_aux(0, compile)?;
        Ok(call.get_raw(1).as_bytes().is_ok_and(|text| pattern.is_match(text)))
    })?;
    Ok(connection)
}

/// SQLite's own handler sleeps from 1 to 100 ms, in which time a busy neighbour takes the lock again and again.
fn wait_for_lock(tries: i32) -> bool {
    const QUICK_TRIES: i32 = 200;
    std::thread::sleep(Duration::from_micros(if tries < QUICK_TRIES { 50 } else { 1000 }));
    tries < QUICK_TRIES + PATIENCE.as_millis() as i32
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| unavailable("the process is stopping"))?
}

fn unavailable(why: &str) -> DbError {
    DbError::Unavailable(why.into())
}

impl rusqlite::ToSql for Cell {
    fn to_sql(&self) -> rusqlite::Result<rusqlite::types::ToSqlOutput<'_>> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(),
            Self::Int(number) => number.to_sql(),
            Self::Text(text) => text.to_sql(),
        }
    }
}

impl From<ValueRef<'_>> for Cell {
    fn from(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Integer(number) => Self::Int(number),
            ValueRef::Text(text) => Self::Text(String::from_utf8_lossy(text).into_owned()),
            _ => Self::Null,
        }
    }
}

impl From<rusqlite::Error> for DbError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation | ErrorCode::TooBig) => Self::Rejected(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
