//! What the stages that add up are given of a batch.

use super::Sum;
use crate::read::Row;
use crate::value::{Day, Decimal};

/// The rows of a batch that count, and what the shape makes of each.
pub struct Facts<'a> {
    pub rows: &'a [Row],
    pub amounts: &'a [Sum],
    /// Every amount fits a [`Decimal`].
    pub fit: bool,
    /// Empty where there is no pair, and no date.
    pub beside: &'a [Sum],
    pub days: &'a [Option<Day>],
    /// Where each period has a column: its date, its numbers, and whether they are in the total.
    pub periods: Vec<(Day, &'a [Option<Decimal>], bool)>,
    /// Whether each row's columns for periods count. Those of a budget row do not.
    pub counts: &'a dyn Fn(usize) -> bool,
    /// For each key, each row's group.
    pub groups: Vec<&'a [u32]>,
}

impl Facts<'_> {
    /// Calls `add` with the row, the date and the amount of everything that has a date.
    #[inline(always)]
    pub fn for_each_dated(&self, mut add: impl FnMut(usize, Day, &Sum)) {
        for (at, (day, amount)) in self.days.iter().zip(self.amounts).enumerate() {
            if let Some(day) = *day {
                add(at, day, amount);
            }
        }
        if !self.periods.is_empty() {
            self.for_each_value(|at, day, value, _| {
                day.into_iter().for_each(|day| add(at, day, &Sum::of(Some(value))))
            });
        }
    }

    /// Calls `add` with the row, the date and the number of each value, and with whether it is in the total.
    pub fn for_each_value(&self, mut add: impl FnMut(usize, Option<Day>, Decimal, bool)) {
        for (at, amount) in self.amounts.iter().enumerate() {
            if self.periods.is_empty() && amount.values > 0 {
                add(at, self.days.get(at).copied().flatten(), amount.sum, true);
            }
            for &(day, numbers, in_total) in self.periods.iter().filter(|_| (self.counts)(at)) {
                numbers[at].into_iter().for_each(|number| add(at, Some(day), number, in_total));
            }
        }
    }
}
