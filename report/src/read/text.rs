//! Delimited text: decodes it and cuts it into batches of whole rows.

use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::meter::{Meter, Metered};
use super::records::without_quoted_text;
use super::split::split;
use super::{Batch, Dialect, Rows, Sheet, Table, foreign, separator};
use crate::options::{Overrides, separator_name};
use crate::{Error, limits};

/// How much the detector is shown, since it is slow.
const GUESS_BYTES: usize = 1 << 14;

/// The encodings that people choose from, by label and in words. The `encoding` option takes any other label too.
pub const ENCODINGS: [(&str, &str); 20] = [
    ("utf-8", "Unicode (UTF-8)"),
    ("utf-16le", "Unicode (UTF-16)"),
    ("windows-1252", "Western European (Windows)"),
    ("macintosh", "Western European (Mac)"),
    ("windows-1250", "Central European (Windows)"),
    ("iso-8859-2", "Central European (ISO)"),
    ("windows-1257", "Baltic"),
    ("windows-1254", "Turkish"),
    ("windows-1253", "Greek"),
    ("windows-1251", "Cyrillic (Windows)"),
    ("koi8-u", "Cyrillic (KOI8)"),
    ("ibm866", "Cyrillic (DOS)"),
    ("windows-1255", "Hebrew"),
    ("windows-1256", "Arabic"),
    ("windows-874", "Thai"),
    ("windows-1258", "Vietnamese"),
    ("shift_jis", "Japanese"),
    ("gbk", "Chinese, simplified"),
    ("big5", "Chinese, traditional"),
    ("euc-kr", "Korean"),
];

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
        let (start, records) = first_records(meter, encoding)?;
        foreign::refuse_by_text(&start, &records)?;
        let separator = match overrides.separator.or(separator::declared(&start)) {
            Some(named) => named,
            None if foreign::is_prose(&start, &records) => return Err(Error::Prose),
            None => separator::guess(&records),
        };
        Ok(Self { meter, encoding, separator })
    }
}

/// The start of the text and its [records](super::records): enough for a few, unless they are past the limit.
fn first_records(meter: &Meter, encoding: &'static Encoding) -> io::Result<(Vec<u8>, Vec<Vec<u8>>)> {
    let (mut input, mut start, mut wanted) = (decode(meter.skim()?, encoding)?, Vec::new(), 1 << 16);
    loop {
        input.by_ref().take((wanted - start.len()) as u64).read_to_end(&mut start)?;
        let is_all = start.len() < wanted || wanted > 2 * limits::ROW_BYTES;
        let records = without_quoted_text(&start, is_all);
        if is_all || records.len() >= 20 {
            return Ok((start, records));
        }
        wanted *= 2;
    }
}

impl Table for Text<'_> {
    fn rows(&self, _sheet: usize) -> Result<Box<dyn Rows + '_>, Error> {
        let input = decode(self.meter.open()?, self.encoding)?;
        let mut rows = TextRows { input, separator: self.separator, rest: Vec::new(), line: 1, ended: false };
        rows.skip_empty_lines()?;
        Ok(Box::new(rows))
    }

    fn sheets(&self) -> &[Sheet] {
        &[]
    }

    fn dialect(&self) -> Option<Dialect> {
        Some(Dialect { encoding: self.encoding.name().to_lowercase(), separator: separator_name(self.separator) })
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

impl TextRows<'_> {
    /// Passes the empty lines at the top, which could otherwise fill the head.
    fn skip_empty_lines(&mut self) -> io::Result<()> {
        let mut before = 0;
        while self.rest.is_empty() && self.input.by_ref().take(1 << 10).read_to_end(&mut self.rest)? > 0 {
            let empty = self.rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            for byte in self.rest.drain(..empty) {
                self.line += u64::from((before, byte) != (b'\r', b'\n'));
                before = byte;
            }
        }
        Ok(())
    }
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
fn decode<'a>(file: Metered<'a>, encoding: &'static Encoding) -> io::Result<Decoded<'a>> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true);
    builder.build_with_buffer(file, vec![0; 1 << 16])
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
        if seen > 0 || !chunk.is_ascii() {
            detector.feed(chunk, false);
            seen += length;
        }
        file.consume(length);
    }
    // Without a Western domain as a hint, it reads the pound signs of an English table as Polish letters.
    Ok(detector.guess(Some(b"uk"), Utf8Detection::Allow))
}
