//! Splits delimited text into cells, 64 bytes at a time.
//!
//! CSV libraries let one unclosed quotation mark swallow the rows after it, without a word.
//! Here a mark that does not close properly is an ordinary character, and the report says so.

use wide::u8x64;

use super::backslash;
use super::batch::{Batch, Quirk, Row, is_full};
use crate::{Error, limits};

/// Adds the whole rows in `batch.bytes[..end]`, which ends with a line end, and returns the bytes that they took.
/// `line` is the number of the first line and moves on with them. `last` says that the file ends here.
pub fn split(batch: &mut Batch, end: usize, separator: u8, line: &mut u64, last: bool) -> Result<usize, Error> {
    let Batch { bytes, rows, quirks, .. } = batch;
    // Moved out for the loop, so that its length can stay in a register.
    let mut spans = std::mem::take(&mut batch.spans);
    let text = &bytes[..end];
    let mut marks = Marks::new(text, separator, 0);
    let (mut start, mut first) = (0, 0);
    // Inside the quoted cells of this row that run over several lines.
    let (mut inner_lines, mut inner_separators) = (0, 0);
    // The cells with a quotation mark inside, and what escapes it.
    let mut escaped = Vec::new();
    let mut record = Record { start: 0, last, backslashes: None };
    while let Some(mut at) = plain_cells(&mut marks, &mut spans, &mut start, first + limits::COLUMNS) {
        let mut span = (start, at);
        if text[at] == b'"' {
            let opens = at == start || matches!(text[start..at].trim_ascii(), b"" | b"=");
            match if opens { quoted(&mut marks, &mut record) } else { Quoted::Literal { unclosed: false } } {
                Quoted::Incomplete => break,
                Quoted::Closed { close, end, lines, separators, escape } => {
                    if let Some(escape) = escape {
                        escaped.push((spans.len(), escape));
                    }
                    if lines > 0 {
                        (inner_lines, inner_separators) = (inner_lines + lines, inner_separators + separators);
                    }
                    (span, at) = ((at + 1, close), end);
                }
                Quoted::Literal { unclosed } => {
                    if unclosed {
                        quirks.push((*line, Quirk::OpenQuote));
                    }
                    marks = Marks::new(text, separator, at);
                    at = marks.find(|&at| text[at] != b'"').unwrap_or(end - 1);
                    span.1 = at;
                }
            }
        }
        spans.push((span.0 as u32, span.1 as u32));
        start = at + 1;
        if text[at] == separator && spans.len() - first <= limits::COLUMNS {
            continue;
        }
        if text[at] == b'\r' && text.get(start) == Some(&b'\n') {
            marks.next();
            start += 1;
        }
        if at - record.start > limits::ROW_BYTES {
            return Err(Error::RowTooLong(*line));
        }
        // One empty cell past the limit is only a separator at the end of the line.
        if spans.len() - first > limits::COLUMNS && (span.0 < span.1 || text[at] == separator) {
            return Err(Error::TooManyColumns(*line));
        }
        let len = (spans.len() - first) as u32;
        if inner_lines > 0 && len > 2 && inner_separators == inner_lines * u64::from(len - 1) {
            quirks.push((*line, Quirk::QuotedRows));
        }
        rows.push(Row { line: *line, first: first as u32, len });
        *line += 1 + inner_lines;
        (first, inner_lines, inner_separators) = (spans.len(), 0, 0);
        record = Record { start, last, backslashes: None };
        if is_full(rows.len(), first) {
            break;
        }
    }
    spans.truncate(first);
    quirks.retain(|&(at, _)| at < *line);
    for (index, escape) in escaped.into_iter().take_while(|&(index, _)| index < first) {
        let (start, end) = &mut spans[index];
        *end = *start + unescape(&mut bytes[*start as usize..*end as usize], escape) as u32;
    }
    batch.spans = spans;
    Ok(record.start)
}

