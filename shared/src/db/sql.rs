//! A statement that runs on either database.

use std::{borrow::Cow, time::Duration};

use futures::future::BoxFuture;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Pool, Result, Tx, dialect, encode,
    row::{Cell, Rows},
};
use crate::Time;

/// The text comes from this crate alone. Users' values travel as arguments.
pub struct Sql {
    pub(super) text: Cow<'static, str>,
    pub(super) args: Vec<Arg>,
}

pub fn sql(text: impl Into<Cow<'static, str>>) -> Sql {
    Sql { text: text.into(), args: Vec::new() }
}

impl Sql {
    /// Binds the next `$n`.
    pub fn bind(mut self, arg: impl Into<Arg>) -> Self {
        self.args.push(arg.into());
        self
    }

    /// Appends `clause`, with `arg` in place of its `?`.
    pub fn push(mut self, clause: &str, arg: impl Into<Arg>) -> Self {
        self.text.to_mut().push_str(&clause.replace('?', &format!("${}", self.args.len() + 1)));
        self.bind(arg)
    }

    /// Binds `$1` for `{in numbers}` or `{in texts}`.
    pub fn list(self, values: impl IntoIterator<Item = impl Serialize>) -> Self {
        let json = serde_json::to_string(&values.into_iter().collect::<Vec<_>>());
        self.bind(Arg::Text(Some(json.expect("plain values are JSON"))))
    }

    /// Binds `$1` for `{batch: …}`, whose columns are the fields of `rows` with the same names.
    pub fn batch(self, rows: impl IntoIterator<Item = impl Serialize>) -> Self {
        let cells = encode::cells(&dialect::batch_columns(&self.text), rows);
        let cells = cells.unwrap_or_else(|misfit| panic!("the rows do not fit ({misfit}): {}", self.text));
        self.bind(Arg::Batch(cells))
    }

    /// Each row as a struct, whose fields are matched to the columns by name.
    pub async fn all<'a, T: DeserializeOwned>(self, on: impl Into<Executor<'a>>) -> Result<Vec<T>> {
        self.execute(on.into()).await?.structs()
    }

    pub async fn first<'a, T: DeserializeOwned>(self, on: impl Into<Executor<'a>>) -> Result<Option<T>> {
        Ok(self.all(on).await?.into_iter().next())
    }

    /// The values of a statement with one column.
    pub async fn column<'a, T: DeserializeOwned>(self, on: impl Into<Executor<'a>>) -> Result<Vec<T>> {
        self.execute(on.into()).await?.column()
    }

    /// The first value of a statement with one column.
    pub async fn value<'a, T: DeserializeOwned>(self, on: impl Into<Executor<'a>>) -> Result<Option<T>> {
        Ok(self.column(on).await?.into_iter().next())
    }

    /// Whether the statement returns a row.
    pub async fn exists<'a>(self, on: impl Into<Executor<'a>>) -> Result<bool> {
        Ok(!self.execute(on.into()).await?.cells.is_empty())
    }

    /// The number of rows changed.
    pub async fn run<'a>(self, on: impl Into<Executor<'a>>) -> Result<u64> {
        Ok(self.execute(on.into()).await?.changed)
    }

    /// Boxed, or every task that may run a statement would carry the drivers' state around.
    fn execute(self, on: Executor<'_>) -> BoxFuture<'_, Result<Rows>> {
        match on {
            Executor::Pool(pool) => Box::pin(pool.execute(self)),
            Executor::Tx(tx) => Box::pin(tx.execute(self)),
        }
    }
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

/// Every column is a BIGINT or a TEXT. A null has a type too, since PostgreSQL asks for one.
pub enum Arg {
    Int(Option<i64>),
    Text(Option<String>),
    /// Row after row.
    Batch(Vec<Cell>),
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
    i64 => |number| Self::Int(Some(number)),
    Option<i64> => |number| Self::Int(number),
    usize => |number| Self::from(number as i64),
    bool => |flag| Self::from(i64::from(flag)),
    Time => |time| Self::from(time.0),
    Duration => |span| Self::from(span.as_millis() as i64),
    String => |text| Self::from(text.as_str()),
    &str => |text| Self::from(Some(text)),
    // PostgreSQL's text cannot hold NUL.
    Option<&str> => |text| Self::Text(text.map(|text| text.replace('\0', "\u{fffd}"))),
}
