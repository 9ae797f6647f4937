//! Each breakdown's groups in order, with their periods and their movers.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::BuildHasher;

use super::{Basis, Notes};
use crate::format::{clip, quoted};
use crate::options::fold;
use crate::shape::calendar::Calendar;
use crate::shape::clues::{Label, label};
use crate::shape::{Found, Key, currency_name};
use crate::tally::{Groups, Point, Sum, Tally};
use crate::value::number;
use crate::{Breakdown, Compared, Decimal, Figures, Group, Mover, PeriodUnit, Report, Slice, Span, Summary};

/// Groups that a breakdown lists, and those of them that it gives by period.
const LISTED: usize = 5_000;
const BY_PERIOD: usize = 200;
/// The latest periods that groups are given by.
const PERIODS: usize = 60;
/// Movers of each breakdown.
const MOVERS: usize = 5;

/// The groups of one key, by their ids. Id 0 is the blank one.
#[derive(Clone, Copy)]
pub struct Keyed<'a> {
    basis: Basis<'a>,
    pub key: Key,
    /// Its place among the keys of the pass.
    place: usize,
    groups: &'a Groups,
}

impl<'a> Keyed<'a> {
    pub fn new(basis: Basis<'a>, key: Key) -> Option<Self> {
        let place = basis.tally.keys.iter().position(|(own, _)| *own == key)?;
        let is_whole = !matches!(key, Key::Column(at) if basis.tally.columns[at].counter.dictionary().is_none());
        is_whole.then_some(Self { basis, key, place, groups: &basis.tally.keys[place].1 })
    }

    /// Those that have rows, but for the blank one.
    pub fn ids(self) -> impl Iterator<Item = u32> {
        (1..self.groups.totals.len() as u32).filter(move |&id| self.sum(id).count > 0)
    }

    pub fn sum(self, id: u32) -> Sum {
        self.groups.totals.get(id as usize).copied().unwrap_or_default()
    }

    fn label(self, id: u32) -> &'a [u8] {
        label_of(self.basis.tally, self.key, id)
    }

    pub fn name(self, id: u32) -> String {
        clip(self.label(id), usize::MAX)
    }

    fn figures(self, sum: &Sum, median: Option<&Decimal>) -> Figures {
        let Basis { shape, scale, .. } = self.basis;
        // In an account, a group of several lines may hold a total and its parts.
        let of_one_kind = if scale.currencies.is_empty() { sum.count <= 1 } else { shape.currency == Some(self.key) };
        if of_one_kind { scale.figures_of_one_kind(sum, median) } else { scale.figures(sum, median) }
    }

    /// Each group's figure in `span`, if it has rows there.
    fn within(self, span: Span) -> impl Fn(u32) -> Option<Decimal> {
        let in_span = |point: &Point| point.day.is_some_and(|day| span.holds(day.date()));
        let medians = self.basis.scale.medians(|point| in_span(point).then_some(point.groups[self.place]));
        let sums = self.groups.within(span);
        move |id| self.figures(&sums(id).filter(|sum| sum.count > 0)?, medians.get(&id)).size(self.basis.shape.summary)
    }
}

fn label_of(tally: &Tally, key: Key, id: u32) -> &[u8] {
    match key {
        Key::Column(at) => tally.columns[at].counter.dictionary().map_or(&[], |names| names.label(id)),
        Key::Currency => currency_name(id as u8).as_bytes(),
    }
}

/// An accent may be one character or two, and a currency has a sign and a code. Such groups are one.
pub fn merge_equal_names(tally: &mut Tally) {
    for place in 0..tally.keys.len() {
        let (key, groups) = &tally.keys[place];
        let (mut first, mut merged) = (HashMap::new(), HashMap::new());
        for id in 1..groups.totals.len() as u32 {
            let label = label_of(tally, *key, id);
            if !label.is_ascii() || (*key == Key::Currency && number::is_currency(id as u8)) {
                let to = *first.entry(clip(label, usize::MAX)).or_insert(id);
                merged.extend((to != id).then_some((id, to)));
            }
        }
        merged.iter().for_each(|(&from, &to)| tally.keys[place].1.merge(from, to));
        let points = tally.overall.points.iter_mut().flat_map(|points| &mut points.items);
        for id in points.filter_map(|point| point.groups.get_mut(place)) {
            *id = merged.get(id).copied().unwrap_or(*id);
        }
    }
}

