//! One pass over the rows.
//!
//! Each thread takes the next batch and carries it through the stages: the screen, every column, the summary.
//! A stage sees batches in the order of the file, so the result is that of a single thread however the rows are
//! cut, nothing has to be merged, and memory does not grow with the cores.

mod column;
mod counter;
mod screen;
mod summary;
mod totals;
mod turn;

use std::ops::DerefMut;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

pub use column::ColumnTally;
pub use screen::Screen;
pub use summary::{Sum, Summary};
pub use totals::Totals;
use turn::Turn;

use crate::plan::{Plan, Planner, Wish};
use crate::read::{Batch, Row, Rows};
use crate::value::{Day, Decimal};
use crate::{Error, Example};

/// Reading is one stage, so more threads than this would only wait for it.
const MOST_THREADS: usize = 4;

/// Everything that a pass saw.
pub struct Tally {
    pub screen: Screen,
    pub totals: Totals,
    pub columns: Vec<ColumnTally>,
    pub summary: Summary,
}

/// How often something occurred, and the first few places.
#[derive(Clone, Default)]
pub struct Found {
    pub count: u64,
    pub examples: Vec<Example>,
}

impl Found {
    #[inline]
    pub fn note(&mut self, line: u64, text: impl FnOnce() -> String) {
        self.count += 1;
        if self.examples.len() < 5 {
            self.examples.push(Example { line, text: text() });
        }
    }
}

/// A thread's reusable space, with an entry for each row.
#[derive(Default)]
pub struct Parsed {
    /// The measure and the date, handed from their columns to the summary.
    amounts: Vec<Option<Decimal>>,
    days: Vec<Option<Day>>,
    /// The values of the current column, for its counter.
    keys: Vec<Option<u64>>,
}

pub struct Pass<'a> {
    plan: &'a Plan,
    planner: &'a Planner<'a>,
    rules: screen::Rules<'a>,
    screen: Turn<Screen>,
    totals: Turn<Totals>,
    columns: Vec<Turn<ColumnTally>>,
    summary: Turn<Summary>,
}

struct Source<'a> {
    rows: Box<dyn Rows + 'a>,
    batches: u64,
    /// Set once there is nothing more to read, for better or worse.
    end: Option<Result<(), Error>>,
}

impl<'a> Pass<'a> {
    pub fn new(plan: &'a Plan, planner: &'a Planner, is_text: bool) -> Self {
        let column = |(at, &kind)| {
            Turn::new(ColumnTally::new(at, kind, plan.measure == Some(at) || plan.date == Some(at), plan.kinds.len()))
        };
        Self {
            plan,
            planner,
            rules: screen::Rules::new(planner.layout, plan, is_text),
            screen: Turn::new(Screen::default()),
            totals: Turn::new(Totals::new(plan)),
            columns: plan.kinds.iter().enumerate().map(column).collect(),
            summary: Turn::new(Summary::default()),
        }
    }

    /// Tallies the first rows alone, to guess from.
    pub fn sample(self, head: &Batch) -> Tally {
        self.add(0, head, &mut Vec::new(), &mut Parsed::default());
        self.finish()
    }

    /// Tallies every row, in batches of about `size` bytes.
    pub fn run(self, rows: Box<dyn Rows + '_>, size: usize) -> Result<Tally, Error> {
        let source = Mutex::new(Source { rows, batches: 0, end: None });
        let work = |more_to_read: &dyn Fn()| {
            catch_unwind(AssertUnwindSafe(|| self.work(&source, size, more_to_read))).unwrap_or_else(|panic| {
                self.screen.abandon();
                self.totals.abandon();
                self.columns.iter().for_each(Turn::abandon);
                self.summary.abandon();
                resume_unwind(panic)
            });
        };
        std::thread::scope(|scope| {
            work(&|| {
                for _ in 1..std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
                    // Without the extra thread the pass is only slower.
                    let _ = std::thread::Builder::new().name("report".into()).spawn_scoped(scope, || work(&|| ()));
                }
            });
        });
        source.into_inner().unwrap_or_else(PoisonError::into_inner).end.unwrap_or(Ok(()))?;
        Ok(self.finish())
    }

    /// Takes batches until there are none. `more_to_read` is called if the first is not the only one.
    fn work(&self, source: &Mutex<Source>, size: usize, more_to_read: &dyn Fn()) {
        let (mut batch, mut kept, mut parsed) = (Batch::default(), Vec::new(), Parsed::default());
        while let Some(mut reading) = source.lock().ok().filter(|source| source.end.is_none()) {
            match reading.rows.fill(&mut batch, size) {
                Ok(true) if reading.batches == 0 => more_to_read(),
                Ok(true) => {}
                Ok(false) => reading.end = Some(Ok(())),
                Err(error) => return reading.end = Some(Err(error)),
            }
            let number = reading.batches;
            reading.batches += 1;
            drop(reading);
            if !self.add(number, &batch, &mut kept, &mut parsed)
                && let Wish::Column(group) = self.planner.group
                && let Ok(mut source) = source.lock()
            {
                source.end = Some(Err(Error::TooManyGroups(self.planner.layout.names[group].clone())));
            }
        }
    }

    /// Carries a batch through every stage. Returns whether the groups are still within their limits.
    fn add(&self, number: u64, batch: &Batch, kept: &mut Vec<Row>, parsed: &mut Parsed) -> bool {
        let labels = totals::labelled_rows(batch);
        let suspects = self.screen.take(number).sort(&self.rules, batch, &labels, kept);
        let mut totals = self.totals.take(number);
        let columns = self.columns.iter().map(|column| column.take(number));
        if suspects.is_empty() {
            totals.passed(kept.len());
            drop(totals);
            self.add_cells(batch, kept, columns, parsed);
            return self.summary.take(number).add(self.plan, batch, kept, parsed);
        }
        // A possible total is judged by the sums of all rows above it, so this batch holds every stage at once.
        let mut columns: Vec<_> = columns.collect();
        let mut summary = self.summary.take(number);
        let mut from = 0;
        for suspect in suspects.iter().map(Some).chain([None]) {
            let rows = &kept[from..suspect.map_or(kept.len(), |suspect| suspect.at)];
            self.add_cells(batch, rows, columns.iter_mut().map(|column| &mut **column), parsed);
            summary.add(self.plan, batch, rows, parsed);
            totals.passed(rows.len());
            if let Some(suspect) = suspect {
                from = suspect.at + usize::from(totals.judge(batch, kept[suspect.at], suspect.claim, &columns));
            }
        }
        !summary.too_many_groups
    }

    fn add_cells(
        &self,
        batch: &Batch,
        rows: &[Row],
        columns: impl Iterator<Item = impl DerefMut<Target = ColumnTally>>,
        parsed: &mut Parsed,
    ) {
        parsed.amounts.clear();
        parsed.days.clear();
        columns.for_each(|mut column| column.add(batch, rows, parsed));
    }

    fn finish(self) -> Tally {
        Tally {
            screen: self.screen.into_inner(),
            totals: self.totals.into_inner(),
            columns: self.columns.into_iter().map(Turn::into_inner).collect(),
            summary: self.summary.into_inner(),
        }
    }
}
