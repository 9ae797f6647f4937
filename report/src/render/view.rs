//! The page, and the headline that the workbook and the terminal share with it.

use askama::Template;

use super::chart::{Bar, Scale, TrendChart};
use super::grouping::{Grouping, Line};
use super::table::{Cell, Table};
use crate::format::{self, count, plural};
use crate::{Column, ColumnType, Decimal, PeriodUnit, Report, Span, Summary};

/// Movers that the page lists against each earlier period.
const MOVERS: usize = 6;

#[derive(Template)]
#[template(path = "report.html")]
pub struct View<'a> {
    pub report: &'a Report,
    /// Trusted markup that stands under the warnings.
    remedies: &'a str,
    pub cards: Vec<Card>,
    pub breakdowns: Vec<Shown>,
    pub movers: Vec<Table<'a>>,
    chart: Option<TrendChart>,
}

/// A headline figure.
pub struct Card {
    pub label: String,
    pub value: String,
    /// The same for a spreadsheet.
    pub cell: Cell<'static>,
    pub note: String,
}

/// A breakdown as the page and the terminal show it.
pub struct Shown {
    pub title: String,
    pub column: String,
    pub headings: Vec<String>,
    pub rows: Vec<ShownRow>,
}

pub struct ShownRow {
    pub label: String,
    pub class: &'static str,
    bar: Option<Bar>,
    pub cells: Vec<String>,
}

impl<'a> View<'a> {
    pub fn new(report: &'a Report, remedies: &'a str) -> Self {
        Self {
            report,
            remedies,
            cards: cards(report),
            breakdowns: Grouping::all(report).iter().map(shown).collect(),
            movers: report.mover_tables(MOVERS),
            chart: report.trend.as_ref().map(|trend| TrendChart::new(report, trend)),
        }
    }

    /// What the report is of, where its heading does not say: the file, the sheet and the filter.
    pub fn scope(&self) -> Vec<String> {
        let report = self.report;
        let file = report.title.as_ref().map(|_| format!("From {}.", report.file_name));
        let sheet = report.reading.sheet.as_ref().map(|sheet| match &report.parts[..] {
            [first, .., last] if first.name == *sheet => format!("Sheets “{}” to “{}”.", first.name, last.name),
            _ => format!("Sheet “{sheet}”."),
        });
        let filter = report.filter.as_ref().map(|filter| {
            let worth = filter
                .left_out
                .sum
                .filter(|_| filter.left_out.count > 0)
                .map(|sum| format!(", worth {}", report.amount(sum)));
            format!(
                "Only rows where {}, which leaves out {}{}.",
                filter.text,
                plural(filter.left_out.count, "row"),
                worth.unwrap_or_default()
            )
        });
        [file, sheet, filter].into_iter().flatten().collect()
    }

    /// What the trend shows.
    pub fn trend_subject(&self) -> String {
        let has_sums =
            self.report.trend.iter().flat_map(|trend| &trend.periods).any(|period| period.figures.sum.is_some());
        let is_by_year = self.report.measure.as_ref().is_some_and(|measure| {
            self.report.date.is_none()
                && self.report.trend.iter().any(|trend| {
                    trend.unit == PeriodUnit::Year
                        && trend.periods.iter().any(|period| measure.contains(&period.start.year().to_string()))
                })
        });
        match self.report.summary {
            _ if !has_sums => "Rows".into(),
            // The measure is named after the latest year.
            Summary::Sum if is_by_year => "Total".into(),
            summary if is_by_year => summary.name().into(),
            _ => self.report.subject(),
        }
    }

    /// How the file was read, as names and values.
    pub fn reading(&self) -> Vec<(&'static str, String)> {
        let (report, reading) = (self.report, &self.report.reading);
        let order =
            crate::value::DateOrder::ALL.into_iter().find(|order| Some(order.name()) == reading.date_order.as_deref());
        let groups: Vec<&str> = self.breakdowns.iter().map(|breakdown| breakdown.column.as_str()).collect();
        let undated = if report.trend.is_some() { "from names" } else { "none" };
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
            ("Grouped by", Some(if groups.is_empty() { "nothing".into() } else { groups.join(", ") })),
            ("Measure", Some(report.measure.clone().unwrap_or("none; rows are counted".into()))),
            ("Date", Some(report.date.clone().unwrap_or(undated.into()))),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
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
            (_, _, Ok(number)) if column.mean.is_some() => self.number(&number),
            _ => value.into(),
        }
    }

    /// A figure of any column, without the tail of digits that a float leaves.
    pub fn number(&self, number: &Decimal) -> String {
        format::number(if number.to_f64().abs() >= 1.0 && number.scale() > 4 { number.rounded(2) } else { *number })
    }

    fn range(&self, column: &Column) -> Vec<String> {
        let mut ends: Vec<_> = column.min.iter().chain(&column.max).map(|end| self.value(column, end)).collect();
        ends.dedup();
        ends
    }

    fn cell(&self, cell: &Cell) -> String {
        cell.show(self.report)
    }
}

