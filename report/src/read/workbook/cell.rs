//! A row of a sheet, with each stored value written as text.

use std::io::Write;

use jiff::SignedDuration;
use jiff::civil::date;

use super::format::Format;
use crate::read::Quirk;
use crate::read::batch::Stored;
use crate::{Error, limits};

/// The serial of the day after 9999-12-31, in the date system that reaches it first.
const END_OF_DATES: f64 = 2_957_003.0;

#[derive(Default)]
pub struct SheetRow {
    pub line: u32,
    pub bytes: Vec<u8>,
    pub spans: Vec<(u32, u32)>,
    pub stored: Vec<Stored>,
    pub quirks: Vec<Quirk>,
    from_1904: bool,
}

impl SheetRow {
    pub fn new(from_1904: bool) -> Self {
        Self { from_1904, ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
        self.stored.clear();
        self.quirks.clear();
    }

    pub fn is_blank(&self, column: usize) -> bool {
        self.spans.get(column).is_none_or(|(start, end)| start == end)
    }

    pub fn text(&self, column: usize) -> &[u8] {
        let (start, end) = self.spans[column];
        &self.bytes[start as usize..end as usize]
    }

    #[inline]
    pub fn put_text(&mut self, column: usize, text: &[u8]) -> Result<(), Error> {
        if text.is_empty() { Ok(()) } else { self.put(column, text, Stored::Text) }
    }

    pub fn put_truth(&mut self, column: usize, truth: bool) -> Result<(), Error> {
        self.put_text(column, if truth { b"TRUE" } else { b"FALSE" })
    }

    /// A formula whose result the file does not hold.
    pub fn put_no_result(&mut self, column: usize) -> Result<(), Error> {
        self.put(column, b"", Stored::Text)?;
        self.quirks.push(Quirk::NoResult { column });
        Ok(())
    }

    /// A number as an XLSX spells it. Most are already the text that is wanted.
    #[inline]
    pub fn put_digits(&mut self, column: usize, digits: &[u8], format: Format) -> Result<(), Error> {
        match format {
            Format::Number { unit } if is_shortest(digits) => self.put(column, digits, Stored::Number { unit }),
            _ => match fast_float2::parse(digits.trim_ascii()) {
                Ok(number) => self.put_number(column, number, format),
                Err(_) => self.put_text(column, digits),
            },
        }
    }

    pub fn put_number(&mut self, column: usize, number: f64, format: Format) -> Result<(), Error> {
        let start = self.bytes.len();
        let stored = match format {
            Format::Number { unit } => self.write_float(number, unit),
            _ if !(-END_OF_DATES..END_OF_DATES).contains(&number) => self.write_float(number, 0),
            Format::Elapsed => self.write_time(number, Stored::Elapsed),
            // A moment that only shows its time is still a date.
            Format::Time if number < 10_000.0 => self.write_time(number, Stored::Text),
            _ if number < 1.0 => self.write_time(number, Stored::Text),
            _ => self.write_date(number),
        };
        self.place(column, start, stored)
    }

    #[inline]
    fn put(&mut self, column: usize, text: &[u8], stored: Stored) -> Result<(), Error> {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text);
        self.place(column, start, stored)
    }

    /// Makes the bytes from `start` on the cell of `column`.
    #[inline(always)]
    fn place(&mut self, column: usize, start: usize, stored: Stored) -> Result<(), Error> {
        if column >= limits::COLUMNS {
            return Err(Error::TooManyColumns(self.line.into()));
        } else if self.bytes.len() > limits::ROW_BYTES {
            return Err(Error::RowTooLong(self.line.into()));
        }
        while self.spans.len() <= column {
            self.spans.push((0, 0));
            self.stored.push(Stored::Text);
        }
        self.spans[column] = (start as u32, self.bytes.len() as u32);
        self.stored[column] = stored;
        Ok(())
    }

    /// Writes the 15 digits that Excel shows, so that a formula's 0.30000000000000004 is 0.3. Cents are always kept.
    fn write_float(&mut self, number: f64, unit: u8) -> Stored {
        let mut buffer = zmij::Buffer::new();
        let shortest = buffer.format(number);
        if shortest.len() <= 16 || number.abs() >= 1e13 {
            self.bytes.extend(shortest.strip_suffix(".0").unwrap_or(shortest).as_bytes());
        } else {
            let places = (14.0 - number.abs().log10().floor()).min(20.0) as usize;
            let shown = format!("{number:.places$}");
            self.bytes.extend(shown.trim_end_matches('0').trim_end_matches('.').as_bytes());
            if shown.parse() != Ok(number) && !self.quirks.contains(&Quirk::Rounded) {
                self.quirks.push(Quirk::Rounded);
            }
        }
        Stored::Number { unit }
    }

    /// `37:30:00`
    fn write_time(&mut self, days: f64, stored: Stored) -> Stored {
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round() as u64);
        // Writing to a `Vec` cannot fail.
        let _ = write!(self.bytes, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        stored
    }

    /// `2024-03-25`, or `2024-03-25 09:30:00`
    fn write_date(&mut self, serial: f64) -> Stored {
        let epoch = match serial {
            _ if self.from_1904 => const { date(1904, 1, 1) },
            // Excel counts a 29 February 1900 that never was.
            ..60.0 => const { date(1899, 12, 31) },
            _ => const { date(1899, 12, 30) },
        };
        // Half a millisecond makes up for a float that falls just short of its second.
        let seconds = (serial * 86_400.0 + 0.0005) as i64;
        let day = epoch.saturating_add(SignedDuration::from_hours(seconds / 86_400 * 24));
        let mut pair = |before: &[u8], number: i64| {
            self.bytes.extend_from_slice(before);
            self.bytes.extend_from_slice(&[b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]);
        };
        pair(b"", (day.year() / 100).into());
        pair(b"", (day.year() % 100).into());
        pair(b"-", day.month().into());
        pair(b"-", day.day().into());
        if seconds % 86_400 != 0 {
            pair(b" ", seconds / 3600 % 24);
            pair(b":", seconds / 60 % 60);
            pair(b":", seconds % 60);
        }
        Stored::Text
    }
}

/// Whether a number is short enough for a float to keep every digit, and has no needless zero or exponent.
#[inline]
fn is_shortest(number: &[u8]) -> bool {
    let digits = number.strip_prefix(b"-").unwrap_or(number);
    let others = digits.iter().filter(|byte| !byte.is_ascii_digit()).count();
    digits.len() <= 15
        && matches!(digits, [b'1'..=b'9', ..] | [b'0', b'.', ..])
        && (others == 0 || others == 1 && digits.contains(&b'.') && matches!(digits, [.., b'1'..=b'9']))
}
