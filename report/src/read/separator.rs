//! Finds the separator by trying each on the first records.

use super::records::SEPARATORS;
use crate::options::NO_SEPARATOR;
use crate::value::Value;

/// The separator that Excel's `sep=;` line names.
pub fn declared(text: &[u8]) -> Option<u8> {
    match text.strip_prefix(b"\"").unwrap_or(text) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] if !b"\"\r\n\0".contains(separator) => {
            Some(*separator)
        }
        _ => None,
    }
}

/// The separator that suits the first [records](super::records) best.
pub fn guess(records: &[Vec<u8>]) -> u8 {
    let scores = SEPARATORS.into_iter().map(|separator| (score(records, separator), separator));
    match scores.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, separator)) if score > 0.0 && !is_one_column(records, separator) => separator,
        _ => NO_SEPARATOR,
    }
}

/// A record scores for being divided, for having the usual width, and for how much its parts look like cells.
fn score(records: &[Vec<u8>], separator: u8) -> f64 {
    let width = |record: &[u8]| memchr::memchr_iter(separator, record).count() + 1;
    let mut widths: Vec<_> = records.iter().map(|record| width(record)).filter(|&width| width > 1).collect();
    widths.sort_unstable();
    let Some(&usual) = widths.get(widths.len() / 2) else { return 0.0 };
    let record_score = |record: &Vec<u8>| {
        let cells = record.split(|&byte| byte == separator).take(20);
        let likeness = cells.map(likeness).sum::<f64>() / width(record).min(20) as f64;
        1.0 + f64::from(width(record) == usual) + likeness
    };
    records.iter().filter(|record| width(record) > 1).map(record_score).sum()
}

/// Best is a value or a quoted cell. Worst is what another separator, or half of a pair of quotes, was left in.
fn likeness(part: &[u8]) -> f64 {
    let cell = part.trim_ascii();
    if cell == b"\"\"" || Value::of(cell).is_typed() {
        4.0
    } else if cell.contains(&b'"') || divides(cell) {
        0.0
    } else if part.starts_with(b" ") {
        // The rest of a sentence, more often than a cell.
        1.0
    } else {
        2.0
    }
}

/// Whether the text holds a separator that is not the punctuation of a sentence.
pub fn divides(text: &[u8]) -> bool {
    text.windows(2).any(|pair| matches!(pair, [b'\t' | b'|', _] | [b',' | b';', b'!'..=u8::MAX]))
}

/// A name with no separator in it, above lines that seldom have one, or only in a value (`1,250.75`) or in prose.
fn is_one_column(records: &[Vec<u8>], separator: u8) -> bool {
    let mut lines = records.iter().map(|record| record.trim_ascii());
    if records.first().is_none_or(|first| first.contains(&separator)) {
        return false;
    }
    lines.next();
    let (divided, undivided): (Vec<_>, Vec<_>) = lines.partition(|line| line.contains(&separator));
    let is_prose = |line: &[u8]| {
        let mut parts = line.split(|&byte| byte == separator).skip(1);
        parts.all(|part| part.starts_with(b" ") && !Value::of(part.trim_ascii()).is_typed())
    };
    let whole = divided.iter().filter(|line| Value::of(line).is_typed()).count();
    whole == divided.len()
        || undivided.len() > divided.len() * 3 + 3 && !ends_in_table(records, separator)
        || (separator == b',' && divided.iter().all(|line| is_prose(line)))
}

/// Whether the last lines all have the same cells, as a short table has under a long preamble.
fn ends_in_table(records: &[Vec<u8>], separator: u8) -> bool {
    let is_cut = |record: &Vec<u8>| divides(record) && !Value::of(record.trim_ascii()).is_typed();
    let count = |record: &Vec<u8>| memchr::memchr_iter(separator, record).count();
    records.last_chunk::<3>().is_some_and(|last| {
        last.iter().all(|record| is_cut(record) && count(record) > 0 && count(record) == count(&last[0]))
    })
}
