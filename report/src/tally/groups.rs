//! The sums of one key's groups: in all, and in each month.
//!
//! Which month is compared shows only at the end of a pass, so every month is kept while there is room. Where the
//! groups are too many, the months least likely to be needed go. If one is needed after all, the file is read again
//! with a [`Focus`].

use super::amounts::Sum;
use super::facts::Facts;
use super::overall::{MONTHS, day_of, month};
use crate::Span;
use crate::value::Day;

/// The periods that are compared, and the keys that lost some of them.
pub struct Focus {
    pub period: Span,
    pub keys: Vec<usize>,
}

pub struct Groups {
    /// By id.
    pub totals: Vec<Sum>,
    pub beside: Vec<Sum>,
    /// By month, and then by id.
    months: Vec<Vec<Sum>>,
    /// Where each month's rows are added up: in its own place, in another month's, or nowhere.
    places: Vec<Option<u16>>,
    /// The sums in `months`, and how many there is room for.
    cells: usize,
    room: usize,
    /// The period that the user named.
    named: Option<Span>,
    /// Each period's months are added up in its first, and no other months are kept.
    focused: bool,
    /// Every month is added up on its own.
    pub has_every_month: bool,
    /// Space for the amounts of a batch whose months are kept.
    picked: Vec<(u32, Day, Sum)>,
    pub overflowed: bool,
}

/// The numbers of the months of `span`.
fn months_of(span: Span) -> std::ops::Range<usize> {
    let number = |date: jiff::civil::Date| Day::new(date.year() as u32, date.month() as u32, 1).map(month);
    number(span.start).map_or(0..0, |first| first..number(span.next().start).unwrap_or(MONTHS))
}

impl Groups {
    pub fn new(dated: bool, room: usize, named: Option<Span>, focus: Option<Span>) -> Self {
        let months = if dated { MONTHS } else { 0 };
        let mut places: Vec<_> = (0..months as u16).map(|month| focus.is_none().then_some(month)).collect();
        for months in focus.iter().flat_map(|period| period.compared()).map(months_of) {
            places[months.clone()].fill(Some(months.start as u16));
        }
        let (totals, beside, months) = (Vec::new(), Vec::new(), vec![Vec::new(); months]);
        Self {
            totals,
            beside,
            months,
            places,
            cells: 0,
            room,
            named,
            focused: focus.is_some(),
            has_every_month: focus.is_none(),
            picked: Vec::new(),
            overflowed: false,
        }
    }

    /// `ids` is empty once the key has too many values.
    pub fn add(&mut self, ids: &[u32], facts: &Facts) {
        let Some(&highest) = ids.iter().max() else { return };
        let mut fits = true;
        for (sums, amounts) in [(&mut self.totals, facts.amounts), (&mut self.beside, facts.beside)] {
            if !amounts.is_empty() && sums.len() <= highest as usize {
                sums.resize(highest as usize + 1, Sum::default());
            }
            for (&id, amount) in ids.iter().zip(amounts) {
                fits &= sums[id as usize].add(amount);
            }
        }
        if self.has_every_month {
            facts.for_each_dated(
                #[inline(always)]
                |at, day, amount| fits &= self.add_to_month(ids[at], day, amount),
            );
        } else {
            // Whether a row's month is kept cannot be predicted, and each wrong guess would hold up the waits for
            // memory that should overlap. So those rows are picked out first, without a branch.
            let (mut picked, mut count) = (std::mem::take(&mut self.picked), 0);
            facts.for_each_dated(
                #[inline(always)]
                |at, day, amount| {
                    picked.truncate(count);
                    picked.push((ids[at], day, *amount));
                    count += usize::from(self.places[month(day)].is_some());
                },
            );
            for (id, day, amount) in &picked[..count] {
                fits &= self.add_to_month(*id, *day, amount);
            }
            self.picked = picked;
        }
        self.overflowed |= !fits;
    }

    /// Returns whether the sum fits.
    #[inline(always)]
    fn add_to_month(&mut self, id: u32, day: Day, amount: &Sum) -> bool {
        let Some(place) = self.places[month(day)] else { return true };
        match self.months[usize::from(place)].get_mut(id as usize) {
            Some(sum) => sum.add(amount),
            None => {
                self.grow(place.into(), id as usize, amount);
                true
            }
        }
    }

    #[inline(never)]
    fn grow(&mut self, month: usize, id: usize, amount: &Sum) {
        let sums = &mut self.months[month];
        self.cells += id + 1 - sums.len();
        sums.resize(id + 1, Sum::default());
        sums[id] = *amount;
        if self.cells > self.room && !self.focused {
            self.make_room();
        }
    }

    /// Drops the months that no later period could be compared with, and then those that the latest is not.
    #[cold]
    fn make_room(&mut self) {
        let rows = |month: usize| self.months[month].iter().map(|sum| u64::from(sum.count)).sum::<u64>();
        let kept: Vec<(usize, u64)> =
            (0..MONTHS).filter(|&month| !self.months[month].is_empty()).map(|month| (month, rows(month))).collect();
        let fullest = kept.iter().map(|kept| kept.1).max().unwrap_or(0);
        let busy = kept.iter().rev().find(|kept| kept.1 * 20 >= fullest).map_or(0, |kept| kept.0);
        let latest = self.named.map_or(busy, |span| months_of(span).start);
        let counted = |month: usize| (month / 16 * 12 + month % 16) as isize;
        // The latest month may be partial, and the next may have just begun.
        let use_of = |month: usize| match counted(latest) - counted(month) {
            -1..=2 | 12 | 13 => 2,
            3..=11 => 1,
            _ => 0,
        };
        let mut kept: Vec<usize> = kept.into_iter().map(|kept| kept.0).collect();
        kept.sort_by_key(|&month| use_of(month));
        for month in kept {
            if self.cells > self.room || use_of(month) == 0 {
                self.cells -= std::mem::take(&mut self.months[month]).len();
                (self.places[month], self.has_every_month) = (None, false);
            }
        }
    }

    /// Whether all rows dated in `span` were added up, and apart from any others.
    pub fn has(&self, span: Span) -> bool {
        let months = months_of(span);
        let is_kept = |month: usize| {
            self.places.get(month).copied().flatten().is_some_and(|place| months.contains(&place.into()))
        };
        months.clone().filter(|&month| day_of(month, 1).is_some()).all(is_kept)
    }

    /// A group's sum in `span`, or `None` if that overflows.
    pub fn within(&self, span: Span) -> impl Fn(u32) -> Option<Sum> {
        let months = self.months.get(months_of(span)).unwrap_or_default();
        move |id| {
            let mut sums = months.iter().filter_map(|sums| sums.get(id as usize));
            sums.try_fold(Sum::default(), |mut all, sum| all.add(sum).then_some(all))
        }
    }

    /// Frees the months, once nothing more is asked of them.
    pub fn forget_months(&mut self) {
        self.months = Vec::new();
    }

    /// Moves the sums of one group to another, which turned out to have the same name.
    pub fn merge(&mut self, from: u32, to: u32) {
        for sums in [&mut self.totals, &mut self.beside].into_iter().chain(&mut self.months) {
            if let Some(moved) = sums.get_mut(from as usize).map(std::mem::take) {
                self.overflowed |= !sums[to as usize].add(&moved);
            }
        }
    }
}
