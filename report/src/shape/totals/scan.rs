//! Finds the rows that equal the sum of the section which they close, and weighs how unlikely that is by chance.
//!
//! A weight is roughly a number of decimal digits: a match of weight 6 happens by chance once in a million rows.
//! Three round numbers add up by chance and sixteen ragged ones do not, so the weight counts the digits that agree,
//! the parts, the other columns that add up too, and how the row looks.

use crate::shape::JUDGED;
use crate::shape::clues::Label;
use crate::shape::outline::Entry;

/// From this weight on a row is left out.
pub const PROVEN: f64 = 6.0;
/// From this weight on it is counted under a warning.
pub const SUSPECTED: f64 = 4.5;

/// Rows in the order of the file, or upside down to find those that open their section.
pub struct Rows<'a> {
    pub entries: Vec<&'a Entry>,
    pub upside_down: bool,
    /// Half of the last decimal place of each judged column.
    pub rounding: [f64; JUDGED],
}

#[derive(Clone, Copy)]
pub struct Match {
    /// The row, and the first of its section.
    pub at: usize,
    pub from: usize,
    /// The rows of the section that are not zero.
    pub parts: u64,
    pub weight: f64,
    /// What the weight loses if no pattern of such rows bears it out.
    pub alone: f64,
    /// The measure adds up, and not only another column.
    pub by_measure: bool,
}

impl Match {
    pub fn own_weight(&self) -> f64 {
        self.weight - self.alone
    }
}

/// The counted rows up to some place.
#[derive(Clone, Copy, Default)]
pub struct Running {
    pub sums: [f64; JUDGED],
    pub positive: f64,
    pub rows: u64,
    pub parts: u64,
}

impl Running {
    pub fn with(mut self, entry: &Entry) -> Self {
        (0..JUDGED).for_each(|judged| self.sums[judged] += entry.sum(judged));
        self.positive += entry.positive;
        self.rows += u64::from(entry.rows);
        self.parts += if (0..JUDGED).any(|judged| entry.sum(judged) != 0.0) { entry.rows.into() } else { 0 };
        self
    }

    /// The sum of the measure without its signs.
    pub fn gross(&self) -> f64 {
        2.0 * self.positive - self.sums[0]
    }
}

