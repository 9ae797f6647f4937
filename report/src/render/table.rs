//! The report's tables as headings and cells, so that the page, the workbook and the terminal show and rank alike.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::civil::Date;

use crate::format::{self, growth, plural};
use crate::{Breakdown, Compared, Decimal, Figures, Group, Mover, Report, Slice, Summary};

/// Groups that get a line of their own on the page, and lines of an account that do.
const TOP: usize = 12;
const ACCOUNT_LINES: usize = 100;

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

/// A column of a breakdown's table.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Rows,
    Sum,
    Average,
    Median,
    Share,
    Beside,
    Difference,
    DifferenceShare,
    Period,
    Previous,
    Change,
    YearAgo,
    YearChange,
}

/// One breakdown, as a table.
pub struct Grouping<'a> {
    pub report: &'a Report,
    pub breakdown: Cow<'a, Breakdown>,
    /// Whether the groups have figures of the measure, or only counts.
    has_sums: bool,
    /// What shares are of. There are none where groups of opposite signs cancel much of it.
    whole: Option<f64>,
}

/// A line of a table on the page.
pub struct Line {
    pub slice: Slice,
    /// `group`, `rest` (Other and blank) or `total`.
    pub class: &'static str,
}

impl<'a> Grouping<'a> {
    /// Every breakdown. A report of release 0.1.0 has its one in `groups`.
    pub fn all(report: &'a Report) -> Vec<Self> {
        let slice = |key: &str, figures| Slice { key: key.into(), figures, ..Slice::default() };
        let only = report.group_by.as_ref().filter(|_| report.breakdowns.is_empty()).map(|column| Breakdown {
            column: column.clone(),
            distinct: report.groups.len() as u64,
            groups: report.groups.iter().map(|group| slice(&group.key, group.figures)).collect(),
            blank: report.blank_group.map(|blank| slice("", blank)),
            ..Breakdown::default()
        });
        let all = report.breakdowns.iter().map(Cow::Borrowed).chain(only.map(Cow::Owned));
        all.map(|breakdown| Self::new(report, breakdown)).collect()
    }

    pub fn new(report: &'a Report, breakdown: Cow<'a, Breakdown>) -> Self {
        let mut parts = breakdown.groups.iter().chain(&breakdown.blank).map(|slice| slice.figures);
        let has_sums = report.total.is_some() || parts.clone().any(|figures| figures.sum.is_some());
        let whole = match report.overall() {
            _ if report.summary != Summary::Sum || report.statement => None,
            overall if has_sums => overall.sum.map(Decimal::to_f64),
            overall => Some(overall.count as f64),
        };
        let is_part = |whole: f64, part: Figures| {
            part.size(Summary::Sum).unwrap_or_default().abs().to_f64() <= whole.abs() * 1.25
        };
        let whole = whole.filter(|&whole| whole != 0.0 && parts.all(|part| is_part(whole, part)));
        Self { report, breakdown, has_sums, whole }
    }

    /// What the bars and the ranking go by.
    pub fn main(&self) -> Field {
        match self.report.summary {
            _ if !self.has_sums => Field::Rows,
            Summary::Sum => Field::Sum,
            Summary::Average => Field::Average,
            Summary::Median => Field::Median,
        }
    }

    pub fn size(&self, figures: &Figures) -> Option<Decimal> {
        figures.size(self.report.summary).filter(|_| !self.has_sums || figures.sum.or(figures.value).is_some())
    }

    /// `Amount by Region`
    pub fn title(&self) -> String {
        let subject = if self.has_sums { self.report.subject() } else { "Rows".into() };
        format!("{subject} by {}", self.breakdown.column)
    }

