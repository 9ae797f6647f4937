//! Cells, and the report's plain tables, which the page, the workbook and the terminal share.

use std::borrow::Cow;

use jiff::civil::Date;

use crate::format::{self, growth};
use crate::{Decimal, Mover, Report, Summary};

#[derive(Clone)]
pub enum Cell<'a> {
    Empty,
    Text(Cow<'a, str>),
    Count(u64),
    /// A figure of the measure, and a change in one.
    Amount(Decimal),
    Change(Decimal),
    /// Any other figure.
    Number(Decimal),
    Share(f64),
    Growth(f64),
    Date(Date),
}

pub fn or_empty<'a, T>(value: Option<T>, cell: impl FnOnce(T) -> Cell<'a>) -> Cell<'a> {
    value.map_or(Cell::Empty, cell)
}

pub fn text<'a>(text: impl Into<Cow<'a, str>>) -> Cell<'a> {
    Cell::Text(text.into())
}

impl Cell<'_> {
    /// As people read it.
    pub fn show(&self, report: &Report) -> String {
        match *self {
            Self::Empty => "–".into(),
            Self::Text(ref text) => text.to_string(),
            Self::Count(count) => format::count(count),
            Self::Amount(amount) => report.figure(amount),
            Self::Change(change) if change.is_negative() || change.is_zero() => report.figure(change),
            Self::Change(change) => format!("+{}", report.figure(change)),
            Self::Number(number) => format::number(number),
            Self::Share(share) => format!("{:.1}%", share * 100.0),
            Self::Growth(growth) => format!("{:+.1}%", growth * 100.0),
            Self::Date(date) => format::day(date),
        }
    }
}

/// A heading and a cell for each column, and whether that holds text.
pub struct Table<'a> {
    pub title: String,
    pub headings: Vec<(String, bool)>,
    pub rows: Vec<Vec<Cell<'a>>>,
}

impl Report {
    /// What is summed, averaged or counted.
    pub(crate) fn subject(&self) -> String {
        match (&self.measure, self.summary) {
            (None, _) => "Rows".into(),
            (Some(_), Summary::Sum) if self.statement => "Net".into(),
            (Some(measure), Summary::Sum) => measure.clone(),
            (Some(measure), Summary::Average) => format!("Average {measure}"),
            (Some(measure), Summary::Median) => format!("Median {measure}"),
        }
    }

    /// The movers against the period before, and against the year before. Each table has up to `most` rows.
    pub(crate) fn mover_tables(&self, most: usize) -> Vec<Table<'_>> {
        let Some(comparison) = &self.comparison else { return Vec::new() };
        let [period, previous, year_ago] = comparison.span().compared().map(|span| span.label());
        let row = |mover: &Mover| {
            let remark = match (mover.value, mover.before) {
                (None, _) => text("gone"),
                (_, None) => text("new"),
                (Some(value), Some(before)) => {
                    or_empty(growth(value, before).filter(|_| !before.is_negative()), Cell::Growth)
                }
            };
            let name = [text(format::clip(mover.key.as_bytes(), 200)), text(mover.column.clone())];
            name.into_iter()
                .chain([
                    or_empty(mover.value, Cell::Amount),
                    or_empty(mover.before, Cell::Amount),
                    Cell::Change(mover.change),
                    remark,
                ])
                .collect()
        };
        let table = |(before, movers): (String, &Vec<Mover>)| Table {
            title: format!("Largest moves, {period} against {before}"),
            headings: [
                ("Group", true),
                ("Of", true),
                (&period, false),
                (&before, false),
                ("Change", false),
                ("%", false),
            ]
            .map(|(name, is_text)| (name.into(), is_text))
            .into(),
            rows: movers.iter().take(most).map(row).collect(),
        };
        [(previous, &comparison.movers), (year_ago, &comparison.year_movers)]
            .into_iter()
            .filter(|(_, movers)| !movers.is_empty())
            .map(table)
            .collect()
    }

    /// Each file or sheet, where there are several.
    pub(crate) fn part_table(&self) -> Option<Table<'_>> {
        let has_figures = self.parts.first()?.figures.sum.is_some();
        let has_dates = self.parts.iter().any(|part| part.first_date.is_some());
        let headings = [
            ("Name".into(), true),
            ("Rows".into(), false),
            (self.subject(), false),
            ("From".into(), false),
            ("To".into(), false),
        ];
        let wanted = [true, true, has_figures, has_dates, has_dates];
        fn keep<T>(all: [T; 5], wanted: [bool; 5]) -> Vec<T> {
            all.into_iter().zip(wanted).filter_map(|(item, wanted)| wanted.then_some(item)).collect()
        }
        let rows = self.parts.iter().map(|part| {
            let size = or_empty(part.figures.size(self.summary), Cell::Amount);
            keep(
                [
                    text(&part.name),
                    Cell::Count(part.figures.count),
                    size,
                    or_empty(part.first_date, Cell::Date),
                    or_empty(part.last_date, Cell::Date),
                ],
                wanted,
            )
        });
        Some(Table { title: "What is in this report".into(), headings: keep(headings, wanted), rows: rows.collect() })
    }

    /// The totals of the columns that are worth summing, where there is more than the headline.
    pub(crate) fn column_totals(&self) -> Vec<(&str, Decimal)> {
        let sums = self.columns.iter().filter_map(|column| Some((column.name.as_str(), column.sum?)));
        let is_shown = |name: &str| {
            self.measure.as_deref() == Some(name) || self.pair.as_ref().is_some_and(|pair| pair.name == name)
        };
        let are_sides = self.statement && sums.clone().count() <= 2;
        // Where each period has a column, the trend has their totals.
        let are_periods = self.date.is_none() && self.trend.is_some() && self.parts.is_empty();
        if are_sides || are_periods || sums.clone().all(|(name, _)| is_shown(name)) {
            Vec::new()
        } else {
            sums.collect()
        }
    }
}