impl Rows<'_> {
    /// The matches that hold up, as a pattern or each on its own, and the suspected ones.
    pub fn totals(&self, regular_sections: bool) -> (Vec<Match>, Vec<Match>) {
        let weight = |matches: &[Match]| matches.iter().map(|found| found.weight).sum::<f64>();
        let convinces = |matches: &[Match], each: f64| {
            matches.len() > 1 && weight(matches) >= PROVEN + each * (matches.len() - 1) as f64
        };
        // Sections that fill the table, each closed by its sum, however ordinary those rows look.
        for least_parts in [2, 1].into_iter().filter(|_| regular_sections) {
            let matches = self.scan(|found, entry| found.parts >= least_parts || entry.clues.stands_out());
            if convinces(&matches, 1.5) && self.is_filled_by(&matches) {
                return (matches, Vec::new());
            }
        }
        // Most of the rows that stand out add up.
        let matches = self.scan(|found, entry| entry.clues.stands_out() || found.own_weight() >= PROVEN);
        let stand_out = self.entries.iter().filter(|entry| entry.clues.stands_out() && entry.sum(0) != 0.0).count();
        if convinces(&matches, 1.5) && matches.len() * 10 >= stand_out * 6 {
            return (matches, Vec::new());
        }
        let mut suspects = Vec::new();
        let matches = self.scan(|found, _| {
            suspects.extend(((SUSPECTED..PROVEN).contains(&found.own_weight()) && found.parts > 1).then_some(*found));
            found.own_weight() >= PROVEN
        });
        (matches, suspects)
    }

    /// Whether nearly every row lies in the section of one of `matches`.
    fn is_filled_by(&self, matches: &[Match]) -> bool {
        let (mut open, mut until) = (0, self.entries.len());
        let rows =
            |from: usize, to: usize| self.entries[from..to].iter().map(|entry| u64::from(entry.rows)).sum::<u64>();
        for found in matches.iter().rev() {
            if found.at < until {
                open += rows(found.at + 1, until);
                until = found.from;
            }
        }
        open += rows(0, until);
        open <= 1 || open * 8 <= rows(0, self.entries.len())
    }

    /// Goes down the rows. One that `accept` takes as a total is no part of any later sum.
    fn scan(&self, mut accept: impl FnMut(&Match, &Entry) -> bool) -> Vec<Match> {
        let entries = &self.entries;
        let mut scan = Scan::new(self);
        // Where a section may begin. The first row may be a grand total that stands outside of them all.
        let mut starts = vec![0];
        starts.extend(entries.get(1).filter(|next| entries[0].sum(0).abs() > next.sum(0).abs()).map(|_| 1));
        let mut matches: Vec<Match> = Vec::new();
        for (at, entry) in entries.iter().enumerate() {
            let gap = if self.upside_down { at > 0 && entries[at - 1].clues.after_gap } else { entry.clues.after_gap };
            if gap && starts.last() != Some(&at) {
                starts.push(at);
            }
            // An outer total follows an inner one, and its section begins many starts back.
            let follows_total = matches.last().is_some_and(|last| last.at + 1 == at);
            let depth = if follows_total || entry.clues.label >= Label::Loose { 256 } else { 3 };
            let known = starts.iter().rev().take(depth).chain(starts.iter().take(2)).map(|&from| (from, 0.0));
            let anywhere =
                (at.saturating_sub(64)..at).rev().filter(|_| entry.clues.label >= Label::Loose).map(|from| (from, 1.0));
            let candidates = known.chain(anywhere).filter(|&(from, _)| from < at && entry.is_single());
            let mut agreeing = candidates.filter_map(|(from, tries)| {
                scan.weigh(from, at).map(|found| Match { weight: found.weight - tries, ..found })
            });
            // The nearest section whose measure adds up, or else the nearest in which another column does.
            let found = match agreeing.next() {
                Some(nearest) if !nearest.by_measure => agreeing.find(|found| found.by_measure).or(Some(nearest)),
                nearest => nearest,
            };
            let found = found.filter(|found| accept(found, entry));

            let so_far = scan.running[at];
            scan.running.push(if found.is_some() { so_far } else { so_far.with(entry) });
            scan.is_total.push(found.is_some());
            if let Some(found) = found {
                starts.truncate(starts.partition_point(|&start| start <= found.from));
                matches.push(found);
            }
            if found.is_some() || entry.clues.stands_out() {
                starts.push(at + 1);
            }
        }
        matches
    }
}

struct Scan<'a> {
    rows: &'a Rows<'a>,
    /// Before each row.
    running: Vec<Running>,
    is_total: Vec<bool>,
    sparse_rows: usize,
    /// The second largest row, without its sign.
    runner_up: f64,
}

impl<'a> Scan<'a> {
    fn new(rows: &'a Rows) -> Self {
        let sizes = rows.entries.iter().filter(|entry| entry.is_single()).map(|entry| entry.sum(0).abs());
        let (_, runner_up) = sizes.fold((0f64, 0f64), |(top, next), size| (top.max(size), next.max(size.min(top))));
        let sparse_rows = rows.entries.iter().filter(|entry| entry.clues.sparse).count();
        Self { rows, running: vec![Running::default()], is_total: Vec::new(), sparse_rows, runner_up }
    }

