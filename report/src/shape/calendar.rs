//! What a file's dates say: which are strays, what one date stands for, and which periods are whole.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::{PeriodUnit, Span};

pub struct Calendar<'a> {
    /// The dates in order, with their rows, less the strays.
    days: &'a [(Date, u64)],
    pub first: Date,
    pub last: Date,
    /// A year, a quarter, a month or a week if the dates keep that beat, else a day.
    pub step: PeriodUnit,
    usual_gap: i32,
    /// The strays that lie far from the others. One that is only a little late is no more than a partial period.
    pub far: Vec<(Date, u64)>,
}

fn between(a: Date, b: Date) -> i32 {
    (b - a).get_days().abs()
}

fn rows(days: &[(Date, u64)]) -> u64 {
    days.iter().map(|day| day.1).sum()
}

/// The gap between dates that nine in ten stay within, and the longest.
fn gaps(days: &[(Date, u64)]) -> (i32, i32) {
    let mut gaps: Vec<i32> = days.windows(2).map(|pair| between(pair[0].0, pair[1].0)).collect();
    gaps.sort_unstable();
    (gaps.get(gaps.len().saturating_sub(1) * 9 / 10).copied().unwrap_or(0), gaps.last().copied().unwrap_or(0))
}

impl<'a> Calendar<'a> {
    /// `all` is in order. `None` if it is empty.
    pub fn of(all: &'a [(Date, u64)]) -> Option<Self> {
        let (start, end) = (strays(all, false), all.len() - strays(all, true));
        let days = all.get(start..end).filter(|days| !days.is_empty()).unwrap_or(all);
        let (first, last) = (days.first()?.0, days.last()?.0);
        let (usual_gap, longest_gap) = gaps(days);
        let reach = (longest_gap * 2).max(usual_gap * 8).max(31);
        // Records often begin thinly, and only the latest dates decide what is compared.
        let reach_back = reach.max((between(first, last) / 2).min(180));
        let far = all.iter().filter(|day| day.0 < first - reach_back.days() || day.0 > last + reach.days());
        Some(Self { days, first, last, step: step(days), usual_gap, far: far.copied().collect() })
    }

    /// Whether the file covers all of `span`. Days that it never has, such as weekends, may be missing at the end.
    pub fn is_whole(&self, span: Span) -> bool {
        let (start, end) = (span.start, span.next().start - 1.day());
        if self.step >= PeriodUnit::Month {
            // A monthly figure covers its whole month, whichever day it is dated.
            return self.step.around(self.first).start <= start && self.step.around(self.last).next().start > end;
        }
        let never =
            |from: Date, to: Date| from.series(1.day()).take_while(|&day| day <= to).all(|day| self.never_has(day));
        // An export starts on the first of a month far more often than its first row does.
        let late_start = if span.unit >= PeriodUnit::Month { self.usual_gap.clamp(3, 10) } else { 0 };
        let starts = self.first <= start + late_start.days() || never(start, self.first - 1.day());
        self.first <= end && self.last >= start && starts && never(self.last + 1.day(), end) && !self.is_trickle(span)
    }

    fn never_has(&self, day: Date) -> bool {
        let on_its_weekday: u64 =
            self.days.iter().filter(|other| other.0.weekday() == day.weekday()).map(|day| day.1).sum();
        let is_weekend = day.weekday().to_monday_zero_offset() >= 5;
        let enough_to_tell = is_weekend || self.days.len() >= 10 || self.step == PeriodUnit::Week;
        // Invoices may be dated up to the 28th only. That shows once an earlier month has passed without a later day.
        let latest_day = self.days.iter().map(|other| other.0.day()).max().unwrap_or(0);
        let days_used = self.days.iter().fold(0u32, |used, other| used | 1 << other.0.day()).count_ones() as usize;
        let is_habit = (latest_day >= 28 && self.days.len() >= 10) || days_used * 2 <= self.days.len();
        let earlier =
            self.first.first_of_month().series(1.month()).take_while(|&month| month < self.last.first_of_month());
        let days_passed: i32 = earlier.take(12).map(|month| i32::from(month.days_in_month() - latest_day).max(0)).sum();
        (on_its_weekday * 200 <= rows(self.days) && enough_to_tell)
            || (day.day() > latest_day && days_passed >= 2 && is_habit)
    }

    /// The latest whole period that holds data, if the one before it is whole too and there is something to compare.
    pub fn latest(&self) -> Option<Span> {
        let unit = self.step.max(PeriodUnit::Month);
        let mut spans: Vec<Span> = self.days.iter().map(|day| unit.around(day.0)).collect();
        spans.dedup();
        let latest = spans.iter().copied().rfind(|&span| self.is_whole(span))?;
        // One month of a season is still compared with the last season's.
        let has_rows = spans.contains(&latest.previous()) || spans.contains(&latest.year_ago());
        (has_rows && self.is_whole(latest.previous())).then_some(latest)
    }

    /// Whether `span` is the last and holds only a few post-dated rows, where every period before it is busy.
    fn is_trickle(&self, span: Span) -> bool {
        let within = |span: Span| {
            let from = self.days.partition_point(|day| day.0 < span.start);
            &self.days[from..self.days.partition_point(|day| day.0 < span.next().start)]
        };
        let before = [span.previous(), span.previous().previous()].map(within);
        let is_thin =
            |busy: &&[(Date, u64)]| rows(within(span)) * 10 < rows(busy) && within(span).len() * 3 <= busy.len();
        span.unit == PeriodUnit::Month && span.holds(self.last) && before.iter().all(is_thin)
    }
}

/// How many of the first or last dates are a few rows beyond a gap much longer than the others.
fn strays(all: &[(Date, u64)], at_end: bool) -> usize {
    let total = rows(all);
    let most = (1..all.len().min(20)).filter(|&count| {
        let (before, after) = all.split_at(if at_end { all.len() - count } else { count });
        let (outer, inner) = if at_end { (after, before) } else { (before, after) };
        let gap = between(before[before.len() - 1].0, after[0].0);
        if gap <= 10 || rows(outer) > (total / 20).max(2) || rows(inner) < 6 {
            return false;
        }
        let (usual, span) = (gaps(inner).0, between(inner[0].0, inner[inner.len() - 1].0));
        let in_a_month = rows(inner) * 30 / (span.max(30) as u64);
        let is_few =
            rows(outer) == 1 || (rows(outer) * 4 < in_a_month && rows(outer) * 20 <= total) || gap > span.max(365);
        is_few && gap > usual * 3 + 3
    });
    most.max().unwrap_or(0)
}

fn step(days: &[(Date, u64)]) -> PeriodUnit {
    let first = days[0].0;
    let all = |test: &dyn Fn(Date) -> bool| days.iter().all(|&(date, _)| test(date));
    // The last working day is no fixed day of the month.
    let one_a_month = days.len() > 2 && days.windows(2).all(|pair| (26..=35).contains(&between(pair[0].0, pair[1].0)));
    let monthly = one_a_month || all(&|date| date == date.last_of_month()) || all(&|date| date.day() == first.day());
    match () {
        () if days.len() < 2 => PeriodUnit::Day,
        () if monthly && all(&|date| date.month() == first.month()) => PeriodUnit::Year,
        () if monthly && all(&|date| date.month() % 3 == first.month() % 3) => PeriodUnit::Quarter,
        () if monthly => PeriodUnit::Month,
        () if days.len() > 3 && all(&|date| date.weekday() == first.weekday()) => PeriodUnit::Week,
        () => PeriodUnit::Day,
    }
}
