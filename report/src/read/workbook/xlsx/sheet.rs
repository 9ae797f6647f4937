//! The cells of one XLSX sheet: `<row r="2"><c r="A2" s="1" t="s"><f>…</f><v>…</v></c>…</row>`.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::archive::{CORRUPT, Part};
use super::xml::Xml;
use super::{Xlsx, read_rich_text};
use crate::read::workbook::{Cells, Merge, SheetRow};
use crate::{Error, limits};

/// A sheet, with what takes a look ahead to know. Few sheets need either.
pub struct SheetPart {
    part: Part,
    merges: OnceLock<Vec<Merge>>,
    has_results: OnceLock<bool>,
}

impl SheetPart {
    pub fn new(part: Part) -> Self {
        Self { part, merges: OnceLock::new(), has_results: OnceLock::new() }
    }
}

pub struct SheetCells<'a> {
    book: &'a Xlsx<'a>,
    sheet: &'a SheetPart,
    xml: Xml<'a>,
    line: u32,
    ended: bool,
    /// The value of the current cell.
    value: Vec<u8>,
}

/// A `<c>` element, but for its value.
#[derive(Default)]
struct Cell {
    column: usize,
    style: usize,
    kind: Kind,
    has_formula: bool,
    has_value: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Number,
    Shared,
    Truth,
    /// Also an error such as `#DIV/0!`, and a date that is spelled out.
    Text,
}

impl<'a> SheetCells<'a> {
    pub fn new(book: &'a Xlsx, sheet: &'a SheetPart) -> Result<Self, Error> {
        let mut xml = Xml::new(book.archive.read(sheet.part)?);
        let ended = !xml.find("sheetData")?;
        Ok(Self { book, sheet, xml, line: 0, ended, value: Vec::new() })
    }

    #[inline(always)]
    fn put(&self, cell: &Cell, row: &mut SheetRow) -> Result<(), Error> {
        let (column, value) = (cell.column, &self.value[..]);
        if cell.has_formula && self.lacks_result(cell)? {
            return row.put_no_result(column);
        }
        match cell.kind {
            _ if value.is_empty() => Ok(()),
            Kind::Number => row.put_digits(column, value, self.book.styles.format(cell.style)),
            Kind::Shared => row.put_text(column, self.book.strings.get(whole(value.trim_ascii())?)?),
            Kind::Truth => row.put_truth(column, value != b"0" && value != b"false"),
            Kind::Text => row.put_text(column, value),
        }
    }

    /// A script cannot work out a formula. It saves no result, or 0 for every one.
    fn lacks_result(&self, cell: &Cell) -> Result<bool, Error> {
        Ok(match cell.kind {
            _ if !cell.has_value => true,
            Kind::Number if self.value.is_empty() => true,
            _ => self.book.wants_calculating && is_zero(&self.value) && !self.has_results()?,
        })
    }

    /// Whether any formula of the sheet has a result other than 0.
    fn has_results(&self) -> Result<bool, Error> {
        if let Some(&known) = self.sheet.has_results.get() {
            return Ok(known);
        }
        let (mut xml, mut value, mut found) = (Xml::new(self.book.archive.skim(self.sheet.part)?), Vec::new(), false);
        while !found && xml.find("c")? {
            let cell = read_cell(&mut xml, 0, &mut value)?;
            found = cell.has_formula && !value.is_empty() && !is_zero(&value);
        }
        Ok(*self.sheet.has_results.get_or_init(|| found))
    }
}

impl Cells for SheetCells<'_> {
    fn next_row(&mut self, row: &mut SheetRow) -> Result<bool, Error> {
        if self.ended || self.xml.child()?.is_none() {
            self.ended = true;
            return self.xml.finish().map(|()| false);
        }
        // A row or a cell that does not give its place follows the one before.
        self.line = self.line.saturating_add(1);
        while let Some((name, value)) = self.xml.attribute() {
            if name == b"r" {
                self.line = whole(value)? as u32;
            }
        }
        row.line = self.line;
        let mut next_column = 0;
        while let Some(name) = self.xml.child()? {
            if name != b"c" {
                self.xml.skip()?;
                continue;
            }
            let cell = read_cell(&mut self.xml, next_column, &mut self.value)?;
            self.put(&cell, row)?;
            next_column = cell.column + 1;
        }
        Ok(true)
    }

    fn merges(&self) -> Result<&[Merge], Error> {
        if let Some(known) = self.sheet.merges.get() {
            return Ok(known);
        }
        let (mut xml, mut merges) = (Xml::new(self.book.archive.skim(self.sheet.part)?), Vec::new());
        while xml.find("mergeCell")? {
            let [range] = xml.attributes(["ref"]);
            let Some(merge) = merge_down(&range) else { continue };
            if self.book.merges.fetch_add(1, Relaxed) >= limits::MERGES {
                return Err(Error::WorkbookHasTooMany { things: "merged ranges", limit: limits::MERGES });
            }
            merges.push(merge);
        }
        merges.sort_unstable();
        Ok(self.sheet.merges.get_or_init(|| merges))
    }
}

/// Reads the `<c>` that `xml` has just gone into.
#[inline(always)]
fn read_cell(xml: &mut Xml, column: usize, value: &mut Vec<u8>) -> Result<Cell, Error> {
    let mut cell = Cell { column, ..Cell::default() };
    while let Some(attribute) = xml.attribute() {
        match attribute {
            (b"r", place) => cell.column = split_place(place).map_or(column, |(column, _)| column),
            (b"s", style) => cell.style = whole(style).unwrap_or(0),
            (b"t", b"n") => {}
            (b"t", b"s") => cell.kind = Kind::Shared,
            (b"t", b"b") => cell.kind = Kind::Truth,
            (b"t", _) => cell.kind = Kind::Text,
            _ => {}
        }
    }
    value.clear();
    while let Some(name) = xml.child()? {
        match name {
            b"v" if !cell.has_value => {
                cell.has_value = true;
                xml.text(value)?;
            }
            b"is" => {
                (cell.kind, cell.has_value) = (Kind::Text, true);
                value.clear();
                read_rich_text(xml, value)?;
            }
            _ => {
                cell.has_formula |= name == b"f";
                xml.skip()?;
            }
        }
    }
    Ok(cell)
}

fn is_zero(value: &[u8]) -> bool {
    value == b"0" || value == b"0.0"
}

#[inline(always)]
fn whole(digits: &[u8]) -> Result<usize, Error> {
    if !(1..=9).contains(&digits.len()) || !digits.iter().all(u8::is_ascii_digit) {
        return Err(CORRUPT);
    }
    Ok(digits.iter().fold(0, |number, digit| number * 10 + usize::from(digit - b'0')))
}

/// `AB12` as its column, counted from 0, and the digits of its line.
#[inline(always)]
fn split_place(place: &[u8]) -> Option<(usize, &[u8])> {
    let (letters, digits) = place.split_at(place.iter().take(4).position(|byte| !byte.is_ascii_alphabetic())?);
    Some((letters.iter().fold(0, |column, letter| column * 26 + usize::from(letter & 31)).checked_sub(1)?, digits))
}

/// A range such as `A2:A6`, if it has several rows.
fn merge_down(range: &str) -> Option<Merge> {
    let (first, last) = range.split_once(':')?;
    let ((column, top), (_, bottom)) = (split_place(first.as_bytes())?, split_place(last.as_bytes())?);
    let (top, bottom) = (whole(top).ok()? as u32, whole(bottom).ok()? as u32);
    (bottom > top).then_some(Merge { column: column as u32, top, bottom })
}
