//! A run of rows in one reusable buffer.

use unicode_normalization::UnicodeNormalization;

use crate::value::{Number, Value, number};

#[derive(Default)]
pub struct Batch {
    pub bytes: Vec<u8>,
    /// Where each cell lies in `bytes`, row after row.
    pub spans: Vec<(u32, u32)>,
    pub rows: Vec<Row>,
    /// For each span of a workbook, what the cell is stored as. Empty for text.
    pub stored: Vec<Stored>,
    /// The workbook counts its days from 1904, as old Mac ones do.
    pub from_1904: bool,
    /// What the reader had to decide, by line.
    pub quirks: Vec<(u64, Quirk)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The line of the file, or the row of the sheet, on which it starts.
    pub line: u64,
    /// Its first span.
    pub first: u32,
    pub len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    /// An opening quotation mark was never closed, and was read as an ordinary character.
    OpenQuote,
    /// A quoted cell holds lines that look like rows.
    QuotedRows,
    /// A workbook's float had more digits than Excel shows.
    Rounded,
    /// A formula was saved without its result, so its cell is blank.
    NoResult { column: usize },
    /// A blank cell was given the label that stands on the first row of its group.
    LabelFromAbove,
}

/// What a workbook knows of a cell beyond its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    /// Nothing: a date, too, is told by its text.
    Text,
    Number {
        unit: u8,
    },
    Elapsed,
}

/// Whether a batch has to end, however few bytes its rows take.
#[inline]
pub fn is_full(rows: usize, cells: usize) -> bool {
    rows >= 1 << 14 || cells >= 1 << 18
}

impl Batch {
    /// Forgets the rows. The bytes stay, to be overwritten.
    pub fn clear(&mut self) {
        self.spans.clear();
        self.rows.clear();
        self.stored.clear();
        self.quirks.clear();
    }

    /// Adds text that cells may point to, and returns its span.
    pub fn append(&mut self, text: &[u8]) -> (u32, u32) {
        self.bytes.extend_from_slice(text);
        ((self.bytes.len() - text.len()) as u32, self.bytes.len() as u32)
    }

    /// A cell without its surrounding space; empty beyond the end of the row.
    #[inline(always)]
    pub fn cell(&self, row: Row, column: usize) -> &[u8] {
        match self.untrimmed(row, column).0 {
            cell @ ([0..=b' ' | 0xC2, ..] | [.., 0..=b' ' | 0xA0]) => trim(cell),
            cell => cell,
        }
    }

    /// A cell as it is written, and bytes that start with it and may run past it.
    #[inline(always)]
    fn untrimmed(&self, row: Row, column: usize) -> (&[u8], &[u8]) {
        if column >= row.len as usize {
            return (&[], &[]);
        }
        let (start, end) = self.spans[row.first as usize + column];
        let ahead = &self.bytes[start as usize..];
        (&ahead[..(end - start) as usize], ahead)
    }

    pub fn is_workbook(&self) -> bool {
        !self.stored.is_empty()
    }

    pub fn value(&self, row: Row, column: usize) -> Value {
        self.cell_and_value(row, column).1
    }

    #[inline(always)]
    pub fn cell_and_value(&self, row: Row, column: usize) -> (&[u8], Value) {
        let cell = self.cell(row, column);
        let value = match Value::of(cell) {
            Value::Number(number) => Value::Number(self.as_stored(row, column, number)),
            Value::Duration { seconds, elapsed } => {
                Value::Duration { seconds, elapsed: elapsed || self.stored(row, column) == Stored::Elapsed }
            }
            value => value,
        };
        (cell, value)
    }

    /// A cell and its value, if that is a number as programs write them. For a loop over a column of numbers.
    #[inline(always)]
    pub fn plain_number(&self, row: Row, column: usize) -> Option<(&[u8], Number)> {
        let (cell, ahead) = self.untrimmed(row, column);
        Some((cell, self.as_stored(row, column, number::plain(cell, ahead)?)))
    }

    #[inline(always)]
    fn stored(&self, row: Row, column: usize) -> Stored {
        self.stored.get(row.first as usize + column).copied().unwrap_or(Stored::Text)
    }

    #[inline(always)]
    fn as_stored(&self, row: Row, column: usize, number: Number) -> Number {
        if let Stored::Number { unit } = self.stored(row, column) { number.settled(unit) } else { number }
    }

    /// The cells that are not blank, with their columns.
    #[inline]
    pub fn filled(&self, row: Row) -> impl DoubleEndedIterator<Item = (usize, &[u8])> {
        (0..row.len as usize).map(move |column| (column, self.cell(row, column))).filter(|(_, cell)| !cell.is_empty())
    }

    /// The start of a row, to quote in a finding.
    pub fn excerpt(&self, row: Row) -> String {
        let cells: Vec<_> = self.filled(row).take(12).map(|(_, cell)| clip(cell, 100)).collect();
        clip(cells.join(" · ").as_bytes(), 140)
    }
}

/// Text from the file, in one Unicode form and cut to `most` characters.
pub fn clip(text: &[u8], most: usize) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(most.saturating_mul(4).saturating_add(4))]);
    let mut text: String = if start.is_ascii() { start.into() } else { start.nfc().collect() };
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.truncate(end);
        text.push('…');
    }
    text
}

/// Old DOS programs end a file with 0x1A.
#[inline(never)]
fn trim(mut cell: &[u8]) -> &[u8] {
    while let [0 | b'\t'..=b'\r' | 0x1A | b' ', rest @ ..]
    | [0xC2, 0xA0, rest @ ..]
    | [rest @ .., 0 | b'\t'..=b'\r' | 0x1A | b' ']
    | [rest @ .., 0xC2, 0xA0] = cell
    {
        cell = rest;
    }
    cell
}