    /// Every field that applies, in the order of the downloads.
    pub fn fields(&self) -> Vec<Field> {
        use Field::*;
        let (report, compared) = (self.report, self.report.comparison.as_ref().map(|comparison| comparison.figures));
        let applies = |field: &Field| match field {
            Rows => true,
            Sum => self.has_sums && (report.summary == Summary::Sum || report.total.is_some()),
            Average => self.has_sums && !self.breakdown.in_file_order,
            Median => self.main() == Median,
            Share => self.whole.is_some(),
            Beside | Difference | DifferenceShare => report.pair.is_some(),
            Period => compared.is_some(),
            Previous | Change => compared.is_some_and(|compared| compared.previous.is_some()),
            YearAgo | YearChange => compared.is_some_and(|compared| compared.year_ago.is_some()),
        };
        let all = [
            Rows,
            Sum,
            Average,
            Median,
            Share,
            Beside,
            Difference,
            DifferenceShare,
            Period,
            Previous,
            Change,
            YearAgo,
            YearChange,
        ];
        all.into_iter().filter(applies).collect()
    }

    /// Those that fit on a page, the main one first.
    pub fn fields_shown(&self) -> Vec<Field> {
        let (is_compared, is_paired) = (self.report.comparison.is_some(), self.report.pair.is_some());
        let has_one_row_each = self.breakdown.groups.iter().all(|slice| slice.figures.count == 1);
        let fits = |field: &Field| match field {
            Field::Rows => !has_one_row_each && (self.main() != Field::Sum || !(is_compared || is_paired)),
            Field::Average => !has_one_row_each && !is_compared && !is_paired,
            Field::Share => !is_paired,
            Field::DifferenceShare => !is_compared,
            Field::YearAgo => !is_paired,
            Field::Sum | Field::YearChange => false,
            _ => true,
        };
        let others = self.fields().into_iter().filter(|&field| field != self.main()).filter(fits);
        [self.main()].into_iter().chain(others).collect()
    }

    pub fn heading(&self, field: Field) -> String {
        let report = self.report;
        let span = |at: usize| {
            report.comparison.as_ref().map(|comparison| comparison.span().compared()[at].label()).unwrap_or_default()
        };
        match field {
            Field::Rows => "Rows".into(),
            Field::Sum if report.pair.is_some() => report.subject(),
            Field::Sum => if report.statement { "Net" } else { "Total" }.into(),
            Field::Average => "Average".into(),
            Field::Median => if report.approximate { "Median (about)" } else { "Median" }.into(),
            Field::Share => "Share".into(),
            Field::Beside => report.pair.as_ref().map(|pair| pair.name.clone()).unwrap_or_default(),
            Field::Difference => "Difference".into(),
            Field::DifferenceShare => "Difference, %".into(),
            Field::Period => span(0),
            Field::Previous => span(1),
            Field::Change => "Change".into(),
            Field::YearAgo => span(2),
            Field::YearChange => "Change on the year".into(),
        }
    }

