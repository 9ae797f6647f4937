//! The finished report. Its JSON is `report.json`, a stored format: a new field needs a default.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Decimal, Options, PeriodUnit, Span};

/// Everything that the page, the downloads and the summary show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub file_name: String,
    /// The heading that was asked for.
    pub title: Option<String>,
    /// Data rows: titles, the header, blank rows, totals, notes and what a filter leaves out are not counted.
    pub rows: u64,
    /// The column of the first breakdown.
    pub group_by: Option<String>,
    /// A column, or what was made of several, such as `Credit - Debit`.
    pub measure: Option<String>,
    pub date: Option<String>,
    /// The exact sum of the measure, which for a statement is the net. `None` where no one sum is meaningful.
    pub total: Option<String>,
    /// The sum of the positive values, where signs are mixed: a statement's money in.
    pub gross: Option<Decimal>,
    /// The sum of the negative values, where signs are mixed: a statement's money out.
    pub credits: Option<Decimal>,
    /// The amounts are money in and money out.
    pub statement: bool,
    pub summary: Summary,
    /// The headline under `summary`.
    pub value: Option<Decimal>,
    /// The medians under `summary` come from a sample.
    pub approximate: bool,
    /// Values in the measure. Averages divide by it.
    pub values: u64,
    /// The measure's currency or unit, where the file names exactly one.
    pub unit: Option<String>,
    /// The decimal places that the measure is shown with; the figures here keep them all.
    pub decimals: Option<u32>,
    /// What changed, in words.
    pub sentences: Vec<String>,
    /// What the table was taken to be, in words.
    pub taken_as: Vec<String>,
    pub comparison: Option<Comparison>,
    pub pair: Option<Pair>,
    pub balance: Option<Balance>,
    pub filter: Option<Filter>,
    /// The files or sheets, where there are several.
    pub parts: Vec<Part>,
    pub first_date: Option<Date>,
    pub last_date: Option<Date>,
    /// What may change the headline figures; shown at the top.
    pub warnings: Vec<String>,
    /// Things to check.
    pub checks: Vec<Check>,
    pub reading: Reading,
    /// The readings that the file does not rule out.
    pub alternatives: Vec<Alternative>,
    /// Every sheet of a workbook; none for text.
    pub sheets: Vec<String>,
    pub columns: Vec<Column>,
    pub trend: Option<Trend>,
    pub largest: Option<Largest>,
    pub breakdowns: Vec<Breakdown>,
    /// The rows whose grouping column is blank.
    pub blank_group: Option<Figures>,
    /// Every group of the first breakdown, by signed figure and then by count, largest first.
    pub groups: Vec<Group>,
}

impl Report {
    /// The figures of the whole table.
    pub fn overall(&self) -> Figures {
        let sum = self.total.as_deref().and_then(|total| total.parse().ok());
        Figures {
            count: self.rows,
            values: self.values,
            sum,
            value: self.value.filter(|_| self.summary != Summary::Sum),
        }
    }

    /// The title, or else the file's name.
    pub fn heading(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.file_name)
    }
}

/// What the main figure of a set of rows is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Summary {
    #[default]
    Sum,
    Average,
    Median,
}

impl Summary {
    pub const ALL: [Self; 3] = [Self::Sum, Self::Average, Self::Median];

    pub fn name(self) -> &'static str {
        ["sum", "average", "median"][self as usize]
    }
}

/// The size of a set of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub count: u64,
    /// The rows that have a number in the measure.
    pub values: u64,
    /// `None` where rows are only counted.
    pub sum: Option<Decimal>,
    /// The average or the median, where that is the report's summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Decimal>,
}

impl Figures {
    /// The mean of the values, rounded to the sum's decimal places and at least two.
    pub fn average(&self) -> Option<Decimal> {
        self.sum?.divided_by(self.values)
    }

