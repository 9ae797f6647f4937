//! Which column would a person pick for each role?

use std::cmp::Reverse;

use super::arithmetic::Sample;
use super::names::{BUDGET, CANCELLED, Name, Sense};
use super::wishes::Wish;
use super::{Dating, Evidence, Key, Kind, Profile, Shape, Study, headings};
use crate::value::{date, number};
use crate::{Summary, limits};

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

/// Points for being filled, in steps so that the first rows usually give the same answer as all of them.
fn fullness(filled: u64, rows: u64) -> i32 {
    match filled * 10 / rows.max(1) {
        0 => -40,
        1..=4 => -15,
        5..=7 => -5,
        _ => 0,
    }
}

fn add_up<const N: usize>(points: [(bool, i32); N]) -> i32 {
    points.into_iter().filter(|(applies, _)| *applies).map(|(_, points)| points).sum()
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

pub fn dating(study: &Study, shape: &Shape, evidence: &Evidence) -> Option<Dating> {
    match study.wishes.date {
        Wish::This(column) => return Some(Dating::Column(column)),
        Wish::None => return None,
        Wish::Any => {}
    }
    let all = 0..shape.kinds.len();
    let points = |&at: &usize| {
        let column = &evidence.columns[at];
        let filled = fullness(evidence.rows - column.seen.blanks, evidence.rows);
        filled + add_up([(column.distinct > 1, 10), (study.names[at].has(Sense::SideDate), -8)])
    };
    let dates = all.clone().filter(|&at| matches!(shape.kinds[at], Kind::Date { .. }));
    if let Some(column) = dates.rev().max_by_key(points) {
        return Some(Dating::Column(column));
    }
    let months_of = |at: usize| -> Option<Vec<u32>> {
        evidence.columns[at].few.iter().map(|value| date::month_of(value.trim_end_matches('.').as_bytes())).collect()
    };
    let is_period = |at: usize| study.names[at].ends_with(Sense::Period) && study.names[at].words.len() <= 2;
    let holds = |at: usize, least, most| {
        shape.kinds[at] != Kind::Duration
            && evidence.columns[at].is_within(least, most)
            && evidence.columns[at].is_whole()
    };
    let is_birth = |at: usize| study.names[at].has(Sense::SideDate) || study.names[at].says("model release");
    let year = all.clone().find(|&at| is_period(at) && !is_birth(at) && holds(at, 1700.0, 2199.0));
    let named = all.clone().find_map(|at| Some((at, months_of(at).filter(|months| months.len() > 1)?)));
    let numbered = |&at: &usize| study.names[at].says("month monat mois mes mese mês maand") && holds(at, 1.0, 12.0);
    let month = named.as_ref().map(|named| named.0).or_else(|| year.and(all.clone().find(numbered)));
    let in_order = |months: &[u32]| months.windows(2).all(|pair| pair[1] == pair[0] % 12 + 1);
    let first_month = named.filter(|(_, months)| year.is_none() && in_order(months)).map_or(1, |(_, months)| months[0]);
    if month.is_some() || year.is_some_and(|year| evidence.columns[year].distinct > 1) {
        return Some(Dating::Split { year, month, first_month });
    }
    headings::of_parts(study).map(Dating::Parts)
}

/// Two categories, and a column of names. A tie goes by the columns' names, so their order plays no part.
pub fn breakdowns(study: &Study, shape: &Shape, sample: &Sample, evidence: &Evidence) -> Vec<Key> {
    if let Wish::This(keys) = &study.wishes.groups {
        return keys.clone();
    }
    let distinct = |at: usize| evidence.columns[at].distinct;
    let mut ranked: Vec<(i32, usize)> =
        (0..shape.kinds.len()).filter_map(|at| Some((group_points(study, shape, at, evidence)?, at))).collect();
    ranked.sort_by_key(|&(points, at)| (Reverse(points), study.name(at)));

    let mut chosen = Vec::from_iter(ranked.first().map(|&(_, at)| at));
    let is_new = |at: usize, chosen: &[usize]| {
        shape.kinds[at] == Kind::Text
            && distinct(at) > 1
            && chosen.iter().all(|&other| other != at && !sample.are_twins(at, other))
    };
    let is_category = |&&(points, at): &&(i32, usize)| {
        points > 0 && distinct(at) <= 1_000 && distinct(at) * 2 <= evidence.rows && is_new(at, &chosen)
    };
    chosen.extend(ranked.iter().find(is_category).map(|&(_, at)| at));
    let names_things = |&&(points, at): &&(i32, usize)| {
        let (name, column) = (&study.names[at], &evidence.columns[at]);
        let repeats = distinct(at) * 10 <= (evidence.rows - column.seen.blanks) * 9;
        let is_party = name.has(Sense::Party) && (repeats || evidence.rows > 100);
        (is_party
            || (repeats
                && points > -10
                && !name.is_id()
                && (!study.holds_codes(at) || distinct(at) * 5 <= evidence.rows)))
            && is_new(at, &chosen)
    };
    let size = |&&(_, at): &&(i32, usize)| {
        (!study.names[at].is_id(), !study.names[at].has(Sense::Prose), distinct(at), Reverse(study.name(at)))
    };
    chosen.extend(ranked.iter().filter(names_things).max_by_key(size).map(|&(_, at)| at));
    chosen.into_iter().map(Key::Column).collect()
}

/// `None` for a column whose breakdown would say nothing.
fn group_points(study: &Study, shape: &Shape, at: usize, evidence: &Evidence) -> Option<i32> {
    let (name, column, rows) = (&study.names[at], &evidence.columns[at], evidence.rows);
    let (distinct, filled) = (column.distinct, rows - column.seen.blanks);
    let unique = distinct * 10 > filled * 9;
    // Estimates are a little off, so stay inside a breakdown's half of the limits.
    let names = column.bytes.min(distinct * column.longest);
    let fits = distinct * 21 <= limits::GROUPS as u64 * 10 && names * 21 <= limits::GROUP_NAME_BYTES as u64 * 10;
    let tells_the_measure = shape.measure.as_ref().is_some_and(|measure| measure.scenario_column() == Some(at));
    let dates = matches!(shape.dating, Some(Dating::Split { year, month, .. }) if [year, month].contains(&Some(at)));
    let base = match shape.kinds[at] {
        _ if distinct == 0 || !fits || (unique && shape.measure.is_none()) => return None,
        _ if tells_the_measure || shape.measured().contains(&at) || study.wishes.pins(Key::Column(at)) => return None,
        Kind::Text if column.seen.durations * 2 > filled => return None,
        Kind::Text if distinct == 1 => -90,
        Kind::Text if dates || shape.currency == Some(Key::Column(at)) => -40,
        Kind::Text => 0,
        Kind::Number(_) if distinct > 1 && !unique && shape.roles[at] == Role::Label && column.is_whole() => -45,
        _ => return None,
    };
    let variety = match distinct {
        0..=2 => 18,
        3..=12 => 30,
        13..=30 => 26,
        31..=100 => 20,
        101..=1000 => 5,
        _ => -10,
    };
    let signs = shape.formula().is_some_and(|formula| formula.sign_column() == Some(at));
    let points = add_up([
        (name.has(Sense::Category), 22),
        (name.has(Sense::Party) && !name.has(Sense::Category), 12),
        (name.has(Sense::Prose), -20),
        (name.is_id() || (name.ends_with(Sense::Thing) && distinct * 4 > filled && distinct > 12), -18),
        (name.says("category region department"), 2),
        (name.says("account") && !name.is_id() && distinct <= 100, 12),
        (name.has(Sense::Currency) || name.has(Sense::Date), -15),
        (name.says("status"), -5),
        (signs && distinct == 2, -45),
        (unique, if shape.summary == Summary::Sum { -15 } else { -25 }),
        (column.bytes / filled.max(1) > 60, -25),
    ]);
    Some(base + variety + points + fullness(filled, rows))
}

/// What tells the measure's currencies apart, where there are several.
pub fn currency(study: &Study, shape: &Shape, evidence: &Evidence) -> Option<Key> {
    let measured = shape.measured();
    let signs =
        measured.iter().flat_map(|&at| evidence.columns[at].seen.units()).filter(|&unit| number::is_currency(unit));
    let mut signs = signs.map(currency_name);
    match signs.next() {
        _ if study.overrides.add_currencies => None,
        Some(first) if signs.any(|other| other != first) => Some(Key::Currency),
        _ => currency_column(study, shape, evidence).filter(|&at| evidence.columns[at].distinct > 1).map(Key::Column),
    }
}

/// One name for a currency's sign and its code.
pub fn currency_name(unit: u8) -> &'static str {
    match number::unit_name(unit) {
        "USD" | "US$" => "$",
        "EUR" => "€",
        "GBP" => "£",
        "JPY" | "￥" | "円" => "¥",
        "INR" => "₹",
        "kr." | "Kr" => "kr",
        name => name,
    }
}

