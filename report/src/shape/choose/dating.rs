//! Where each row's date comes from.

use super::{add_up, fullness};
use crate::shape::names::Sense;
use crate::shape::wishes::Wish;
use crate::shape::{Dating, Evidence, Kind, Shape, Study, headings};
use crate::value::date;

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
