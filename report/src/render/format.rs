//! Figures as people read them.

pub(crate) use crate::read::clip;
use jiff::civil::Date;

use crate::{ColumnType, Decimal, Period, PeriodUnit};

/// `1,250`
pub fn count(count: u64) -> String {
    number(Decimal::new(count.into(), 0))
}

/// `-1,250.75`, with every digit.
pub fn number(value: Decimal) -> String {
    let mut text = value.to_string();
    let (first, mut at) = (usize::from(value.is_negative()), text.find('.').unwrap_or(text.len()));
    while at > first + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

/// `-$1,250.75` or `12 kg`
pub fn amount(value: Decimal, unit: Option<&str>) -> String {
    match unit {
        None => number(value),
        Some(unit) if unit.ends_with(['$', '£', '€', '¥', '₹']) => {
            format!("{}{unit}{}", if value.is_negative() { "-" } else { "" }, number(value.abs()))
        }
        Some(unit) => format!("{}\u{a0}{unit}", number(value)),
    }
}

/// `1 row` or `1,250 rows`
pub fn plural(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}

/// `5 Jan 2024`
pub fn day(date: Date) -> String {
    date.strftime("%-d %b %Y").to_string()
}

impl ColumnType {
    pub fn name(self) -> &'static str {
        ["empty", "text", "number", "date"][self as usize]
    }
}

impl Period {
    /// Why the period cannot be compared with the others.
    pub fn remark(&self) -> Option<&'static str> {
        if self.figures.count == 0 { Some("no rows") } else { self.partial.then_some("partial") }
    }
}

impl PeriodUnit {
    pub fn name(self) -> &'static str {
        ["day", "week", "month", "year"][self as usize]
    }

    /// `Week of 1 Jan 2024`, `Jan 2024`
    pub fn label(self, period: &Period) -> String {
        let pattern = ["%-d %b %Y", "Week of %-d %b %Y", "%b %Y", "%Y"][self as usize];
        period.start.strftime(pattern).to_string()
    }
}
