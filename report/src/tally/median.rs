//! Medians in bounded memory: of every value up to a limit, and beyond it of an even sample.

use super::counter::spread;
use crate::value::Decimal;

/// Keeps all items until there are `most`, then a half of them by lot, then a quarter, and so on.
pub struct Reservoir<T> {
    pub items: Vec<T>,
    /// The lot of each item. One is kept if its lot has at least `halvings`.
    lots: Vec<u8>,
    halvings: u8,
    /// How many items to pass over before the next is kept, and how many lots have been drawn.
    skip: u64,
    draws: u64,
    most: usize,
}

impl<T: Copy> Reservoir<T> {
    pub fn new(most: usize) -> Self {
        Self { items: Vec::new(), lots: Vec::new(), halvings: 0, skip: 0, draws: 0, most }
    }

    #[inline(always)]
    pub fn add(&mut self, item: impl FnOnce() -> T) {
        if self.skip > 0 {
            self.skip -= 1;
        } else {
            self.keep(item());
        }
    }

    fn keep(&mut self, item: T) {
        self.draws += 1;
        let draw = spread(self.draws);
        self.items.push(item);
        self.lots.push(self.halvings + draw.leading_zeros() as u8);
        if self.items.len() > self.most {
            self.halve();
        }
        // On average one item in 2^halvings, at uneven steps so that no rhythm of the rows is followed.
        self.skip = ((draw & 0xFFFF_FFFF) * ((2 << self.halvings) - 1)) >> 32;
    }

    /// Not `retain`, whose branch on a lot would be mispredicted every other time.
    fn halve(&mut self) {
        self.halvings += 1;
        let mut kept = 0;
        for at in 0..self.items.len() {
            (self.items[kept], self.lots[kept]) = (self.items[at], self.lots[at]);
            kept += usize::from(self.lots[at] >= self.halvings);
        }
        self.items.truncate(kept);
        self.lots.truncate(kept);
    }

    pub fn is_sample(&self) -> bool {
        self.halvings > 0
    }
}

/// The middle value, or the mean of the two.
pub fn median(values: &mut [f64]) -> Option<Decimal> {
    let exact = |value: f64| value.to_string().parse::<Decimal>().ok();
    let (count, middle) = (values.len(), values.len() / 2);
    if count == 0 {
        return None;
    }
    let (below, &mut upper, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    match below.iter().copied().max_by(f64::total_cmp).filter(|&lower| count % 2 == 0 && lower != upper) {
        Some(lower) => {
            let sum = exact(lower)?.checked_add(exact(upper)?)?;
            let half = sum.checked_mul(Decimal::new(5, 1))?;
            Some(Some(half.rounded(sum.scale())).filter(|short| *short == half).unwrap_or(half))
        }
        None => exact(upper),
    }
}
