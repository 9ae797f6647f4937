//! Turns the final pass into the report.

mod breakdowns;
mod cells;
mod columns;
mod doubts;
mod figures;
mod notes;
mod periods;
mod rows;
mod story;

use figures::Scale;
use notes::Notes;

use crate::format::{clip, list, quoted};
use crate::options::given;
use crate::shape::calendar::Calendar;
use crate::shape::names::Sense;
use crate::shape::{CURRENCY, Condition, Dating, Key, Proof, Shape, Study, unknown};
use crate::tally::{Sum, Tally};
use crate::{Balance, Error, Filter, Pair, Part, Reading, Report, Summary};

/// All that a report is made from.
#[derive(Clone, Copy)]
struct Basis<'a> {
    study: &'a Study<'a>,
    shape: &'a Shape,
    tally: &'a Tally,
    scale: &'a Scale<'a>,
}

pub fn report(study: &Study, shape: &Shape, mut tally: Tally) -> Result<Report, Error> {
    refuse_if_empty(study, shape, &tally)?;
    breakdowns::merge_equal_names(&mut tally);
    let days = tally.days();
    let calendar = Calendar::of(&days);
    let scale = Scale::new(study, shape, &tally)?;
    let basis = Basis { study, shape, tally: &tally, scale: &scale };

    let mut report = headline(basis);
    let period = periods::add(&mut report, basis, calendar.as_ref())?;
    breakdowns::add(&mut report, basis, calendar.as_ref(), period);
    columns::add(&mut report, basis);
    story::add(&mut report, basis);

    // What may change the headline most comes first.
    let mut notes = Notes { report: &mut report, basis };
    doubts::add(&mut notes);
    cells::add_chosen(&mut notes);
    rows::add(&mut notes);
    periods::note(&mut notes, calendar.as_ref(), period);
    cells::add_others(&mut notes);
    breakdowns::note(&mut notes);

    // The months go before every group's name is copied, which keeps the peak low.
    tally.keys.iter_mut().for_each(|(_, groups)| groups.forget_months());
    tally.evidence.outline = Default::default();
    let scale = Scale::new(study, shape, &tally)?;
    report.groups = breakdowns::every_group(Basis { study, shape, tally: &tally, scale: &scale });
    Ok(report)
}

fn refuse_if_empty(study: &Study, shape: &Shape, tally: &Tally) -> Result<(), Error> {
    let columns = &tally.evidence.columns;
    let is_empty = |&at: &usize| columns[at].values == 0;
    let asks_for_currency = study.wishes.filters_by(Key::Currency) || shape.breakdowns.contains(&Key::Currency);
    if tally.evidence.rows == 0 {
        Err(Error::NoRows)
    } else if let Some(at) = shape.measured().into_iter().find(is_empty).filter(|_| study.wishes.names_measure()) {
        Err(Error::NoNumbers(study.name(at).into()))
    } else if let Some(at) = shape.date_column().filter(is_empty) {
        Err(Error::NoDates(study.name(at).into()))
    } else if asks_for_currency && shape.measured().iter().all(|&at| columns[at].seen.units().next().is_none()) {
        Err(unknown(study.layout, CURRENCY))
    } else if u64::from(tally.filtered_out.count) == tally.evidence.rows {
        Err(Error::NoMatch(conditions(study).replace(" is not ", " other than ").replace(" is ", " equal to ")))
    } else {
        Ok(())
    }
}

/// `Region is not “East” and Product is “Mug” or “Lamp”`
fn conditions(study: &Study) -> String {
    let in_words = |condition: &Condition| {
        let values = condition.values.iter().map(|value| if value.is_empty() { "blank".into() } else { quoted(value) });
        let verb = if condition.equal { "is" } else { "is not" };
        format!("{} {verb} {}", study.key_name(condition.key), values.collect::<Vec<_>>().join(" or "))
    };
    study.wishes.conditions.iter().map(in_words).collect::<Vec<_>>().join(" and ")
}

