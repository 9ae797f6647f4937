//! Counts a column's values: exactly while they are few enough, then by estimate in a few kilobytes.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashTable;
use hyperloglockless::HyperLogLog;

/// Bytes of a text that are kept for showing it.
const LABEL: usize = 64;

/// Values are told apart by a 64-bit key: a number's bits, a day, or the hash of a text.
pub enum Counter {
    Exact { table: HashTable<Entry>, labels: Vec<u8>, most: usize },
    Estimate { sketch: HyperLogLog<FixedState>, slots: Vec<Entry>, labels: Vec<Vec<u8>> },
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    key: u64,
    count: u32,
    /// Where the label starts in `labels`, times 128, plus its length.
    label: u32,
}

impl Entry {
    fn label(self, labels: &[u8]) -> &[u8] {
        &labels[self.label as usize / 128..][..self.label as usize % 128]
    }
}

#[inline(always)]
fn spread(key: u64) -> u64 {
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
    pub fn new(most: usize) -> Self {
        Self::Exact { table: HashTable::new(), labels: Vec::new(), most }
    }

    #[inline(always)]
    pub fn add(&mut self, key: u64, text: &[u8]) {
        let hash = spread(key);
        match self {
            Self::Exact { table, .. } => match table.find_mut(hash, |entry| entry.key == key) {
                Some(entry) => entry.count += 1,
                None => self.insert(key, text),
            },
            Self::Estimate { sketch, slots, labels } => {
                sketch.insert_hash(hash);
                // A majority vote in each slot: a common value holds it, with a count that is never too high.
                let at = (hash >> 32) as usize & (slots.len() - 1);
                let slot = &mut slots[at];
                if slot.key == key {
                    slot.count += 1;
                    if slot.count == 2 && !text.is_empty() {
                        text[..text.len().min(LABEL)].clone_into(&mut labels[at]);
                    }
                } else if slot.count > 2 {
                    slot.count -= 1;
                } else {
                    (slot.key, slot.count) = (key, 1);
                }
            }
        }
    }

    #[inline(never)]
    fn insert(&mut self, key: u64, text: &[u8]) {
        let Self::Exact { table, labels, most } = self else { return };
        let text = &text[..text.len().min(LABEL)];
        let label = (labels.len() * 128 + text.len()) as u32;
        labels.extend(text);
        table.insert_unique(spread(key), Entry { key, count: 1, label }, |entry| spread(entry.key));
        if table.len() <= *most {
            return;
        }
        let size = (*most / 16).clamp(32, 512).next_power_of_two();
        let mut sketch = HyperLogLog::with_hasher(12, FixedState::default());
        let mut slots = vec![Entry::default(); size];
        for entry in table.iter() {
            sketch.insert_hash(spread(entry.key));
            let slot = &mut slots[(spread(entry.key) >> 32) as usize & (size - 1)];
            if entry.count > slot.count {
                *slot = *entry;
            }
        }
        let labels = slots.iter().map(|slot| slot.label(labels).to_vec()).collect();
        *self = Self::Estimate { sketch, slots, labels };
    }

    pub fn is_estimate(&self) -> bool {
        matches!(self, Self::Estimate { .. })
    }

    pub fn distinct(&self) -> u64 {
        match self {
            Self::Exact { table, .. } => table.len() as u64,
            Self::Estimate { sketch, .. } => sketch.count() as u64,
        }
    }

    /// The key, text and count of up to five values that occur at least `least` times, commonest first.
    pub fn commonest(&self, least: u64) -> Vec<(u64, &[u8], u64)> {
        let mut all: Vec<_> = match self {
            Self::Exact { table, labels, .. } => {
                table.iter().map(|entry| (entry.key, entry.label(labels), u64::from(entry.count))).collect()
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
