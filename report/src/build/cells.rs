//! Findings about cells: readings that the file leaves open, and values that do not fit their column.

use super::{Basis, Notes};
use crate::format::quoted;
use crate::shape::kinds::Judge;
use crate::shape::{Formula, Kind, currency_name};
use crate::value::{DateOrder, Mark, number};

fn chosen(basis: Basis) -> Vec<usize> {
    basis.shape.measured().into_iter().chain(basis.shape.date_column()).collect()
}

/// The measure's columns and the date's. What is found there may change the headline.
pub fn add_chosen(notes: &mut Notes) {
    let judge = Judge::new(notes.basis.study, &notes.basis.tally.evidence.columns);
    let before = notes.report.warnings.len();
    chosen(notes.basis).into_iter().for_each(|at| column(notes, &judge, at, true));
    // Where each period has a column, the same fault tends to stand in many.
    if notes.report.warnings.len() > before + 3 && notes.basis.shape.measured().len() > 2 {
        notes.report.warnings.truncate(before + 2);
        notes.warn("The columns of other periods have such faults too; see the things to check.".into());
    }
    for (&at, found) in &notes.basis.tally.screen.no_results {
        let name = notes.basis.study.layout.names.get(at).map_or("a column".into(), quoted);
        let text = format!(
            "Some formulas in {name} were saved without a result, so their cells are blank. Open the workbook and save it again to fill them in."
        );
        notes.found(true, found, &text);
    }
}

pub fn add_others(notes: &mut Notes) {
    let judge = Judge::new(notes.basis.study, &notes.basis.tally.evidence.columns);
    let chosen = chosen(notes.basis);
    (0..notes.basis.shape.kinds.len())
        .filter(|at| !chosen.contains(at))
        .for_each(|at| column(notes, &judge, at, false));
}

fn column(notes: &mut Notes, judge: &Judge, at: usize, chosen: bool) {
    let Basis { study, shape, tally, .. } = notes.basis;
    let (column, name) = (&tally.columns[at], quoted(study.name(at)));
    let style = match shape.kinds[at] {
        Kind::Text => return,
        Kind::Date { order, numbers } => return dates(notes, judge, at, chosen, order, numbers),
        Kind::Number(mark) => numbers(notes, judge, at, chosen, mark),
        Kind::Duration => "lengths of time".into(),
    };
    let fate = if chosen {
        "Their rows are counted, but they are not in the sums."
    } else {
        "They are not in its sum or its mean."
    };
    notes.found(chosen, &column.misfits, &format!("Some values in {name} are not {style}. {fate}"));
    // One side of a statement is blank on every row, and so is many a month of a budget.
    if matches!(shape.formula(), Some(Formula::Column(_) | Formula::Product(..) | Formula::Signed { .. })) {
        notes.found(
            false,
            &column.absent,
            &format!("Some rows have no value in {name}. They are counted, but are not in the averages."),
        );
    }
}

/// Returns what the column's values should have been.
fn numbers(notes: &mut Notes, judge: &Judge, at: usize, chosen: bool, mark: Mark) -> String {
    let Basis { study, shape, tally, scale } = notes.basis;
    let (seen, name) = (&tally.evidence.columns[at].seen, quoted(study.name(at)));
    let reads = if mark == Mark::Point { "1,250 is 1250 and 1.250 is 1.25" } else { "1.250 is 1250 and 1,250 is 1.25" };
    let (open, mixed) = (judge.mark(at).1.is_some(), seen.mark_misses[mark as usize] > 0);
    if open && !mixed {
        let text = format!(
            "The numbers in {name} are ambiguous: each fits a decimal point and a decimal comma. They were read with a decimal {}, so {reads}.",
            mark.name()
        );
        notes.say(chosen, text);
    }
    if chosen && (open || mixed) {
        let other = Mark::ALL[1 - mark as usize].name();
        notes.offer(true, format!("Read with a decimal {other}"), |options| options.decimal = Some(other.into()));
    }
    if seen.marked > 0 && (chosen || notes.report.reading.decimal.is_none()) {
        notes.report.reading.decimal = Some(mark.name().into());
    }

    let kept = tally.columns[at].profile().seen;
    let mut units: Vec<&str> = kept.units().map(currency_name).collect();
    units.sort_unstable();
    units.dedup();
    let are_currencies = kept.units().all(number::is_currency);
    if units.len() > 1 && !(are_currencies && shape.measured().contains(&at) && !scale.currencies.is_empty()) {
        let what = if are_currencies { "currencies" } else { "units" };
        let text = format!(
            "{name} has mixed {what} ({}). They are taken as plain numbers, without conversion.",
            units.join(", ")
        );
        notes.found(chosen, &kept.first_with_unit, &text);
    }
    let is_proven = shape.measure.as_ref().is_some_and(|measure| measure.proof.is_some());
    notes.found(
        chosen && !is_proven,
        &kept.ledger,
        &format!("{name} has CR or DR marks. CR was read as positive and DR as negative."),
    );
    if mixed { format!("numbers with a decimal {}", mark.name()) } else { "numbers".into() }
}

fn dates(notes: &mut Notes, judge: &Judge, at: usize, chosen: bool, order: DateOrder, numbers: bool) {
    let Basis { study, tally, .. } = notes.basis;
    let (column, seen, name) = (&tally.columns[at], &tally.evidence.columns[at].seen, quoted(study.name(at)));
    let mut others = judge.order(at).1;
    if !others.is_empty() {
        let rest: Vec<_> = others.iter().map(|other| other.in_words()).collect();
        let (used, rest) = (order.in_words(), rest.join(" or "));
        notes.say(
            chosen,
            format!("The dates in {name} are ambiguous. They were read {used}, but each also fits {rest}."),
        );
    }
    let fitting = |order| seen.by_order[order as usize].count;
    let mixed = seen.ordered > fitting(order);
    if mixed && others.is_empty() {
        others.extend(DateOrder::ALL.into_iter().filter(|&other| other != order && fitting(other) > 0));
    }
    for other in others.into_iter().filter(|_| chosen) {
        notes.offer(true, format!("Read dates {}", other.in_words()), |options| {
            options.date_order = Some(other.name().into())
        });
    }
    if seen.ordered > 0 && (chosen || notes.report.reading.date_order.is_none()) {
        notes.report.reading.date_order = Some(order.name().into());
    }
    if numbers && seen.dates == 0 {
        notes.say(
            false,
            format!("The numbers in {name} were read as dates, such as spreadsheet serials, 20240131 or Unix time."),
        );
    }
    let style = if mixed { format!(" when read {}", order.in_words()) } else { String::new() };
    let fate = if chosen { " Their rows are in the total, but not in the trend." } else { "" };
    notes.found(chosen, &column.misfits, &format!("Some values in {name} are not dates{style}.{fate}"));
    // So many rows without a date may be what changed.
    let matters = notes.report.comparison.is_some() && column.absent.count * 10 > notes.report.rows;
    notes.found(
        matters,
        &column.absent,
        &format!("Some rows have no date in {name}. They are in the total, but not in the trend."),
    );
}
