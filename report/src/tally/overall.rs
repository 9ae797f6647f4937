//! The figures of the table as a whole: the total, the parts, the days and the largest rows.

use super::amounts::Sum;
use super::facts::Facts;
use super::median::Reservoir;
use crate::read::Batch;
use crate::shape::{DaySpan, Key, Shape, part_of};
use crate::value::{Day, Decimal};
use crate::{Summary, format, limits};

const LARGEST: usize = 10;
/// The largest rows keep this many of their first cells, and the grouping column.
const KEPT_CELLS: usize = 30;
/// Values up to which the medians of the headline, the groups and the periods are exact.
const EXACT_MEDIANS: usize = 250_000;

pub struct Large {
    pub line: u64,
    pub value: Decimal,
    pub day: Option<Day>,
    pub cells: Vec<(usize, String)>,
}

/// One value of the measure, with all that a median may be asked of.
#[derive(Clone, Copy)]
pub struct Point {
    pub value: f64,
    pub day: Option<Day>,
    /// Its group under each key: the breakdowns, the currency and the status.
    pub groups: [u32; limits::BREAKDOWNS + 2],
    pub part: u16,
    /// It is not of an earlier year's column, which is only compared.
    pub in_total: bool,
}

/// The first line of a day, and its rows.
#[derive(Clone, Copy, Default)]
pub struct DayTally {
    pub sum: Sum,
    pub first_line: u64,
}

pub struct Overall {
    /// The rows whose measure is not negative, and the others.
    pub by_sign: [Sum; 2],
    pub beside: Sum,
    pub parts: Vec<(Sum, DaySpan)>,
    /// By [`month`], and then by day.
    months: Vec<Option<Box<[DayTally; 32]>>>,
    pub largest: Vec<Large>,
    /// The size that a row must pass to be among the largest.
    floor: Option<Decimal>,
    pub points: Option<Reservoir<Point>>,
    pub overflowed: bool,
}

/// A number for each month that a [`Day`] can have, below [`MONTHS`]. Some numbers go unused.
#[inline(always)]
pub fn month(day: Day) -> usize {
    (day.0.get() >> 5) as usize - 1700 * 16
}

pub const MONTHS: usize = 500 * 16;

/// A day of the month that has this number.
pub fn day_of(month: usize, day: u32) -> Option<Day> {
    Day::new(1700 + month as u32 / 16, month as u32 % 16, day)
}

#[cold]
fn empty_month() -> Box<[DayTally; 32]> {
    Box::default()
}

impl Overall {
    pub fn new(shape: &Shape, parts: usize) -> Self {
        Self {
            by_sign: Default::default(),
            beside: Sum::default(),
            parts: vec![Default::default(); parts],
            months: vec![None; if shape.dating.is_some() { MONTHS } else { 0 }],
            largest: Vec::new(),
            floor: None,
            points: (shape.summary == Summary::Median).then(|| Reservoir::new(EXACT_MEDIANS)),
            overflowed: false,
        }
    }

    pub fn add(&mut self, shape: &Shape, batch: &Batch, facts: &Facts) {
        let Some(first) = facts.rows.first() else { return };
        let (mut fits, mut by_sign) = (facts.fit, [Sum::default(); 2]);
        for amount in facts.amounts {
            fits &= by_sign[usize::from(amount.sum.is_negative())].add(amount);
        }
        for amount in facts.beside {
            fits &= self.beside.add(amount);
        }
        let (part, several) = (part_of(first.line), self.parts.len() > 1);
        for (own, batch) in self.by_sign.iter_mut().zip(&by_sign) {
            fits &= own.add(batch) & self.parts[part].0.add(batch);
        }
        let mut days = self.parts[part].1;
        facts.for_each_dated(
            #[inline(always)]
            |at, day, amount| {
                let month = self.months[month(day)].get_or_insert_with(empty_month);
                let tally = &mut month[day.0.get() as usize & 31];
                if tally.sum.count == 0 {
                    tally.first_line = facts.rows[at].line;
                }
                fits &= tally.sum.add(amount);
                if several {
                    days.add(day);
                }
            },
        );
        self.parts[part].1 = days;
        if let Some(points) = &mut self.points {
            facts.for_each_value(|at, day, value, in_total| {
                let group = |key: usize| facts.groups.get(key).and_then(|ids| ids.get(at)).copied().unwrap_or(0);
                points.add(|| Point {
                    value: value.to_f64(),
                    day,
                    groups: std::array::from_fn(group),
                    part: part as u16,
                    in_total,
                });
            });
        }
        self.overflowed |= !fits;
        self.keep_largest(shape, batch, facts);
    }

    /// Every day that has rows, in order.
    pub fn days(&self) -> impl Iterator<Item = (Day, &DayTally)> {
        let months = self.months.iter().enumerate().filter_map(|(month, days)| Some((month, days.as_ref()?)));
        let days = months.flat_map(|(month, days)| (0..).zip(days.iter()).map(move |(day, tally)| (month, day, tally)));
        days.filter(|(.., tally)| tally.sum.count > 0)
            .filter_map(|(month, day, tally)| Some((day_of(month, day)?, tally)))
    }

    /// Copies cells only for the rows that are still among the largest at the end of the batch.
    fn keep_largest(&mut self, shape: &Shape, batch: &Batch, facts: &Facts) {
        let rows = facts.rows;
        let mut contenders = Vec::new();
        for (at, amount) in facts.amounts.iter().enumerate() {
            if amount.values > 0 && self.floor.is_none_or(|floor| amount.sum.abs() > floor) {
                contenders.push((at, amount.sum));
            }
        }
        if contenders.len() > LARGEST {
            contenders.select_nth_unstable_by_key(LARGEST, |&(at, value)| (std::cmp::Reverse(value.abs()), at));
            contenders.truncate(LARGEST);
        }
        if contenders.is_empty() {
            return;
        }
        let grouped =
            shape.keys().into_iter().filter_map(|key| if let Key::Column(at) = key { Some(at) } else { None });
        let columns: Vec<usize> =
            (0..shape.kinds.len().min(KEPT_CELLS)).chain(grouped.filter(|&at| at >= KEPT_CELLS)).collect();
        for (at, value) in contenders {
            let cells =
                columns.iter().map(|&column| (column, format::clip(batch.cell(rows[at], column), 120))).collect();
            self.largest.push(Large { line: rows[at].line, value, day: facts.days.get(at).copied().flatten(), cells });
        }
        self.largest.sort_by_key(|large| (std::cmp::Reverse(large.value.abs()), large.line));
        self.largest.truncate(LARGEST);
        self.floor = self.largest.get(LARGEST - 1).map(|last| last.value.abs());
    }
}
