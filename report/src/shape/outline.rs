//! A table's numbers in little memory, to find its totals in.
//!
//! The first rows stand in it one by one. Further down only those do that may be a total, and each run of ordinary
//! rows between them is one entry.

use super::clues::{Clues, Label};
use super::{Role, Shape, part_of};

/// The numbers of a row that are compared: the measure, and two other columns.
pub const JUDGED: usize = 3;

/// Up to this many entries, every row has its own.
const EVERY_ROW: usize = 5_000;
/// Up to this many, every sparse row does.
const EVERY_SPARSE_ROW: usize = 100_000;
const MOST_ENTRIES: usize = 300_000;

#[derive(Clone, Copy)]
pub struct Entry {
    /// That of its first row.
    pub line: u64,
    pub rows: u32,
    pub clues: Clues,
    /// The pass did not count it.
    pub left_out: bool,
    /// NaN where a single row has no number.
    pub sums: [f64; JUDGED],
    /// The part of the first sum that is above zero.
    pub positive: f64,
}

impl Entry {
    pub fn is_single(&self) -> bool {
        self.rows == 1
    }

    pub fn sum(&self, judged: usize) -> f64 {
        or_zero(self.sums[judged])
    }
}

#[inline]
fn or_zero(number: f64) -> f64 {
    if number.is_nan() { 0.0 } else { number }
}

#[derive(Default)]
pub struct Outline {
    pub entries: Vec<Entry>,
    /// The columns that are judged beside the measure.
    pub others: Vec<usize>,
    /// The line from which there was no room for more entries.
    pub full_from: Option<u64>,
    /// The measure's sum since the last possible total, and in the whole part.
    section: f64,
    whole: f64,
    /// How many more rows get an entry because a possible total stands above them.
    sequel: u8,
    /// The last entry is a run that more rows may join.
    open: bool,
    /// The last row so far, in case that it joined a run and is the last of its part.
    last: Option<Entry>,
}

impl Outline {
    pub fn new(shape: &Shape) -> Self {
        let own =
            shape.formula().and_then(|formula| if let super::Formula::Column(at) = *formula { Some(at) } else { None });
        let mut others: Vec<usize> =
            (0..shape.kinds.len()).filter(|&at| shape.roles[at] != Role::Label && own != Some(at)).collect();
        others.sort_by_key(|&at| shape.roles[at] != Role::Amount);
        others.truncate(JUDGED - 1);
        Self { others, ..Self::default() }
    }

    /// Comes before the rows of each batch, with the first one's line.
    pub fn begin_batch(&mut self, line: u64) {
        if self.entries.last().is_some_and(|entry| part_of(entry.line) != part_of(line)) {
            self.end_part();
        }
    }

    /// Adds a row. `glance` holds the clues that are quick to tell, and `examine` gives them all.
    #[inline(always)]
    pub fn add(
        &mut self,
        line: u64,
        sums: [f64; JUDGED],
        left_out: bool,
        glance: Clues,
        examine: impl FnOnce() -> Clues,
    ) {
        let value = or_zero(sums[0]);
        let near = |sum: f64| (value - sum).abs() < sum.abs() * 1e-3;
        let notable = glance.sparse | glance.after_gap | near(self.section) | near(self.whole);
        match self.entries.last_mut() {
            Some(run) if self.open && !notable && run.left_out == left_out => {
                join(run, sums);
                (self.section, self.whole) = (self.section + value, self.whole + value);
            }
            _ => {
                let agrees = near(self.section) || near(self.whole);
                self.add_entry(
                    single(line, sums, left_out, Clues { after_gap: glance.after_gap, ..examine() }),
                    agrees,
                );
            }
        }
    }

    #[inline(never)]
    fn add_entry(&mut self, entry: Entry, agrees: bool) {
        let (entries, clues) = (self.entries.len(), entry.clues);
        let may_be_total = agrees || clues.stands_out();
        let wanted = entries < EVERY_ROW
            || (entries < EVERY_SPARSE_ROW && (may_be_total || clues.after_gap || self.sequel > 0))
            || (entries < MOST_ENTRIES && (agrees || clues.label >= Label::Loose || self.sequel > 0 || entry.left_out));
        if entries >= MOST_ENTRIES {
            self.full_from.get_or_insert(entry.line);
        }
        self.sequel = if agrees || clues.label >= Label::Loose { 3 } else { self.sequel.saturating_sub(1) };
        self.section = if may_be_total { 0.0 } else { self.section + entry.sum(0) };
        self.whole += entry.sum(0);
        match self.entries.last_mut() {
            Some(run) if !wanted && self.open && (run.left_out == entry.left_out || self.full_from.is_some()) => {
                join(run, entry.sums);
            }
            _ if wanted => {
                self.entries.push(entry);
                self.open = false;
            }
            _ => {
                self.entries.push(Entry { clues: Clues::default(), sums: entry.sums.map(or_zero), ..entry });
                self.open = true;
            }
        }
    }

    /// Comes after the rows of each batch, with the last one again.
    pub fn end_batch(&mut self, line: u64, sums: [f64; JUDGED], left_out: bool, clues: Clues) {
        self.last = Some(single(line, sums, left_out, clues));
    }

    /// Gives the last row an entry of its own.
    pub fn end_part(&mut self) {
        if let Some((last, run)) = self.last.take().zip(self.entries.last_mut()).filter(|_| self.open) {
            if run.is_single() {
                *run = last;
            } else {
                run.rows -= 1;
                run.positive -= last.positive;
                (0..JUDGED).for_each(|judged| run.sums[judged] -= last.sum(judged));
                self.entries.push(last);
            }
        }
        (self.section, self.whole, self.open) = (0.0, 0.0, false);
    }
}

fn single(line: u64, sums: [f64; JUDGED], left_out: bool, clues: Clues) -> Entry {
    Entry { line, rows: 1, clues, left_out, sums, positive: or_zero(sums[0]).max(0.0) }
}

#[inline(always)]
fn join(run: &mut Entry, sums: [f64; JUDGED]) {
    run.rows += 1;
    run.positive += or_zero(sums[0]).max(0.0);
    for (sum, number) in run.sums.iter_mut().zip(sums) {
        *sum += or_zero(number);
    }
}
