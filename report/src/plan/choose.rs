//! Scores a column for each role: what would a person pick? The first column wins a tie.

use super::Kind;
use super::names::{Name, Sense};
use crate::limits;
use crate::tally::ColumnTally;

/// Whether a column's numbers name things (ids, years, postal codes) and do not measure them.
pub fn is_label(name: &Name, column: &ColumnTally) -> bool {
    let Some((low, high)) = column.range() else { return false };
    let (whole, values) = (column.is_whole() && column.seen.units().next().is_none(), column.values as f64);
    let years = whole && low >= 1900.0 && high <= 2100.0;
    if name.is_id() || (years && name.has(Sense::Period)) {
        return true;
    } else if !whole || name.is_summable() || name.has(Sense::Level) || name.year.is_some() {
        return false;
    }
    let named = [Sense::Thing, Sense::Period, Sense::Date, Sense::Category, Sense::Party]
        .into_iter()
        .any(|sense| name.ends_with(sense));
    let serial = values >= 3.0 && column.counter.distinct() as f64 >= values * 0.95 && high - low < values * 1.2;
    let same_length = values >= 3.0 && low >= 10_000.0 && low.log10().floor() == high.log10().floor();
    named || years || serial || same_length
}

/// Points for being filled, in steps so that the first rows usually give the same answer as all of them.
fn fullness(filled: u64, rows: u64) -> i32 {
    match filled * 10 / rows.max(1) {
        0 => -40,
        1..=4 => -15,
        5..=7 => -5,
        _ => 0,
    }
}

/// `None` for a column that is not worth summing.
pub fn measure(name: &Name, column: &ColumnTally, rows: u64) -> Option<i32> {
    let (low, high) = column.range()?;
    let currency = column.seen.units().any(crate::value::number::is_currency);
    let percent = column.seen.units().any(|unit| crate::value::number::unit_name(unit) == "%");
    let level = name.has(Sense::Level) || percent;
    let money = name.has(Sense::Amount) || name.has(Sense::Money);
    // Values like 1e-30 cannot share 38 digits with ordinary ones.
    if is_label(name, column) || column.scale > 24 || (level && !money) {
        return None;
    }
    let points = [
        (name.has(Sense::Amount), 60),
        (name.has(Sense::Money), if name.has(Sense::Amount) { 5 } else { 50 }),
        (name.has(Sense::Quantity) && !name.has(Sense::Minor), if money { -10 } else { 30 }),
        (name.has(Sense::Minor), if money { -25 } else { 20 }),
        (level, -55),
        (currency, 25),
        (column.scale == 2, 3),
        (low == high && rows > 1, if high == 0.0 { -70 } else { -10 }),
        (low == 0.0 && high == 1.0 && column.is_whole(), -10),
    ];
    // Of a column for each year, the latest that is well filled.
    let year = name.year.map_or(0, |year| i32::from(year) - 1899);
    let points: i32 = points.into_iter().filter(|(applies, _)| *applies).map(|(_, points)| points).sum();
    Some((points + fullness(column.values, rows)) * 256 + year)
}

pub fn date(name: &Name, column: &ColumnTally, rows: u64) -> i32 {
    let varies = column.counter.distinct() > 1;
    fullness(column.values, rows) + 10 * i32::from(varies) - 8 * i32::from(name.has(Sense::SideDate))
}

/// `None` for a column whose breakdown would say nothing.
pub fn group(name: &Name, column: &ColumnTally, kind: Kind, rows: u64, summing: bool) -> Option<i32> {
    let (distinct, filled) = (column.counter.distinct(), rows - column.seen.blanks);
    let unique = distinct * 10 > filled * 9;
    let length = column.bytes / filled.max(1);
    // Estimates are a little off, so stay well inside the limits.
    let names = column.bytes.min(distinct * column.longest);
    let fits = distinct * 2 <= limits::GROUPS as u64 && names * 2 <= limits::GROUP_NAME_BYTES as u64;
    let base = match kind {
        _ if distinct == 0 || !fits || (unique && !summing) => return None,
        Kind::Text if distinct == 1 => -90,
        Kind::Text => 0,
        Kind::Number(_) if distinct > 1 && !unique && is_label(name, column) && column.is_whole() => -45,
        _ => return None,
    };
    let variety = match distinct {
        0..=2 => 18,
        3..=30 => 30,
        31..=100 => 20,
        101..=1000 => 5,
        _ => -10,
    };
    let points = [
        (name.has(Sense::Category), 22),
        (name.has(Sense::Party) && !name.has(Sense::Category), 12),
        (name.has(Sense::Prose), -20),
        (name.is_id() || name.ends_with(Sense::Thing) && unique, -18),
        (name.has(Sense::Currency) || name.has(Sense::Date), -15),
        (unique, -15),
        (length > 60, -25),
    ];
    let points: i32 = points.into_iter().filter(|(applies, _)| *applies).map(|(_, points)| points).sum();
    Some(base + variety + points + fullness(filled, rows))
}
