//! One pass over the rows, under one shape.
//!
//! Each thread takes the next batch and carries it through the stages: the screen, every column, the witness, the
//! overall figures and each key's groups. A stage sees batches in the order of the file, so the result is that of a
//! single thread however the rows are cut, nothing has to be merged, and memory does not grow with the cores.

mod amounts;
mod column;
mod counter;
mod facts;
mod groups;
mod median;
mod overall;
mod pass;
mod repeats;
mod rules;
mod screen;
mod threads;
mod turn;
mod witness;

pub use amounts::Sum;
pub use column::ColumnTally;
pub use groups::{Focus, Groups};
use jiff::civil::Date;
pub use median::median;
pub use overall::{Overall, Point};
pub use pass::Pass;
pub use repeats::Repeats;
pub use screen::Screen;

use crate::shape::calendar::Calendar;
use crate::shape::{Evidence, Key, Study};

/// Everything that a pass saw.
pub struct Tally {
    pub evidence: Evidence,
    pub screen: Screen,
    /// These and all below are of the rows that the filter keeps.
    pub columns: Vec<ColumnTally>,
    pub overall: Overall,
    pub keys: Vec<(Key, Groups)>,
    pub repeats: Repeats,
    pub filtered_out: Sum,
    /// There were too many ids to be sure that each counted once.
    pub forgot_ids: bool,
}

impl Tally {
    /// Every date in order, with its rows.
    pub fn days(&self) -> Vec<(Date, u64)> {
        self.overall.days().map(|(day, tally)| (day.date(), tally.sum.count.into())).collect()
    }

    /// What another pass must keep, if this one had no room for the groups of a period that is compared.
    pub fn missed_periods(&self, study: &Study) -> Option<Focus> {
        let period = study.period().or_else(|| Calendar::of(&self.days())?.latest())?;
        let missed = |&key: &usize| !period.compared().into_iter().all(|span| self.keys[key].1.has(span));
        let keys: Vec<usize> = (0..self.keys.len()).filter(missed).collect();
        (!keys.is_empty() && self.overall.days().next().is_some()).then_some(Focus { period, keys })
    }
}
