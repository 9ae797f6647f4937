//! A file as rows of cells, whatever its format.

mod batch;
mod layout;
mod meter;
mod separator;
mod split;
mod text;
mod workbook;

use std::io::Read;

pub use batch::{Batch, Quirk, Row};
pub use layout::Layout;
pub use meter::Meter;

use crate::options::Overrides;
use crate::{Error, Options, Reading};

/// One read through a table.
pub trait Rows: Send {
    /// Replaces `batch` with the next whole rows, about `size` bytes of them. Returns whether more may follow.
    fn fill(&mut self, batch: &mut Batch, size: usize) -> Result<bool, Error>;
}

/// A table that can be read any number of times.
pub trait Table {
    fn rows(&mut self) -> Result<Box<dyn Rows + '_>, Error>;

    /// The sheet, or the encoding and the separator.
    fn reading(&self) -> Reading;

    fn sheets(&self) -> Vec<String> {
        Vec::new()
    }

    /// The first rows, enough to find the header and to guess from.
    fn head(&mut self) -> Result<Batch, Error> {
        let mut head = Batch::default();
        if self.rows()?.fill(&mut head, 1 << 17)? && head.rows.len() < 30 {
            self.rows()?.fill(&mut head, 1 << 23)?;
        }
        Ok(head)
    }
}

/// What people drop by mistake, by its first bytes.
const NOT_TABLES: [(&[u8], &str); 12] = [
    (b"%PDF-", "a PDF"),
    (b"\x89PNG", "a picture"),
    (b"\xFF\xD8\xFF", "a picture"),
    (b"GIF87a", "a picture"),
    (b"GIF89a", "a picture"),
    (b"II*\0", "a picture"),
    (b"MM\0*", "a picture"),
    (b"\x1F\x8B", "a compressed archive"),
    (b"7z\xBC\xAF", "a compressed archive"),
    (b"SQLite format 3\0", "a database"),
    (b"PAR1\x15", "Parquet"),
    (b"{\\rtf", "a text document"),
];

/// Opens the file as what its content says it is.
pub fn open<'a>(meter: &'a Meter, options: &Options, overrides: &Overrides) -> Result<Box<dyn Table + 'a>, Error> {
    let mut start = Vec::new();
    meter.open()?.take(16).read_to_end(&mut start)?;
    if let Some((_, what)) = NOT_TABLES.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(Error::NotATable(what));
    }
    let sheet = options.sheet.as_deref().filter(|sheet| !sheet.is_empty());
    Ok(match start[..] {
        [b'P', b'K', 3 | 5, 4 | 6, ..] => Box::new(workbook::Workbook::xlsx(meter, sheet)?),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Box::new(workbook::Workbook::xls(meter, sheet)?),
        [_, _, _, _, _, _, _, _, b'W', b'E', b'B', b'P', ..]
        | [0, 0, 0, _, b'f', b't', b'y', b'p', ..]
        | [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => return Err(Error::NotATable("a picture or a video")),
        _ => Box::new(text::Text::open(meter, overrides)?),
    })
}
