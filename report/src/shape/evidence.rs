//! What a pass over the rows saw, whatever the filter. The next shape is decided from it.

use jiff::civil::Date;

use super::{Ledger, Outline, Signs};
use crate::format::clip;
use crate::value::{Dates, Day, Mark, Number, Value};

/// Up to this many different values of a text column are known by name.
pub const FEW: usize = 100;

#[derive(Default)]
pub struct Evidence {
    /// The pass saw only the first rows.
    pub is_sample: bool,
    /// Data rows.
    pub rows: u64,
    pub columns: Vec<Profile>,
    pub outline: Outline,
    /// How the measure's proof fared.
    pub agreement: Agreement,
    /// For each part, how its balance moved.
    pub ledgers: Vec<Ledger>,
    pub signs: Signs,
    /// For each of several parts, its dates in order, with their rows.
    pub days_of_parts: Vec<Vec<(Date, u64)>>,
    /// The line on which another table starts.
    pub second_table: Option<u64>,
}

/// The rows on which a relation between columns held, and those on which it did not.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    pub held: u64,
    pub broke: u64,
}

impl Agreement {
    #[inline]
    pub fn note(&mut self, holds: bool) {
        self.held += u64::from(holds);
        self.broke += u64::from(!holds);
    }
}

/// How often something occurred, and the first few lines with their text.
#[derive(Clone, Default)]
pub struct Found {
    pub count: u64,
    pub examples: Vec<(u64, String)>,
}

impl Found {
    #[inline]
    pub fn note(&mut self, line: u64, text: impl FnOnce() -> String) {
        self.count += 1;
        if self.examples.len() < 5 {
            self.examples.push((line, text()));
        }
    }
}

/// One column.
#[derive(Clone, Default)]
pub struct Profile {
    pub seen: Seen,
    /// Cells that fit a number or date column.
    pub values: u64,
    pub distinct: u64,
    /// Every value of a text column that has [`FEW`], in the order of the file.
    pub few: Vec<String>,
    /// The length of a text column's cells together, and of the longest.
    pub bytes: u64,
    pub longest: u64,
    /// Of the numbers, whatever the column's kind: the most decimal places, the ends and the approximate sum.
    pub scale: u32,
    pub range: Option<(f64, f64)>,
    pub sum: f64,
}

impl Profile {
    /// No number has a fraction, as far as the ends and the sum show: `12.0` is whole.
    pub fn is_whole(&self) -> bool {
        let (low, high) = self.range.unwrap_or_default();
        self.scale == 0 || (self.scale == 1 && [low, high, self.sum].iter().all(|number| number.fract() == 0.0))
    }

    pub fn is_within(&self, least: f64, most: f64) -> bool {
        self.range.is_some_and(|(low, high)| low >= least && high <= most)
    }

    /// Half of its last decimal place, by which a rounded number may be off.
    pub fn rounding(&self) -> f64 {
        0.5 / 10f64.powi(self.scale.min(9) as i32)
    }
}

/// What a column's cells could be, from which its kind is decided.
#[derive(Clone, Default)]
pub struct Seen {
    pub blanks: u64,
    pub missing: u64,
    pub texts: u64,
    pub numbers: u64,
    pub dates: u64,
    /// Lengths of time or times of day, the least and the most seconds, and whether one cannot be a time of day.
    pub durations: u64,
    pub seconds: Option<(i64, i64)>,
    pub elapsed: bool,
    /// Numbers that depend on the decimal mark, and those that each [`Mark`] cannot read.
    pub marked: u64,
    pub mark_misses: [u64; 2],
    pub codes: u64,
    pub ledger: Found,
    /// The first cell with each currency or unit.
    pub first_with_unit: Found,
    units: u128,
    /// The dates that depend on the order, and how each order reads them.
    pub ordered: u64,
    pub by_order: [DaySpan; 3],
    pub day_month_differ: bool,
}

#[derive(Clone, Copy, Default)]
pub struct DaySpan {
    pub count: u64,
    pub ends: Option<(Day, Day)>,
}

impl DaySpan {
    #[inline]
    pub fn add(&mut self, day: Day) {
        self.count += 1;
        self.ends = Some(self.ends.map_or((day, day), |(first, last)| (first.min(day), last.max(day))));
    }

    pub fn days(&self) -> i32 {
        self.ends.map_or(0, |(first, last)| (last.date() - first.date()).get_days())
    }
}

impl Seen {
    pub fn units(&self) -> impl Iterator<Item = u8> + use<> {
        let units = self.units;
        (0..(128 - units.leading_zeros()) as u8).filter(move |unit| units >> unit & 1 == 1)
    }

    #[inline(always)]
    pub fn add(&mut self, value: Value, line: u64, cell: &[u8]) {
        match value {
            Value::Blank => self.blanks += 1,
            Value::Missing => self.missing += 1,
            Value::Text => self.texts += 1,
            Value::Number(number) => self.number(&number, line, cell),
            Value::Date(dates) => self.date(dates),
            Value::Duration { seconds, elapsed } => self.duration(seconds, elapsed),
        }
    }

    #[inline(always)]
    pub fn number(&mut self, number: &Number, line: u64, cell: &[u8]) {
        self.numbers += 1;
        if number.code {
            self.codes += 1;
        }
        if number.depends_on_mark() {
            self.marked += 1;
            for mark in Mark::ALL {
                self.mark_misses[mark as usize] += u64::from(number.with(mark).is_none());
            }
        }
        if number.ledger {
            self.ledger.note(line, || clip(cell, 60));
        }
        if number.unit != 0 && self.units >> number.unit & 1 == 0 {
            self.units |= 1 << number.unit;
            self.first_with_unit.note(line, || clip(cell, 60));
        }
    }

    #[inline(always)]
    pub fn date(&mut self, dates: Dates) {
        self.dates += 1;
        if dates[0] != dates[1] || dates[0] != dates[2] {
            self.ordered += 1;
            self.day_month_differ |= dates[0] != dates[1];
            for (span, day) in self.by_order.iter_mut().zip(dates) {
                if let Some(day) = day {
                    span.add(day);
                }
            }
        }
    }

    fn duration(&mut self, seconds: i64, elapsed: bool) {
        let (least, most) = self.seconds.unwrap_or((seconds, seconds));
        self.durations += 1;
        self.seconds = Some((least.min(seconds), most.max(seconds)));
        self.elapsed |= elapsed;
    }
}