    /// The digits in which a column of the row `at` agrees with its sum since `from`, if it does.
    fn agreement(&self, judged: usize, from: usize, at: usize) -> Option<f64> {
        let (entry, start, end) = (self.rows.entries[at], &self.running[from], &self.running[at]);
        let (cell, rounding) = (entry.sums[judged], self.rows.rounding[judged]);
        let off = (end.sums[judged] - start.sums[judged] - cell).abs();
        let noise = 1e-9 + 1e-12 * end.sums[judged].abs().max(start.sums[judged].abs());
        // Each part may have been rounded, up to a twentieth in all.
        let may_be_rounded = entry.clues.stands_out() || at + 1 == self.rows.entries.len();
        let slack =
            if may_be_rounded { ((end.rows - start.rows) as f64 * rounding).min(cell.abs() / 20.0) } else { 0.0 };
        if cell.is_nan() || off > noise + slack || (cell == 0.0 && !(judged == 0 && entry.clues.claims_total())) {
            return None;
        }
        let step = common_step(self.parts(from, at).map(|part| part.sum(judged)), rounding * 2.0);
        Some(digits(cell, if off > noise { step.max(slack * 2.0) } else { step }))
    }

    /// The nearest of the rows that make up a section.
    fn parts(&self, from: usize, at: usize) -> impl Iterator<Item = &Entry> {
        (from..at).rev().take(64).filter(|&part| !self.is_total[part]).map(|part| self.rows.entries[part])
    }

    fn weigh(&self, from: usize, at: usize) -> Option<Match> {
        let (entry, start, end) = (self.rows.entries[at], &self.running[from], &self.running[at]);
        let (clues, parts, value) = (entry.clues, end.parts - start.parts, entry.sum(0).abs());
        let by_measure = self.agreement(0, from, at);
        if end.rows == start.rows || (by_measure.is_none() && !clues.stands_out() && !entry.sums[0].is_nan()) {
            return None;
        }
        let mut others = (1..JUDGED).filter_map(|judged| self.agreement(judged, from, at));
        let digits =
            by_measure.or_else(|| others.next())? + others.map(|digits| (digits - 1.0).clamp(0.0, 2.0)).sum::<f64>();

        let is_last = at + 1 == self.rows.entries.len();
        let looks = match clues.label {
            Label::Total => 5.0,
            Label::Loose | Label::Remark => 3.5,
            Label::Sequel | Label::None => 0.0,
        } + match () {
            () if clues.bare => 4.0,
            () if clues.sparse => 3.0,
            () if clues.dated => -1.5,
            () => 0.0,
        } + if is_last { 1.5 } else { 0.0 };
        // An ordinary row is seldom many times as large as all above it, unless signs cancel and the sum stays small.
        let cancels = value < (end.gross() - start.gross()) / 2.0;
        let largest = self.parts(from, at).map(|part| part.sum(0).abs() / f64::from(part.rows)).fold(0.0, f64::max);
        let size = match () {
            () if parts < 2 => 0.0,
            () if cancels && !is_last && clues.label < Label::Loose => -(parts as f64).log10(),
            () if largest == 0.0 || cancels => 0.75 * (parts as f64 / 2.0).log2().min(3.0),
            () => 0.75 * ((parts as f64 / 2.0).log2() + (value / largest).log2().max(0.0)),
        };
        // After entries that balance, the sum is the row above.
        let repeats = parts < 2 || (cancels && self.rows.entries[at - 1].sum(0).abs() == value);
        let alone = match () {
            () if clues.label >= Label::Loose => 0.0,
            () if clues.sparse => (self.sparse_rows as f64 / 3.0).log10().max(0.0),
            () if value <= self.runner_up && !(is_last && parts > 4) => 1.5,
            () => 0.0,
        };
        let weight = if repeats { looks + size.min(0.0) } else { digits + size + looks };
        Some(Match { at, from, parts, weight, alone, by_measure: by_measure.is_some() })
    }
}

/// The digits that `value` has in steps of `step`. More than four add nothing, since tables have other regularities.
pub fn digits(value: f64, step: f64) -> f64 {
    (value.abs() / step).log10().clamp(0.0, 4.0)
}

/// The greatest multiple of `unit` that divides all `numbers`.
pub fn common_step(numbers: impl Iterator<Item = f64>, unit: f64) -> f64 {
    fn gcd(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    numbers.map(|number| (number.abs() / unit).round() as u64).fold(0, gcd).max(1) as f64 * unit
}
