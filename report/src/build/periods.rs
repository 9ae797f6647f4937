//! The trend, and the period that is compared with earlier ones.

use std::collections::HashMap;

use super::{Basis, Notes};
use crate::format::{day, list, plural, quoted};
use crate::shape::calendar::Calendar;
use crate::shape::{Formula, Found};
use crate::tally::Sum;
use crate::{Compared, Comparison, Error, Figures, Period, PeriodUnit, Report, Span, Trend};

/// Returns the period that is compared.
pub fn add(report: &mut Report, basis: Basis, calendar: Option<&Calendar>) -> Result<Option<Span>, Error> {
    let Basis { study, shape, tally, scale } = basis;
    let empty = |span: Span| Error::EmptyPeriod(Span { start: scale.start(span.start), ..span }.in_words());
    let Some(calendar) = calendar else { return study.period().map_or(Ok(None), |span| Err(empty(span))) };
    let dates = || tally.overall.days().map(|(day, _)| day.date());
    if !matches!(shape.formula(), Some(Formula::Periods { added: false, .. })) {
        report.first_date = dates().next().and_then(|date| scale.real_date(date));
        report.last_date = dates().last().and_then(|date| scale.real_date(date));
    }

    let near = || dates().filter(|date| calendar.far.iter().all(|far| far.0 != *date));
    if let Some((first, last)) = near().next().zip(near().last()).filter(|(first, last)| first != last) {
        let unit = calendar.step.max(match (last - first).get_days() {
            ..=45 => PeriodUnit::Day,
            46..=85 => PeriodUnit::Week,
            86..=1830 => PeriodUnit::Month,
            _ => PeriodUnit::Year,
        });
        let figures = by_period(basis, unit)?;
        let spans = std::iter::successors(Some(unit.around(first)), |span| Some(span.next()));
        let period = |span: Span| Period {
            start: scale.start(span.start),
            partial: unit > PeriodUnit::Day && !calendar.is_whole(span),
            figures: figures.get(&span.start).copied().unwrap_or_else(|| scale.figures(&Sum::default(), None)),
        };
        report.trend = Some(Trend { unit, periods: spans.take_while(|span| span.start <= last).map(period).collect() });
    }

    let Some(period) = study.period().or_else(|| calendar.latest()) else { return Ok(None) };
    let figures = by_period(basis, period.unit)?;
    if !figures.contains_key(&period.start) {
        return Err(empty(period));
    } else if scale.is_mixed() {
        return Ok(None);
    }
    let size = |span: Span| figures.get(&span.start)?.size(shape.summary);
    let [value, previous, year_ago] = period.compared().map(size);
    let year_ago = year_ago.filter(|_| period.unit < PeriodUnit::Year && calendar.is_whole(period.year_ago()));
    report.comparison = Some(Comparison {
        unit: period.unit,
        period: scale.start(period.start),
        figures: Compared { value, previous, year_ago },
        movers: Vec::new(),
        year_movers: Vec::new(),
    });
    Ok(Some(period))
}

/// The figures of each period that has rows, by its first day.
fn by_period(
    Basis { tally, scale, .. }: Basis,
    unit: PeriodUnit,
) -> Result<HashMap<jiff::civil::Date, Figures>, Error> {
    let mut sums: HashMap<_, Sum> = HashMap::new();
    for (day, tally) in tally.overall.days() {
        if !sums.entry(unit.around(day.date()).start).or_default().add(&tally.sum) {
            return Err(scale.overflow());
        }
    }
    let medians = scale.medians(|point| Some(unit.around(point.day?.date()).start));
    Ok(sums.into_iter().map(|(start, sum)| (start, scale.figures(&sum, medians.get(&start)))).collect())
}

/// Stray dates, a partial period that was asked for, and what several files leave out or have twice.
pub fn note(notes: &mut Notes, calendar: Option<&Calendar>, period: Option<Span>) {
    let (Basis { study, tally, scale, .. }, Some(calendar)) = (notes.basis, calendar) else { return };
    let mut far = Found::default();
    for (date, tally) in tally.overall.days().filter(|(day, _)| calendar.far.iter().any(|far| far.0 == day.date())) {
        far.note(tally.first_line, || day(date.date()));
    }
    let (dates, rows) =
        (list(far.examples.iter().map(|example| example.1.clone())), calendar.far.iter().map(|far| far.1).sum());
    let text = format!(
        "{} dated far from all others ({dates}): in the total, but not in the trend.",
        plural(rows, "row") + if rows == 1 { " is" } else { " are" }
    );
    notes.found(true, &far, &text);

    let has_rows = |span: Span| tally.overall.days().any(|(day, _)| span.holds(day.date()));
    let partial = period
        .into_iter()
        .flat_map(|span| [span, span.previous()])
        .filter(|&span| has_rows(span) && !calendar.is_whole(span));
    let partial = list(partial.map(|span| Span { start: scale.start(span.start), ..span }.in_words()));
    if !partial.is_empty() {
        notes.warn(format!("The file covers only part of {partial}, so the comparison is not like for like."));
    }

    let mut parts: Vec<_> = notes
        .basis
        .shape
        .parts
        .iter()
        .filter_map(|&part| Some((Calendar::of(&tally.evidence.days_of_parts[part])?, part)))
        .collect();
    parts.sort_by_key(|(own, _)| (own.first, own.last));
    let name = |part: usize| quoted(&study.source.parts[part].name);
    let (mut overlaps, mut missing, mut reach) = (Vec::new(), Vec::new(), 0);
    for (at, (later, part)) in parts.iter().enumerate().skip(1) {
        let (earlier, other) = &parts[reach];
        // Sheets that overlap are no one table, unless the user says so.
        if later.first <= earlier.last
            && (study.source.parts[*part].file != study.source.parts[*other].file
                || later.first < earlier.last && study.options.sheet.is_some())
        {
            let until = earlier.last.min(later.last);
            let when =
                if until == later.first { day(until) } else { format!("{} to {}", day(later.first), day(until)) };
            overlaps.push(format!("{} and {} both cover {when}", name(*other), name(*part)));
        }
        let unit = calendar.step.max(PeriodUnit::Month);
        let between = std::iter::successors(Some(unit.around(earlier.last).next()), |span| Some(span.next()));
        let between = between.take_while(|span| span.next().start <= later.first);
        missing.extend(between.map(|span| Span { start: scale.start(span.start), ..span }.in_words()));
        reach = if later.last > earlier.last { at } else { reach };
    }
    if !overlaps.is_empty() {
        notes.warn(format!("The dates overlap, so rows may be counted twice: {}.", list(overlaps)));
    }
    if !missing.is_empty() {
        let what = if study.source.file_names().len() > 1 { "file" } else { "sheet" };
        notes.warn(format!("No {what} covers {}, so one may be missing.", list(missing)));
    }
}
