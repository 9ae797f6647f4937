//! A stretch of the calendar: a day, a week, a month, a quarter or a year.

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PeriodUnit {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl PeriodUnit {
    pub fn name(self) -> &'static str {
        ["day", "week", "month", "quarter", "year"][self as usize]
    }

    /// The span of this length that holds `date`. Weeks start on Monday.
    pub fn around(self, date: Date) -> Span {
        let start = match self {
            Self::Day => date,
            Self::Week => date - i64::from(date.weekday().to_monday_zero_offset()).days(),
            Self::Month => date.first_of_month(),
            Self::Quarter => date.first_of_month() - i64::from((date.month() - 1) % 3).months(),
            Self::Year => date.first_of_year(),
        };
        Span { unit: self, start }
    }

    fn length(self) -> jiff::Span {
        [1.day(), 1.week(), 1.month(), 3.months(), 1.year()][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub unit: PeriodUnit,
    pub start: Date,
}

impl Span {
    pub fn next(self) -> Self {
        Self { start: self.start.saturating_add(self.unit.length()), ..self }
    }

    pub fn previous(self) -> Self {
        Self { start: self.start.saturating_sub(self.unit.length()), ..self }
    }

    pub fn year_ago(self) -> Self {
        Self { start: self.start.saturating_sub(1.year()), ..self }
    }

    /// This one, the one before, and the same one a year before.
    pub fn compared(self) -> [Self; 3] {
        [self, self.previous(), self.year_ago()]
    }

    pub fn holds(self, date: Date) -> bool {
        (self.start..self.next().start).contains(&date)
    }

    /// Whether the file gave its year. See [`crate::Comparison::period`].
    pub fn has_year(self) -> bool {
        self.start.year() > 1000
    }

    /// `Week of 1 Jan 2024`, `Jan 2024`, `Q1 2024`
    pub fn label(self) -> String {
        self.spelled(["%-d %b", "Week of %-d %b", "%b", "Q%q", ""])
    }

    /// The same for a sentence: `January 2024`.
    pub fn in_words(self) -> String {
        self.spelled(["%-d %B", "the week of %-d %B", "%B", "Q%q", ""])
    }

    /// As the `period` option spells it.
    pub fn option(self) -> String {
        self.start.strftime(["%Y-%m", "%Y-%m", "%Y-%m", "%Y-Q%q", "%Y"][self.unit as usize]).to_string()
    }

    fn spelled(self, patterns: [&str; 5]) -> String {
        let year = if self.has_year() { self.start.year().to_string() } else { String::new() };
        format!("{} {year}", self.start.strftime(patterns[self.unit as usize])).trim().into()
    }
}
