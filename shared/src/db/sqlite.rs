//! A connection to a SQLite file.

use std::{
    ffi::{c_int, c_void},
    path::Path,
    ptr::null_mut,
    sync::{Arc, Once},
    time::{Duration, Instant},
};

use futures::TryStreamExt;
use libsqlite3_sys as ffi;
use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Either, Executor, Row, SqliteConnection, TypeInfo, ValueRef,
    sqlite::{SqliteConnectOptions, SqliteRow},
};

use super::{
    DbError, LARGEST_BATCH, PATIENCE, Result, Sql,
    dialect::{Dialect, batch_columns},
    row::{Cell, Rows},
    sql::Arg,
    sqlite_batch::Batch,
};

/// `fullfsync` is what macOS needs for a commit to reach the disk.
const SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                        PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432;
                        PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512;";

pub fn options(file: &Path) -> SqliteConnectOptions {
    static BEFORE_FIRST_USE: Once = Once::new();
    // Counting its memory makes SQLite take one global lock for each allocation.
    // SAFETY: this option takes one integer, and SQLite refuses the call if something else has started it already.
    BEFORE_FIRST_USE.call_once(|| _ = unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0) });
    let options = SqliteConnectOptions::new().filename(file).create_if_missing(true).with_regexp();
    // A whole batch crosses from the connection's thread without that thread waiting.
    options.row_buffer_size(LARGEST_BATCH + 1).disable_statement_logging()
}

pub struct Connection {
    pub(super) driver: SqliteConnection,
    batch: Arc<Batch>,
    durable: bool,
    /// Statements that go with the next call, which saves each a trip to the connection's thread.
    preamble: String,
}

impl Connection {
    pub async fn open(options: &SqliteConnectOptions) -> Result<Self> {
        let mut driver = options.connect().await.map_err(classify)?;
        let mut handle = driver.lock_handle().await.map_err(classify)?;
        let batch = Batch::register(&mut handle)?;
        // SAFETY: the handle is open and locked, and the handler reads nothing through its pointer.
        unsafe {
            let raw = handle.as_raw_handle().as_ptr();
            ffi::sqlite3_busy_handler(raw, Some(wait_for_lock), null_mut());
            // Or a statement with a bound LIMIT would be planned again at each run.
            ffi::sqlite3_db_config(raw, ffi::SQLITE_DBCONFIG_ENABLE_QPSG, 1, null_mut::<c_int>());
        }
        drop(handle);
        // When two processes create the file at once, SQLite refuses one's switch to WAL without waiting.
        let began = Instant::now();
        while let Err(error) = driver.execute(sqlx::raw_sql(SETTINGS)).await {
            if code(&error) != Some(ffi::SQLITE_BUSY) || began.elapsed() > PATIENCE {
                return Err(classify(error));
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(Self { driver, batch, durable: true, preamble: String::new() })
    }

    /// Under `NORMAL` a commit does not wait for the disk. The file stays whole, and the next `FULL` commit covers it.
    pub fn set_durable(&mut self, durable: bool) {
        if self.durable != durable {
            self.preamble += if durable { "PRAGMA synchronous = FULL;" } else { "PRAGMA synchronous = NORMAL;" };
            self.durable = durable;
        }
    }

    /// A deferred transaction that reads and then writes would fail at once if another process wrote between.
    pub fn begin(&mut self) {
        self.preamble += "BEGIN IMMEDIATE;";
    }

    fn text_of(&mut self, statement: &str) -> AssertSqlSafe<String> {
        AssertSqlSafe(std::mem::take(&mut self.preamble) + &Dialect::Sqlite.translate(statement))
    }

    pub async fn execute(&mut self, statement: Sql) -> Result<Rows> {
        let query = sqlx::query(self.text_of(&statement.text));
        let query = statement.args.into_iter().fold(query, |query, arg| match arg {
            Arg::Int(number) => query.bind(number),
            Arg::Text(text) => query.bind(text),
            Arg::Batch(cells) => {
                let rows = cells.len() / batch_columns(&statement.text).len();
                *self.batch.cells() = cells;
                query.bind(format!("[{}]", "0,".repeat(rows).trim_end_matches(',')))
            }
        });
        let (mut answers, mut rows) = (self.driver.fetch_many(query), Rows::default());
        while let Some(answer) = answers.try_next().await.map_err(classify)? {
            match answer {
                Either::Left(done) => rows.changed = done.rows_affected(),
                Either::Right(row) => {
                    if rows.columns.is_empty() {
                        rows.columns = row.columns().iter().map(|column| column.name().into()).collect();
                    }
                    for index in 0..row.len() {
                        rows.cells.push(cell(&row, index).map_err(|error| DbError::Bug(error.to_string()))?);
                    }
                }
            }
        }
        *self.batch.cells() = Vec::new();
        Ok(rows)
    }

    pub async fn script(&mut self, statements: &str) -> Result<()> {
        let script = sqlx::raw_sql(self.text_of(statements));
        self.driver.execute(script).await.map(drop).map_err(classify)
    }
}

fn cell(row: &SqliteRow, index: usize) -> sqlx::Result<Cell> {
    let value = row.try_get_raw(index)?;
    Ok(match value.type_info().name() {
        _ if value.is_null() => Cell::Null,
        "INTEGER" => Cell::Int(row.try_get_unchecked(index)?),
        _ => Cell::Text(row.try_get_unchecked(index)?),
    })
}

/// SQLite's own handler sleeps from 1 to 100 ms, in which time a busy neighbour takes the lock again and again.
extern "C" fn wait_for_lock(_: *mut c_void, tries: c_int) -> c_int {
    const QUICK_TRIES: c_int = 200;
    std::thread::sleep(Duration::from_micros(if tries < QUICK_TRIES { 50 } else { 1000 }));
    (tries < QUICK_TRIES + PATIENCE.as_millis() as c_int).into()
}

/// The primary result code, which is the low byte of the extended one.
fn code(error: &sqlx::Error) -> Option<c_int> {
    Some(error.as_database_error()?.code()?.parse::<c_int>().ok()? & 0xFF)
}

fn classify(error: sqlx::Error) -> DbError {
    let kind = match code(&error) {
        Some(ffi::SQLITE_CONSTRAINT | ffi::SQLITE_TOOBIG) => DbError::Rejected,
        Some(ffi::SQLITE_ERROR) => DbError::Bug,
        _ => DbError::Unavailable,
    };
    kind(error.to_string())
}
