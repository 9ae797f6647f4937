//! A file as rows of cells, whatever its format.

mod backslash;
mod batch;
mod foreign;
mod meter;
mod records;
mod separator;
mod split;
#[cfg(test)]
mod tests;
mod text;
mod workbook;

use std::io::Read;

pub use batch::{Batch, Quirk, Row, Stored, clip};
pub use meter::Meter;
pub use text::ENCODINGS;
use workbook::{Workbook, Xls, Xlsx};

use crate::Error;
use crate::options::Overrides;

/// One read through a table.
pub trait Rows: Send {
    /// Replaces `batch` with the next whole rows, about `size` bytes of them. Returns whether more may follow.
    fn fill(&mut self, batch: &mut Batch, size: usize) -> Result<bool, Error>;
}

/// A text file, or the sheets of a workbook, to be read any number of times. A text file is sheet 0.
pub trait Table: Sync {
    fn rows(&self, sheet: usize) -> Result<Box<dyn Rows + '_>, Error>;

    /// At least one for a workbook, and none for a text file.
    fn sheets(&self) -> &[Sheet];

    /// How a text file is written.
    fn dialect(&self) -> Option<Dialect>;

    /// The first rows, enough to find the header and to guess from.
    fn head(&self, sheet: usize) -> Result<Batch, Error> {
        let mut head = Batch::default();
        if self.rows(sheet)?.fill(&mut head, 1 << 17)? && head.rows.len() < 30 {
            self.rows(sheet)?.fill(&mut head, 1 << 23)?;
        }
        Ok(head)
    }
}

pub struct Sheet {
    pub name: String,
    pub visible: bool,
}

/// Each as its option spells it.
pub struct Dialect {
    pub encoding: String,
    pub separator: String,
}

/// Whether the text starts with Excel's `sep=;` line.
pub fn declares_separator(text: &[u8]) -> bool {
    separator::declared(text).is_some()
}

/// Opens the file as what its content says it is.
pub fn open<'a>(meter: &'a Meter, overrides: &Overrides) -> Result<Box<dyn Table + 'a>, Error> {
    let mut start = Vec::new();
    meter.open()?.take(16).read_to_end(&mut start)?;
    foreign::refuse_by_signature(&start)?;
    Ok(match start[..] {
        [b'P', b'K', 3 | 5, 4 | 6, ..] => Box::new(Workbook::new(Xlsx::open(meter)?, meter)?),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Box::new(Workbook::new(Xls::open(meter)?, meter)?),
        _ => Box::new(text::Text::open(meter, overrides)?),
    })
}
