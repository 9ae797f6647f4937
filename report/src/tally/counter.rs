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

    /// Counts `keys`; `text` gives the text behind one of them.
    pub fn add<'a>(&mut self, keys: &[Option<u64>], text: impl Fn(usize) -> &'a [u8]) {
        let mut keys = keys.iter().enumerate().filter_map(|(at, key)| Some((at, (*key)?)));
        let label = |at| text(at).get(..LABEL).unwrap_or(text(at));
        if let Self::Exact { table, labels, most } = self {
            if table.len() > 1 << 13 {
                // With no branch on what they load, these look-ups all wait for memory at once and warm the cache.
                let touch = |(_, key)| table.find(spread(key), |_| true).map_or(0, |entry| entry.key);
                std::hint::black_box(keys.clone().map(touch).fold(0, u64::wrapping_add));
            }
            for (at, key) in keys.by_ref() {
                if let Some(entry) = table.find_mut(spread(key), |entry| entry.key == key) {
                    entry.count += 1;
                    continue;
                }
                let entry = Entry { key, count: 1, label: (labels.len() * 128 + label(at).len()) as u32 };
                labels.extend(label(at));
                table.insert_unique(spread(key), entry, |entry| spread(entry.key));
                if table.len() > *most {
                    *self = Self::estimate(table, labels, *most);
                    break;
                }
            }
        }
        let Self::Estimate { sketch, slots, labels } = self else { return };
        for (at, key) in keys {
            sketch.insert_hash(spread(key));
            // A majority vote in each slot: a common value holds it, with a count that is never too high.
            let place = (spread(key) >> 32) as usize & (slots.len() - 1);
            let slot = &mut slots[place];
            if slot.key == key {
                slot.count += 1;
                if slot.count <= 2 && !label(at).is_empty() {
                    label(at).clone_into(&mut labels[place]);
                }
            } else if slot.count > 2 {
                slot.count -= 1;
            } else {
                (slot.key, slot.count) = (key, 1);
            }
        }
    }

    #[cold]
    fn estimate(table: &HashTable<Entry>, labels: &[u8], most: usize) -> Self {
        let size = (most / 16).clamp(32, 512).next_power_of_two();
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
        Self::Estimate { sketch, slots, labels }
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