/// The column that names the measure's currency: the nearest, unless the names say that it belongs to another amount.
pub fn currency_column(study: &Study, shape: &Shape, evidence: &Evidence) -> Option<usize> {
    let &measured = shape.measured().last()?;
    let name = &study.names[measured];
    let names_its_own =
        name.words.iter().any(|word| word.len() == 3 && number::currency(&word.to_uppercase()).is_some());
    let is_converted = names_its_own || name.says("$ £ € base home converted reporting functional");
    let is_no_money = shape.kinds[measured] == Kind::Duration || (name.has(Sense::Quantity) && !name.is_money());
    let is_no_money = (is_no_money || shape.roles[measured] == Role::Level) && shape.measured().len() == 1;
    let holds_currencies = |&at: &usize| {
        let (own, few) = (&study.names[at], &evidence.columns[at].few);
        let known = few.iter().filter(|value| number::currency(&value.to_uppercase()).is_some()).count();
        let looks = known * 2 > few.len() && few.iter().all(|value| value.chars().count() <= 4);
        shape.kinds[at] == Kind::Text
            && !few.is_empty()
            && (looks || own.ends_with(Sense::Currency) || (own.has(Sense::Currency) && own.is_id()))
            && (!own.is_foreign() || name.is_foreign())
    };
    let columns = (0..shape.kinds.len()).filter(holds_currencies);
    columns.min_by_key(|&at| (at.abs_diff(measured), at < measured)).filter(|_| !is_converted && !is_no_money)
}

