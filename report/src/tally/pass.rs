//! Carries each batch through the stages, and gathers what they saw.

use super::amounts::{self, Counted, Sum};
use super::column::{ColumnTally, Needs, Parsed};
use super::facts::Facts;
use super::rules::Rules;
use super::screen::{Screen, Screened};
use super::turn::Turn;
use super::witness::Witness;
use super::{Focus, Groups, Overall, Repeats, Tally, threads};
use crate::read::{Batch, Row};
use crate::shape::{Dating, Evidence, Formula, Key, Shape, Study, year_of_table};
use crate::value::{Day, Decimal};
use crate::{Error, limits};

/// Sums of a group in a month that the keys with many groups have room for together. Each takes 32 bytes.
const MONTHLY_SUMS: usize = 760_000;

pub struct Pass<'a> {
    study: &'a Study<'a>,
    shape: &'a Shape,
    rules: Rules<'a>,
    measured: Vec<usize>,
    /// The columns whose numbers the witness needs.
    witnessed: Vec<usize>,
    usual_year: u32,
    screen: Turn<Screen>,
    /// Under a filter, the columns of all rows, from which the shape is decided. So a filter never changes that.
    unfiltered: Vec<Turn<ColumnTally>>,
    columns: Vec<Turn<ColumnTally>>,
    witness: Turn<Witness>,
    /// With the amount that the filter left out.
    counted: Turn<(Counted, Sum)>,
    repeats: Turn<Repeats>,
    overall: Turn<Overall>,
    keys: Vec<(Key, Turn<Groups>)>,
}

/// A thread's reusable space.
#[derive(Default)]
struct Scratch {
    screened: Screened,
    kept: Vec<Row>,
    parsed: Parsed,
    /// The numbers of the data rows and the totals together.
    with_totals: Parsed,
    amounts: Vec<Sum>,
    beside: Vec<Sum>,
    days: Vec<Option<Day>>,
    currencies: Vec<u32>,
}

impl<'a> Pass<'a> {
    pub fn new(study: &'a Study, shape: &'a Shape, focus: Option<&Focus>) -> Self {
        let (parts, keys, measured) = (study.source.parts.len(), shape.keys(), shape.measured());
        let witness = Witness::new(shape, parts);
        let witnessed = [measured.clone(), witness.columns(shape)].concat();
        let beside = shape.measure.iter().flat_map(|measure| &measure.beside).flat_map(|beside| beside.1.columns());
        let valued: Vec<usize> = witnessed.iter().copied().chain(beside).chain(shape.date_column()).collect();
        // Breakdowns that were asked for share the limits. Of the others, no more than two can be large.
        let sharing = if study.wishes.names_groups() { shape.breakdowns.len().max(1) } else { 2 };
        let column = |at: usize, grouped: bool| {
            let groups = (grouped && keys.contains(&Key::Column(at)))
                .then_some((limits::GROUPS / sharing, limits::GROUP_NAME_BYTES / sharing));
            let needs = Needs { cells: valued.contains(&at) || shape.id == Some(at) || groups.is_some(), groups };
            Turn::new(ColumnTally::new(shape, at, needs, measured.contains(&at) || shape.date_column() == Some(at)))
        };
        let groups = |(at, &key): (usize, &Key)| {
            let room = MONTHLY_SUMS / if shape.crowded.contains(&key) { shape.crowded.len() } else { 10 };
            let focus = focus.filter(|focus| focus.keys.contains(&at)).map(|focus| focus.period);
            (key, Turn::new(Groups::new(shape.dating.is_some(), room, study.period(), focus)))
        };
        let all = 0..shape.kinds.len();
        Self {
            study,
            shape,
            rules: Rules::new(study, shape),
            usual_year: year_of_table(study),
            screen: Turn::new(Screen::default()),
            unfiltered: all
                .clone()
                .filter(|_| !study.wishes.conditions.is_empty())
                .map(|at| column(at, false))
                .collect(),
            columns: all.map(|at| column(at, true)).collect(),
            witness: Turn::new(witness),
            counted: Turn::new(Default::default()),
            repeats: Turn::new(Repeats::default()),
            overall: Turn::new(Overall::new(shape, parts)),
            keys: keys.iter().enumerate().map(groups).collect(),
            measured,
            witnessed,
        }
    }

    /// Tallies the first rows alone, to propose a shape from.
    pub fn sample(self) -> Tally {
        // Too many groups for the first rows are too many for the whole file, which says so.
        let _ = self.add(0, &self.study.source.head, &mut Scratch::default());
        let mut tally = self.finish();
        tally.evidence.is_sample = true;
        tally
    }

    /// Tallies every row, in batches of about `size` bytes.
    pub fn run(self, size: Option<usize>) -> Result<Tally, Error> {
        // A batch should stay in a core's cache, yet give each column of a wide table a run of rows.
        let size = size.unwrap_or(self.shape.kinds.len().clamp(32, 128) << 13).max(1);
        let rows = self.study.source.rows(&self.shape.parts);
        threads::share(rows, size, |number, batch, scratch| self.add(number, batch, scratch), || self.abandon())?;
        Ok(self.finish())
    }

