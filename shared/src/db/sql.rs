//! A statement that runs on either database.

use std::time::Duration;

use serde::Serialize;
use sqlx::{AssertSqlSafe, FromRow, postgres::PgRow, sqlite::SqliteRow};

use super::{Pool, Result, Tx, bounded};
use crate::Time;

/// What a statement writes, and what that is on SQLite and on PostgreSQL.
const DIALECT: [(&str, &str, &str); 8] = [
    (
        "{now}",
        "CAST(round(unixepoch('subsec') * 1000) AS INTEGER)",
        "floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
    ),
    ("{batch}", "jsonb_each($1)", "jsonb_array_elements($1::jsonb)"),
    // A SQLite write transaction has the whole database to itself already.
    ("{for update}", "", "FOR UPDATE"),
    ("{one at a time}", "SELECT 1", "SELECT pg_advisory_xact_lock(8243118303831656960)"),
    ("{matches}", "REGEXP", "~"),
    ("{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
    ("{clustered}", "WITHOUT ROWID", ""),
    ("{materialized}", "", "MATERIALIZED"),
];

/// The text comes from this crate alone. Users' values travel as arguments.
pub struct Sql {
    text: String,
    args: Vec<Arg>,
}

pub fn sql(text: impl Into<String>) -> Sql {
    Sql { text: text.into(), args: Vec::new() }
}

/// Runs `$run` with `$query` bound and `$on` set to the connection, once for each pair of types.
macro_rules! run {
    ($sql:expr, $target:expr, $make:path, |$query:ident, $on:ident| $run:expr) => {
        match $target {
            Target::Pool(Pool::Sqlite($on)) => run!(@one $sql, false, $make, $query, $run),
            Target::Pool(Pool::Postgres($on)) => run!(@one $sql, true, $make, $query, $run),
            Target::Tx(Tx::Sqlite(tx)) => { let $on = &mut **tx; run!(@one $sql, false, $make, $query, $run) }
            Target::Tx(Tx::Postgres(tx)) => { let $on = &mut **tx; run!(@one $sql, true, $make, $query, $run) }
        }
    };
    (@one $sql:expr, $postgres:expr, $make:path, $query:ident, $run:expr) => {{
        let $query = $sql.args.into_iter().fold($make(translate($sql.text, $postgres)), |query, arg| match arg {
            Arg::Int(number) => query.bind(number),
            Arg::Text(text) => query.bind(text),
        });
        $run
    }};
}

impl Sql {
    /// Binds the next `$n`.
    pub fn bind(mut self, arg: impl Into<Arg>) -> Self {
        self.args.push(arg.into());
        self
    }

    /// Appends `clause`, with `arg` in place of its `?`.
    pub fn push(mut self, clause: &str, arg: impl Into<Arg>) -> Self {
        self.text += &clause.replace('?', &format!("${}", self.args.len() + 1));
        self.bind(arg)
    }

    /// Binds `$1` to `rows` (tuples) and lets the statement read them as a table named `batch`.
    ///
    /// `columns` reads like `"id TEXT, attempt BIGINT"`. One fixed statement then serves a batch of any size.
    pub fn batch(mut self, columns: &str, rows: impl IntoIterator<Item = impl Serialize>) -> Self {
        let columns = columns.split(',').enumerate().map(|(index, column)| {
            let (name, kind) = column.trim().split_once(' ').expect("a column has a name and a type");
            format!("CAST(value->>{index} AS {kind}) AS {name}")
        });
        let columns = columns.collect::<Vec<_>>().join(", ");
        self.text = format!("WITH batch AS {{materialized}} (SELECT {columns} FROM {{batch}}) {}", self.text);
        self.bind(serde_json::to_string(&rows.into_iter().collect::<Vec<_>>()).expect("tuples are JSON"))
    }

    pub async fn all<'a, T: Row>(self, on: impl Into<Target<'a>>) -> Result<Vec<T>> {
        run!(self, on.into(), sqlx::query_as, |query, on| bounded(query.fetch_all(on)).await)
    }

    /// Runs the statement to its end, so that a commit that fails is seen.
    pub async fn first<'a, T: Row>(self, on: impl Into<Target<'a>>) -> Result<Option<T>> {
        Ok(self.all(on).await?.into_iter().next())
    }

    /// The number of rows changed.
    pub async fn run<'a>(self, on: impl Into<Target<'a>>) -> Result<u64> {
        run!(self, on.into(), sqlx::query, |query, on| Ok(bounded(query.execute(on)).await?.rows_affected()))
    }

    /// Runs several statements that take no arguments, for as long as they need.
    pub(super) async fn script(self, tx: &mut Tx) -> Result<()> {
        use sqlx::Executor;
        match tx {
            Tx::Sqlite(tx) => _ = tx.execute(sqlx::raw_sql(translate(self.text, false))).await?,
            Tx::Postgres(tx) => _ = tx.execute(sqlx::raw_sql(translate(self.text, true))).await?,
        }
        Ok(())
    }
}

fn translate(mut text: String, postgres: bool) -> AssertSqlSafe<String> {
    for (token, on_sqlite, on_postgres) in DIALECT {
        if text.contains(token) {
            text = text.replace(token, if postgres { on_postgres } else { on_sqlite });
        }
    }
    AssertSqlSafe(text)
}

pub trait Row: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin> Row for T {}

pub enum Target<'a> {
    Pool(&'a Pool),
    Tx(&'a mut Tx),
}

impl<'a> From<&'a Pool> for Target<'a> {
    fn from(pool: &'a Pool) -> Self {
        Self::Pool(pool)
    }
}

impl<'a> From<&'a mut Tx> for Target<'a> {
    fn from(tx: &'a mut Tx) -> Self {
        Self::Tx(tx)
    }
}

pub enum Arg {
    Int(i64),
    Text(String),
}

macro_rules! args {
    ($($from:ty => |$value:ident| $arg:expr,)*) => {$(
        impl From<$from> for Arg {
            fn from($value: $from) -> Self {
                $arg
            }
        }
    )*};
}

args! {
    i64 => |number| Self::Int(number),
    usize => |number| Self::Int(number as i64),
    Time => |time| Self::Int(time.0),
    Duration => |span| Self::Int(span.as_millis() as i64),
    String => |text| Self::Text(text),
    // PostgreSQL's text cannot hold NUL.
    &str => |text| Self::Text(text.replace('\0', "\u{fffd}")),
}
