//! The figures that span columns: the total, the groups, the days and the largest rows.

use std::ops::Range;

use hashbrown::{HashMap, HashTable};

use super::Parsed;
use super::counter::text_key;
use crate::plan::Plan;
use crate::read::{Batch, Row};
use crate::value::{Day, Decimal};
use crate::{format, limits};

const LARGEST: usize = 10;
/// The largest rows keep this many of their first cells, and the grouping column.
const KEPT_CELLS: usize = 30;

#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub count: u32,
    pub values: u32,
    pub sum: Decimal,
}

impl Sum {
    /// `None` if the sum overflows.
    #[inline(always)]
    pub fn add(&mut self, other: &Self) -> Option<()> {
        self.count += other.count;
        self.values += other.values;
        self.sum = self.sum.checked_add(other.sum)?;
        Some(())
    }
}

pub struct GroupSum {
    key: Range<u32>,
    pub first_line: u64,
    pub sum: Sum,
}

impl GroupSum {
    /// Its name, from the names that come with it.
    #[inline]
    pub fn key<'a>(&self, keys: &'a [u8]) -> &'a [u8] {
        &keys[self.key.start as usize..self.key.end as usize]
    }
}

pub struct Large {
    pub line: u64,
    pub value: Decimal,
    pub day: Option<Day>,
    pub cells: Vec<(usize, String)>,
}

#[derive(Default)]
pub struct Summary {
    pub rows: u64,
    /// The rows whose measure is not negative, and the others.
    pub by_sign: [Sum; 2],
    keys: Vec<u8>,
    groups: Vec<GroupSum>,
    index: HashTable<u32>,
    pub days: HashMap<Day, Sum>,
    pub largest: Vec<Large>,
    pub overflowed: bool,
    pub too_many_groups: bool,
}

impl Summary {
    /// Returns whether the groups are still within their limits.
    pub fn add(&mut self, plan: &Plan, batch: &Batch, rows: &[Row], parsed: &Parsed) -> bool {
        self.rows += rows.len() as u64;
        let mut fits = true;
        for (at, &row) in rows.iter().enumerate() {
            let amount = parsed.amounts.get(at).copied().flatten();
            let one = Sum { count: 1, values: amount.is_some().into(), sum: amount.unwrap_or_default() };
            fits &= self.by_sign[usize::from(one.sum.is_negative())].add(&one).is_some();
            if let Some(&Some(day)) = parsed.days.get(at) {
                fits &= self.days.entry(day).or_default().add(&one).is_some();
            }
            if let Some(group) = plan.group.and_then(|column| self.group(batch.cell(row, column), row.line)) {
                fits &= group.add(&one).is_some();
            }
        }
        self.overflowed |= !fits;
        self.keep_largest(plan, batch, rows, parsed);
        !self.too_many_groups
    }

    /// The names of all groups in one buffer, and the groups.
    pub fn into_groups(self) -> (Vec<u8>, Vec<GroupSum>) {
        (self.keys, self.groups)
    }

    #[inline(always)]
    fn group(&mut self, key: &[u8], line: u64) -> Option<&mut Sum> {
        let Self { keys, groups, index, .. } = self;
        let hash = text_key(key);
        if let Some(&at) = index.find(hash, |&at| groups[at as usize].key(keys) == key) {
            return Some(&mut groups[at as usize].sum);
        } else if groups.len() >= limits::GROUPS || keys.len() + key.len() > limits::GROUP_NAME_BYTES {
            self.too_many_groups = true;
            return None;
        }
        index.insert_unique(hash, groups.len() as u32, |&at| text_key(groups[at as usize].key(keys)));
        let start = keys.len() as u32;
        keys.extend(key);
        groups.push(GroupSum { key: start..keys.len() as u32, first_line: line, sum: Sum::default() });
        groups.last_mut().map(|group| &mut group.sum)
    }

    /// Copies cells only for the rows that are still among the largest at the end of the batch.
    fn keep_largest(&mut self, plan: &Plan, batch: &Batch, rows: &[Row], parsed: &Parsed) {
        let floor = self.largest.get(LARGEST - 1).map(|last| last.value.abs());
        let mut rivals = Vec::new();
        for (at, &amount) in parsed.amounts.iter().enumerate() {
            if let Some(value) = amount
                && floor.is_none_or(|floor| value.abs() > floor)
            {
                rivals.push((at, value));
            }
        }
        if rivals.len() > LARGEST {
            rivals.select_nth_unstable_by_key(LARGEST, |&(at, value)| (std::cmp::Reverse(value.abs()), at));
            rivals.truncate(LARGEST);
        }
        for (at, value) in rivals {
            let columns = (0..plan.kinds.len().min(KEPT_CELLS)).chain(plan.group.filter(|&group| group >= KEPT_CELLS));
            let cells = columns.map(|column| (column, format::clip(batch.cell(rows[at], column), 120))).collect();
            self.largest.push(Large { line: rows[at].line, value, day: parsed.days.get(at).copied().flatten(), cells });
        }
        self.largest.sort_by_key(|large| (std::cmp::Reverse(large.value.abs()), large.line));
        self.largest.truncate(LARGEST);
    }
}
