//! Counts a column's values: exactly while they are few enough, then by estimate in a few kilobytes.
//!
//! The exact counter numbers the values as it meets them, and a breakdown adds up by those numbers.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashTable;
use hyperloglockless::HyperLogLog;

use crate::read::{Batch, Row};

/// Bytes of a text that are kept for showing it, unless it names a group.
pub const LABEL: usize = 64;

/// Where the values of a batch are written.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub batch: &'a Batch,
    pub rows: &'a [Row],
    /// `None` where a key says all.
    pub column: Option<usize>,
}

impl<'a> Written<'a> {
    #[inline(always)]
    fn text(self, at: usize) -> &'a [u8] {
        let Some(column) = self.column else { return &[] };
        self.batch.cell(self.rows[at], column)
    }
}

/// Values are told apart by a 64-bit key: a number's bits, a day, or the hash of a text.
pub enum Counter {
    Exact(Dictionary),
    Estimate { sketch: HyperLogLog<FixedState>, slots: Vec<Slot>, labels: Vec<Vec<u8>> },
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    key: u64,
    count: u32,
}

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Entry {
    key: u64,
    id: u32,
}

/// In place of an id, for a value that has none yet.
const UNKNOWN: u32 = u32::MAX;

pub struct Dictionary {
    table: HashTable<Entry>,
    /// By id. Apart from the table, which is then seldom written and so stays in the cache of every core.
    counts: Vec<u32>,
    /// Each id's text, one after the other, and where each ends. Id 0 is the blank.
    labels: Vec<u8>,
    ends: Vec<u32>,
    most: usize,
    /// For groups: the bytes that their names may take. Then each is kept whole and compared, and not only its hash.
    most_bytes: Option<usize>,
    /// For groups: the line on which each first stands.
    pub first_lines: Vec<u64>,
}

impl Dictionary {
    #[inline(always)]
    pub fn label(&self, id: u32) -> &[u8] {
        &self.labels[self.ends[id as usize] as usize..self.ends[id as usize + 1] as usize]
    }

    /// The ids but the blank's.
    pub fn ids(&self) -> std::ops::Range<u32> {
        1..self.ends.len() as u32 - 1
    }

    /// Counts `keys` and gives each its id. Once there are too many values, `ids` stops short.
    #[inline(never)]
    fn add(&mut self, keys: &[Option<u64>], ids: &mut Vec<u32>, written: Written) {
        // In a loop of their own the look-ups overlap; in a large table each waits for memory.
        ids.resize(keys.len(), 0);
        for (id, key) in ids.iter_mut().zip(keys) {
            let Some(key) = *key else { continue };
            *id = self.table.find(table_hash(key), |entry| entry.key == key).map_or(UNKNOWN, |entry| entry.id);
        }
        let names_groups = self.most_bytes.is_some();
        for (at, id) in ids.iter_mut().enumerate() {
            if *id == UNKNOWN || (names_groups && self.label(*id) != written.text(at)) {
                match keys[at].and_then(|key| self.find_or_insert(key, written.text(at), written.rows[at].line)) {
                    Some(found) => *id = found,
                    None => return ids.truncate(at),
                }
            }
            self.counts[*id as usize] += 1;
        }
    }

    /// `None` once there are too many values.
    #[inline(never)]
    fn find_or_insert(&mut self, key: u64, text: &[u8], line: u64) -> Option<u32> {
        let is_same = |entry: &Entry| entry.key == key && (self.most_bytes.is_none() || self.label(entry.id) == text);
        if let Some(entry) = self.table.find(table_hash(key), is_same) {
            return Some(entry.id);
        }
        let fits = self.most_bytes.is_none_or(|most| self.labels.len() + text.len() <= most);
        if self.table.len() >= self.most || !fits {
            return None;
        }
        let id = self.ends.len() as u32 - 1;
        if self.most_bytes.is_some() {
            self.labels.extend(text);
            self.first_lines.push(line);
        } else {
            self.labels.extend(clipped(text));
        }
        self.ends.push(self.labels.len() as u32);
        self.counts.push(0);
        self.table.insert_unique(table_hash(key), Entry { key, id }, |entry| table_hash(entry.key));
        Some(id)
    }
}

fn clipped(text: &[u8]) -> &[u8] {
    text.get(..LABEL).unwrap_or(text)
}

/// `slots` is a power of two.
#[inline(always)]
fn slot_of(key: u64, slots: usize) -> usize {
    (spread(key) >> 32) as usize & (slots - 1)
}