/// Whether `value` in the column called `name` says that a row did not happen.
pub fn is_cancelled(name: &Name, value: &str) -> bool {
    let value_name = Name::new(value);
    let marked = name.says(CANCELLED) && name.words.len() <= 2 && value_name.says("yes y true x ja oui sí si");
    marked || (value_name.says(CANCELLED) && value_name.words.len() <= 3 && !value_name.says("not no non nicht"))
}

/// The column that marks rows as cancelled, or that may do so further down.
pub fn status(study: &Study, shape: &Shape, evidence: &Evidence) -> Option<usize> {
    let candidates = (0..shape.kinds.len())
        .filter(|&at| (1..=20).contains(&evidence.columns[at].few.len()) && !study.names[at].has(Sense::Prose));
    let marks = |&at: &usize| evidence.columns[at].few.iter().any(|value| is_cancelled(&study.names[at], value));
    let is_status = |&at: &usize| study.names[at].says("status");
    candidates.clone().filter(marks).max_by_key(is_status).or_else(|| candidates.into_iter().find(is_status))
}

/// The column that tells rows apart. One that did so in the first rows stays, so that its repeats can be counted.
pub fn id(study: &Study, shape: &Shape, before: Option<usize>, evidence: &Evidence) -> Option<usize> {
    let identifies = |&at: &usize| {
        let (name, column) = (&study.names[at], &evidence.columns[at]);
        let is_code = || match shape.kinds[at] {
            Kind::Text => column.longest <= 40 && column.seen.durations == 0 && study.holds_codes(at),
            _ => column.is_whole() && !column.is_within(1700.0, 2199.0) || name.is_id() || name.ends_with(Sense::Thing),
        };
        shape.roles[at] == Role::Label
            && !matches!(shape.kinds[at], Kind::Date { .. })
            && column.seen.blanks * 10 <= evidence.rows
            && column.distinct * 5 >= evidence.rows * 2
            && column.is_whole()
            && is_code()
    };
    let candidates = (0..shape.kinds.len()).filter(identifies);
    match before {
        Some(column) if !evidence.is_sample => Some(column),
        _ if !evidence.is_sample && evidence.rows > 50_000 => None,
        _ => candidates.rev().max_by_key(|&at| evidence.columns[at].distinct),
    }
}

impl Study<'_> {
    /// Whether a column's first cells look like `INV-1001`: one word, with a digit in it.
    pub(super) fn holds_codes(&self, column: usize) -> bool {
        let head = &self.source.head;
        let rows = head.rows.iter().filter(|row| row.line >= self.layout.first_line).take(50);
        let cells = rows.map(|&row| head.cell(row, column)).filter(|cell| !cell.is_empty());
        let codes = cells.clone().filter(|cell| cell.iter().any(u8::is_ascii_digit) && !cell.contains(&b' '));
        codes.count() * 10 > cells.count() * 8
    }
}
