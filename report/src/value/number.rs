//! Numbers as people write them: `1,250.75`, `1 250,75 €`, `(50.00)`, `50.00-`, `120,-`, `-$5`, `12 %`, `1.2E+3`.

use std::sync::LazyLock;

use hashbrown::HashMap;

use super::{Decimal, digit_values, eat, non_digits, packed, pairs, take};

/// The decimal mark. The other of the two groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub const ALL: [Self; 2] = [Self::Point, Self::Comma];

    pub fn name(self) -> &'static str {
        ["point", "comma"][self as usize]
    }
}

/// A number under both decimal marks: they share the digits and differ in the places.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Number {
    digits: i128,
    /// Decimal places by [`Mark`], or `UNFIT`.
    scales: [u16; 2],
    /// The currency or unit as an index for [`unit_name`]; 0 is none.
    pub unit: u8,
    /// Marked `CR` or `DR`.
    pub ledger: bool,
    /// Bare digits with a leading zero, or more of them than any amount has.
    pub code: bool,
}

const UNFIT: u16 = u16::MAX;

impl Number {
    #[inline]
    pub fn with(&self, mark: Mark) -> Option<Decimal> {
        let scale = self.scales[mark as usize];
        (scale != UNFIT).then(|| Decimal::new(self.digits, scale.into()))
    }

    /// Whether the mark changes the value, or rules it out.
    #[inline]
    pub fn depends_on_mark(&self) -> bool {
        self.scales[0] != self.scales[1]
    }

    /// For a number that a workbook stores as one: no mark changes it, and its format gives its unit.
    #[inline]
    pub fn settled(self, unit: u8) -> Self {
        Self { scales: [self.scales[0]; 2], unit, ..self }
    }
}

/// Currencies stand on either side of a number; the measures after `%` only follow it.
const UNITS: [&str; 120] = [
    "", "$", "£", "€", "¥", "₹", "₩", "₽", "₺", "₪", "₫", "₱", "₦", "₴", "฿", "￥", "円", "元", "US$", "A$", "AU$",
    "C$", "CA$", "NZ$", "HK$", "S$", "R$", "MX$", "kr", "kr.", "Kr", "Fr.", "Rs", "Rs.", "Rp", "RM", "zł", "Kč", "Ft",
    "lei", "руб.", "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "INR", "SEK", "NOK", "DKK", "PLN",
    "CZK", "HUF", "BRL", "MXN", "ZAR", "SGD", "HKD", "KRW", "RUB", "TRY", "AED", "ILS", "RON", "THB", "NGN", "IDR",
    "MYR", "PHP", "VND", "TWD", "SAR", "EGP", "KES", "ARS", "CLP", "COP", "UAH", "BGN", "ISK", "NT$", "TL", "руб",
    "грн", "лв.", "원", "%", "°C", "°F", "kg", "g", "mg", "t", "lb", "lbs", "oz", "km", "m", "cm", "mm", "mi", "l",
    "L", "ml", "h", "hrs", "hours", "min", "s", "ms", "days", "pcs", "units", "kWh", "MB", "GB",
];
const PERCENT: u8 = 90;

pub fn unit_name(unit: u8) -> &'static str {
    UNITS[usize::from(unit)]
}

/// Whether a cell on its own is a unit: `kg`, `EUR` or anything in brackets.
pub fn is_unit(cell: &[u8]) -> bool {
    matches!(cell, [b'(' | b'[', .., b')' | b']']) || UNITS[1..].iter().any(|unit| unit.as_bytes() == cell)
}

pub fn is_currency(unit: u8) -> bool {
    (1..PERCENT).contains(&unit)
}

/// The unit that a currency's symbol or code stands for.
pub fn currency(symbol: &str) -> Option<u8> {
    (1..PERCENT).find(|&unit| unit_name(unit) == symbol)
}

/// A quick test that spares most words the parser. `cell` has more than four bytes.
#[inline]
pub fn may_start_with_unit(cell: &[u8]) -> bool {
    cell[3] < b'A' && !(cell[1].is_ascii_lowercase() && cell[2].is_ascii_lowercase())
}

