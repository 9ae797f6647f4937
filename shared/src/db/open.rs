//! Connecting and migrating.

use std::{
    ffi::{c_int, c_void},
    time::{Duration, Instant},
};

use sqlx::{
    ConnectOptions, Connection, Database,
    pool::PoolOptions,
    postgres::PgConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};

use super::{Db, DbError, Pool, Result, bounded, sql};

/// How long a call waits for a lock or a connection before it counts as an outage.
pub(super) const PATIENCE: Duration = Duration::from_secs(4);

impl Db {
    pub async fn sqlite(options: SqliteConnectOptions, schema: &[&str]) -> Result<Self> {
        let options = options
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("fullfsync", "ON") // macOS needs this for a commit to reach the disk
            .pragma("journal_size_limit", "33554432")
            .pragma("temp_store", "MEMORY")
            .row_buffer_size(1024)
            .with_regexp()
            .disable_statement_logging();
        let connect = |size| {
            let pool = pool::<sqlx::Sqlite>(size).after_connect(|connection, _| {
                Box::pin(async move {
                    let mut handle = connection.lock_handle().await?;
                    // SAFETY: the handle is open and locked, and the handler reads no pointer.
                    unsafe {
                        let raw = handle.as_raw_handle().as_ptr();
                        libsqlite3_sys::sqlite3_busy_handler(raw, Some(wait_for_lock), std::ptr::null_mut());
                    }
                    Ok(())
                })
            });
            Pool::Sqlite(pool.connect_lazy_with(options.clone()))
        };
        let db = Self { reader: connect(4), writer: connect(1) };
        // When two processes create the file at once, SQLite refuses one's switch to WAL without waiting.
        let began = Instant::now();
        loop {
            match db.migrate(schema).await {
                Err(DbError::Unavailable(_)) if began.elapsed() < PATIENCE => tokio::time::sleep(PATIENCE / 200).await,
                migrated => return migrated.map(|()| db),
            }
        }
    }

    pub async fn postgres(options: PgConnectOptions, schema: &[&str]) -> Result<Self> {
        let patience = PATIENCE.as_millis().to_string();
        let options = options.disable_statement_logging().options([
            // A process that freezes inside a transaction must let go of its rows.
            ("idle_in_transaction_session_timeout", patience.as_str()),
            // Every statement has an index. A plan made while the tables were tiny must not outlive that time.
            ("enable_seqscan", "off"),
            ("jit", "off"),
            ("client_min_messages", "warning"),
        ]);
        // A pool would retry in silence and then report only a time-out.
        bounded(async { options.connect().await?.close().await }).await?;
        let connect = |size| Pool::Postgres(pool(size).connect_lazy_with(options.clone()));
        let db = Self { reader: connect(4), writer: connect(3) };
        db.migrate(schema).await?;
        Ok(db)
    }

    /// Takes the steps of `schema` that the database lacks. Processes that start together take turns.
    async fn migrate(&self, schema: &[&str]) -> Result<()> {
        let mut tx = self.begin().await?;
        sql("{one at a time}; CREATE TABLE IF NOT EXISTS migrations (step BIGINT PRIMARY KEY)").script(&mut tx).await?;
        let found = sql("SELECT step FROM migrations").all::<(i64,)>(&mut tx).await?.len();
        if found > schema.len() {
            return Err(DbError::TooNew { found, known: schema.len() });
        }
        for (index, step) in schema.iter().enumerate().skip(found) {
            sql(*step).script(&mut tx).await?;
            sql("INSERT INTO migrations VALUES ($1)").bind(index + 1).run(&mut tx).await?;
        }
        tx.commit().await
    }
}

fn pool<D: Database>(size: u32) -> PoolOptions<D> {
    PoolOptions::new().max_connections(size).acquire_timeout(PATIENCE).test_before_acquire(false)
}

/// SQLite's own handler sleeps from 1 to 100 ms, in which time a busy neighbour takes the lock again and again.
extern "C" fn wait_for_lock(_: *mut c_void, tries: c_int) -> c_int {
    const QUICK_TRIES: c_int = 200;
    std::thread::sleep(Duration::from_micros(if tries < QUICK_TRIES { 50 } else { 1000 }));
    c_int::from(tries < QUICK_TRIES + PATIENCE.as_millis() as c_int)
}
