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
    /// Only the rows that have an amount count in `periods`. A budget row has none.
    pub has_scenarios: bool,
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
        for &(day, numbers, _) in &self.periods {
            for (at, &number) in numbers.iter().enumerate() {
                if number.is_some() && self.counts(at) {
                    add(at, day, &Sum::of(number));
                }
            }
        }
    }

    #[inline(always)]
    fn counts(&self, at: usize) -> bool {
        !self.has_scenarios || self.amounts[at].values > 0
    }

    /// Calls `add` with the row, the date and the number of each value, and with whether it is in the total.
    pub fn for_each_value(&self, mut add: impl FnMut(usize, Option<Day>, Decimal, bool)) {
        for (at, amount) in self.amounts.iter().enumerate() {
            if self.periods.is_empty() && amount.values > 0 {
                add(at, self.days.get(at).copied().flatten(), amount.sum, true);
            }
            for &(day, numbers, in_total) in self.periods.iter().filter(|_| self.counts(at)) {
                numbers[at].into_iter().for_each(|number| add(at, Some(day), number, in_total));
            }
        }
    }
}