    /// Carries a batch through every stage. It does so even on an error, since later batches wait for their turn.
    fn add(&self, number: u64, batch: &Batch, scratch: &mut Scratch) -> Result<(), Error> {
        let Scratch { screened, kept, parsed, with_totals, amounts, beside, days, currencies } = scratch;
        let (shape, formula, conditions) = (self.shape, self.shape.formula(), &self.study.wishes.conditions);
        self.screen.take(number).sort(&self.rules, batch, screened);
        let mut rows = &screened.data[..];
        let first_columns = if conditions.is_empty() { &self.columns } else { &self.unfiltered };
        first_columns.iter().for_each(|column| parsed.add(&mut column.take(number), batch, rows));

        if screened.has_totals() {
            with_totals.read_numbers(shape, &self.witnessed, batch, screened.with_totals());
        }
        let witnessed = if screened.has_totals() { &*with_totals } else { &*parsed };
        let mut fit = amounts::work_out(formula, batch, screened.with_totals(), witnessed, amounts);
        let mut witness = self.witness.take(number);
        witness.add(shape, &self.rules.detector, batch, screened, witnessed, amounts);
        if self.study.source.parts.len() > 1 {
            witness.add_days(rows, amounts::days(shape, self.usual_year, batch, rows, parsed, days));
        }
        drop(witness);

        if screened.has_totals() {
            fit = amounts::work_out(formula, batch, rows, parsed, amounts);
        }
        let scenario = shape.measure.as_ref().and_then(|measure| measure.scenario.as_ref());
        if let Some((column, [actual, _])) = scenario {
            amounts::keep_only(amounts, batch, rows, *column, actual);
        }
        let mut counted = self.counted.take(number);
        if !conditions.is_empty() {
            kept.clear();
            let mut each = rows.iter();
            amounts.retain(|amount| {
                let row = each.next().filter(|&&row| {
                    conditions.iter().all(|condition| amounts::meets(condition, &self.measured, batch, row))
                });
                kept.extend(row);
                fit &= row.is_some() || counted.1.add(amount);
                row.is_some()
            });
            rows = kept;
        }
        if let Some(&Formula::OncePer { id, .. }) = formula {
            counted.0.once(amounts, batch, rows, id);
        }
        drop(counted);
        if !conditions.is_empty() {
            self.columns.iter().for_each(|column| parsed.add(&mut column.take(number), batch, rows));
        }

        if let Some((_, formula)) = shape.measure.as_ref().and_then(|measure| measure.beside.as_ref()) {
            fit &= amounts::work_out(Some(formula), batch, rows, parsed, beside);
            scenario
                .into_iter()
                .for_each(|(column, [_, budget])| amounts::keep_only(beside, batch, rows, *column, budget));
        }
        if self.keys.iter().any(|(key, _)| *key == Key::Currency) {
            currencies.clear();
            currencies.extend(rows.iter().map(|&row| u32::from(amounts::currency(&self.measured, batch, row))));
        }
        let ids = |(key, _): &(Key, _)| {
            if let Key::Column(at) = *key { &parsed.columns[at].ids[..] } else { &currencies[..] }
        };
        let facts = Facts {
            rows,
            amounts,
            fit,
            beside,
            days: amounts::days(shape, self.usual_year, batch, rows, parsed, days),
            periods: self.periods(parsed),
            has_scenarios: scenario.is_some(),
            groups: self.keys.iter().map(ids).collect(),
        };
        self.add_facts(number, batch, &facts, shape.id.map_or(&[], |id| &parsed.columns[id].keys))
    }

    fn periods<'p>(&self, parsed: &'p Parsed) -> Vec<(Day, &'p [Option<Decimal>], bool)> {
        let (Some(Formula::Periods { columns, added }), Some(Dating::Headers)) =
            (self.shape.formula(), &self.shape.dating)
        else {
            return Vec::new();
        };
        let period = |(at, &(column, day)): (usize, &(usize, Day))| {
            (day, parsed.numbers(column), *added || at + 1 == columns.len())
        };
        columns.iter().enumerate().map(period).collect()
    }

    fn add_facts(&self, number: u64, batch: &Batch, facts: &Facts, ids: &[Option<u64>]) -> Result<(), Error> {
        self.repeats.take(number).add(batch, facts.rows, ids, facts.amounts);
        self.overall.take(number).add(self.shape, batch, facts);
        let mut result = Ok(());
        for ((key, groups), ids) in self.keys.iter().zip(&facts.groups) {
            groups.take(number).add(ids, facts);
            // The next shape drops a breakdown that nobody asked for.
            if ids.len() < facts.rows.len() && self.study.wishes.names_groups() && self.shape.breakdowns.contains(key) {
                result = Err(Error::TooManyGroups(self.study.key_name(*key).into()));
            }
        }
        result
    }

    /// Lets every thread through every stage, so that none waits for one that has panicked.
    fn abandon(&self) {
        self.screen.abandon();
        self.unfiltered.iter().chain(&self.columns).for_each(Turn::abandon);
        self.witness.abandon();
        self.counted.abandon();
        self.repeats.abandon();
        self.overall.abandon();
        self.keys.iter().for_each(|(_, groups)| groups.abandon());
    }

    fn finish(self) -> Tally {
        let inner = |columns: Vec<Turn<ColumnTally>>| columns.into_iter().map(Turn::into_inner).collect::<Vec<_>>();
        let (unfiltered, columns) = (inner(self.unfiltered), inner(self.columns));
        let (screen, overall, (counted, filtered_out)) =
            (self.screen.into_inner(), self.overall.into_inner(), self.counted.into_inner());
        let evidence = Evidence {
            rows: overall.by_sign.iter().chain([&filtered_out]).map(|sum| u64::from(sum.count)).sum(),
            columns: if unfiltered.is_empty() { &columns } else { &unfiltered }
                .iter()
                .map(ColumnTally::profile)
                .collect(),
            second_table: screen.second_tables.examples.first().map(|(line, _)| *line),
            ..self.witness.into_inner().finish(self.shape)
        };
        let keys = self.keys.into_iter().map(|(key, groups)| (key, groups.into_inner())).collect();
        Tally {
            evidence,
            screen,
            columns,
            overall,
            keys,
            repeats: self.repeats.into_inner(),
            filtered_out,
            forgot_ids: counted.forgot,
        }
    }
}
