//! The values that go into a statement and come out of it.

use std::time::Duration;

use serde::de::{
    DeserializeOwned, Deserializer, IntoDeserializer, Visitor,
    value::{Error, SeqDeserializer},
};

use super::{DbError, Result};
use crate::Time;

pub enum Cell {
    Null,
    Int(i64),
    Text(String),
}

/// A tuple, or a struct whose fields are in the order of the statement's columns.
pub trait Row: DeserializeOwned + Send + 'static {
    fn of(cells: Vec<Cell>) -> Result<Self> {
        let row = Self::deserialize(SeqDeserializer::new(cells.into_iter()));
        row.map_err(|error: Error| DbError::Rejected(format!("a row cannot be read: {error}")))
    }
}

impl<T: DeserializeOwned + Send + 'static> Row for T {}

macro_rules! cells {
    ($($from:ty => |$value:ident| $cell:expr,)*) => {$(
        impl From<$from> for Cell {
            fn from($value: $from) -> Self {
                $cell
            }
        }
    )*};
}

cells! {
    i64 => |number| Self::Int(number),
    usize => |number| Self::Int(number as i64),
    Time => |time| Self::Int(time.0),
    Duration => |span| Self::Int(span.as_millis() as i64),
    String => |text| Self::Text(text),
    // PostgreSQL's text cannot hold NUL.
    &str => |text| Self::Text(text.replace('\0', "\u{fffd}")),
}

impl<'de> Deserializer<'de> for Cell {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Null => visitor.visit_none(),
            Self::Int(number) => visitor.visit_i64(number),
            Self::Text(text) => visitor.visit_string(text),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Self::Null = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        if let Self::Text(word) = self {
            visitor.visit_enum(word.into_deserializer())
        } else {
            self.deserialize_any(visitor)
        }
    }

    /// This is how a [`Time`] knows to expect a number.
    fn is_human_readable(&self) -> bool {
        false
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct
        seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Cell {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
