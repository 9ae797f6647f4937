//! One column: what its cells could be under any plan, and their figures under this one.

use super::counter::{Counter, text_key};
use super::{Found, Parsed};
use crate::format;
use crate::plan::Kind;
use crate::read::{Batch, Row};
use crate::value::{Dates, Day, Decimal, Mark, Number, Value};

/// Values that are counted exactly: in all columns together, in one of text, and in one of numbers or dates.
const EXACT_IN_ALL: usize = 400_000;
const EXACT_TEXTS: usize = 100_000;
const EXACT_VALUES: usize = 10_000;

pub struct ColumnTally {
    index: usize,
    kind: Kind,
    /// It is the measure or the date, so the summary needs its values.
    chosen: bool,
    pub seen: Seen,
    /// Cells that fit a number or date column.
    pub values: u64,
    pub misfits: Found,
    /// Rows of the measure or the date that have no value.
    pub absent: Found,
    pub counter: Counter,
    /// The length of a text column's cells together.
    pub bytes: u64,
    /// Of the numbers, whatever the kind: the most decimal places, the ends and the approximate sum.
    pub scale: u32,
    pub low: (f64, Decimal),
    pub high: (f64, Decimal),
    pub sum: f64,
    /// The ends of a date column.
    pub days: Span,
}

/// The evidence from which a column's kind is decided.
#[derive(Default)]
pub struct Seen {
    pub blanks: u64,
    pub missing: u64,
    pub texts: u64,
    pub numbers: u64,
    pub dates: u64,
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
    pub by_order: [Span; 3],
    pub day_month_differ: bool,
}

#[derive(Default)]
pub struct Span {
    pub count: u64,
    pub ends: Option<(Day, Day)>,
}

impl Span {
    #[inline]
    fn add(&mut self, day: Day) {
        self.count += 1;
        self.ends = Some(self.ends.map_or((day, day), |(first, last)| (first.min(day), last.max(day))));
    }

    pub fn days(&self) -> i32 {
        self.ends.map_or(0, |(first, last)| (last.date() - first.date()).get_days())
    }
}

impl Seen {
    pub fn units(&self) -> impl Iterator<Item = u8> {
        let units = self.units;
        (0..(128 - units.leading_zeros()) as u8).filter(move |unit| units >> unit & 1 == 1)
    }

    #[inline(always)]
    fn number(&mut self, number: &Number, line: u64, cell: &[u8]) {
        self.numbers += 1;
        self.codes += u64::from(number.code);
        self.marked += u64::from(number.depends_on_mark());
        for mark in Mark::ALL {
            self.mark_misses[mark as usize] += u64::from(number.with(mark).is_none());
        }
        if number.ledger {
            self.ledger.note(line, || format::clip(cell, 60));
        }
        if number.unit != 0 && self.units >> number.unit & 1 == 0 {
            self.units |= 1 << number.unit;
            self.first_with_unit.note(line, || format::clip(cell, 60));
        }
    }

    #[inline(always)]
    fn date(&mut self, dates: Dates) {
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
}

impl ColumnTally {
    pub fn new(index: usize, kind: Kind, chosen: bool, columns: usize) -> Self {
        let exact = (EXACT_IN_ALL / columns).min(if kind == Kind::Text { EXACT_TEXTS } else { EXACT_VALUES });
        Self {
            index,
            kind,
            chosen,
            seen: Seen::default(),
            values: 0,
            misfits: Found::default(),
            absent: Found::default(),
            counter: Counter::new(exact),
            bytes: 0,
            scale: 0,
            low: (f64::INFINITY, Decimal::default()),
            high: (f64::NEG_INFINITY, Decimal::default()),
            sum: 0.0,
            days: Span::default(),
        }
    }

    /// The least and the greatest number.
    pub fn range(&self) -> Option<(f64, f64)> {
        (self.low.0 <= self.high.0).then_some((self.low.0, self.high.0))
    }

    /// No number has a fraction, as far as the ends and the sum show: `12.0` is whole.
    pub fn is_whole(&self) -> bool {
        self.scale == 0 || (self.scale == 1 && [self.low.0, self.high.0, self.sum].iter().all(|n| n.fract() == 0.0))
    }

    pub fn add(&mut self, batch: &Batch, rows: &[Row], parsed: &mut Parsed) {
        match self.kind {
            Kind::Text => {
                for &row in rows {
                    let (cell, _) = self.read(batch, row, Mark::Point);
                    if !cell.is_empty() {
                        self.bytes += cell.len() as u64;
                        self.counter.add(text_key(cell), cell);
                    }
                }
            }
            Kind::Number(mark) => {
                for &row in rows {
                    let amount = match self.read(batch, row, mark) {
                        (_, Read::Number(float, exact)) => {
                            self.fits((float + 0.0).to_bits());
                            Some(exact)
                        }
                        (cell, other) => self.lacks(row, cell, &other),
                    };
                    if self.chosen {
                        parsed.amounts.push(amount);
                    }
                }
            }
            Kind::Date { order, numbers } => {
                for &row in rows {
                    let (cell, read) = self.read(batch, row, Mark::Point);
                    let day = match read {
                        Read::Date(dates) => dates[order as usize],
                        Read::Number(float, _) if numbers => Day::from_number(float),
                        _ => None,
                    };
                    if let Some(day) = day {
                        self.fits(day.0.get().into());
                        self.days.add(day);
                    } else {
                        self.lacks::<Day>(row, cell, &read);
                    }
                    if self.chosen {
                        parsed.days.push(day);
                    }
                }
            }
        }
    }

    /// Reads a cell and records it as evidence.
    #[inline(always)]
    fn read<'a>(&mut self, batch: &'a Batch, row: Row, mark: Mark) -> (&'a [u8], Read) {
        let cell = batch.cell(row, self.index);
        let (count, read) = match batch.value_of(cell, row, self.index) {
            Value::Blank => (&mut self.seen.blanks, Read::Nothing),
            Value::Missing => (&mut self.seen.missing, Read::Nothing),
            Value::Text => (&mut self.seen.texts, Read::Other),
            Value::Date(dates) => {
                self.seen.date(dates);
                return (cell, Read::Date(dates));
            }
            Value::Number(number) => {
                self.seen.number(&number, row.line, cell);
                return (cell, number.with(mark).map_or(Read::Other, |exact| Read::Number(self.measure(exact), exact)));
            }
        };
        *count += 1;
        (cell, read)
    }

    #[inline(always)]
    fn measure(&mut self, exact: Decimal) -> f64 {
        let float = exact.to_f64();
        self.sum += float;
        self.scale = self.scale.max(exact.scale());
        // Two long decimals can share a float.
        if float < self.low.0 || (float.abs() > 1e13 && float == self.low.0 && exact < self.low.1) {
            self.low = (float, exact);
        }
        if float > self.high.0 || (float.abs() > 1e13 && float == self.high.0 && exact > self.high.1) {
            self.high = (float, exact);
        }
        float
    }

    #[inline(always)]
    fn fits(&mut self, key: u64) {
        self.values += 1;
        self.counter.add(key, &[]);
    }

    #[inline]
    fn lacks<T>(&mut self, row: Row, cell: &[u8], read: &Read) -> Option<T> {
        if !matches!(read, Read::Nothing) {
            self.misfits.note(row.line, || format::clip(cell, 60));
        } else if self.chosen {
            self.absent.note(row.line, || format::clip(cell, 60));
        }
        None
    }
}

enum Read {
    Nothing,
    Number(f64, Decimal),
    Date(Dates),
    Other,
}