/// The breakdowns of the report. Amounts in several currencies are broken down by those.
fn reported(basis: Basis<'_>) -> impl Iterator<Item = Keyed<'_>> {
    let Basis { study, shape, scale, .. } = basis;
    let mut keys = shape.breakdowns.clone();
    if let Some(currency) = shape.currency.filter(|_| !scale.currencies.is_empty()) {
        if !study.wishes.names_groups() {
            keys = vec![currency];
        } else if !keys.contains(&currency) {
            keys.push(currency);
        }
    }
    keys.into_iter().filter_map(move |key| Keyed::new(basis, key))
}

/// Every group of the first breakdown, by signed size.
pub fn every_group(basis: Basis) -> Vec<Group> {
    let Some(keyed) = reported(basis).next() else { return Vec::new() };
    let medians = basis.scale.medians(|point| point.in_total.then_some(point.groups[keyed.place]));
    let mut groups = Vec::with_capacity(keyed.ids().count());
    groups.extend(
        keyed.ids().map(|id| Group { key: keyed.name(id), figures: keyed.figures(&keyed.sum(id), medians.get(&id)) }),
    );
    let size = |group: &Group| (group.figures.size(basis.shape.summary), group.figures.count);
    groups.sort_unstable_by(|a, b| size(b).cmp(&size(a)).then_with(|| a.key.cmp(&b.key)));
    groups
}

pub fn add(report: &mut Report, basis: Basis, calendar: Option<&Calendar>, period: Option<Span>) {
    let Basis { study, shape, scale, .. } = basis;
    for keyed in reported(basis) {
        let medians = scale.medians(|point| point.in_total.then_some(point.groups[keyed.place]));
        let figures = |id: u32| keyed.figures(&keyed.sum(id), medians.get(&id));
        let mut ranked: Vec<(Option<Decimal>, u32)> =
            keyed.ids().map(|id| (figures(id).size(shape.summary), id)).collect();
        let by_signed_size =
            |&(size, id): &(Option<Decimal>, u32)| (Reverse((size, keyed.sum(id).count)), keyed.label(id));
        let blank = (keyed.sum(0).count > 0).then(|| figures(0));
        let (column, distinct) = (study.key_name(keyed.key).to_string(), ranked.len() as u64);
        if report.breakdowns.is_empty() {
            (report.group_by, report.blank_group) = (Some(column.clone()), blank);
        }

        let by_size = |&(size, id): &(Option<Decimal>, u32)| (Reverse(size.map(Decimal::abs)), id);
        if ranked.len() > LISTED {
            ranked.select_nth_unstable_by_key(LISTED, by_size);
            ranked.truncate(LISTED);
        }
        ranked.sort_unstable_by_key(by_size);
        let cut = ranked.get(BY_PERIOD).map(by_size);
        let in_file_order = !shape.totals.worked_out.is_empty();
        if in_file_order {
            ranked.sort_unstable_by_key(|&(_, id)| id);
        } else {
            ranked.sort_unstable_by_key(by_signed_size);
        }

        let spans = calendar.map(|calendar| spans(keyed, calendar)).unwrap_or_default();
        let by_period: Vec<_> = spans.iter().map(|&span| keyed.within(span)).collect();
        let compared = period.map(|period| period.compared().map(|span| keyed.within(span)));
        let has_year_ago = report.comparison.as_ref().is_some_and(|comparison| comparison.figures.year_ago.is_some());
        let compare = |id: u32| {
            let [value, previous, year_ago] = compared.as_ref()?;
            Some(Compared { value: value(id), previous: previous(id), year_ago: year_ago(id).filter(|_| has_year_ago) })
        };
        let slice = |id: u32, is_large: bool| Slice {
            key: keyed.name(id),
            figures: figures(id),
            beside: keyed
                .groups
                .beside
                .get(id as usize)
                .filter(|_| report.pair.is_some())
                .map(|beside| scale.amount(beside.sum)),
            compared: compare(id),
            by_period: by_period.iter().filter(|_| is_large).map(|figure| figure(id)).collect(),
        };
        let breakdown = Breakdown {
            groups: ranked.iter().map(|ranked| slice(ranked.1, cut.is_none_or(|cut| by_size(ranked) < cut))).collect(),
            blank: blank.map(|_| slice(0, true)),
            periods: spans.iter().map(|span| scale.start(span.start)).collect(),
            column,
            distinct,
            in_file_order,
        };
        if let Some(comparison) = &mut report.comparison {
            let Compared { previous, year_ago, .. } = comparison.figures;
            let movers = |before: fn(&Compared) -> Option<Decimal>| {
                movers(keyed, &breakdown.column, |id| compare(id).map(|own| (own.value, before(&own))))
            };
            comparison.movers.extend(previous.iter().flat_map(|_| movers(|own| own.previous)));
            comparison.year_movers.extend(year_ago.iter().flat_map(|_| movers(|own| own.year_ago)));
        }
        report.breakdowns.push(breakdown);
    }
    for movers in
        report.comparison.iter_mut().flat_map(|comparison| [&mut comparison.movers, &mut comparison.year_movers])
    {
        movers.sort_by_key(|mover| Reverse(mover.change.abs()));
    }
}

/// The periods that a key's groups are given by, if it has them all.
fn spans(keyed: Keyed, calendar: &Calendar) -> Vec<Span> {
    let unit = calendar.step.max(PeriodUnit::Month);
    let back = std::iter::successors(Some(unit.around(calendar.last)), |span| Some(span.previous()));
    let mut spans: Vec<Span> = back.take_while(|span| span.next().start > calendar.first).take(PERIODS).collect();
    spans.reverse();
    let has_sums = keyed.basis.scale.currencies.is_empty() || keyed.basis.shape.currency == Some(keyed.key);
    if spans.len() > 1 && keyed.groups.has_every_month && has_sums { spans } else { Vec::new() }
}

/// The groups that changed most. `pair` gives a group's figure now and before.
fn movers(keyed: Keyed, column: &str, pair: impl Fn(u32) -> Option<(Option<Decimal>, Option<Decimal>)>) -> Vec<Mover> {
    let change = |id: u32| {
        let (value, before) = pair(id)?;
        // A sum that is gone fell to zero. An average that is gone did not.
        let is_known = keyed.basis.shape.summary == Summary::Sum || (value.is_some() && before.is_some());
        let change = value.unwrap_or_default().checked_sub(before.unwrap_or_default())?;
        (is_known && !change.is_zero()).then_some((change, id))
    };
    let mut changes: Vec<(Decimal, u32)> = keyed.ids().filter_map(change).collect();
    let rank = |&(change, id): &(Decimal, u32)| (Reverse(change.abs()), keyed.label(id));
    if changes.len() > MOVERS {
        changes.select_nth_unstable_by_key(MOVERS, rank);
        changes.truncate(MOVERS);
    }
    changes.sort_unstable_by_key(rank);
    let mover = |(change, id)| {
        pair(id).map(|(value, before)| Mover { column: column.into(), key: keyed.name(id), change, value, before })
    };
    changes.into_iter().filter(|_| keyed.ids().nth(1).is_some()).filter_map(mover).collect()
}

/// Groups that hold the others, that look like one group spelled twice, or whose names are garbled.
pub fn note(notes: &mut Notes) {
    let Basis { shape, .. } = notes.basis;
    let all: Vec<Keyed> = shape.breakdowns.iter().filter_map(|&key| Keyed::new(notes.basis, key)).collect();
    if let Some((keyed, id)) = all.iter().find_map(|&keyed| Some((keyed, sum_of_others(notes.report, keyed)?))) {
        let (column, name) = (notes.basis.study.key_name(keyed.key), keyed.name(id));
        notes.warn(format!(
            "{} looks like a sum of other groups. It is counted like any group, so the total may be too high.",
            quoted(&name)
        ));
        notes.offer(true, format!("Leave out {}", quoted(&name)), |options| {
            options.conditions.push(format!("{column}!={name}"))
        });
    }
    let report = &*notes.report;
    let names = report
        .breakdowns
        .iter()
        .flat_map(|breakdown| &breakdown.groups)
        .map(|group| &group.key)
        .chain(report.columns.iter().map(|column| &column.name));
    if names.into_iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
        notes.warn("Some characters could not be read and show as “\u{fffd}”. Try another encoding.".into());
    }
    if let Some(&first) = all.first() {
        notes.found(false, &look_alike(first), "Some groups differ only in case or spacing. They are shown apart.");
    }
}

