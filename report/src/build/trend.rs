//! Days gathered into the periods that suit their span.

use hashbrown::HashMap;
use jiff::ToSpan;
use jiff::civil::Date;

use crate::tally::Sum;
use crate::value::Day;
use crate::{Figures, Period, PeriodUnit, Trend};

/// `None` if a sum overflows.
pub fn build(days: &HashMap<Day, Sum>, first: Date, last: Date, figures: impl Fn(&Sum) -> Figures) -> Option<Trend> {
    let mut days: Vec<_> = days.iter().map(|(day, sum)| (day.date(), sum)).collect();
    days.sort_unstable_by_key(|&(date, _)| date);
    let step = step(&days);
    let unit = step.max(match (last - first).get_days() {
        ..=45 => PeriodUnit::Day,
        46..=120 => PeriodUnit::Week,
        121..=1830 => PeriodUnit::Month,
        _ => PeriodUnit::Year,
    });
    // A monthly figure covers its whole month, whichever day it is dated.
    let covered = start(step, first)..next(step, start(step, last));
    let (mut periods, mut days, mut from) = (Vec::new(), days.into_iter().peekable(), start(unit, first));
    while from <= last {
        let (to, mut sum) = (next(unit, from), Sum::default());
        while let Some((_, day)) = days.next_if(|&(date, _)| date < to) {
            sum.add(day)?;
        }
        periods.push(Period { start: from, partial: from < covered.start || to > covered.end, figures: figures(&sum) });
        from = to;
    }
    Some(Trend { unit, periods })
}

/// What one date stands for: a year, a month or a week if the dates keep that beat, else a day.
fn step(days: &[(Date, &Sum)]) -> PeriodUnit {
    let first = days[0].0;
    let all = |test: &dyn Fn(Date) -> bool| days.iter().all(|&(date, _)| test(date));
    let monthly = all(&|date| date == date.last_of_month()) || all(&|date| date.day() == first.day());
    match () {
        () if monthly && all(&|date| date.month() == first.month()) => PeriodUnit::Year,
        () if monthly => PeriodUnit::Month,
        () if days.len() > 3 && all(&|date| date.weekday() == first.weekday()) => PeriodUnit::Week,
        () => PeriodUnit::Day,
    }
}

/// Weeks start on Monday.
fn start(unit: PeriodUnit, date: Date) -> Date {
    match unit {
        PeriodUnit::Day => date,
        PeriodUnit::Week => date - i64::from(date.weekday().to_monday_zero_offset()).days(),
        PeriodUnit::Month => date.first_of_month(),
        PeriodUnit::Year => date.first_of_year(),
    }
}

fn next(unit: PeriodUnit, start: Date) -> Date {
    start + [1.day(), 1.week(), 1.month(), 1.year()][unit as usize]
}
