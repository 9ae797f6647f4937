//! Each column's profile, and the largest rows.

use super::Basis;
use super::figures::hours;
use crate::format::clip;
use crate::shape::names::Sense;
use crate::shape::{Formula, Key, Kind, Role};
use crate::tally::median;
use crate::value::Day;
use crate::{Column, ColumnType, Common, Decimal, LargeRow, Largest, Report, Summary};

pub fn add(report: &mut Report, basis: Basis) {
    let Basis { study, shape, tally, scale } = basis;
    // Those at either end that have neither a name nor a value are no columns.
    let exists = |&at: &usize| {
        !study.layout.header[at].is_empty() || tally.evidence.columns[at].seen.blanks < tally.evidence.rows
    };
    let all = 0..shape.kinds.len();
    let (first, last) = (all.clone().find(exists).unwrap_or(0), all.rev().find(exists).unwrap_or(0));
    report.columns = (first..=last).map(|at| column(basis, at, report.rows)).collect();

    if let (Some(&Formula::Column(at)), false) = (shape.formula(), scale.is_mixed())
        && let Some(column) = report
            .columns
            .iter_mut()
            .find(|column| column.name == study.name(at) && report.measure.as_ref() == Some(&column.name))
    {
        column.mean = scale.figures(&scale.net, None).average();
        column.sum = report.total.as_deref().and_then(|total| total.parse().ok());
        if report.summary == Summary::Median {
            (column.median, column.median_estimated) = (report.value, report.approximate);
        }
    }
    report.largest =
        (shape.measure.is_some() && !scale.is_mixed() && !tally.overall.largest.is_empty()).then(|| largest(basis));
}

fn column(basis: Basis, at: usize, rows: u64) -> Column {
    let Basis { study, shape, tally, .. } = basis;
    let (own, kind) = (&tally.columns[at], shape.kinds[at]);
    let profile = own.profile();
    let blanks = profile.seen.blanks + if kind == Kind::Text { 0 } else { profile.seen.missing };
    let estimated = own.counter.dictionary().is_none();
    let shown =
        |number: Decimal| if kind == Kind::Duration { hours(number) } else { number.padded(profile.scale.min(2)) };
    let common = |(key, text, count): (u64, &[u8], u64)| {
        let value = match kind {
            _ if own.is_counted_as_text() => clip(text, 60),
            Kind::Date { .. } => (key as u32).try_into().map(|day| Day(day).date().to_string()).unwrap_or_default(),
            _ => {
                let float = f64::from_bits(key).to_string();
                float.parse().map_or(float, |exact| shown(exact).to_string())
            }
        };
        Common { value, count }
    };
    let mut column = Column {
        name: study.name(at).into(),
        blanks,
        estimated,
        distinct: profile.distinct.min(rows - blanks),
        commonest: own.counter.commonest(if estimated { 3 + rows / 1000 } else { 2 }).into_iter().map(common).collect(),
        ..Column::default()
    };
    match kind {
        _ if blanks == rows => {}
        Kind::Text => {
            column.kind = ColumnType::Text;
            column.values = tally.evidence.columns[at].few.clone();
            column.values.sort_unstable();
        }
        Kind::Date { .. } => {
            column.kind = ColumnType::Date;
            (column.min, column.max) =
                own.days.ends.map(|(first, last)| (first.date().to_string(), last.date().to_string())).unzip();
        }
        Kind::Number(_) | Kind::Duration => {
            column.kind = ColumnType::Number;
            (column.min, column.max) = profile
                .range
                .map(|_| (shown(own.extent.low.1).to_string(), shown(own.extent.high.1).to_string()))
                .unzip();
            if let Some(values) = own.values.as_ref().filter(|_| shape.roles[at] != Role::Label) {
                let mean = format!("{:.1$}", profile.sum / profile.values as f64, profile.scale.clamp(2, 6) as usize);
                column.mean =
                    mean.parse().ok().map(|mean| if kind == Kind::Duration { hours(mean).rounded(2) } else { mean });
                column.median = median(&mut values.items.clone()).map(shown);
                column.median_estimated = values.is_sample();
                column.sum = own.sum.filter(|_| is_worth_summing(basis, at)).map(shown);
            }
        }
    }
    column
}

fn is_worth_summing(Basis { study, shape, scale, .. }: Basis, at: usize) -> bool {
    let is_count = study.names[at].has(Sense::Quantity) && !study.names[at].is_money();
    let lacks_signs = matches!(shape.formula(), Some(&Formula::Signed { amount, .. } | &Formula::SignedByBalance { amount, .. }) if amount == at);
    let has_scenarios = shape.measure.as_ref().is_some_and(|measure| measure.scenario.is_some());
    shape.roles[at] == Role::Amount
        && shape.totals.worked_out.is_empty()
        && (scale.currencies.is_empty() || is_count)
        && !lacks_signs
        && !has_scenarios
}

/// Shows the grouping column and the three others that best tell the rows apart.
fn largest(basis: Basis) -> Largest {
    let Basis { study, shape, tally, scale } = basis;
    let (rows, profiles) = (&tally.overall.largest, &tally.evidence.columns);
    let is_group = |at: usize| shape.breakdowns.first() == Some(&Key::Column(at));
    let mut shown: Vec<usize> = rows.iter().take(1).flat_map(|row| row.cells.iter().map(|cell| cell.0)).collect();
    let cell = |row: &'_ [(usize, String)], at| row.iter().find(|cell| cell.0 == at).map(|cell| cell.1.clone());
    shown.retain(|&at| {
        let is_id =
            matches!(shape.kinds[at], Kind::Number(_)) && shape.roles[at] == Role::Label && profiles[at].is_whole();
        let names_rows = shape.kinds[at] == Kind::Text || (is_id && !study.layout.header[at].is_empty());
        let varies = rows.windows(2).any(|pair| cell(&pair[0].cells, at) != cell(&pair[1].cells, at));
        is_group(at) || (names_rows && varies && !shape.measured().contains(&at))
    });
    shown.sort_by_key(|&at| (!is_group(at), shape.kinds[at] != Kind::Text, std::cmp::Reverse(profiles[at].distinct)));
    shown.truncate(4);
    shown.sort_unstable();
    let rows = rows.iter().map(|row| {
        let (part, line) = basis.place(row.line);
        let cells = shown.iter().filter_map(|&at| cell(&row.cells, at)).collect();
        LargeRow {
            part,
            line,
            value: scale.amount(row.value),
            date: row.day.and_then(|day| scale.real_date(day.date())),
            cells,
        }
    });
    Largest { rows: rows.collect(), columns: shown.iter().map(|&at| study.name(at).into()).collect() }
}