/// A group that equals all others together, or one of the largest that is called "World" or "Total".
fn sum_of_others(report: &Report, keyed: Keyed) -> Option<u32> {
    let breakdown =
        report.breakdowns.iter().find(|breakdown| breakdown.column == keyed.basis.study.key_name(keyed.key))?;
    let total = report.overall().sum.filter(|_| report.summary == Summary::Sum && breakdown.distinct > 2)?;
    let is_sum = |slice: &&Slice| {
        let is_ragged = total.to_string().trim_matches(['0', '.', '-']).len() > 4 && !report.statement;
        let is_half = slice.figures.sum.and_then(|sum| sum.checked_add(sum)) == Some(total);
        let name = fold(&slice.key);
        // One row that is called a total has its own warning, and a dated one is a payment to a firm of that name.
        let is_total = label(name.as_bytes(), false) == Label::Total
            && slice.figures.count > 1
            && slice.figures.sum.is_some_and(|sum| sum.to_f64() > total.to_f64() * 0.3);
        (is_half && is_ragged && breakdown.distinct > 3) || is_total || name == "world" || name.ends_with(" total")
    };
    let slice = breakdown.groups.iter().take(3).find(is_sum).filter(|_| keyed.basis.study.options.totals.is_none())?;
    keyed.ids().find(|&id| keyed.label(id) == slice.key.as_bytes())
}

fn look_alike(keyed: Keyed) -> Found {
    let mut found = Found::default();
    let Key::Column(column) = keyed.key else { return found };
    let Some(names) = keyed.basis.tally.columns[column].counter.dictionary() else { return found };
    let hasher = foldhash::quality::FixedState::default();
    let mut folded: Vec<(u64, u32)> =
        keyed.ids().map(|id| (hasher.hash_one(fold(&keyed.name(id)).replace(' ', "")), id)).collect();
    folded.sort_unstable();
    let mut alike: Vec<_> = folded.chunk_by(|a, b| a.0 == b.0).filter(|set| set.len() > 1).collect();
    alike.sort_unstable_by_key(|set| set[1].1);
    for set in alike {
        let spellings = || set.iter().take(4).map(|&(_, id)| quoted(keyed.name(id))).collect::<Vec<_>>().join(" and ");
        found.note(names.first_lines[set[1].1 as usize], spellings);
    }
    found
}
