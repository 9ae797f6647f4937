//! How structs become the cells of a batch. `row` has the other direction.

use serde::{
    Serialize, Serializer,
    ser::{Error as _, Impossible, SerializeStruct},
};
use serde_json::{Error, Value};

use super::row::Cell;

/// The fields of `rows` that `columns` names, row after row. Each column must be a field.
pub fn cells(columns: &[&str], rows: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<Cell>, Error> {
    let rows = rows.into_iter();
    let mut cells = Vec::with_capacity(rows.size_hint().0 * columns.len());
    for row in rows {
        let start = cells.len();
        cells.resize_with(start + columns.len(), || Cell::Null);
        row.serialize(RowWriter { columns, cells: &mut cells[start..], filled: 0 })?;
    }
    Ok(cells)
}

/// The same cells as a JSON array of objects, without their nulls.
pub fn json(columns: &[&str], cells: &[Cell]) -> String {
    struct Object<'a>(&'a [&'a str], &'a [Cell]);
    impl Serialize for Object<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(self.0.iter().zip(self.1).filter(|(_, cell)| !matches!(cell, Cell::Null)))
        }
    }
    let objects: Vec<Object> = cells.chunks(columns.len()).map(|row| Object(columns, row)).collect();
    serde_json::to_string(&objects).expect("cells are JSON")
}

struct RowWriter<'a> {
    columns: &'a [&'a str],
    cells: &'a mut [Cell],
    filled: usize,
}

impl SerializeStruct for RowWriter<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        let Some(index) = self.columns.iter().position(|column| *column == name) else { return Ok(()) };
        self.cells[index] = match serde_json::to_value(value)? {
            Value::Null => Cell::Null,
            Value::Bool(flag) => Cell::Int(flag.into()),
            Value::String(text) => Cell::Text(text),
            other => Cell::Int(other.as_i64().ok_or_else(|| Error::custom(format!("{name} is no BIGINT or TEXT")))?),
        };
        self.filled += 1;
        Ok(())
    }

    fn end(self) -> Result<(), Error> {
        (self.filled == self.columns.len()).then_some(()).ok_or_else(|| Error::custom("a column has no field"))
    }
}

macro_rules! refuse {
    ($($method:ident $(<$generic:ident>)? ($($argument:ty),*) $(-> $compound:ident)?;)*) => {$(
        fn $method $(<$generic: Serialize + ?Sized>)? (self $(, _: $argument)*) -> Result<($(Self::$compound)?), Error> {
            Err(Error::custom("a row must be a struct"))
        }
    )*};
}

#[allow(unused_parens, reason = "`refuse!` spells both `()` and a type with them")]
impl Serializer for RowWriter<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeStruct = Self;
    type SerializeSeq = Impossible<(), Error>;
    type SerializeTuple = Impossible<(), Error>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeMap = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    refuse! {
        serialize_bool(bool); serialize_char(char); serialize_str(&str); serialize_bytes(&[u8]);
        serialize_i8(i8); serialize_i16(i16); serialize_i32(i32); serialize_i64(i64); serialize_f32(f32);
        serialize_u8(u8); serialize_u16(u16); serialize_u32(u32); serialize_u64(u64); serialize_f64(f64);
        serialize_none(); serialize_some<T>(&T); serialize_unit(); serialize_unit_struct(&str);
        serialize_unit_variant(&str, u32, &str); serialize_newtype_struct<T>(&str, &T);
        serialize_newtype_variant<T>(&str, u32, &str, &T);
        serialize_seq(Option<usize>) -> SerializeSeq; serialize_map(Option<usize>) -> SerializeMap;
        serialize_tuple(usize) -> SerializeTuple; serialize_tuple_struct(&str, usize) -> SerializeTupleStruct;
        serialize_tuple_variant(&str, u32, &str, usize) -> SerializeTupleVariant;
        serialize_struct_variant(&str, u32, &str, usize) -> SerializeStructVariant;
    }
}
