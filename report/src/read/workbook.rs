//! XLSX and XLS workbooks: picks a sheet and writes its cells as text.

use std::io::{BufReader, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xls, XlsError, Xlsx, XlsxError};

use super::batch::is_full;
use super::meter::{Meter, Metered};
use super::{Batch, Layout, Quirk, Row, Rows, Table};
use crate::{Error, Reading, limits, options};

pub struct Workbook<'a> {
    book: Book<'a>,
    meter: &'a Meter<'a>,
    sheets: Vec<String>,
    sheet: String,
}

enum Book<'a> {
    Xlsx(Box<Xlsx<BufReader<Metered<'a>>>>),
    Xls(Box<Xls<BufReader<Metered<'a>>>>),
}

fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}

impl<'a> Workbook<'a> {
    pub fn xlsx(meter: &'a Meter, sheet: Option<&str>) -> Result<Self, Error> {
        check_archive(meter)?;
        let book = Xlsx::new(BufReader::new(meter.open()?)).map_err(damaged)?;
        Self::new(Book::Xlsx(Box::new(book)), meter, sheet)
    }

    pub fn xls(meter: &'a Meter, sheet: Option<&str>) -> Result<Self, Error> {
        // An encrypted XLSX comes in the same kind of container as an XLS.
        if let Err(XlsxError::Password) = Xlsx::new(BufReader::new(meter.open()?)) {
            return Err(Error::Password);
        } else if meter.size > limits::LOADED_BYTES {
            return Err(Error::WorkbookTooLarge { part: "an XLS file", limit: limits::LOADED_BYTES });
        }
        match Xls::new(BufReader::new(meter.open()?)) {
            Ok(book) => Self::new(Book::Xls(Box::new(book)), meter, sheet),
            Err(XlsError::Password) => Err(Error::Password),
            Err(other) => Err(damaged(other)),
        }
    }

    fn new(book: Book<'a>, meter: &'a Meter, wanted: Option<&str>) -> Result<Self, Error> {
        let all = match &book {
            Book::Xlsx(book) => book.sheets_metadata(),
            Book::Xls(book) => book.sheets_metadata(),
        };
        let all: Vec<_> = all.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
        let sheets: Vec<_> = all.iter().map(|sheet| sheet.name.clone()).collect();
        let mut workbook = Self { book, meter, sheet: sheets.first().ok_or(Error::Empty)?.clone(), sheets };
        if let Some(name) = wanted {
            let Some(index) = options::position(&workbook.sheets, name) else {
                return Err(Error::UnknownSheet { name: name.into(), sheets: workbook.sheets });
            };
            workbook.sheet.clone_from(&all[index].name);
        } else if all.len() > 1 {
            workbook.pick_sheet(&all)?;
        }
        Ok(workbook)
    }

    /// The first visible sheet with a table of values; failing that, the fullest, visible ones first.
    fn pick_sheet(&mut self, all: &[calamine::Sheet]) -> Result<(), Error> {
        let mut best = None;
        for sheet in all {
            self.sheet.clone_from(&sheet.name);
            let (head, visible) = (self.head()?, sheet.visible == SheetVisible::Visible);
            let Ok(layout) = Layout::find(&head, None) else { continue };
            if visible && layout.is_table {
                return Ok(());
            }
            let rank = (visible, head.spans.len());
            if best.is_none_or(|(best, _)| rank > best) {
                best = Some((rank, sheet));
            }
        }
        self.sheet.clone_from(&best.map_or(&all[0], |(_, sheet)| sheet).name);
        Ok(())
    }
}

/// Refuses, before anything is unpacked, an archive that is no workbook or is too large.
fn check_archive(meter: &Meter) -> Result<(), Error> {
    let mut archive = zip::ZipArchive::new(BufReader::new(meter.open()?)).map_err(damaged)?;
    let (mut unpacked, mut expands, mut what) = (0u64, false, Some("a ZIP archive"));
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        unpacked = unpacked.saturating_add(part.size());
        expands |= part.size() > part.compressed_size().saturating_mul(limits::EXPANSION).max(50_000_000);
        if part.size() > limits::LOADED_BYTES && (name.ends_with("sharedstrings.xml") || name.ends_with("styles.xml")) {
            return Err(Error::WorkbookTooLarge { part: "its shared text or styles", limit: limits::LOADED_BYTES });
        }
        what = what.and_then(|so_far| match name.as_str() {
            "xl/workbook.bin" => Some("an XLSB workbook"),
            "content.xml" => Some("an OpenDocument file"),
            "word/document.xml" => Some("a Word document"),
            _ if name.contains("workbook") && name.ends_with(".xml") => None,
            _ => Some(so_far),
        });
    }
    match what {
        Some(what) => Err(Error::NotATable(what)),
        None if unpacked > limits::UNPACKED_BYTES => {
            Err(Error::WorkbookTooLarge { part: "its content", limit: limits::UNPACKED_BYTES })
        }
        None if expands => Err(Error::WorkbookExpands),
        None => Ok(()),
    }
}