fn headline(basis: Basis) -> Report {
    let Basis { study, shape, tally, scale } = basis;
    let (file, part) = (study.source.first_file(), &study.source.parts[0]);
    let (encoding, separator) = file.dialect().map(|dialect| (dialect.encoding, dialect.separator)).unzip();
    let figures = scale.figures(&scale.net, scale.medians(|point| point.in_total.then_some(())).get(&()));
    let total = figures.sum.filter(|_| scale.has_total);
    let [money_in, money_out] = tally.overall.by_sign;
    let mixed_signs = total.is_some() && !money_in.sum.is_zero() && !money_out.sum.is_zero();
    let date = match shape.dating {
        Some(Dating::Column(at) | Dating::Split { month: Some(at), .. } | Dating::Split { year: Some(at), .. }) => {
            Some(at)
        }
        _ => None,
    };
    let pair =
        shape.measure.as_ref().and_then(|measure| measure.beside.as_ref()).zip(total).and_then(|((name, _), total)| {
            let beside = scale.amount(tally.overall.beside.sum);
            Some(Pair { name: name.clone(), total: beside, difference: total.checked_sub(beside)? })
        });
    let filter = (!study.wishes.conditions.is_empty()).then(|| {
        let mut left_out = scale.figures(&tally.filtered_out, None);
        left_out.value = None;
        left_out.sum = left_out.sum.filter(|_| total.is_some() && shape.currency.is_none());
        Filter { text: conditions(study), left_out }
    });
    Report {
        file_name: list(study.source.file_names().map(String::from)),
        title: given(&study.options.title)
            .map(|title| clip(title.trim().as_bytes(), usize::MAX).replace(char::is_control, " ")),
        rows: figures.count,
        values: figures.values,
        measure: shape.measure.as_ref().map(|measure| measure.name.clone()),
        date: date.map(|at| study.name(at).into()),
        total: total.map(|total| total.to_string()),
        gross: mixed_signs.then(|| scale.amount(money_in.sum)),
        credits: mixed_signs.then(|| scale.amount(money_out.sum)),
        statement: total.is_some() && shape.summary == Summary::Sum && is_statement(basis, &money_in, &money_out),
        summary: shape.summary,
        value: if shape.summary == Summary::Sum { total } else { figures.value },
        approximate: tally.overall.points.as_ref().is_some_and(|points| points.is_sample()),
        unit: scale.unit.clone(),
        decimals: scale.decimals,
        pair,
        balance: balance(basis).filter(|_| total.is_some() && filter.is_none()),
        filter,
        parts: parts(basis),
        sheets: file.sheets().iter().map(|sheet| sheet.name.clone()).collect(),
        reading: Reading {
            header_line: part.layout.header_line,
            sheet: part.sheet_name.clone(),
            encoding,
            separator,
            ..Reading::default()
        },
        ..Report::default()
    }
}

/// Whether the signs mean in and out. A few amounts below zero among sales or expenses are only corrections.
fn is_statement(Basis { study, shape, .. }: Basis, money_in: &Sum, money_out: &Sum) -> bool {
    let (Some(measure), measured) = (&shape.measure, shape.measured()) else { return false };
    let name = &study.names[measured[0]];
    let is_amount =
        measured.len() == 1 && (name.has(Sense::Amount) || !name.is_known()) && !name.says("sales revenue change");
    let has_balance = matches!(measure.proof, Some(Proof::Balance(_)));
    let often_out = money_out.values * 3 >= money_in.values && shape.date_column().is_some();
    measure.formula.is_flow()
        || (money_in.values > 0 && money_out.values > 0 && (has_balance || (is_amount && often_out)))
}

/// The balance before the first row and after the last, where the amounts lead from the one to the other.
fn balance(Basis { study, shape, tally, scale }: Basis) -> Option<Balance> {
    let Some(Proof::Balance(column)) = shape.measure.as_ref()?.proof else { return None };
    let mut parts = shape.parts.clone();
    parts.sort_by_key(|&part| tally.overall.parts[part].1.ends);
    let ends: Vec<(f64, f64)> = parts.iter().filter_map(|&part| tally.evidence.ledgers[part].ends()).collect();
    let places = tally.evidence.columns[column].scale.max(scale.net.sum.scale()).min(9) as usize;
    let exact = |number: f64| format!("{number:.places$}").parse::<crate::Decimal>().ok();
    let (opening, closing) = (exact(ends.first()?.0)?, exact(ends.last()?.1)?);
    let is_running_total =
        opening.is_zero() && !study.names[column].has(Sense::Balance) && tally.overall.by_sign[1].values == 0;
    let leads_there = closing.checked_sub(opening)?.abs() == scale.net.sum.abs();
    (leads_there && !is_running_total).then(|| Balance { column: study.name(column).into(), opening, closing })
}

fn parts(Basis { study, shape, tally, scale }: Basis) -> Vec<Part> {
    let medians = scale.medians(|point| point.in_total.then_some(usize::from(point.part)));
    let part = |&at: &usize| {
        let (sum, days) = &tally.overall.parts[at];
        let (first_date, last_date) =
            days.ends.and_then(|ends| scale.real_date(ends.0.date()).zip(scale.real_date(ends.1.date()))).unzip();
        Part {
            name: study.source.parts[at].name.clone(),
            figures: scale.figures(sum, medians.get(&at)),
            first_date,
            last_date,
        }
    };
    shape.parts.iter().filter(|_| shape.parts.len() > 1).map(part).collect()
}
