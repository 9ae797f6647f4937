//! Dates as people write them: `2024-01-31`, `31/01/24`, `31-Jan-2024`, `January 31, 2024 9:30 PM`, `2024-01`.

use jiff::ToSpan;
use jiff::civil::{Date, date};

use super::month::{self, Name};
use super::{digit_values, eat, non_digits, pairs, take};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];

    pub fn name(self) -> &'static str {
        ["dmy", "mdy", "ymd"][self as usize]
    }

    pub fn in_words(self) -> &'static str {
        ["day first", "month first", "year first"][self as usize]
    }
}

/// A valid date from 1700 to 2199, packed so that it sorts and hashes as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(pub std::num::NonZeroU32);

impl Day {
    #[inline(always)]
    pub fn new(year: u32, month: u32, day: u32) -> Option<Self> {
        const LENGTHS: [u32; 13] = [0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let valid = (1700..2200).contains(&year) && day.wrapping_sub(1) < *LENGTHS.get(month as usize)?;
        let leap = || year.is_multiple_of(4) && (year == 2000 || !year.is_multiple_of(100));
        if !valid || (month * 100 + day == 229 && !leap()) {
            return None;
        }
        (year << 9 | month << 5 | day).try_into().ok().map(Self)
    }

    pub fn date(self) -> Date {
        let packed = self.0.get();
        date((packed >> 9) as i16, (packed >> 5 & 15) as i8, (packed & 31) as i8)
    }

    /// The date that a number stands for: a year, `10.2024`, a spreadsheet serial, `202401`, `20240131`, or Unix time in UTC.
    pub fn from_number(number: f64, from_1904: bool) -> Option<Self> {
        let after = |epoch: Date, days: u64| {
            let date = epoch.checked_add((days as i64).days()).ok()?;
            Self::new(date.year() as u32, date.month() as u32, date.day() as u32)
        };
        match number as u64 {
            month @ 1..=12 => Self::new((number.fract() * 10_000.0).round() as u32, month as u32, 1),
            year @ 1700..2200 => Self::new(year as u32, 1, 1),
            serial @ 10_000..80_000 if from_1904 => after(date(1904, 1, 1), serial),
            serial @ 10_000..80_000 => after(date(1899, 12, 30), serial),
            n @ 190_001..210_000 => Self::new(n as u32 / 100, n as u32 % 100, 1),
            n @ 17_000_000..22_000_000 => Self::new(n as u32 / 10_000, n as u32 / 100 % 100, n as u32 % 100),
            seconds @ 600_000_000..4_000_000_000 => after(date(1970, 1, 1), seconds / 86_400),
            millis @ 600_000_000_000..4_000_000_000_000 => after(date(1970, 1, 1), millis / 86_400_000),
            _ => None,
        }
    }
}

/// A date under each [`DateOrder`]; at least one fits.
pub type Dates = [Option<Day>; 3];

/// The fixed-width spellings `2024-01-31` and `31.01.2024`, with any of the three separators and any time.
#[inline(always)]
pub fn common(cell: &[u8]) -> Option<Dates> {
    let (head, time) = cell.split_first_chunk::<10>()?;
    let between = |a: usize, b: usize| head[a] == head[b] && matches!(head[a], b'-' | b'.' | b'/');
    let twos = |digits: [u8; 8]| {
        let values = digit_values(digits);
        (non_digits(values) == 0).then(|| [0, 16, 32, 48].map(|shift| u32::from((pairs(values) >> shift) as u8)))
    };
    let dates = if between(4, 7) {
        let [century, year, month, day] =
            twos([head[0], head[1], head[2], head[3], head[5], head[6], head[8], head[9]])?;
        [Day::new(century * 100 + year, month, day); 3]
    } else if between(2, 5) {
        let [a, b, century, year] = twos([head[0], head[1], head[3], head[4], head[6], head[7], head[8], head[9]])?;
        year_last(a, b, century * 100 + year)
    } else {
        return None;
    };
    (dates != [None; 3] && is_time(time)).then_some(dates)
}

#[inline]
fn year_last(a: u32, b: u32, year: u32) -> Dates {
    [Day::new(year, b, a), Day::new(year, a, b), None]
}

/// Nothing, or a time of day. The date stays as written, whatever the zone.
#[inline]
fn is_time(mut rest: &[u8]) -> bool {
    if rest.is_empty() {
        return true;
    }
    if take(&mut rest, |byte| b" T,_:at".contains(byte)).is_empty() {
        return false;
    }
    let hour = take(&mut rest, u8::is_ascii_digit);
    (1..=2).contains(&hour.len())
        && rest.iter().all(|&byte| {
            byte.is_ascii_alphanumeric()
                || matches!(byte, b':' | b'.' | b' ' | b'+' | b'-' | b'/' | b'(' | b')' | 0x80..)
        })
        && matches!(rest, [b':' | b'.' | b'h', b'0'..=b'5', b'0'..=b'9', ..] | [b' ', b'A' | b'P', b'M'])
}

/// Whether a date is written `05.01.2024` or `5.1.24`, which every country that does so reads day first.
pub fn is_dotted(cell: &[u8]) -> bool {
    matches!(cell, [b'0'..=b'9', b'.', ..] | [b'0'..=b'9', b'0'..=b'9', b'.', ..])
}

/// `01.2024` or `10.2024`. The second is a number too, so only its column can tell.
pub fn is_month_and_year(cell: &[u8]) -> bool {
    let Some((month, year)) = str::from_utf8(cell).ok().and_then(|cell| cell.split_once('.')) else { return false };
    month.len() == 2 && year.len() == 4 && matches!((month.parse(), year.parse()), (Ok(1..=12u8), Ok(1900..2100u16)))
}

/// `2010-11` or `2010/11`: a year and the next. It may be a month too, so only its column can tell.
pub fn is_fiscal_year(cell: &[u8]) -> bool {
    let Some((year, next)) = str::from_utf8(cell).ok().and_then(|cell| cell.split_once(['-', '/'])) else {
        return false;
    };
    year.len() == 4 && year.parse::<u16>().is_ok_and(|year| next == format!("{:02}", (year + 1) % 100))
}

/// The month, 1 to 12, that a word names or abbreviates.
pub fn month_of(word: &[u8]) -> Option<u32> {
    match month::name(word)? {
        Name::Month(month) => Some(month),
        Name::Filler => None,
    }
}

/// `2025-Q1`, `2025Q1` or `Q1 2025`.
fn quarter(cell: &[u8]) -> Option<Day> {
    let ([b'Q' | b'q', quarter @ b'1'..=b'4', year @ ..] | [year @ .., b'Q' | b'q', quarter @ b'1'..=b'4']) = cell
    else {
        return None;
    };
    let year = str::from_utf8(year).ok()?.trim_matches([' ', '-', '/']).parse().ok()?;
    Day::new(year, u32::from(quarter - b'1') * 3 + 1, 1)
}

#[derive(Clone, Copy)]
enum Part {
    /// One or two digits.
    Short(u32),
    Year(u32),
    Month(u32),
    Absent,
}

/// Any spelling of a date. A month or a quarter stands for its first day.
pub fn parse(cell: &[u8]) -> Option<Dates> {
    use Part::{Absent, Month, Short, Year};
    if let Some(day) = quarter(cell) {
        return Some([Some(day); 3]);
    }
    let (mut rest, mut parts, mut gaps, mut found) = (cell, [Absent; 3], [&cell[..0]; 2], 0);
    while found < 3 && !rest.is_empty() {
        parts[found] = match take(&mut rest, u8::is_ascii_digit) {
            [] => {
                let word = take(&mut rest, |byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
                let Name::Month(month) = month::name(word)? else {
                    take(&mut rest, |byte| b" ,.".contains(byte));
                    continue;
                };
                Month(month)
            }
            digits if digits.len() == 3 || digits.len() > 4 => return None,
            digits => {
                let value = digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
                if rest.first().is_some_and(|&byte| byte > b'9') {
                    eat(&mut rest, &["st", "nd", "rd", "th", "年", "月", "日", "년", "월", "일"]);
                }
                if digits.len() == 4 { Year(value) } else { Short(value) }
            }
        };
        if let Some(gap) = gaps.get_mut(found) {
            *gap = take(&mut rest, |byte| b" ,./-".contains(byte));
        }
        found += 1;
    }
    let ends_in_two_digits = matches!(cell[..cell.len() - rest.len()], [.., b'0'..=b'9', _]);
    // `25.03.2024.` in Croatian, `2024. 03. 25.` in Hungarian, and the Russian and Polish for "year".
    eat(&mut rest, &[".", " г.", "г.", " r.", "r."]);
    let century = |year: u32| year + if year < 69 { 2000 } else { 1900 };
    let regular = gaps[0] == gaps[1] && matches!(gaps[0], b"/" | b"-" | b"." | b". ");
    let dates = match parts {
        [Year(y), Short(m), Short(d)] if regular || !cell.is_ascii() => [Day::new(y, m, d); 3],
        [Short(a), Short(b), Year(y)] if regular => year_last(a, b, y),
        // `1.2.3` is a version.
        [Short(a), Short(b), Short(c)] if regular && (gaps[0] != b"." || ends_in_two_digits) => {
            let [dmy, mdy, _] = year_last(a, b, century(c));
            [dmy, mdy, Day::new(century(a), b, c).filter(|_| cell[1].is_ascii_digit())]
        }
        [Short(d), Month(m), Year(y)] | [Month(m), Short(d), Year(y)] | [Year(y), Month(m), Short(d)] => {
            [Day::new(y, m, d); 3]
        }
        [Short(d), Month(m), Short(y)] | [Month(m), Short(d), Short(y)] => [Day::new(century(y), m, d); 3],
        [Month(m), Year(y), Absent] | [Year(y), Month(m), Absent] => [Day::new(y, m, 1); 3],
        [Year(y), Short(m), Absent] | [Short(m), Year(y), Absent]
            if cell.len() == 7 && matches!(gaps[0], b"-" | b"/" | b".") =>
        {
            [Day::new(y, m, 1); 3]
        }
        [Year(y), Short(m), Absent] if !cell.is_ascii() => [Day::new(y, m, 1); 3],
        [Month(m), Short(y), Absent] if gaps[0] == b"-" && cell.len() == 6 => [Day::new(century(y), m, 1); 3],
        _ => return None,
    };
    (dates != [None; 3] && is_time(rest)).then_some(dates)
}
