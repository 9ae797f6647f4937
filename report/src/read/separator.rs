//! Finds the separator by trying each on the first lines.

use super::batch::Batch;
use super::split::split;
use crate::options::NO_SEPARATOR;
use crate::value::Value;

/// In rising order of preference on a tie: commas also occur in ordinary text and in numbers.
const CANDIDATES: [u8; 4] = *b",|;\t";
const LINES: usize = 100;

/// The separator that Excel's `sep=;` line names.
pub fn declared(text: &[u8]) -> Option<u8> {
    match text.strip_prefix(b"\"").unwrap_or(text) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] if !b"\"\r\n\0".contains(separator) => {
            Some(*separator)
        }
        _ => None,
    }
}

pub fn guess(text: &[u8]) -> u8 {
    let end = memchr::memchr2_iter(b'\n', b'\r', text).nth(2 * LINES).unwrap_or(text.len());
    let text = &text[..end];
    let scores = CANDIDATES.into_iter().filter(|byte| text.contains(byte)).map(|byte| (score(text, byte), byte));
    match scores.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, separator)) if score > 0.0 && !is_one_column(text, separator) => separator,

        _ => NO_SEPARATOR,
    }
}

/// Rows score for splitting, for having the usual width, for leaving no other separator and for giving values.
fn score(text: &[u8], separator: u8) -> f64 {
    let mut batch = Batch { bytes: [text, b"\n"].concat(), ..Batch::default() };
    if split(&mut batch, text.len() + 1, separator, &mut 1, true).is_err() {
        // Past a limit; reading it will say which.
        return f64::MAX;
    }
    let rows: Vec<_> = batch.rows.iter().filter(|row| row.len > 1).collect();
    let usual = super::layout::median(rows.iter().map(|row| row.len as usize));
    let row_score = |&row: &super::Row| {
        let points = (0..row.len as usize).take(20).map(|column| match batch.value(row, column) {
            value if value.is_typed() => 4.0,
            _ if batch.cell(row, column).iter().any(|byte| *byte != separator && b",|;\t\"".contains(byte)) => 0.0,
            _ => 2.0,
        });
        1.0 + f64::from(row.len as usize == usual) + points.sum::<f64>() / f64::from(row.len.min(20))
    };
    rows.into_iter().map(row_score).sum()
}

/// A name with no separator in it, above lines that seldom have one, or only in a value (`1,250.75`) or in prose.
fn is_one_column(text: &[u8], separator: u8) -> bool {
    let mut lines = text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    if lines.next().is_none_or(|first| first.contains(&separator)) {
        return false;
    }
    let (divided, undivided): (Vec<_>, Vec<_>) = lines.partition(|line| line.contains(&separator));
    let is_prose = |line: &[u8]| {
        let mut parts = line.split(|&byte| byte == separator).skip(1);
        parts.all(|part| part.starts_with(b" ") && !Value::of(part.trim_ascii()).is_typed())
    };
    let whole = divided.iter().filter(|line| Value::of(line).is_typed()).count();
    whole == divided.len()
        || undivided.len() > divided.len() * 3 + 3
        || (separator == b',' && divided.iter().all(|line| is_prose(line)))
}
