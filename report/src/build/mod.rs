//! Turns the final pass into the report.

mod findings;
mod groups;
mod trend;

use crate::plan::{Kind, Plan, Planner, is_label};
use crate::tally::{ColumnTally, Sum, Tally};
use crate::value::{Day, number};
use crate::{Column, ColumnType, Common, Decimal, Error, Figures, LargeRow, Largest, Options, Report, format};

/// Fills in `report`, which has what the reader knows.
pub fn report(
    mut report: Report,
    tally: Tally,
    plan: &Plan,
    planner: &Planner,
    options: &Options,
) -> Result<Report, Error> {
    let name = |column: Option<usize>| column.map(|at| planner.layout.names[at].clone());
    (report.group_by, report.measure, report.date) = (name(plan.group), name(plan.measure), name(plan.date));
    let without_values = |column: Option<usize>| name(column.filter(|&at| tally.columns[at].values == 0));
    if tally.summary.rows == 0 {
        return Err(Error::NoRows);
    } else if let Some(name) = without_values(plan.measure) {
        return Err(Error::NoNumbers(name));
    } else if let Some(name) = without_values(plan.date).or(name(plan.date.filter(|_| plan.date == plan.measure))) {
        return Err(Error::NoDates(name));
    } else if tally.summary.too_many_groups {
        return Err(Error::TooManyGroups(report.group_by.unwrap_or_default()));
    }
    let overflow = || Error::Overflow(name(plan.measure).unwrap_or_default());
    let [gross, credits] = tally.summary.by_sign;
    let mut net = gross;
    net.add(&credits).filter(|()| !tally.summary.overflowed).ok_or_else(overflow)?;
    let scale = plan.measure.map(|at| tally.columns[at].scale);
    let figures = |sum: &Sum| Figures {
        count: sum.count.into(),
        values: sum.values.into(),
        sum: scale.map(|scale| sum.sum.padded(scale)),
    };

    report.rows = tally.summary.rows;
    report.values = net.values.into();
    report.total = figures(&net).sum.map(|sum| sum.to_string());
    if !gross.sum.is_zero() && !credits.sum.is_zero() {
        (report.gross, report.credits) = (figures(&gross).sum, figures(&credits).sum);
    }
    let units: Vec<_> = plan.measure.iter().flat_map(|&at| tally.columns[at].seen.units()).collect();
    report.unit = (units.len() == 1).then(|| number::unit_name(units[0]).into());
    if let Some((first, last)) = plan.date.and_then(|at| tally.columns[at].days.ends) {
        (report.first_date, report.last_date) = (Some(first.date()), Some(last.date()));
        if first != last {
            report.trend =
                Some(trend::build(&tally.summary.days, first.date(), last.date(), figures).ok_or_else(overflow)?);
        }
    }
    report.columns = columns(&tally, plan, planner);
    if let Some(column) = report.columns.iter_mut().find(|column| Some(&column.name) == report.measure.as_ref()) {
        column.mean = figures(&net).average();
    }
    report.largest = scale.map(|scale| largest(&tally, plan, planner, scale));
    findings::add(&mut report, &tally, plan, planner, options);

    // The columns' counters go before the groups are copied, which keeps the peak low.
    let Tally { summary, columns, .. } = tally;
    drop(columns);
    groups::add(&mut report, summary, figures).ok_or_else(overflow)?;
    Ok(report)
}

/// Every column but those at either end that have neither a name nor a value.
fn columns(tally: &Tally, plan: &Plan, planner: &Planner) -> Vec<Column> {
    let exists =
        |&at: &usize| !planner.layout.header[at].is_empty() || tally.columns[at].seen.blanks < tally.summary.rows;
    let all = 0..plan.kinds.len();
    let (first, last) = (all.clone().find(exists).unwrap_or(0), all.rev().find(exists).unwrap_or(0));
    let column = |at: usize| {
        let mut column = profile(&tally.columns[at], plan.kinds[at], tally.summary.rows);
        column.mean = column.mean.filter(|_| !is_label(&planner.names[at], &tally.columns[at]));
        Column { name: planner.layout.names[at].clone(), ..column }
    };
    (first..=last).map(column).collect()
}

fn profile(tally: &ColumnTally, kind: Kind, rows: u64) -> Column {
    let blanks = tally.seen.blanks + if kind == Kind::Text { 0 } else { tally.seen.missing };
    let estimated = tally.counter.is_estimate();
    let common = |(key, text, count): (u64, &[u8], u64)| {
        let value = match kind {
            Kind::Text => format::clip(text, 60),
            Kind::Number(_) => {
                let float = f64::from_bits(key).to_string();
                float.parse::<Decimal>().map_or(float, |exact| exact.padded(tally.scale.min(2)).to_string())
            }
            Kind::Date { .. } => (key as u32).try_into().map(|day| Day(day).date().to_string()).unwrap_or_default(),
        };
        Common { value, count }
    };
    let column = Column {
        blanks,
        estimated,
        distinct: tally.counter.distinct().min(rows - blanks),
        commonest: tally
            .counter
            .commonest(if estimated { 3 + rows / 1000 } else { 2 })
            .into_iter()
            .map(common)
            .collect(),
        ..Column::default()
    };
    let (kind, ends, mean) = match kind {
        _ if blanks == rows => (ColumnType::Empty, None, None),
        Kind::Text => (ColumnType::Text, None, None),
        Kind::Number(_) => {
            let ends = [tally.low.1, tally.high.1].map(|end| end.padded(tally.scale.min(2)).to_string());
            let mean = format!("{:.1$}", tally.sum / tally.values as f64, tally.scale.clamp(2, 6) as usize);
            (ColumnType::Number, tally.range().map(|_| ends), mean.parse::<Decimal>().ok())
        }
        Kind::Date { .. } => {
            (ColumnType::Date, tally.days.ends.map(|ends| [ends.0, ends.1].map(|end| end.date().to_string())), None)
        }
    };
    let [min, max] = ends.map_or([None, None], |ends| ends.map(Some));
    Column { kind, min, max, mean, ..column }
}

/// Shows the grouping column and the three others that best tell the rows apart.
fn largest(tally: &Tally, plan: &Plan, planner: &Planner, scale: u32) -> Largest {
    let rows = &tally.summary.largest;
    let mut shown: Vec<usize> = rows.iter().take(1).flat_map(|row| row.cells.iter().map(|cell| cell.0)).collect();
    let cell = |row: &'_ [(usize, String)], at| row.iter().find(|cell| cell.0 == at).map(|cell| cell.1.clone());
    shown.retain(|&at| {
        let column = &tally.columns[at];
        let names_rows = plan.kinds[at] == Kind::Text
            || (is_label(&planner.names[at], column) && column.is_whole() && !planner.layout.header[at].is_empty());
        let varies = rows.windows(2).any(|pair| cell(&pair[0].cells, at) != cell(&pair[1].cells, at));
        let chosen = [plan.measure, plan.date].contains(&Some(at));
        plan.group == Some(at) || (names_rows && varies && !chosen)
    });
    shown.sort_by_key(|&at| {
        (plan.group != Some(at), plan.kinds[at] != Kind::Text, std::cmp::Reverse(tally.columns[at].counter.distinct()))
    });
    shown.truncate(4);
    shown.sort_unstable();
    let rows = rows.iter().map(|row| LargeRow {
        line: row.line,
        value: row.value.padded(scale),
        date: row.day.map(Day::date),
        cells: shown.iter().filter_map(|&at| cell(&row.cells, at)).collect(),
    });
    Largest { rows: rows.collect(), columns: shown.iter().map(|&at| planner.layout.names[at].clone()).collect() }
}