    /// What charts and rankings go by under `summary`: the average or median, the sum, or else the count.
    pub fn size(&self, summary: Summary) -> Option<Decimal> {
        match self.sum {
            Some(sum) if summary == Summary::Sum => Some(sum),
            None if self.value.is_none() => Some(Decimal::new(self.count.into(), 0)),
            _ => self.value,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub key: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Breakdown {
    pub column: String,
    /// How many groups there are, the blank one aside.
    pub distinct: u64,
    /// The 5,000 groups furthest from zero, in the order of [`Report::groups`].
    pub groups: Vec<Slice>,
    pub blank: Option<Slice>,
    /// The groups are the lines of an account, and stand in the order of the file.
    pub in_file_order: bool,
    /// The first day of each period of [`Slice::by_period`].
    pub periods: Vec<Date>,
}

/// A group of a breakdown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub key: String,
    #[serde(flatten)]
    pub figures: Figures,
    /// Its sum of the other half of [`Report::pair`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beside: Option<Decimal>,
    /// Its figures in the periods of [`Report::comparison`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<Compared>,
    /// Its figure in each month, or quarter or year where the dates are those. The 200 largest groups have them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_period: Vec<Option<Decimal>>,
}

/// A figure in a period, in the one before, and in the same one a year before. `None` where there are no rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    pub value: Option<Decimal>,
    pub previous: Option<Decimal>,
    pub year_ago: Option<Decimal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub unit: PeriodUnit,
    /// Its first day. Months that the file gives no year stand in the years 1 and 2.
    pub period: Date,
    #[serde(flatten)]
    pub figures: Compared,
    /// The groups that moved most on the period before, largest move first.
    pub movers: Vec<Mover>,
    /// The same against the year before.
    pub year_movers: Vec<Mover>,
}

impl Comparison {
    pub fn span(&self) -> Span {
        Span { unit: self.unit, start: self.period }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mover {
    pub column: String,
    pub key: String,
    pub change: Decimal,
    /// `None` for a group that was lost.
    pub value: Option<Decimal>,
    /// `None` for a group that is new.
    pub before: Option<Decimal>,
}

/// What stands beside the measure: the budget beside the actual, or the cost beside the revenue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub name: String,
    pub total: Decimal,
    /// The report's total less this one.
    pub difference: Decimal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub column: String,
    pub opening: Decimal,
    pub closing: Decimal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// In words: `Region is not East`.
    pub text: String,
    pub left_out: Figures,
}

/// One of several files or sheets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
    pub first_date: Option<Date>,
    pub last_date: Option<Date>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    pub unit: PeriodUnit,
    /// Every period from the first date to the last; a gap has a count of 0.
    pub periods: Vec<Period>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub start: Date,
    /// The file's dates begin or end inside this period.
    pub partial: bool,
    #[serde(flatten)]
    pub figures: Figures,
}

/// The ten rows whose measure is furthest from zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Largest {
    /// The names of each row's `cells`.
    pub columns: Vec<String>,
    pub rows: Vec<LargeRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LargeRow {
    /// The file or sheet, where there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    pub line: u64,
    pub value: Decimal,
    pub date: Option<Date>,
    pub cells: Vec<String>,
}

/// One kind of thing to check, and where it occurs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub text: String,
    /// How often it occurs; `examples` holds the first few.
    pub count: u64,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// The file or sheet, where there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    pub line: u64,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// Empty cells and, among numbers and dates, markers such as `N/A`.
    pub blanks: u64,
    pub distinct: u64,
    /// `distinct` is an estimate, and the counts in `commonest` are lower bounds.
    pub estimated: bool,
    /// An exact decimal or an ISO date.
    pub min: Option<String>,
    pub max: Option<String>,
    /// Rounded; `None` for ids, years and the like.
    pub mean: Option<Decimal>,
    /// The exact sum, for a column that is worth summing.
    pub sum: Option<Decimal>,
    pub median: Option<Decimal>,
    /// The median comes from a sample.
    pub median_estimated: bool,
    pub commonest: Vec<Common>,
    /// Values of a text column to filter by: all of up to 100, whatever the report's own filter.
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnType {
    #[default]
    Empty,
    Text,
    Number,
    Date,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Common {
    pub value: String,
    pub count: u64,
}

/// How the file was read, spelled as [`Options`] takes it. What played no part is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The first, where several are one table.
    pub sheet: Option<String>,
    pub encoding: Option<String>,
    pub separator: Option<String>,
    /// 0 where the table has no header.
    pub header_line: u64,
    pub decimal: Option<String>,
    pub date_order: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alternative {
    pub label: String,
    /// It answers a warning. The others turn off a reading that is proven.
    #[serde(default = "yes")]
    pub doubt: bool,
    /// The overrides of this report, with the one that differs.
    pub options: Options,
}

fn yes() -> bool {
    true
}
