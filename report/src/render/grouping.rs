//! A breakdown as a table, so that the page, the workbook and the terminal show and rank its groups alike.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use super::table::{Cell, or_empty};
use crate::format::{self, growth, plural};
use crate::{Breakdown, Compared, Decimal, Figures, Group, Report, Slice, Summary};

/// Groups that get a line of their own on the page, and lines of an account that do.
const TOP: usize = 12;
const ACCOUNT_LINES: usize = 100;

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
        let report = self.report;
        let Compared { previous, year_ago, .. } =
            report.comparison.as_ref().map(|comparison| comparison.figures).unwrap_or_default();
        let all: [(bool, &[Field]); 9] = [
            (true, &[Field::Rows]),
            (self.has_sums && (report.summary == Summary::Sum || report.total.is_some()), &[Field::Sum]),
            (self.has_sums && !self.breakdown.in_file_order, &[Field::Average]),
            (self.main() == Field::Median, &[Field::Median]),
            (self.whole.is_some(), &[Field::Share]),
            (report.pair.is_some(), &[Field::Beside, Field::Difference, Field::DifferenceShare]),
            (report.comparison.is_some(), &[Field::Period]),
            (previous.is_some(), &[Field::Previous, Field::Change]),
            (year_ago.is_some(), &[Field::YearAgo, Field::YearChange]),
        ];
        all.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, fields)| fields).copied().collect()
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
