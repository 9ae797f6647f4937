//! What the page, the workbook and the terminal show, worked out once.

use std::cmp::Reverse;

use askama::Template;

use super::chart::{self, Bar, TrendChart};
use super::format::{self, count, plural};
use crate::{Column, ColumnType, Decimal, Figures, Report};

/// Groups that get a line of their own on the page.
const TOP: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
pub struct View<'a> {
    pub report: &'a Report,
    pub cards: Vec<Card>,
    pub lines: Vec<Line>,
    has_shares: bool,
    chart: Option<TrendChart>,
}

/// A headline figure.
pub struct Card {
    pub label: String,
    pub value: String,
    pub note: String,
}

/// A line of the breakdown.
pub struct Line {
    pub label: String,
    /// `group`, `rest` (Other and blank) or `total`.
    pub class: &'static str,
    pub figures: Figures,
    pub share: String,
    bar: Option<Bar>,
}

/// Shares of the total. There are none where groups of opposite signs cancel much of it.
pub struct Shares(Option<f64>);

impl Shares {
    pub fn new(report: &Report) -> Self {
        let whole = report.overall().size();
        let mut parts = report.groups.iter().map(|group| &group.figures).chain(&report.blank_group);
        let most = whole.abs().to_f64() * 1.25;
        Self((!whole.is_zero() && parts.all(|part| part.size().abs().to_f64() <= most)).then(|| whole.to_f64()))
    }

    pub fn of(&self, figures: &Figures) -> Option<f64> {
        self.0.map(|whole| figures.size().to_f64() / whole + 0.0)
    }
}

impl<'a> View<'a> {
    pub fn new(report: &'a Report) -> Self {
        let shares = Shares::new(report);
        let chart = report.trend.as_ref().map(TrendChart::new);
        Self { report, cards: cards(report), lines: lines(report, &shares), has_shares: shares.0.is_some(), chart }
    }

    /// What is summed or counted.
    pub fn subject(&self) -> &str {
        self.report.measure.as_deref().unwrap_or("Rows")
    }

