//! The finished report. Its JSON is `report.json`, a stored format: a new field needs a default.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Decimal, Options};

/// Everything that the page, the downloads and the summary show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub file_name: String,
    /// Data rows: titles, the header, blank rows, totals and notes are not counted.
    pub rows: u64,
    pub group_by: Option<String>,
    pub measure: Option<String>,
    pub date: Option<String>,
    /// The exact sum of the measure.
    pub total: Option<String>,
    /// The sum of the positive values, where signs are mixed.
    pub gross: Option<Decimal>,
    /// The sum of the negative values, where signs are mixed.
    pub credits: Option<Decimal>,
    /// Rows that have a number in the measure. Averages divide by it.
    pub values: u64,
    /// The currency or unit, where the measure's cells name exactly one.
    pub unit: Option<String>,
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
    /// The rows whose grouping column is blank.
    pub blank_group: Option<Figures>,
    /// Every group, by signed sum and then by count, largest first.
    pub groups: Vec<Group>,
}

impl Report {
    /// The figures of the whole table.
    pub fn overall(&self) -> Figures {
        let sum = self.total.as_deref().and_then(|total| total.parse().ok());
        Figures { count: self.rows, values: self.values, sum }
    }
}

/// The size of a set of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub count: u64,
    /// The rows that have a number in the measure.
    pub values: u64,
    /// `None` in a report that only counts rows.
    pub sum: Option<Decimal>,
}

impl Figures {
    /// The mean of the values, rounded to the sum's decimal places and at least two.
    pub fn average(&self) -> Option<Decimal> {
        self.sum?.divided_by(self.values)
    }

    /// What charts and shares go by: the sum, or else the count.
    pub fn size(&self) -> Decimal {
        self.sum.unwrap_or(Decimal::new(self.count.into(), 0))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub key: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    pub unit: PeriodUnit,
    /// Every period from the first date to the last; a gap has a count of 0.
    pub periods: Vec<Period>,
}

impl Trend {
    /// The full period before the latest full one, and that one.
    pub fn latest_pair(&self) -> Option<(&Period, &Period)> {
        let mut full = self.periods.iter().rev().filter(|period| !period.partial);
        let latest = full.next()?;
        Some((full.next()?, latest))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PeriodUnit {
    Day,
    Week,
    Month,
    Year,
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
    pub commonest: Vec<Common>,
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
    /// The overrides of this report, with the one that differs.
    pub options: Options,
}