    pub fn cell(&self, field: Field, slice: &Slice) -> Cell<'static> {
        let (figures, Compared { value, previous, year_ago }) = (slice.figures, slice.compared.unwrap_or_default());
        let since = |before: Option<Decimal>| match self.report.summary {
            Summary::Sum => {
                value.or(before).and_then(|_| value.unwrap_or_default().checked_sub(before.unwrap_or_default()))
            }
            _ => value?.checked_sub(before?),
        };
        let paired = figures.sum.zip(slice.beside);
        match field {
            Field::Rows => Cell::Count(figures.count),
            Field::Sum => or_empty(figures.sum, Cell::Amount),
            Field::Average if self.main() == Field::Average => or_empty(figures.value, Cell::Amount),
            Field::Average => or_empty(figures.average(), Cell::Amount),
            Field::Median => or_empty(figures.value, Cell::Amount),
            Field::Share => {
                or_empty(self.size(&figures).zip(self.whole), |(size, whole)| Cell::Share(size.to_f64() / whole + 0.0))
            }
            Field::Beside => or_empty(slice.beside, Cell::Amount),
            Field::Difference => or_empty(paired.and_then(|(sum, beside)| sum.checked_sub(beside)), Cell::Change),
            Field::DifferenceShare => or_empty(paired.and_then(|(sum, beside)| growth(sum, beside)), Cell::Growth),
            Field::Period => or_empty(value, Cell::Amount),
            Field::Previous => or_empty(previous, Cell::Amount),
            Field::Change => or_empty(since(previous), Cell::Change),
            Field::YearAgo => or_empty(year_ago, Cell::Amount),
            Field::YearChange => or_empty(since(year_ago), Cell::Change),
        }
    }

    /// Puts `items` in the order in which people see groups: furthest from zero first.
    fn rank<T>(&self, items: &mut [T], figures: impl Fn(&T) -> Figures) {
        if !self.breakdown.in_file_order {
            items.sort_by_key(|item| Reverse(self.size(&figures(item)).map(Decimal::abs)));
        }
    }

    /// The listed groups in that order.
    pub fn ranked(&self) -> Vec<&Slice> {
        let mut slices: Vec<&Slice> = self.breakdown.groups.iter().collect();
        self.rank(&mut slices, |slice| slice.figures);
        slices
    }

    /// Every group of the first breakdown, listed or not: `ranked`, or as `report.json` has them.
    pub fn every_group(&self, ranked: bool) -> impl Iterator<Item = Slice> {
        let listed: HashMap<&str, &Slice> =
            self.breakdown.groups.iter().map(|slice| (slice.key.as_str(), slice)).collect();
        let mut groups: Vec<&Group> = self.report.groups.iter().collect();
        if ranked {
            self.rank(&mut groups, |group| group.figures);
        }
        groups.into_iter().map(move |group| match listed.get(group.key.as_str()) {
            Some(&slice) => slice.clone(),
            None => Slice { key: group.key.clone(), figures: group.figures, ..Slice::default() },
        })
    }

    pub fn blank(&self) -> Option<Slice> {
        self.breakdown.blank.clone().map(|blank| Slice { key: "(blank)".into(), ..blank })
    }

    /// All rows, unless the groups have figures and they together have none.
    pub fn total(&self) -> Option<Slice> {
        let report = self.report;
        let slice = Slice {
            key: if report.summary == Summary::Sum { "Total" } else { "All rows" }.into(),
            figures: report.overall(),
            beside: report.pair.as_ref().map(|pair| pair.total),
            compared: report.comparison.as_ref().map(|comparison| comparison.figures),
            by_period: Vec::new(),
        };
        self.size(&slice.figures).map(|_| slice)
    }

    /// What is left of the total after `shown` and the blank group, if any groups are.
    pub fn other(&self, shown: &[&Slice]) -> Option<Slice> {
        let groups = self.breakdown.distinct.checked_sub(shown.len() as u64).filter(|&groups| groups > 0)?;
        let total = self.total().filter(|_| self.report.summary == Summary::Sum).unwrap_or_default();
        let parts = || shown.iter().copied().chain(&self.breakdown.blank);
        let rest = |of: &dyn Fn(&Slice) -> Option<Decimal>| {
            parts().try_fold(of(&total)?, |rest, part| rest.checked_sub(of(part).unwrap_or_default()))
        };
        let figures = Figures {
            count: self.report.rows.saturating_sub(parts().map(|part| part.figures.count).sum()),
            values: self.report.values.saturating_sub(parts().map(|part| part.figures.values).sum()),
            sum: rest(&|slice| slice.figures.sum),
            value: None,
        };
        let compared = total.compared.map(|_| Compared {
            value: rest(&|slice| slice.compared?.value),
            previous: rest(&|slice| slice.compared?.previous),
            year_ago: rest(&|slice| slice.compared?.year_ago),
        });
        let key = format!("Other ({})", plural(groups, "group"));
        Some(Slice { key, figures, beside: rest(&|slice| slice.beside), compared, by_period: Vec::new() })
    }

    /// The first groups, then Other, blank and Total.
    pub fn lines(&self) -> Vec<Line> {
        let mut shown = self.ranked();
        let most = if self.breakdown.in_file_order { ACCOUNT_LINES } else { TOP };
        if shown.len() > most + 1 {
            shown.truncate(most);
        }
        let clipped = |&slice: &&Slice| Slice { key: format::clip(slice.key.as_bytes(), 200), ..slice.clone() };
        let groups = shown.iter().map(|slice| Line { slice: clipped(slice), class: "group" });
        let rest = self.other(&shown).into_iter().chain(self.blank()).map(|slice| Line { slice, class: "rest" });
        groups.chain(rest).chain(self.total().map(|slice| Line { slice, class: "total" })).collect()
    }
}

/// Any other table: a heading and a cell for each column, and whether that holds text.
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
