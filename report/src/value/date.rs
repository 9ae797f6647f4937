//! Dates as people write them: `2024-01-31`, `31/01/24`, `31-Jan-2024`, `January 31, 2024 9:30 PM`, `2024-01`.

use std::sync::OnceLock;

use hashbrown::HashMap;
use jiff::ToSpan;
use jiff::civil::{Date, date};

use super::{eat, packed, take};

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
    fn new(year: u32, month: u32, day: u32) -> Option<Self> {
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

    /// The date that a number stands for: a year, a spreadsheet serial, `20240131`, or Unix time in UTC.
    pub fn from_number(number: f64, from_1904: bool) -> Option<Self> {
        let after = |epoch: Date, days: u64| {
            let date = epoch.checked_add((days as i64).days()).ok()?;
            Self::new(date.year() as u32, date.month() as u32, date.day() as u32)
        };
        match number as u64 {
            year @ 1700..2200 => Self::new(year as u32, 1, 1),
            serial @ 10_000..80_000 if from_1904 => after(date(1904, 1, 1), serial),
            serial @ 10_000..80_000 => after(date(1899, 12, 30), serial),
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
    let pair = |at: usize| {
        let (tens, ones) = (head[at].wrapping_sub(b'0'), head[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| u32::from(tens) * 10 + u32::from(ones))
    };
    let dates = if between(4, 7) {
        [Day::new(pair(0)? * 100 + pair(2)?, pair(5)?, pair(8)?); 3]
    } else if between(2, 5) {
        year_last(pair(0)?, pair(3)?, pair(6)? * 100 + pair(8)?)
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

/// Month names in English, German, French, Spanish, Italian, Portuguese and Dutch. Three letters of one suffice.
const MONTHS: [&[&str]; 12] = [
    &["january", "januar", "janvier", "enero", "gennaio", "janeiro", "januari", "jänner"],
    &["february", "februar", "février", "febrero", "febbraio", "fevereiro", "februari"],
    &["march", "märz", "mrz", "mars", "marzo", "março", "maart", "mrt"],
    &["april", "avril", "abril", "aprile"],
    &["may", "mai", "mayo", "maggio", "maio", "mei"],
    &["june", "juni", "juin", "junio", "giugno", "junho"],
    &["july", "juli", "juillet", "julio", "luglio", "julho"],
    &["august", "août", "agosto", "augustus"],
    &["september", "septembre", "septiembre", "settembre", "setembro"],
    &["october", "oktober", "octobre", "octubre", "ottobre", "outubro"],
    &["november", "novembre", "noviembre", "novembro"],
    &["december", "dezember", "décembre", "diciembre", "dicembre", "dezembro"],
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The month, 1 to 12, that a word names or abbreviates; 0 for a day of the week.
fn month(word: &[u8]) -> Option<u32> {
    // The bit that tells a capital from a small letter is set in every byte.
    let key = |word: &[u8]| Some(packed(word)? | (u128::MAX / 255 * 0x20));
    static INDEX: OnceLock<HashMap<u128, u32>> = OnceLock::new();
    let index = INDEX.get_or_init(|| {
        let lists = [&WEEKDAYS[..]].into_iter().chain(MONTHS).zip(0..);
        let names = lists.flat_map(|(names, month)| names.iter().map(move |name| (name.as_bytes(), month)));
        let starts = names.flat_map(|(name, month)| (3..=name.len()).map(move |len| (&name[..len], month)));
        starts.filter_map(|(start, month)| Some((key(start)?, month))).collect()
    });
    index.get(&key(word)?).copied()
}

/// A quick test that spares most words the parser. `cell` has more than four bytes.
#[inline]
pub fn may_start_with_name(cell: &[u8]) -> bool {
    /// For each pair of first letters, a bit for every third letter that continues a name.
    static STARTS: [u32; 1024] = {
        let (mut starts, mut list) = ([0; 1024], 0);
        while list <= MONTHS.len() {
            let (names, mut at) = (if list < MONTHS.len() { MONTHS[list] } else { &WEEKDAYS }, 0);
            while at < names.len() {
                starts[first_pair(names[at].as_bytes())] |= 1 << (names[at].as_bytes()[2] & 31);
                at += 1;
            }
            list += 1;
        }
        starts
    };
    const fn first_pair(word: &[u8]) -> usize {
        (word[0] as usize & 31) << 5 | word[1] as usize & 31
    }
    STARTS[first_pair(cell)] >> (cell[2] & 31) & 1 == 1 && cell.iter().any(u8::is_ascii_digit)
}

#[derive(Clone, Copy)]
enum Part {
    /// One or two digits.
    Short(u32),
    Year(u32),
    Month(u32),
    Absent,
}

/// Any spelling of a date. A month without a day is its first day.
pub fn parse(cell: &[u8]) -> Option<Dates> {
    use Part::{Absent, Month, Short, Year};
    let (mut rest, mut parts, mut gaps, mut found) = (cell, [Absent; 3], [&cell[..0]; 2], 0);
    while found < 3 && !rest.is_empty() {
        parts[found] = match take(&mut rest, u8::is_ascii_digit) {
            [] => {
                let word = take(&mut rest, |byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
                let month = if word == b"de" || word == b"of" { 0 } else { month(word)? };
                if month == 0 {
                    take(&mut rest, |byte| b" ,.".contains(byte));
                    continue;
                }
                Month(month)
            }
            digits if digits.len() == 3 || digits.len() > 4 => return None,
            digits => {
                let value = digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
                if rest.first().is_some_and(|&byte| byte > b'9') {
                    eat(&mut rest, &["st", "nd", "rd", "th", "年", "月", "日"]);
                }
                if digits.len() == 4 { Year(value) } else { Short(value) }
            }
        };
        if let Some(gap) = gaps.get_mut(found) {
            *gap = take(&mut rest, |byte| b" ,./-".contains(byte));
        }
        found += 1;
    }
    let century = |year: u32| year + if year < 69 { 2000 } else { 1900 };
    let regular = gaps[0] == gaps[1] && matches!(gaps[0], b"/" | b"-" | b"." | b". ");
    let dates = match parts {
        [Year(y), Short(m), Short(d)] if regular || !cell.is_ascii() => [Day::new(y, m, d); 3],
        [Short(a), Short(b), Year(y)] if regular => year_last(a, b, y),
        // `1.2.10` is more often a version than a date.
        [Short(a), Short(b), Short(c)] if regular && (gaps[0] != b"." || cell.len() >= 8) => {
            let [dmy, mdy, _] = year_last(a, b, century(c));
            [dmy, mdy, Day::new(century(a), b, c).filter(|_| cell[1].is_ascii_digit())]
        }
        [Short(d), Month(m), Year(y)] | [Month(m), Short(d), Year(y)] | [Year(y), Month(m), Short(d)] => {
            [Day::new(y, m, d); 3]
        }
        [Short(d), Month(m), Short(y)] | [Month(m), Short(d), Short(y)] => [Day::new(century(y), m, d); 3],
        [Month(m), Year(y), Absent] | [Year(y), Month(m), Absent] => [Day::new(y, m, 1); 3],
        [Year(y), Short(m), Absent] | [Short(m), Year(y), Absent]
            if cell.len() == 7 && matches!(gaps[0], b"-" | b"/") =>
        {
            [Day::new(y, m, 1); 3]
        }
        [Month(m), Short(y), Absent] if gaps[0] == b"-" && cell.len() == 6 => [Day::new(century(y), m, 1); 3],
        _ => return None,
    };
    (dates != [None; 3] && is_time(rest)).then_some(dates)
}
