//! A connection to PostgreSQL.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use futures::TryStreamExt;
use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Either, Executor, PgConnection, Row, TypeInfo,
    postgres::{PgColumn, PgConnectOptions, PgRow},
};

use super::{
    DbError, PATIENCE, Result, Sql,
    dialect::{Dialect, batch_columns},
    encode,
    row::{Cell, Rows},
    sql::Arg,
};

/// Set after connecting, since PgBouncer refuses them as start-up options.
const SETTINGS: &str = "
    -- A process that freezes inside a transaction must let go of its rows.
    SET idle_in_transaction_session_timeout = '4s';
    -- Every statement has an index.
    SET enable_seqscan = off;
    SET jit = off;
    SET client_min_messages = warning;
    -- The schema `reportq`, unless the operator chose another, or this role could not make it.
    SELECT set_config('search_path', 'reportq', false)
    WHERE COALESCE(current_schema(), 'public') IN ('public', 'reportq')
      AND (to_regnamespace('reportq') IS NOT NULL OR has_database_privilege(current_database(), 'CREATE'))";

/// The server keeps a statement's plan until it next analyses the table, which may be a minute into a burst. One that
/// was made for a few jobs is ten times too slow by then.
pub const PLANS_LAST: Duration = Duration::from_millis(500);

/// A restore gives the database or its tables new object ids.
pub const IDENTITY: &str =
    "SELECT oid || ' ' || 'jobs'::regclass::oid FROM pg_database WHERE datname = current_database()";

pub fn options(url: &str) -> Result<PgConnectOptions> {
    Ok(url.parse::<PgConnectOptions>().map_err(classify)?.disable_statement_logging().extra_float_digits(None))
}

/// Fails behind a pooler that shares the server's sessions among its clients. There our settings would be lost to us
/// and left for others, and prepared statements would collide.
///
/// Such a pooler does not announce itself, but it lends one session to two clients, or two sessions to one.
pub async fn require_own_sessions(options: &PgConnectOptions) -> Result<()> {
    let mut clients = [bounded(options.connect()).await?, bounded(options.connect()).await?];
    let mut seen = HashSet::new();
    for client in [0, 1, 1, 0, 0, 1, 1, 0] {
        let session = bounded(clients[client].fetch_one(sqlx::raw_sql("SELECT pg_backend_pid()"))).await?;
        seen.insert((client, session.try_get::<i32, _>(0).map_err(classify)?));
    }
    for client in clients {
        _ = bounded(sqlx::Connection::close(client)).await;
    }
    let sessions: HashSet<i32> = seen.iter().map(|(_, session)| *session).collect();
    if seen.len() == 2 && sessions.len() == 2 { Ok(()) } else { Err(DbError::SharedSessions) }
}

pub struct Connection {
    driver: PgConnection,
    planned_since: Instant,
}

impl Connection {
    pub async fn open(options: &PgConnectOptions) -> Result<Self> {
        let mut driver = bounded(options.connect()).await?;
        bounded(driver.execute(sqlx::raw_sql(SETTINGS))).await?;
        Ok(Self { driver, planned_since: Instant::now() })
    }

    pub async fn execute(&mut self, statement: Sql) -> Result<Rows> {
        if self.planned_since.elapsed() > PLANS_LAST {
            bounded(self.driver.execute(sqlx::raw_sql("DISCARD PLANS"))).await?;
            self.planned_since = Instant::now();
        }
        let query = sqlx::query(AssertSqlSafe(Dialect::Postgres.translate(&statement.text)));
        let query = statement.args.into_iter().fold(query, |query, arg| match arg {
            Arg::Int(number) => query.bind(number),
            Arg::Text(text) => query.bind(text),
            Arg::Batch(cells) => query.bind(encode::json(&batch_columns(&statement.text), &cells)),
        });
        let mut answers = self.driver.fetch_many(query);
        let read = async {
            let mut rows = Rows::default();
            while let Some(answer) = answers.try_next().await? {
                match answer {
                    Either::Left(done) => rows.changed = done.rows_affected(),
                    Either::Right(row) => {
                        if rows.columns.is_empty() {
                            rows.columns = row.columns().iter().map(|column| column.name().into()).collect();
                        }
                        for column in row.columns() {
                            rows.cells.push(cell(&row, column)?.unwrap_or(Cell::Null));
                        }
                    }
                }
            }
            Ok(rows)
        };
        bounded(read).await
    }

    pub async fn script(&mut self, statements: &str) -> Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(Dialect::Postgres.translate(statements)));
        self.driver.execute(script).await.map(drop).map_err(classify)
    }
}

fn cell(row: &PgRow, column: &PgColumn) -> sqlx::Result<Option<Cell>> {
    let index = column.ordinal();
    Ok(match column.type_info().name() {
        "INT8" => row.try_get::<Option<i64>, _>(index)?.map(Cell::Int),
        "INT4" => row.try_get::<Option<i32>, _>(index)?.map(|number| Cell::Int(number.into())),
        "BOOL" => row.try_get::<Option<bool>, _>(index)?.map(|flag| Cell::Int(flag.into())),
        _ => row.try_get::<Option<String>, _>(index)?.map(Cell::Text),
    })
}

/// A server that has stopped answering is an outage like any other.
async fn bounded<T>(call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let answer = tokio::time::timeout(2 * PATIENCE, call).await;
    answer.map_err(|_| DbError::Unavailable("it did not answer in time".into()))?.map_err(classify)
}

/// By SQLSTATE, whose first two characters are its class.
fn classify(error: sqlx::Error) -> DbError {
    let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
    let kind = match (code.get(..2), &*code) {
        _ if matches!(error, sqlx::Error::ColumnDecode { .. }) => DbError::Bug,
        // A bad value, a broken constraint, an exceeded limit.
        (Some("22" | "23" | "54"), _) => DbError::Rejected,
        (Some("40"), _) => DbError::Conflict,
        // A missing privilege is the operator's to mend.
        (_, "42501") => DbError::Unavailable,
        (Some("42"), _) => DbError::Bug,
        _ => DbError::Unavailable,
    };
    kind(error.to_string())
}