impl Table for Workbook<'_> {
    fn rows(&mut self) -> Result<Box<dyn Rows + '_>, Error> {
        Ok(match &mut self.book {
            Book::Xlsx(book) => {
                let from_1904 = book.has_1904_epoch();
                let mut cells = book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
                let next = move || cells.next_cell().map_err(damaged);
                Box::new(SheetRows { next, waiting: None, line: 0, from_1904, meter: self.meter })
            }
            Book::Xls(book) => {
                let from_1904 = book.has_1904_epoch();
                let range = book.worksheet_range(&self.sheet).map_err(damaged)?;
                let ((top, left), width) = (range.start().unwrap_or_default(), range.width());
                let mut places = 0..range.height() * width;
                let next = move || {
                    Ok(places.next().map(|place| {
                        let (row, column) = (place / width, place % width);
                        calamine::Cell::new((top + row as u32, left + column as u32), owned(&range[(row, column)]))
                    }))
                };
                Box::new(SheetRows { next, waiting: None, line: 0, from_1904, meter: self.meter })
            }
        })
    }

    fn reading(&self) -> Reading {
        Reading { sheet: Some(self.sheet.clone()), ..Reading::default() }
    }

    fn sheets(&self) -> Vec<String> {
        self.sheets.clone()
    }
}

fn owned(data: &calamine::Data) -> DataRef<'static> {
    use calamine::Data;
    match data {
        Data::Empty => DataRef::Empty,
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(time) => DataRef::DateTime(*time),
        other => DataRef::String(other.to_string()),
    }
}

type Cell<'a> = calamine::Cell<DataRef<'a>>;

struct SheetRows<'a, F> {
    next: F,
    /// The first cell of the next batch.
    waiting: Option<Cell<'a>>,
    line: u64,
    from_1904: bool,
    meter: &'a Meter<'a>,
}

impl<'a, F: FnMut() -> Result<Option<Cell<'a>>, Error> + Send> Rows for SheetRows<'a, F> {
    fn fill(&mut self, batch: &mut Batch, size: usize) -> Result<bool, Error> {
        // An XLS is in memory already, so no read would notice a stop.
        self.meter.advance(0)?;
        batch.clear();
        batch.bytes.clear();
        batch.from_1904 = self.from_1904;
        let mut row_start = 0;
        while let Some(cell) = self.waiting.take().map_or_else(&mut self.next, |cell| Ok(Some(cell)))? {
            if matches!(cell.get_value(), DataRef::Empty) {
                continue;
            }
            let (line, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1);
            let (first, start) = (batch.spans.len() as u32, batch.bytes.len());
            if column as usize >= limits::COLUMNS {
                return Err(Error::TooManyColumns(line));
            } else if line != self.line {
                if start >= size || is_full(batch.rows.len(), first as usize) {
                    self.waiting = Some(cell);
                    return Ok(true);
                } else if line > self.line + 1 {
                    batch.rows.push(Row { line: self.line + 1, first, len: 0 });
                }
                batch.rows.push(Row { line, first, len: 0 });
                (self.line, row_start) = (line, start);
            }
            let Some(row) = batch.rows.last_mut().filter(|row| row.len <= column) else {
                return Err(damaged(format_args!("the cells of row {line} are out of order")));
            };
            row.len = column + 1;
            batch.spans.resize((row.first + column) as usize, (start as u32, start as u32));
            batch.native.resize(batch.spans.len(), false);
            if write_cell(&mut batch.bytes, cell.get_value())? && batch.quirks.last() != Some(&(line, Quirk::Rounded)) {
                batch.quirks.push((line, Quirk::Rounded));
            }
            if batch.bytes.len() - row_start > limits::ROW_BYTES {
                return Err(Error::RowTooLong(line));
            }
            batch.spans.push((start as u32, batch.bytes.len() as u32));
            batch.native.push(matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_)));
        }
        Ok(false)
    }
}

/// Writes a cell as text, and returns whether a number was rounded.
fn write_cell(out: &mut Vec<u8>, value: &DataRef) -> std::io::Result<bool> {
    match value {
        DataRef::Float(number) => return write_float(out, *number),
        DataRef::Int(number) => write!(out, "{number}")?,
        DataRef::SharedString(text) => out.extend(text.as_bytes()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => out.extend(text.as_bytes()),
        DataRef::Bool(truth) => out.extend(if *truth { &b"TRUE"[..] } else { b"FALSE" }),
        DataRef::Error(error) => write!(out, "{error}")?,
        DataRef::DateTime(time) if time.is_duration() || !(1.0..3e6).contains(&time.as_f64()) => {
            let (sign, seconds) =
                (if time.as_f64() < 0.0 { "-" } else { "" }, (time.as_f64().abs() * 86_400.0).round() as u64);
            write!(out, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            write!(out, "{year:04}-{month:02}-{day:02}")?;
            if (hour, minute, second) != (0, 0, 0) {
                write!(out, " {hour:02}:{minute:02}:{second:02}")?;
            }
        }
        DataRef::Empty => {}
    }
    Ok(false)
}

/// Writes the 15 digits that Excel shows, so that a formula's 0.30000000000000004 is 0.3. Cents are always kept.
fn write_float(out: &mut Vec<u8>, number: f64) -> std::io::Result<bool> {
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format(number);
    let shown = if shortest.len() <= 16 || number.abs() >= 1e13 {
        out.extend(shortest.strip_suffix(".0").unwrap_or(shortest).as_bytes());
        number
    } else {
        let places = (14.0 - number.abs().log10().floor()).min(20.0) as usize;
        let text = format!("{number:.places$}");
        out.extend(text.trim_end_matches('0').trim_end_matches('.').as_bytes());
        text.parse().unwrap_or(number)
    };
    Ok(shown != number && number.is_finite())
}
