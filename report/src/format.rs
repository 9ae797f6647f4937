//! Figures as people read them.

pub(crate) use crate::read::clip;
use jiff::civil::Date;

use crate::{ColumnType, Decimal, Example, LargeRow, Period, Report};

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

impl Example {
    /// `12`, or `12 of March`
    pub fn place(&self) -> String {
        place(self.line, self.part.as_deref())
    }
}

impl LargeRow {
    /// `12`, or `12 of March`
    pub fn place(&self) -> String {
        place(self.line, self.part.as_deref())
    }
}

fn place(line: u64, part: Option<&str>) -> String {
    part.map_or(line.to_string(), |part| format!("{line} of {part}"))
}

impl Period {
    /// Why the period cannot be compared with the others.
    pub fn remark(&self) -> Option<&'static str> {
        if self.figures.count == 0 { Some("no rows") } else { self.partial.then_some("partial") }
    }
}

impl Report {
    /// A figure of the measure, with its usual decimals.
    pub fn figure(&self, value: Decimal) -> String {
        number(self.shown(value))
    }

    /// The same with its currency or unit.
    pub fn amount(&self, value: Decimal) -> String {
        amount(self.shown(value), self.unit.as_deref())
    }

    pub(crate) fn shown(&self, value: Decimal) -> Decimal {
        self.decimals.map_or(value, |places| value.rounded(places).padded(places))
    }
}

/// How far `now` is from `before` as a fraction of it, where that means something: both are on one side of zero.
pub(crate) fn growth(now: Decimal, before: Decimal) -> Option<f64> {
    let same_side = now.is_zero() || now.is_negative() == before.is_negative();
    (same_side && !before.is_zero()).then(|| now.to_f64() / before.to_f64() - 1.0)
}

/// `a`, `a and b`, `a, b and c`, or the first few and how many more.
pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 5;
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > MOST {
        let more = items.split_off(MOST - 1).len();
        items.push(format!("{} more", count(more as u64)));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

pub(crate) fn quoted(name: impl AsRef<str>) -> String {
    format!("“{}”", clip(name.as_ref().as_bytes(), 60))
}