/// The spelling that programs write: a sign, digits and at most one mark.
/// `ahead` starts with the cell and may run past it, so that eight bytes can be loaded at once.
#[inline(always)]
pub fn plain(cell: &[u8], ahead: &[u8]) -> Option<Number> {
    let negative = *cell.first()? == b'-';
    let body = &cell[usize::from(negative)..];
    if body.is_empty() || body.len() > 18 {
        return None;
    }
    let (digits, mark_at) = match ahead.get(usize::from(negative)..).and_then(<[u8]>::first_chunk) {
        Some(word) if body.len() <= 8 => digits_of_word(*word, body.len())?,
        _ => digits_of_bytes(body)?,
    };
    let (scales, code) = match mark_at {
        None => ([0, 0], is_code(body)),
        Some(at) if body.len() == 1 || !matches!(body[at], b'.' | b',') => return None,
        // No number is written `01.2024`.
        Some(_) if cell[0] == b'0' && matches!(cell, [_, b'1'..=b'9', b'.', _, _, _, _]) => return None,
        Some(at) => (one_mark(&body[..at], body[at], body.len() - at - 1), false),
    };
    Some(Number { digits: if negative { -digits } else { digits }.into(), scales, code, ..Number::default() })
}

/// The digits as one number, and where the one other byte among them stands.
#[inline(always)]
fn digits_of_bytes(body: &[u8]) -> Option<(i64, Option<usize>)> {
    let (mut digits, mut other) = (0, None);
    for (at, &byte) in body.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = digits * 10 + i64::from(byte - b'0');
        } else if other.replace(at).is_some() {
            return None;
        }
    }
    Some((digits, other))
}

/// The same for the first `len` bytes of `word`, all at once: a loop's end is mispredicted when lengths vary.
#[inline(always)]
fn digits_of_word(word: [u8; 8], len: usize) -> Option<(i64, Option<usize>)> {
    // The last digit moves to the top byte, and zeros fill in before the first.
    let mut digits = digit_values(word) << (64 - 8 * len);
    let others = non_digits(digits);
    let mut other = None;
    if others != 0 {
        let bit = others.is_power_of_two().then(|| others.trailing_zeros() - 7)?;
        digits = (digits & ((u64::MAX << 8) << bit)) | (digits & !(u64::MAX << bit)) << 8;
        other = Some(bit as usize / 8 + len - 8);
    }
    // Pairs of digits, then fours, then all eight.
    digits = pairs(digits);
    digits = (digits.wrapping_mul(100) + (digits >> 16)) & 0x0000_FFFF_0000_FFFF;
    digits = (digits.wrapping_mul(10_000) + (digits >> 32)) & 0xFFFF_FFFF;
    Some((digits as i64, other))
}

#[inline]
fn is_code(digits: &[u8]) -> bool {
    (digits.len() > 15) | ((digits[0] == b'0') & (digits.len() > 1))
}

/// The places of a number with a single mark, which may also group thousands if it looks like `1.250`.
#[inline]
fn one_mark(whole: &[u8], mark: u8, places: usize) -> [u16; 2] {
    let grouped = if places == 3 && starts_groups(whole) { 0 } else { UNFIT };
    if mark == b'.' { [places as u16, grouped] } else { [grouped, places as u16] }
}

#[inline]
fn starts_groups(run: &[u8]) -> bool {
    (1..=3).contains(&run.len()) && run[0] != b'0'
}

const SPACES: [&str; 4] = [" ", "\u{a0}", "\u{202f}", "\u{2009}"];
const MINUS: [&str; 3] = ["-", "−", "–"];

/// Any spelling of a number.
pub fn parse(cell: &[u8]) -> Option<Number> {
    let (mut rest, mut signs, mut unit, mut open) = (cell, 0, 0, false);
    while !matches!(rest, [b'0'..=b'9', ..] | [b'.' | b',', b'0'..=b'9', ..]) {
        if is_currency(unit) && MINUS.iter().any(|dash| rest == dash.as_bytes()) {
            // The accounting format's zero: `$ -`.
            return Some(Number { unit, ..Number::default() });
        } else if eat(&mut rest, &MINUS) {
            signs += 1;
        } else if !open && eat(&mut rest, &["("]) {
            open = true;
        } else if !eat(&mut rest, &SPACES) && !eat(&mut rest, &["+"]) {
            unit = take_unit(&mut rest, PERCENT).filter(|_| unit == 0)?;
        }
    }
    let mut number = magnitude(&mut rest)?;
    // A dash in place of the cents. What stands before it is whole, whichever mark groups its thousands.
    if let [mark @ (b'.' | b','), after @ ..] = rest
        && let mut after = after
        && eat(&mut after, &["--", "-", "–", "—"])
        && number.scales.contains(&0)
    {
        (number.scales, rest) = (if *mark == b',' { [UNFIT, 0] } else { [0, 0] }, after);
    }
    let (mut negative, mut spaced) = (open, false);
    while !rest.is_empty() {
        if eat(&mut rest, &SPACES) {
            spaced = true;
        } else if open && eat(&mut rest, &[")"]) {
            open = false;
        } else if eat(&mut rest, &MINUS) {
            signs += 1;
        } else if rest == b"+" && number.scales.contains(&2) {
            // As against `50.00-`. Without cents it is `65+`, an age.
            rest = &[];
        } else if rest.eq_ignore_ascii_case(b"cr") || rest.eq_ignore_ascii_case(b"dr") {
            number.ledger = true;
            negative |= rest[0].eq_ignore_ascii_case(&b'd');
            rest = &[];
        } else {
            // `5 m` is a length, but `5m` may be five million.
            unit = take_unit(&mut rest, if spaced { UNITS.len() as u8 } else { PERCENT + 3 }).filter(|_| unit == 0)?;
        }
    }
    if negative || signs == 1 {
        number.digits = -number.digits;
    }
    number.code = cell.iter().all(u8::is_ascii_digit) && is_code(cell);
    (!open && signs <= 1).then_some(Number { unit, ..number })
}

