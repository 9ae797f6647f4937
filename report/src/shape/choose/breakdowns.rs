//! What the rows are broken down by.

use std::cmp::Reverse;

use super::{Role, add_up, fullness};
use crate::shape::arithmetic::Sample;
use crate::shape::names::Sense;
use crate::shape::wishes::Wish;
use crate::shape::{Dating, Evidence, Key, Kind, Shape, Study};
use crate::{Summary, limits};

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
