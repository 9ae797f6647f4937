//! One column: what its cells could be under any plan, and their figures under this one.

use super::counter::{Counter, text_key};
use super::{Found, Parsed};
use crate::format;
use crate::plan::Kind;
use crate::read::{Batch, Row};
use crate::value::{Dates, Day, Decimal, Mark, Number, Value};

/// Different texts, and numbers or dates, that are counted exactly. The columns share them equally.
const EXACT_TEXTS: usize = 400_000;
const EXACT_VALUES: usize = 100_000;

pub struct ColumnTally {
    index: usize,
    kind: Kind,
    /// It is the measure or the date, so the summary needs its values.
    chosen: bool,
    from_1904: bool,
    pub seen: Seen,
    /// Cells that fit a number or date column.
    pub values: u64,
    pub misfits: Found,
    /// Rows of the measure or the date that have no value.
    pub absent: Found,
    pub counter: Counter,
    /// The length of a text column's cells together, and of the longest.
    pub bytes: u64,
    pub longest: u64,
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
        let exact = if kind == Kind::Text { EXACT_TEXTS } else { EXACT_VALUES } / columns.max(4);
        Self {
            index,
            kind,
            chosen,
            from_1904: false,
            seen: Seen::default(),
            values: 0,
            misfits: Found::default(),
            absent: Found::default(),
            counter: Counter::new(exact),
            bytes: 0,
            longest: 0,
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
        parsed.keys.clear();
        self.from_1904 = batch.from_1904;
        // The same call three times, so that each kind gets a loop without the others' code.
        match self.kind {
            Kind::Text => self.add_as(Kind::Text, batch, rows, parsed),
            kind @ Kind::Number(_) => self.add_as(kind, batch, rows, parsed),
            kind @ Kind::Date { .. } => self.add_as(kind, batch, rows, parsed),
        }
        // A short loop of its own lets the look-ups overlap; in a large table each waits for memory.
        let text = |at: usize| if self.kind == Kind::Text { batch.cell(rows[at], self.index) } else { &[] };
        self.counter.add(&parsed.keys, text);
    }

    #[inline(always)]
    fn add_as(&mut self, kind: Kind, batch: &Batch, rows: &[Row], parsed: &mut Parsed) {
        let index = self.index;
        for &row in rows {
            let (cell, value) = batch.obvious(row, index);
            // Kept apart, the obvious values never leave the processor's registers.
            match value {
                Some(value) => self.add_value(kind, value, cell, row.line, parsed),
                None => self.add_any(batch, row, cell, parsed),
            }
        }
    }

    #[inline(never)]
    fn add_any(&mut self, batch: &Batch, row: Row, cell: &[u8], parsed: &mut Parsed) {
        self.add_value(self.kind, batch.value(row, self.index), cell, row.line, parsed);
    }

    #[inline(always)]
    fn add_value(&mut self, kind: Kind, value: Value, cell: &[u8], line: u64, parsed: &mut Parsed) {
        let (mut amount, mut dates) = (None, [None; 3]);
        match value {
            Value::Blank => self.seen.blanks += 1,
            Value::Missing => self.seen.missing += 1,
            Value::Text | Value::Duration { .. } => self.seen.texts += 1,
            Value::Date(found) => {
                self.seen.date(found);
                dates = found;
            }
            Value::Number(number) => {
                self.seen.number(&number, line, cell);
                let mark = if let Kind::Number(mark) = kind { mark } else { Mark::Point };
                amount = number.with(mark).map(|exact| (self.measure(exact), exact));
            }
        }
        let key = match kind {
            Kind::Text => {
                self.bytes += cell.len() as u64;
                self.longest = self.longest.max(cell.len() as u64);
                return parsed.keys.push((!cell.is_empty()).then(|| text_key(cell)));
            }
            Kind::Number(_) => {
                if self.chosen {
                    parsed.amounts.push(amount.map(|(_, exact)| exact));
                }
                amount.map(|(float, _)| float.to_bits())
            }
            Kind::Date { order, numbers } => {
                let serial = amount.filter(|_| numbers).and_then(|(float, _)| Day::from_number(float, self.from_1904));
                let day = serial.or(dates[order as usize]);
                if self.chosen {
                    parsed.days.push(day);
                }
                day.inspect(|&day| self.days.add(day)).map(|day| day.0.get().into())
            }
        };
        parsed.keys.push(key);
        match value {
            _ if key.is_some() => self.values += 1,
            Value::Blank | Value::Missing if self.chosen => self.absent.note(line, || format::clip(cell, 60)),
            Value::Blank | Value::Missing => {}
            _ => self.misfits.note(line, || format::clip(cell, 60)),
        }
    }

    #[inline(always)]
    fn measure(&mut self, exact: Decimal) -> f64 {
        let float = exact.to_f64();
        self.sum += float;
        if exact.scale() > self.scale {
            self.scale = exact.scale();
        }
        // Two long decimals can share a float.
        if float < self.low.0 || (float.abs() > 1e13 && float == self.low.0 && exact < self.low.1) {
            self.low = (float, exact);
        }
        if float > self.high.0 || (float.abs() > 1e13 && float == self.high.0 && exact > self.high.1) {
            self.high = (float, exact);
        }
        float
    }
}