/// Takes the next word if it is one of the first `among` units.
fn take_unit(rest: &mut &[u8], among: u8) -> Option<u8> {
    static INDEX: LazyLock<HashMap<u128, u8>> = LazyLock::new(|| {
        (1..UNITS.len() as u8).filter_map(|unit| Some((packed(unit_name(unit).as_bytes())?, unit))).collect()
    });
    let mut after = *rest;
    while !matches!(after, [] | [b'0'..=b'9' | b' ' | b'-' | b'(' | b')' | b'+', ..] | [b'.', b'0'..=b'9', ..])
        && !matches!(after, [0xC2, 0xA0, ..] | [0xE2, 0x80 | 0x88, ..])
    {
        after = &after[1..];
    }
    let word = &rest[..rest.len() - after.len()];
    *rest = after;
    INDEX.get(&packed(word)?).copied().filter(|&unit| unit < among)
}

/// Digits with their thousands separators, decimal mark and exponent.
fn magnitude(rest: &mut &[u8]) -> Option<Number> {
    let mut digits = 0i128;
    let mut run = |rest: &mut &[u8]| {
        let run = take(rest, u8::is_ascii_digit);
        for part in run.chunks(18) {
            let (value, power) =
                part.iter().fold((0, 1), |(sum, power), d| (sum * 10 + i64::from(d - b'0'), power * 10i64));
            digits = digits.checked_mul(power.into())?.checked_add(value.into())?;
        }
        Some(run.len())
    };
    let start = *rest;
    let first = &start[..run(rest)?];
    // The separators so far: how many, the first, the latest, and the digits after the latest.
    let (mut count, mut grouping, mut latest, mut places) = (0, 0, 0, 0);
    while let Some(separator) = take_separator(rest) {
        // Indian grouping has pairs before the last three digits: 12,34,567.
        let whole_group = places == 3 || (places == 2 && grouping == b',' && separator == b',');
        if count == 0 {
            grouping = separator;
        } else if latest != grouping || !whole_group || !starts_groups(first) {
            return None;
        }
        (count, latest, places) = (count + 1, separator, run(rest)?);
    }
    let mut scales = match (count, latest) {
        (0, _) => [0, 0],
        (1, b'.' | b',') => one_mark(first, latest, places),
        (_, b'.') if latest != grouping => [places as u16, UNFIT],
        (_, b',') if latest != grouping => [UNFIT, places as u16],
        _ if latest != grouping || places != 3 || !starts_groups(first) => return None,
        (_, b'.') => [UNFIT, 0],
        (_, b',') => [0, UNFIT],
        _ => [0, 0],
    };
    if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = rest {
        *rest = &rest[1..];
        let exponent = take(rest, |byte| matches!(byte, b'0'..=b'9' | b'+' | b'-'));
        let exponent = str::from_utf8(exponent).ok()?.parse::<i16>().ok().filter(|e| (-330..=38).contains(e))?;
        let scale = places as i16 - exponent;
        digits = digits.checked_mul(10i128.checked_pow(scale.min(0).unsigned_abs().into())?)?;
        scales = match (count, latest) {
            (0, _) => [scale.max(0) as u16; 2],
            (1, b'.') => [scale.max(0) as u16, UNFIT],
            (1, b',') => [UNFIT, scale.max(0) as u16],
            _ => return None,
        };
    }
    Some(Number { digits, scales, ..Number::default() })
}

/// Takes a separator that stands before a digit. Every space and apostrophe comes back as a space.
fn take_separator(rest: &mut &[u8]) -> Option<u8> {
    let mut after = *rest;
    let separator = match *after.first()? {
        mark @ (b'.' | b',') => {
            after = &after[1..];
            mark
        }
        _ if eat(&mut after, &SPACES) || eat(&mut after, &["'", "’"]) => b' ',
        _ => return None,
    };
    after.first().filter(|byte| byte.is_ascii_digit())?;
    *rest = after;
    Some(separator)
}
