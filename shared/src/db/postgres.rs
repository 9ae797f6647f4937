//! PostgreSQL, through `sqlx`.

use futures::TryStreamExt;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Either, Executor, PgConnection, PgExecutor, PgPool, Row as _,
    postgres::{PgConnectOptions, PgPoolOptions, PgRow},
};

use super::{
    DbError, Output, PATIENCE, Result,
    cell::{Cell, Row},
};

/// One pool of each size.
pub async fn connect(url: &str, sizes: [u32; 2]) -> Result<[PgPool; 2]> {
    let patience = PATIENCE.as_millis().to_string();
    let options = url.parse::<PgConnectOptions>()?.disable_statement_logging().options([
        // A process that freezes inside a transaction must let go of its rows.
        ("idle_in_transaction_session_timeout", patience.as_str()),
        // Every statement has an index. A plan made while the tables were tiny must not outlive that time.
        ("enable_seqscan", "off"),
        ("jit", "off"),
        ("client_min_messages", "warning"),
    ]);
    // A pool would retry in silence and then report only a time-out.
    bounded(async { options.connect().await?.close().await }).await?;
    let pool = PgPoolOptions::new().acquire_timeout(PATIENCE).test_before_acquire(false);
    Ok(sizes.map(|size| pool.clone().max_connections(size).connect_lazy_with(options.clone())))
}

pub async fn execute<T: Row>(on: impl PgExecutor<'_>, text: String, args: Vec<Cell>) -> Result<Output<T>> {
    let query = args.into_iter().fold(sqlx::query(AssertSqlSafe(text)), |query, arg| match arg {
        Cell::Null => query.bind(None::<String>),
        Cell::Int(number) => query.bind(number),
        Cell::Text(text) => query.bind(text),
    });
    let mut output = (Vec::new(), 0);
    for step in bounded(on.fetch_many(query).try_collect::<Vec<_>>()).await? {
        match step {
            Either::Left(done) => output.1 += done.rows_affected(),
            Either::Right(row) => output.0.push(T::of(cells(&row)?)?),
        }
    }
    Ok(output)
}

pub async fn script(connection: &mut PgConnection, text: String) -> Result<()> {
    Ok(connection.execute(sqlx::raw_sql(AssertSqlSafe(text))).await.map(drop)?)
}

/// Every column is a BIGINT or a TEXT.
fn cells(row: &PgRow) -> sqlx::Result<Vec<Cell>> {
    use sqlx::{Column, TypeInfo};
    let cell = |column: &sqlx::postgres::PgColumn| match column.type_info().name() {
        "INT8" => Ok(row.try_get::<Option<i64>, _>(column.ordinal())?.map_or(Cell::Null, Cell::Int)),
        _ => Ok(row.try_get::<Option<String>, _>(column.ordinal())?.map_or(Cell::Null, Cell::Text)),
    };
    row.columns().iter().map(cell).collect()
}

/// A server that has stopped answering is an outage like any other.
pub async fn bounded<T>(call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let answer = tokio::time::timeout(2 * PATIENCE, call).await;
    Ok(answer.map_err(|_| DbError::Unavailable("it did not answer in time".into()))??)
}

impl From<sqlx::Error> for DbError {
    fn from(error: sqlx::Error) -> Self {
        // These classes of SQLSTATE are a bad value, a broken constraint and an exceeded limit.
        let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        let bad_data = ["22", "23", "54"].iter().any(|class| code.starts_with(class));
        if bad_data { Self::Rejected(error.to_string()) } else { Self::Unavailable(error.to_string()) }
    }
}