/// Good enough for a table, and quicker than [`spread`].
#[inline(always)]
fn table_hash(key: u64) -> u64 {
    foldhash::fast::FixedState::with_seed(0).hash_one(key)
}

/// A hash whose every bit is as good as a coin, to estimate and to sample by.
#[inline(always)]
pub fn spread(key: u64) -> u64 {
    FixedState::with_seed(0).hash_one(key)
}

#[inline(always)]
pub fn text_key(text: &[u8]) -> u64 {
    use std::hash::Hasher;
    let mut hasher = foldhash::fast::FixedState::with_seed(0).build_hasher();
    hasher.write(text);
    hasher.finish()
}

impl Counter {
    /// Exact up to `most` values. With `most_bytes`, for the names of groups.
    pub fn new(most: usize, most_bytes: Option<usize>) -> Self {
        let (table, labels) = (HashTable::new(), Vec::new());
        Self::Exact(Dictionary {
            table,
            counts: vec![0],
            labels,
            ends: vec![0, 0],
            most,
            most_bytes,
            first_lines: vec![0],
        })
    }

    /// Counts `keys`, and fills `ids` with an id for each while it is exact.
    pub fn add(&mut self, keys: &[Option<u64>], ids: &mut Vec<u32>, written: Written) {
        ids.clear();
        if let Self::Exact(dictionary) = self {
            dictionary.add(keys, ids, written);
            if ids.len() < keys.len() {
                *self = Self::estimate(dictionary);
            }
        }
        let Self::Estimate { sketch, slots, labels } = self else { return };
        for (at, key) in keys.iter().enumerate().skip(ids.len()).filter_map(|(at, key)| Some((at, (*key)?))) {
            sketch.insert_hash(spread(key));
            // A majority vote in each slot: a common value holds it, with a count that is never too high.
            let place = slot_of(key, slots.len());
            let slot = &mut slots[place];
            if slot.key == key {
                slot.count += 1;
                if slot.count <= 2 && !written.text(at).is_empty() {
                    clipped(written.text(at)).clone_into(&mut labels[place]);
                }
            } else if slot.count > 2 {
                slot.count -= 1;
            } else {
                (slot.key, slot.count) = (key, 1);
            }
        }
        ids.clear();
    }

    #[cold]
    fn estimate(dictionary: &Dictionary) -> Self {
        let size = (dictionary.most / 16).clamp(32, 512).next_power_of_two();
        let mut sketch = HyperLogLog::with_hasher(12, FixedState::default());
        let (mut slots, mut labels) = (vec![Slot::default(); size], vec![Vec::new(); size]);
        for &Entry { key, id } in &dictionary.table {
            sketch.insert_hash(spread(key));
            let (slot, count) = (slot_of(key, size), dictionary.counts[id as usize]);
            if count > slots[slot].count {
                (slots[slot], labels[slot]) = (Slot { key, count }, clipped(dictionary.label(id)).to_vec());
            }
        }
        Self::Estimate { sketch, slots, labels }
    }

    pub fn dictionary(&self) -> Option<&Dictionary> {
        if let Self::Exact(dictionary) = self { Some(dictionary) } else { None }
    }

    pub fn distinct(&self) -> u64 {
        match self {
            Self::Exact(dictionary) => dictionary.table.len() as u64,
            Self::Estimate { sketch, .. } => sketch.count() as u64,
        }
    }

    /// The key, text and count of up to five values that occur at least `least` times, commonest first.
    pub fn commonest(&self, least: u64) -> Vec<(u64, &[u8], u64)> {
        let mut all: Vec<_> = match self {
            Self::Exact(dictionary) => {
                let entries = dictionary.table.iter();
                entries
                    .map(|&Entry { key, id }| (key, dictionary.label(id), dictionary.counts[id as usize].into()))
                    .collect()
            }
            Self::Estimate { slots, labels, .. } => {
                slots.iter().zip(labels).map(|(slot, label)| (slot.key, &label[..], slot.count.into())).collect()
            }
        };
        all.retain(|&(_, _, count)| count >= least);
        let rank = |&(key, text, count): &(u64, _, u64)| (std::cmp::Reverse(count), text, key);
        if all.len() > 5 {
            all.select_nth_unstable_by_key(5, rank);
            all.truncate(5);
        }
        all.sort_unstable_by_key(rank);
        all
    }
}
