//! A run of rows in one reusable buffer.

use crate::value::Value;

#[derive(Default)]
pub struct Batch {
    pub bytes: Vec<u8>,
    /// Where each cell lies in `bytes`, row after row.
    pub spans: Vec<(u32, u32)>,
    pub rows: Vec<Row>,
    /// For each span of a workbook, whether the cell is stored as a number. Empty for text.
    pub native: Vec<bool>,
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
        self.native.clear();
        self.quirks.clear();
    }

    /// A cell without its surrounding space; empty beyond the end of the row.
    #[inline(always)]
    pub fn cell(&self, row: Row, column: usize) -> &[u8] {
        self.cell_and_ahead(row, column).0
    }

    /// The cell, and bytes that start with it and may run past it.
    #[inline(always)]
    pub fn cell_and_ahead(&self, row: Row, column: usize) -> (&[u8], &[u8]) {
        if column >= row.len as usize {
            return (&[], &[]);
        }
        let (start, end) = self.spans[row.first as usize + column];
        let ahead = &self.bytes[start as usize..];
        match &ahead[..(end - start) as usize] {
            cell @ ([0..=b' ' | 0xC2, ..] | [.., 0..=b' ' | 0xA0]) => {
                let cell = trim(cell);
                (cell, cell)
            }
            cell => (cell, ahead),
        }
    }

    pub fn value(&self, row: Row, column: usize) -> Value {
        match Value::of(self.cell(row, column)) {
            Value::Number(number) if self.native.get(row.first as usize + column) == Some(&true) => {
                Value::Number(number.settled())
            }
            value => value,
        }
    }

    /// The cells that are not blank, with their columns.
    #[inline]
    pub fn filled(&self, row: Row) -> impl DoubleEndedIterator<Item = (usize, &[u8])> {
        (0..row.len as usize).map(move |column| (column, self.cell(row, column))).filter(|(_, cell)| !cell.is_empty())
    }

    /// The start of a row, to quote in a finding.
    pub fn excerpt(&self, row: Row) -> String {
        let cells: Vec<_> = self.filled(row).take(12).map(|(_, cell)| crate::format::clip(cell, 100)).collect();
        crate::format::clip(cells.join(" · ").as_bytes(), 140)
    }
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