fn cards(report: &Report) -> Vec<Card> {
    let card = |label: &str, amount: Decimal, note: String| Card {
        label: label.into(),
        value: report.amount(amount),
        cell: Cell::Amount(amount),
        note,
    };
    let (overall, measure) = (report.overall(), report.measure.clone().unwrap_or_default());
    let mut cards = Vec::new();
    match (report.summary, overall.sum, &report.pair) {
        (Summary::Sum, Some(net), _) if report.statement => {
            let zero = Decimal::default().padded(net.scale());
            cards.push(card("Money in", report.gross.unwrap_or(net.max(zero)), String::new()));
            cards.push(card("Money out", report.credits.unwrap_or(net.min(zero)).abs(), String::new()));
            cards.push(card("Net", net, String::new()));
        }
        (Summary::Sum, Some(total), Some(pair)) => {
            let share =
                format::growth(total, pair.total).map(|share| format!("{:+.1}% on {}", share * 100.0, pair.name));
            cards.extend([card(&measure, total, String::new()), card(&pair.name, pair.total, String::new())]);
            cards.push(card("Difference", pair.difference, share.unwrap_or_default()));
        }
        (Summary::Sum, Some(total), None) => {
            let label = if measure.to_lowercase().contains("total") { measure } else { format!("Total {measure}") };
            let note = match report.gross.zip(report.credits) {
                Some((above, below)) => format!("{} less {}", report.amount(above), report.amount(below.abs())),
                None => overall.average().map(|mean| format!("Average {}", report.amount(mean))).unwrap_or_default(),
            };
            cards.push(card(&label, total, note));
        }
        (Summary::Sum, None, _) => {
            // Where the amounts are in several currencies, those are the only groups that have sums.
            let breakdowns = report.breakdowns.iter().filter(|breakdown| !breakdown.in_file_order);
            let currencies = breakdowns
                .flat_map(|breakdown| &breakdown.groups)
                .filter_map(|slice| Some((slice, slice.figures.sum?)));
            cards.extend(
                currencies.take(3).map(|(slice, sum)| {
                    card(&format!("Total in {}", slice.key), sum, plural(slice.figures.count, "row"))
                }),
            );
        }
        (_, total, _) => cards.extend(overall.value.map(|value| {
            let note = total.map_or(format!("Of {}", plural(report.values, "value")), |total| {
                format!("Total {}", report.amount(total))
            });
            card(&format!("{}{}", report.subject(), if report.approximate { ", about" } else { "" }), value, note)
        })),
    }
    if let Some(balance) = &report.balance {
        cards.push(card(
            "Closing balance",
            balance.closing,
            format!("Opening balance {}", report.amount(balance.opening)),
        ));
    }
    let note = dates(report)
        .or_else(|| Some(format!("{} by {}", plural(report.groups.len() as u64, "group"), report.group_by.as_ref()?)));
    let note = note.unwrap_or_else(|| plural(report.columns.len() as u64, "column"));
    cards.push(Card { label: "Rows".into(), value: count(report.rows), cell: Cell::Count(report.rows), note });
    if let Some((comparison, value)) = report
        .comparison
        .as_ref()
        .and_then(|comparison| Some((comparison, comparison.figures.value?)))
        .filter(|&(_, value)| cards.len() < 4 && Some(value) != report.value)
    {
        let span = comparison.span();
        let note =
            comparison.figures.previous.map(|before| format!("{}: {}", span.previous().label(), report.amount(before)));
        cards.insert(cards.len() - 1, card(&span.label(), value, note.unwrap_or_default()));
    }
    cards
}

/// `5 Jan 2024 – 3 Mar 2024`, or `Jan 2024 – Mar 2024` where those are the first days of periods.
fn dates(report: &Report) -> Option<String> {
    let (first, last) = report.first_date.zip(report.last_date)?;
    let unit = report.trend.as_ref().map(|trend| trend.unit);
    let unit = unit
        .filter(|unit| *unit >= PeriodUnit::Month && [first, last].iter().all(|&date| unit.around(date).start == date));
    let label = |start| Span { unit: unit.unwrap_or(PeriodUnit::Day), start }.label().replace(' ', "\u{a0}");
    Some(if first == last { label(first) } else { format!("{} – {}", label(first), label(last)) })
}

fn shown(grouping: &Grouping) -> Shown {
    let (lines, fields) = (grouping.lines(), grouping.fields_shown());
    let size = |line: &Line| grouping.size(&line.slice.figures).map(Decimal::to_f64);
    // Other can dwarf every group, so it has a bar only where it fits their scale.
    let scale = Scale::of(lines.iter().filter(|line| line.class == "group").filter_map(size));
    let row = |line: &Line| ShownRow {
        label: line.slice.key.clone(),
        class: line.class,
        bar: size(line).filter(|&size| line.class != "total" && scale.holds(size)).map(|size| scale.bar(size)),
        cells: fields.iter().map(|&field| grouping.cell(field, &line.slice).show(grouping.report)).collect(),
    };
    Shown {
        title: grouping.title(),
        column: grouping.breakdown.column.clone(),
        headings: fields.iter().map(|&field| grouping.heading(field)).collect(),
        rows: lines.iter().map(row).collect(),
    }
}
