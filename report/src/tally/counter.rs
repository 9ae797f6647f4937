//! Counts a column's values: exactly while they are few enough, then by estimate in a few kilobytes.
//!
//! The exact counter numbers the values as it meets them, and a breakdown adds up by those numbers.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashTable;
use hyperloglockless::HyperLogLog;

/// Bytes of a text that are kept for showing it, unless it names a group.
pub const LABEL: usize = 64;

/// Values are told apart by a 64-bit key: a number's bits, a day, or the hash of a text.
pub enum Counter {
    Exact(Dictionary),
    Estimate { sketch: HyperLogLog<FixedState>, slots: Vec<Entry>, labels: Vec<Vec<u8>> },
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    key: u64,
    count: u32,
    id: u32,
}

pub struct Dictionary {
    table: HashTable<Entry>,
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
        label(&self.labels, &self.ends, id)
    }

    /// The ids but the blank's.
    pub fn ids(&self) -> std::ops::Range<u32> {
        1..self.ends.len() as u32 - 1
    }

    /// Counts a value and gives its id, or `None` once there are too many.
    #[inline(always)]
    fn count<'a>(&mut self, key: u64, text: impl Fn() -> &'a [u8], line: impl Fn() -> u64) -> Option<u32> {
        let Self { table, labels, ends, most_bytes, .. } = self;
        let same =
            |entry: &Entry| entry.key == key && (most_bytes.is_none() || label(labels, ends, entry.id) == text());
        match table.find_mut(spread(key), same) {
            Some(entry) => {
                entry.count += 1;
                Some(entry.id)
            }
            None => self.insert(key, text(), line()),
        }
    }

    #[inline(never)]
    fn insert(&mut self, key: u64, text: &[u8], line: u64) -> Option<u32> {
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
        self.table.insert_unique(spread(key), Entry { key, count: 1, id }, |entry| spread(entry.key));
        Some(id)
    }
}

#[inline(always)]
fn label<'a>(labels: &'a [u8], ends: &[u32], id: u32) -> &'a [u8] {
    &labels[ends[id as usize] as usize..ends[id as usize + 1] as usize]
}

fn clipped(text: &[u8]) -> &[u8] {
    text.get(..LABEL).unwrap_or(text)
}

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
        Self::Exact(Dictionary { table, labels, ends: vec![0, 0], most, most_bytes, first_lines: vec![0] })
    }

    /// Counts `keys`, and fills `ids` with an id for each while it is exact. `text` and `line` tell more of one.
    pub fn add<'a>(
        &mut self,
        keys: &[Option<u64>],
        ids: &mut Vec<u32>,
        text: impl Fn(usize) -> &'a [u8],
        line: impl Fn(usize) -> u64,
    ) {
        ids.clear();
        if let Self::Exact(dictionary) = self {
            if dictionary.table.len() > 1 << 13 {
                // With no branch on what they load, these look-ups all wait for memory at once and warm the cache.
                let touch = |key: &u64| dictionary.table.find(spread(*key), |_| true).map_or(0, |entry| entry.id);
                ids.extend(keys.iter().flatten().map(touch));
                // The names of groups are compared too.
                let named = if dictionary.most_bytes.is_some() { &ids[..] } else { &[] };
                let first_byte = |&id: &u32| dictionary.label(id).first().map_or(0, |&byte| u64::from(byte));
                std::hint::black_box((&ids, named.iter().map(first_byte).sum::<u64>()));
                ids.clear();
            }
            for (at, key) in keys.iter().enumerate() {
                let Some(id) = key.map_or(Some(0), |key| dictionary.count(key, || text(at), || line(at))) else {
                    *self = Self::estimate(dictionary);
                    break;
                };
                ids.push(id);
            }
        }
        let Self::Estimate { sketch, slots, labels } = self else { return };
        for (at, key) in keys.iter().enumerate().skip(ids.len()).filter_map(|(at, key)| Some((at, (*key)?))) {
            sketch.insert_hash(spread(key));
            // A majority vote in each slot: a common value holds it, with a count that is never too high.
            let place = (spread(key) >> 32) as usize & (slots.len() - 1);
            let slot = &mut slots[place];
            if slot.key == key {
                slot.count += 1;
                if slot.count <= 2 && !text(at).is_empty() {
                    clipped(text(at)).clone_into(&mut labels[place]);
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
        let mut slots = vec![Entry::default(); size];
        for entry in dictionary.table.iter() {
            sketch.insert_hash(spread(entry.key));
            let slot = &mut slots[(spread(entry.key) >> 32) as usize & (size - 1)];
            if entry.count > slot.count {
                *slot = *entry;
            }
        }
        let labels = slots.iter().map(|slot| clipped(dictionary.label(slot.id)).to_vec()).collect();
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
                entries.map(|entry| (entry.key, dictionary.label(entry.id), u64::from(entry.count))).collect()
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
