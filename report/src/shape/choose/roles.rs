//! What each column is to a sum, and how much it looks like the main figure.

use super::{add_up, fullness};
use crate::shape::names::{BUDGET, Name, Sense};
use crate::shape::{Evidence, Kind, Profile, Study, headings};
use crate::value::number;

/// What a column's values are to a sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Text, dates, and numbers that name things: ids, years, postal codes.
    Label,
    /// Worth summing.
    Amount,
    Price,
    /// A score, a rate or a reading.
    Level,
    Balance,
    /// An order's total, on each of its lines.
    Repeated,
}

/// The roles as far as each column shows on its own. Arithmetic may overrule them.
pub fn roles(study: &Study, kinds: &[Kind], evidence: &Evidence) -> Vec<Role> {
    let dated = kinds.iter().any(|kind| matches!(kind, Kind::Date { .. }));
    // Among lengths and temperatures, a number with an unknown name is one more reading.
    let numeric = || (0..kinds.len()).filter(|&at| kinds[at].is_numeric()).map(|at| &study.names[at]);
    let are_readings = numeric().filter(|name| name.has(Sense::Level) || name.is_score()).count() >= 3
        && !numeric().any(|name| name.is_summable() && !name.has(Sense::Level));
    let role = |at: usize| {
        let (name, column) = (&study.names[at], &evidence.columns[at]);
        let percent = column.seen.units().any(|unit| matches!(number::unit_name(unit), "%" | "°C" | "°F"));
        let rated = [5.0, 7.0, 10.0].iter().any(|&top| column.range.is_some_and(|range| range.1 == top));
        let rated = rated && column.is_within(0.0, 10.0) && column.is_whole() && column.values >= 20;
        match () {
            () if !kinds[at].is_numeric() || column.scale > 24 || is_label(study, at, column) => Role::Label,
            // Balances of different accounts on one day do add up.
            () if name.has(Sense::Balance) && dated => Role::Balance,
            () if name.is_price() => Role::Price,
            () if (percent && !name.has(Sense::Amount)) || name.is_score() || name.has(Sense::Level) => Role::Level,
            () if (rated || are_readings) && !name.is_summable() && headings::year(study.name(at)).is_none() => {
                Role::Level
            }
            () => Role::Amount,
        }
    };
    (0..kinds.len()).map(role).collect()
}

fn is_label(study: &Study, at: usize, column: &Profile) -> bool {
    let (name, Some((low, high))) = (&study.names[at], column.range) else { return column.seen.durations == 0 };
    let (whole, values) = (column.is_whole() && column.seen.units().next().is_none(), column.values as f64);
    let years = whole && column.is_within(1900.0, 2100.0);
    let measures = name.is_summable() || name.is_score() || name.has(Sense::Level) || column.seen.marked > 0;
    if name.is_id() || (years && name.has(Sense::Period)) {
        return true;
    } else if !whole || measures || headings::is_period(study.name(at)) {
        return false;
    }
    let named = [Sense::Thing, Sense::Period, Sense::Date, Sense::Category, Sense::Party]
        .into_iter()
        .any(|sense| name.ends_with(sense));
    let serial = values >= 3.0 && column.distinct as f64 >= values * 0.95 && high - low < values * 1.2;
    let same_length = values >= 3.0 && low >= 10_000.0 && low.log10().floor() == high.log10().floor();
    named || years || serial || same_length
}

/// How much a column looks like the main figure, by its name and its own values.
pub fn measure_points(name: &Name, column: &Profile, role: Role, rows: u64) -> Option<i32> {
    let (low, high) = column.range.or(column.seen.seconds.map(|(least, most)| (least as f64, most as f64)))?;
    let money = name.has(Sense::Amount) || name.has(Sense::Money) || name.has(Sense::Price);
    let by_role = match role {
        Role::Label | Role::Repeated => return None,
        Role::Amount => add_up([
            (name.has(Sense::Amount), 60),
            (money, if name.has(Sense::Amount) { 5 } else { 50 }),
            (name.has(Sense::Quantity) && !name.has(Sense::Minor), if money { -10 } else { 30 }),
            (name.has(Sense::Minor), if money { -25 } else { 20 }),
            (name.has(Sense::Balance), 20),
            (name.says(BUDGET), -15),
            (name.is_foreign(), -10),
            (column.seen.units().any(number::is_currency), 25),
            (column.seen.durations > 0, 10),
        ]),
        Role::Level if name.is_score() => 22,
        Role::Price => 15,
        Role::Level => -8,
        Role::Balance => -12,
    };
    let by_values = add_up([
        (column.scale == 2, 3),
        (low == high && rows > 1, if high == 0.0 { -90 } else { -10 }),
        (low == 0.0 && high == 1.0 && column.is_whole(), -10),
    ]);
    Some(by_role + by_values + fullness(column.values.max(column.seen.numbers), rows))
}
