//! A statement that runs on either database.

use futures::future::BoxFuture;
use serde::{Serialize, de::IgnoredAny};

use super::{
    Output, Pool, Result, Tx,
    cell::{Cell, Row},
    postgres,
};

/// What a statement writes, and what that is on SQLite and on PostgreSQL.
const DIALECT: [(&str, &str, &str); 9] = [
    (
        "{now}",
        "CAST(round(unixepoch('subsec') * 1000) AS INTEGER)",
        "floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
    ),
    ("{batch}", "jsonb_each($1)", "jsonb_array_elements($1::jsonb)"),
    // A SQLite write transaction has the whole database to itself already.
    ("{for update}", "", "FOR UPDATE"),
    ("{one at a time}", "", "SELECT pg_advisory_xact_lock(8243118303831656960);"),
    ("{matches}", "REGEXP", "~"),
    ("{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
    ("{clustered}", "WITHOUT ROWID", ""),
    ("{materialized}", "", "MATERIALIZED"),
    ("$", "?", "$"),
];

/// The text comes from this crate alone. Users' values travel as arguments.
pub struct Sql {
    text: String,
    args: Vec<Cell>,
}

pub fn sql(text: impl Into<String>) -> Sql {
    Sql { text: text.into(), args: Vec::new() }
}

impl Sql {
    /// Binds the next `$n`.
    pub fn bind(mut self, arg: impl Into<Cell>) -> Self {
        self.args.push(arg.into());
        self
    }

    /// Appends `clause`, with `arg` in place of its `?`.
    pub fn push(mut self, clause: &str, arg: impl Into<Cell>) -> Self {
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

    pub async fn all<'a, T: Row>(self, on: impl Into<Executor<'a>>) -> Result<Vec<T>> {
        Ok(self.execute(on.into()).await?.0)
    }

    pub async fn first<'a, T: Row>(self, on: impl Into<Executor<'a>>) -> Result<Option<T>> {
        Ok(self.all(on).await?.into_iter().next())
    }

    /// The number of rows changed.
    pub async fn run<'a>(self, on: impl Into<Executor<'a>>) -> Result<u64> {
        Ok(self.execute::<IgnoredAny>(on.into()).await?.1)
    }

    /// Runs several statements that take no arguments, for as long as they need.
    pub async fn script(self, tx: &mut Tx) -> Result<()> {
        match tx {
            Tx::Sqlite(session) => session.script(translate(self.text, false)).await,
            Tx::Postgres(tx) => postgres::script(tx, translate(self.text, true)).await,
        }
    }

    /// Boxed, or every task that may run a statement would carry the drivers' state around.
    fn execute<T: Row>(self, on: Executor<'_>) -> BoxFuture<'_, Result<Output<T>>> {
        let text =
            translate(self.text, matches!(on, Executor::Pool(Pool::Postgres(_)) | Executor::Tx(Tx::Postgres(_))));
        let args = self.args;
        match on {
            Executor::Pool(Pool::Sqlite(pool)) => Box::pin(async { pool.session().await?.execute(text, args).await }),
            Executor::Tx(Tx::Sqlite(session)) => Box::pin(session.execute(text, args)),
            Executor::Pool(Pool::Postgres(pool)) => Box::pin(postgres::execute(pool, text, args)),
            Executor::Tx(Tx::Postgres(tx)) => Box::pin(postgres::execute(&mut **tx, text, args)),
        }
    }
}

fn translate(mut text: String, postgres: bool) -> String {
    for (token, on_sqlite, on_postgres) in DIALECT {
        if text.contains(token) {
            text = text.replace(token, if postgres { on_postgres } else { on_sqlite });
        }
    }
    text
}

pub enum Executor<'a> {
    Pool(&'a Pool),
    Tx(&'a mut Tx),
}

impl<'a> From<&'a Pool> for Executor<'a> {
    fn from(pool: &'a Pool) -> Self {
        Self::Pool(pool)
    }
}

impl<'a> From<&'a mut Tx> for Executor<'a> {
    fn from(tx: &'a mut Tx) -> Self {
        Self::Tx(tx)
    }
}
