//! Delimited text: decodes it and cuts it into batches of whole rows.

use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::meter::{Meter, Metered};
use super::split::split;
use super::{Batch, Rows, Table, separator};
use crate::options::{Overrides, separator_name};
use crate::{Error, Reading, limits};

/// The detector passes over leading ASCII at once, and is slow from there on.
const GUESS_BYTES: usize = 1 << 14;

type Decoded<'a> = DecodeReaderBytes<Metered<'a>, Vec<u8>>;

pub struct Text<'a> {
    meter: &'a Meter<'a>,
    encoding: &'static Encoding,
    separator: u8,
}

impl<'a> Text<'a> {
    pub fn open(meter: &'a Meter, overrides: &Overrides) -> Result<Self, Error> {
        if meter.size > limits::TEXT_BYTES {
            return Err(Error::TextTooLarge);
        }
        let encoding = overrides.encoding.map_or_else(|| guess_encoding(meter), Ok)?;
        let mut start = Vec::with_capacity(1 << 16);
        decode(meter, encoding)?.take(1 << 16).read_to_end(&mut start)?;
        refuse_other_formats(&start)?;
        let separator = overrides.separator.or(separator::declared(&start)).unwrap_or_else(|| separator::guess(&start));
        Ok(Self { meter, encoding, separator })
    }
}

fn refuse_other_formats(start: &[u8]) -> Result<(), Error> {
    let controls = start.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26)).count();
    let opening: Vec<u8> =
        start.iter().filter(|byte| !byte.is_ascii_whitespace()).take(9).map(u8::to_ascii_lowercase).collect();
    let opens = |signs: &[&str]| signs.iter().any(|sign| opening.starts_with(sign.as_bytes()));
    if controls > 4 && controls * 16 > start.len() {
        Err(Error::Binary)
    } else if opens(&["<?xml", "<!doctype", "<html", "<table", "<meta"]) {
        Err(Error::NotATable("a web page or XML"))
    } else if opens(&["{\"", "[{", "[["]) {
        Err(Error::NotATable("JSON"))
    } else {
        Ok(())
    }
}

impl Table for Text<'_> {
    fn rows(&mut self) -> Result<Box<dyn Rows + '_>, Error> {
        let input = decode(self.meter, self.encoding)?;
        Ok(Box::new(TextRows { input, separator: self.separator, rest: Vec::new(), line: 1, ended: false }))
    }

    fn reading(&self) -> Reading {
        let encoding = self.encoding.name().to_lowercase();
        Reading { encoding: Some(encoding), separator: Some(separator_name(self.separator)), ..Reading::default() }
    }
}

struct TextRows<'a> {
    input: Decoded<'a>,
    separator: u8,
    /// What was read but is in no batch yet.
    rest: Vec<u8>,
    line: u64,
    ended: bool,
}

impl Rows for TextRows<'_> {
    fn fill(&mut self, batch: &mut Batch, mut size: usize) -> Result<bool, Error> {
        loop {
            batch.clear();
            let mut filled = self.rest.len();
            batch.bytes.resize(if self.ended { filled } else { size.max(filled) }, 0);
            batch.bytes[..filled].copy_from_slice(&self.rest);
            while filled < batch.bytes.len() && !self.ended {
                let read = self.input.read(&mut batch.bytes[filled..])?;
                (filled, self.ended) = (filled + read, read == 0);
            }
            batch.bytes.truncate(filled);
            let end = if self.ended {
                batch.bytes.extend(batch.bytes.last().filter(|byte| !b"\r\n".contains(byte)).map(|_| b'\n'));
                batch.bytes.len()
            } else {
                // A carriage return at the very end may be half of a line end.
                let whole = batch.bytes.strip_suffix(b"\r").unwrap_or(&batch.bytes);
                memchr::memrchr2(b'\n', b'\r', whole).map_or(0, |at| at + 1)
            };
            let taken = split(batch, end, self.separator, &mut self.line, self.ended)?;
            self.rest.clear();
            self.rest.extend_from_slice(&batch.bytes[taken..]);
            batch.bytes.truncate(taken);
            if taken > 0 || self.ended {
                return Ok(!self.ended || !self.rest.is_empty());
            } else if filled > limits::ROW_BYTES + 1 {
                return Err(Error::RowTooLong(self.line));
            }
            size = (filled * 2).min(limits::ROW_BYTES + 2);
        }
    }
}

/// The file as UTF-8.
fn decode<'a>(meter: &'a Meter, encoding: &'static Encoding) -> io::Result<Decoded<'a>> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true);
    builder.build_with_buffer(meter.open()?, vec![0; 1 << 16])
}

/// The byte-order mark, else what `chardetng` says once it has seen some text that is not ASCII.
fn guess_encoding(meter: &Meter) -> io::Result<&'static Encoding> {
    let mut file = BufReader::with_capacity(1 << 16, meter.skim()?);
    if let Some((marked, _)) = Encoding::for_bom(file.fill_buf()?) {
        return Ok(marked);
    }
    let (mut detector, mut seen) = (EncodingDetector::new(Iso2022JpDetection::Deny), 0);
    while seen < GUESS_BYTES
        && let Some(chunk) = file.fill_buf()?.chunks(GUESS_BYTES / 4).next()
    {
        let length = chunk.len();
        seen += if detector.feed(chunk, false) { length } else { 0 };
        file.consume(length);
    }
    // Without a Western domain as a hint, it reads the pound signs of an English table as Polish letters.
    Ok(detector.guess(Some(b"uk"), Utf8Detection::Allow))
}