    /// How the file was read, as names and values.
    pub fn reading(&self) -> Vec<(&'static str, String)> {
        let (report, reading) = (self.report, &self.report.reading);
        let order =
            crate::value::DateOrder::ALL.into_iter().find(|order| Some(order.name()) == reading.date_order.as_deref());
        let chosen = |column: &Option<String>, otherwise: &str| Some(column.clone().unwrap_or(otherwise.into()));
        let all = [
            ("Sheet", reading.sheet.clone()),
            ("Encoding", reading.encoding.clone()),
            ("Separator", reading.separator.clone()),
            (
                "Header",
                Some(if reading.header_line > 0 { format!("line {}", reading.header_line) } else { "none".into() }),
            ),
            ("Decimal mark", reading.decimal.clone()),
            ("Date order", order.map(|order| order.in_words().into())),
            ("Grouped by", chosen(&report.group_by, "nothing")),
            ("Measure", chosen(&report.measure, "none; rows are counted")),
            ("Date", chosen(&report.date, "none")),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    pub fn figure(&self, value: Option<Decimal>) -> String {
        value.map_or("–".into(), format::number)
    }

    /// The columns to list: a spacer with neither name nor value is not worth a line.
    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.report
            .columns
            .iter()
            .filter(|column| column.kind != ColumnType::Empty || !column.name.starts_with("Column "))
    }

    /// One of a column's values, as people read it.
    fn value(&self, column: &Column, value: &str) -> String {
        match (column.kind, value.parse(), value.parse()) {
            (ColumnType::Date, Ok(date), _) => format::day(date).replace(' ', "\u{a0}"),
            // Ids and years have no mean, and take no thousands separators.
            (_, _, Ok(number)) if column.mean.is_some() => format::number(number),
            _ => value.into(),
        }
    }

    fn range(&self, column: &Column) -> Vec<String> {
        let mut ends: Vec<_> = column.min.iter().chain(&column.max).map(|end| self.value(column, end)).collect();
        ends.dedup();
        ends
    }
}

fn cards(report: &Report) -> Vec<Card> {
    let amount = |value| format::amount(value, report.unit.as_deref());
    let card = |label: &str, value: String, note: String| Card { label: label.into(), value, note };
    let mut cards = Vec::new();
    if let (Some(measure), Some(total)) = (&report.measure, report.overall().sum) {
        let says_total = measure.to_lowercase().contains("total");
        let label = if says_total { measure.clone() } else { format!("Total {measure}") };
        let note = match report.gross.zip(report.credits) {
            Some((gross, credits)) => format!("Net of {} gross and {} credits", amount(gross), amount(credits)),
            None => report.overall().average().map(|mean| format!("Average {}", amount(mean))).unwrap_or_default(),
        };
        cards.push(card(&label, amount(total), note));
    }
    let groups =
        report.group_by.as_ref().map(|name| format!("{} by {name}", plural(report.groups.len() as u64, "group")));
    cards.push(card(
        "Rows",
        count(report.rows),
        groups.unwrap_or_else(|| plural(report.columns.len() as u64, "column")),
    ));
    if let Some((first, last)) = report.first_date.zip(report.last_date) {
        let day = |date| format::day(date).replace(' ', "\u{a0}");
        let span = if first == last { day(first) } else { format!("{} – {}", day(first), day(last)) };
        let days = plural((last - first).get_days().unsigned_abs() as u64 + 1, "day");
        cards.push(card(report.date.as_deref().unwrap_or("Date"), span, days));
    }
    if let Some((trend, (before, latest))) = report.trend.as_ref().and_then(|trend| Some((trend, trend.latest_pair()?)))
    {
        let (was, is) = (before.figures.size(), latest.figures.size());
        let change = (is.to_f64() / was.to_f64() - 1.0) * 100.0;
        let before_size = if before.figures.count == 0 { "no rows".into() } else { amount(was) };
        let against = format!("{} ({before_size})", trend.unit.label(before).replace("Week", "the week"));
        let note = match () {
            () if is == was => format!("The same as {against}"),
            () if was.is_zero() || was.is_negative() || is.is_negative() => format!("Against {against}"),
            () => format!("{} {:.1}% on {against}", if is > was { "Up" } else { "Down" }, change.abs()),
        };
        let value = if report.measure.is_some() { amount(is) } else { plural(latest.figures.count, "row") };
        cards.push(card(
            &format!("Latest full {}: {}", trend.unit.name(), trend.unit.label(latest).replace("Week of", "from")),
            value,
            note,
        ));
    }
    cards
}

/// The groups furthest from zero, in the report's order, then Other, blank and Total.
fn lines(report: &Report, shares: &Shares) -> Vec<Line> {
    if report.group_by.is_none() {
        return Vec::new();
    }
    let mut order: Vec<usize> = (0..report.groups.len()).collect();
    let shown = if order.len() <= TOP + 1 { order.len() } else { TOP };
    order.sort_by_key(|&at| Reverse(report.groups[at].figures.size().abs()));
    let (top, rest) = order.split_at_mut(shown);
    top.sort_unstable();
    let other = rest.iter().map(|&at| report.groups[at].figures).reduce(|a, b| Figures {
        count: a.count + b.count,
        values: a.values + b.values,
        sum: a.sum.zip(b.sum).and_then(|(a, b)| a.checked_add(b)),
    });
    let groups = top.iter().map(|&at| &report.groups[at]);
    let mut lines: Vec<_> =
        groups.map(|group| (format::clip(group.key.as_bytes(), 200), "group", group.figures)).collect();
    // Other can dwarf every group, so it has a bar only where it fits their scale.
    let scale = chart::Scale::of(lines.iter().map(|line| &line.2).chain(&report.blank_group));
    lines.extend(other.map(|other| (format!("Other ({})", plural(rest.len() as u64, "group")), "rest", other)));
    let other_at = other.map(|_| lines.len() - 1);
    lines.extend(report.blank_group.map(|blank| ("(blank)".into(), "rest", blank)));
    lines.push(("Total".into(), "total", report.overall()));
    let line = |(at, (label, class, figures)): (usize, (String, &'static str, Figures))| Line {
        share: shares.of(&figures).map(|share| format!("{:.1}%", share * 100.0)).unwrap_or_default(),
        bar: (class != "total" && (Some(at) != other_at || scale.holds(&figures))).then(|| scale.bar(&figures)),
        label,
        class,
        figures,
    };
    lines.into_iter().enumerate().map(line).collect()
}