/// Adds the cells from `start` on that simply end at a separator, up to `most` spans, and returns the next mark.
#[inline(always)]
fn plain_cells(marks: &mut Marks, spans: &mut Vec<(u32, u32)>, start: &mut usize, most: usize) -> Option<usize> {
    loop {
        let at = marks.next()?;
        if marks.text[at] != marks.separator || spans.len() >= most {
            return Some(at);
        }
        spans.push((*start as u32, at as u32));
        *start = at + 1;
    }
}

/// The row that is being split.
struct Record {
    start: usize,
    /// The file ends with this batch.
    last: bool,
    /// Whether a backslash escapes a quotation mark in it, once that has come up.
    backslashes: Option<bool>,
}

enum Quoted {
    /// `close` is the closing mark, and `end` the separator or line end after it.
    Closed {
        close: usize,
        end: usize,
        lines: u64,
        separators: u64,
        escape: Option<u8>,
    },
    Literal {
        unclosed: bool,
    },
    /// The next batch has the rest.
    Incomplete,
}

/// Follows a cell from its opening quotation mark. A lone mark inside it is forgiven on a single line.
#[inline(always)]
fn quoted(marks: &mut Marks, record: &mut Record) -> Quoted {
    let (text, separator) = (marks.text, marks.separator);
    let ends_cell = |at: usize| text[at] == separator || matches!(text[at], b'\n' | b'\r');
    let (mut lines, mut separators, mut escape, mut stray) = (0, 0, None, false);
    while let Some(at) = marks.next() {
        if text[at] == b'"' && text[at - 1] == b'\\' {
            record.backslashes =
                record.backslashes.or_else(|| backslash::escapes(&text[record.start..], separator, record.last));
            match record.backslashes {
                None => return Quoted::Incomplete,
                Some(true) if backslash::ends_in_escape(&text[..at]) => {
                    escape = Some(b'\\');
                    continue;
                }
                Some(_) => {}
            }
        }
        match text[at] {
            b'"' if text[at + 1] == b'"' && !(stray && ends_cell(at + 2)) => {
                marks.next();
                escape = escape.or(Some(b'"'));
            }
            b'"' => {
                let mut end = at + 1;
                while text[end] == b' ' && separator != b' ' {
                    end += 1;
                }
                if ends_cell(end) {
                    marks.next();
                    return Quoted::Closed { close: at, end, lines, separators, escape };
                } else if lines > 0 || text[at - 1] == separator {
                    return Quoted::Literal { unclosed: !stray };
                }
                stray = true;
            }
            b'\n' | b'\r' if stray => return Quoted::Literal { unclosed: false },
            b'\n' => lines += u64::from(text[at - 1] != b'\r'),
            b'\r' => lines += 1,
            _ => separators += 1,
        }
    }
    if record.last { Quoted::Literal { unclosed: true } } else { Quoted::Incomplete }
}

/// Drops the `escape` before each quotation mark, and returns the new length.
fn unescape(cell: &mut [u8], escape: u8) -> usize {
    let (mut from, mut to) = (0, 0);
    while let Some(&byte) = cell.get(from) {
        from += usize::from((byte == escape || byte == b'"') && cell.get(from + 1) == Some(&b'"'));
        cell[to] = cell[from];
        (from, to) = (from + 1, to + 1);
    }
    to
}

/// The positions of separators, quotation marks and line ends.
struct Marks<'a> {
    text: &'a [u8],
    separator: u8,
    block: usize,
    /// A bit for each mark still to come in the 64 bytes from `block`.
    bits: u64,
}

impl<'a> Marks<'a> {
    #[inline(always)]
    fn new(text: &'a [u8], separator: u8, from: usize) -> Self {
        Self { text, separator, block: from, bits: marks_in(&text[from..], separator) }
    }
}

#[inline(always)]
fn marks_in(text: &[u8], separator: u8) -> u64 {
    let block = u8x64::from_array(text.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 64];
        padded[..text.len()].copy_from_slice(text);
        padded
    }));
    let is = |byte| block.simd_eq(u8x64::splat(byte));
    (is(separator) | is(b'"') | is(b'\n') | is(b'\r')).to_bitmask()
}

impl Iterator for Marks<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.block += 64;
            self.bits = marks_in(self.text.get(self.block..)?, self.separator);
        }
        let at = self.block + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(at)
    }
}
