//! The cells of one XLS sheet. Each record of a cell starts with its row, its column and its style.

use super::record::Record;
use super::{BEGIN, END, Xls};
use crate::Error;
use crate::read::workbook::{Cells, Merge, SheetRow};

const NUMBER: u16 = 0x0203;
const SHORT_NUMBER: u16 = 0x027E;
const SHORT_NUMBERS: u16 = 0x00BD;
const SHARED_TEXT: u16 = 0x00FD;
const TEXT: u16 = 0x0204;
const RICH_TEXT: u16 = 0x00D6;
const TRUTH_OR_ERROR: u16 = 0x0205;
const FORMULA: u16 = 0x0006;
const FORMULA_TEXT: u16 = 0x0207;
const MERGES: u16 = 0x00E5;

pub struct SheetCells<'a> {
    book: &'a Xls,
    records: &'a [u8],
    /// The row of each cell that is still to come, and where its record starts, last first.
    cells: Vec<(u16, u32)>,
    merges: Vec<Merge>,
    /// Some formula has a result other than what a script saves in place of one.
    has_results: bool,
}

impl<'a> SheetCells<'a> {
    /// Notes where the cells are, since they may come in any order.
    pub fn new(book: &'a Xls, records: &'a [u8]) -> Result<Self, Error> {
        let mut sheet = Self { book, records, cells: Vec::new(), merges: Vec::new(), has_results: false };
        // A chart on the sheet has a beginning, cells and an end of its own.
        let (mut record, mut depth) = (Record::first(records)?, 1);
        while depth > 0 {
            let start = (records.len() - record.after.len()) as u32;
            record = record.next()?;
            match record.kind {
                BEGIN => depth += 1,
                END => depth -= 1,
                _ if depth > 1 => {}
                NUMBER | SHORT_NUMBER | SHORT_NUMBERS | SHARED_TEXT | TEXT | RICH_TEXT | TRUTH_OR_ERROR => {
                    sheet.cells.push((record.u16()?, start));
                }
                FORMULA => {
                    let (row, _column, _style) = (record.u16()?, record.u16()?, record.u16()?);
                    sheet.cells.push((row, start));
                    sheet.has_results |= !is_stand_in(record.bytes()?, record.u16()?);
                }
                MERGES => {
                    for _ in 0..record.u16()? {
                        let (top, bottom, column, _last) = (record.u16()?, record.u16()?, record.u16()?, record.u16()?);
                        let (top, bottom) = (u32::from(top) + 1, u32::from(bottom) + 1);
                        sheet.merges.extend((bottom > top).then_some(Merge { column: column.into(), top, bottom }));
                    }
                }
                _ => {}
            }
        }
        sheet.cells.sort_unstable_by(|a, b| b.cmp(a));
        sheet.merges.sort_unstable();
        Ok(sheet)
    }

    fn put(&self, mut record: Record, row: &mut SheetRow) -> Result<(), Error> {
        let Xls { styles, strings, charset, .. } = self.book;
        let (_row, column) = (record.u16()?, usize::from(record.u16()?));
        let mut format = styles.format(record.u16()?.into());
        match record.kind {
            NUMBER => row.put_number(column, f64::from_le_bytes(record.bytes()?), format),
            SHORT_NUMBER => row.put_number(column, short_number(record.u32()?), format),
            SHORT_NUMBERS => {
                // Styles and numbers by turns, and then the last column where a style would stand.
                for column in column..column + record.fields.len() / 6 {
                    row.put_number(column, short_number(record.u32()?), format)?;
                    format = styles.format(record.u16()?.into());
                }
                Ok(())
            }
            SHARED_TEXT => row.put_text(column, strings.get(record.u32()? as usize)?),
            TEXT | RICH_TEXT => row.put_text(column, record.text(*charset)?.as_bytes()),
            TRUTH_OR_ERROR => match record.bytes()? {
                [truth, 0] => row.put_truth(column, truth != 0),
                [code, _] => row.put_text(column, error_text(code)),
            },
            _ if !self.has_results => row.put_no_result(column),
            // A formula's result is a float, unless it ends in two bytes that no float has.
            _ => match record.bytes::<8>()? {
                [0, .., 0xFF, 0xFF] => row.put_text(column, self.formula_text(record)?.as_bytes()),
                [1, _, truth, .., 0xFF, 0xFF] => row.put_truth(column, truth != 0),
                [2, _, code, .., 0xFF, 0xFF] => row.put_text(column, error_text(code)),
                [.., 0xFF, 0xFF] => Ok(()),
                float => row.put_number(column, f64::from_le_bytes(float), format),
            },
        }
    }

    /// The text follows in a record of its own, after that of a shared or an array formula if there is one.
    fn formula_text(&self, formula: Record) -> Result<String, Error> {
        let after = std::iter::successors(formula.next().ok(), |record| record.next().ok());
        let text = after.take(3).take_while(|record| record.kind != FORMULA).find(|record| record.kind == FORMULA_TEXT);
        text.map_or(Ok(String::new()), |mut record| record.text(self.book.charset))
    }
}

impl Cells for SheetCells<'_> {
    fn next_row(&mut self, row: &mut SheetRow) -> Result<bool, Error> {
        let Some(&(index, _)) = self.cells.last() else { return Ok(false) };
        row.line = u32::from(index) + 1;
        while let Some((_, start)) = self.cells.pop_if(|(row, _)| *row == index) {
            self.put(Record::first(&self.records[start as usize..])?, row)?;
        }
        Ok(true)
    }

    fn merges(&self) -> Result<&[Merge], Error> {
        Ok(&self.merges)
    }
}

/// What scripts save as a formula's result: an empty text, or 0 with a request to calculate on opening.
fn is_stand_in(result: [u8; 8], flags: u16) -> bool {
    matches!(result, [3, .., 0xFF, 0xFF]) || result == [0; 8] && flags & 3 != 0
}

/// An "RK" number: 30 bits of an integer or of a float, a bit that says which, and a bit for hundredths.
fn short_number(bits: u32) -> f64 {
    let number = if bits & 2 != 0 { f64::from(bits as i32 >> 2) } else { f64::from_bits(u64::from(bits & !3) << 32) };
    if bits & 1 != 0 { number / 100.0 } else { number }
}

fn error_text(code: u8) -> &'static [u8] {
    match code {
        0x00 => b"#NULL!",
        0x07 => b"#DIV/0!",
        0x17 => b"#REF!",
        0x1D => b"#NAME?",
        0x24 => b"#NUM!",
        0x2A => b"#N/A",
        _ => b"#VALUE!",
    }
}
