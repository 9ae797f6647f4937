//! What a cell's text could mean. Each value carries every reading that fits; its column picks one.

pub mod date;
mod decimal;
mod duration;
mod month;
pub mod number;
#[cfg(test)]
mod tests;

pub use date::{DateOrder, Dates, Day};
pub use decimal::Decimal;
pub use number::{Mark, Number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Blank,
    /// `N/A` and the like: missing among numbers and dates, text elsewhere.
    Missing,
    Number(Number),
    Date(Dates),
    /// A length of time or, unless it is surely `elapsed`, a time of day.
    Duration {
        seconds: i64,
        elapsed: bool,
    },
    Text,
}

impl Value {
    /// Reads a trimmed cell.
    pub fn of(cell: &[u8]) -> Self {
        Self::obvious(cell).unwrap_or_else(|| Self::spelled_out(cell))
    }

    /// The quick part of [`Self::of`]: blanks, ordinary words, and numbers and dates as programs write them.
    #[inline(always)]
    fn obvious(cell: &[u8]) -> Option<Self> {
        let Some(first) = cell.first() else { return Some(Self::Blank) };
        if first.is_ascii_alphabetic() {
            let word = match cell {
                _ if cell.len() <= 4 => first | 0x20 != b'n' && cell.iter().all(u8::is_ascii_alphabetic),
                _ => {
                    !number::may_start_with_unit(cell) && !month::may_start_with_name(cell) && !cell.starts_with(b"PT")
                }
            };
            word.then_some(Self::Text)
        } else if let Some(dates) = date::common(cell) {
            Some(Self::Date(dates))
        } else {
            number::plain(cell, cell).map(Self::Number)
        }
    }

    fn spelled_out(cell: &[u8]) -> Self {
        const MISSING: [&str; 15] =
            ["na", "n/a", "n.a.", "#n/a", "null", "nan", "none", "nil", "-", "--", "–", "—", ".", "..", r"\N"];
        if cell.len() > 64 {
            Self::Text
        } else if cell.len() <= 4 && MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes())) {
            Self::Missing
        } else if let Some(plain) = in_ascii_digits(cell) {
            Some(Self::of(plain.trim().as_bytes())).filter(Self::is_typed).unwrap_or(Self::Text)
        } else if !cell.iter().any(u8::is_ascii_digit) && !cell.ends_with(b"-") {
            Self::Text
        } else if cell[0] == b'0' && date::is_month_and_year(cell) {
            date::parse(cell).map_or(Self::Text, Self::Date)
        } else if let Some(number) = number::parse(cell) {
            Self::Number(number)
        } else {
            duration::parse(cell).or_else(|| date::parse(cell).map(Self::Date)).unwrap_or(Self::Text)
        }
    }

    /// A number, a date or a duration.
    pub fn is_typed(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Date(_) | Self::Duration { .. })
    }
}

/// The cell with full-width and Arabic digits as ASCII, and without invisible marks, if it has any of these.
fn in_ascii_digits(cell: &[u8]) -> Option<String> {
    let starts_one =
        |pair: &[u8]| matches!(pair, [0xD9, 0xA0..=0xAC] | [0xDB, 0xB0..=0xB9] | [0xE2, 0x80] | [0xEF, 0xBB..=0xBD]);
    if cell.is_ascii() || !cell.windows(2).any(starts_one) {
        return None;
    }
    let text = str::from_utf8(cell).ok()?;
    let shifted = |char: char, from: char, to: char| char::from_u32(char as u32 - from as u32 + to as u32);
    let plain = text.chars().filter_map(|char| match char {
        '！'..='～' => shifted(char, '！', '!'),
        '\u{660}'..='\u{669}' => shifted(char, '\u{660}', '0'),
        '\u{6F0}'..='\u{6F9}' => shifted(char, '\u{6F0}', '0'),
        '\u{66B}' => Some('.'),
        '\u{66C}' => Some(','),
        '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{FEFF}' => None,
        _ => Some(char),
    });
    Some(plain.collect()).filter(|plain| plain != text)
}

/// A short word as one number, to look it up by.
#[inline]
fn packed(word: &[u8]) -> Option<u128> {
    (word.len() < 16).then(|| word.iter().fold(1, |key, &byte| key << 8 | u128::from(byte)))
}

/// One in each of the eight bytes of a word.
const EACH: u64 = u64::MAX / 255;

/// Eight bytes of text, with each digit as its value.
#[inline(always)]
fn digit_values(text: [u8; 8]) -> u64 {
    u64::from_le_bytes(text) ^ (EACH * u64::from(b'0'))
}

/// The top bit of each of those [values](digit_values) that was no digit.
#[inline(always)]
fn non_digits(values: u64) -> u64 {
    (((values & (EACH * 0x7F)) + EACH * 0x76) | values) & (EACH * 0x80)
}

/// Each two of those values as one number, in the first byte of the two.
#[inline(always)]
fn pairs(values: u64) -> u64 {
    (values.wrapping_mul(10) + (values >> 8)) & 0x00FF_00FF_00FF_00FF
}

/// Splits off the leading bytes that pass `test`.
#[inline]
fn take<'a>(rest: &mut &'a [u8], test: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().position(|byte| !test(byte)).unwrap_or(rest.len()));
    taken
}

/// Drops the first of `options` that `rest` starts with.
#[inline]
fn eat(rest: &mut &[u8], options: &[&str]) -> bool {
    let mut options = options.iter().map(|option| option.as_bytes()).filter(|option| option.first() == rest.first());
    options.find_map(|option| rest.strip_prefix(option)).map(|after| *rest = after).is_some()
}
