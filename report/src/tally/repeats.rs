//! Rows that repeat an earlier one, id and all.

use hashbrown::HashSet;

use super::Sum;
use super::counter::{spread, text_key};
use crate::read::{Batch, Row};
use crate::shape::Found;

/// Beyond [`Self::MOST`] rows, a share of the ids stands for all.
#[derive(Default)]
pub struct Repeats {
    /// The hash of each row that is watched, with the zeros that lead its id's hash in its top byte.
    rows: HashSet<u64>,
    /// An id is watched if its hash starts with this many zeros.
    halvings: u32,
    pub found: Found,
    /// The rows and the amount that `found` stands for.
    pub estimate: u64,
    pub amount: Sum,
}

impl Repeats {
    const MOST: usize = 57_000;

    pub fn add(&mut self, batch: &Batch, rows: &[Row], ids: &[Option<u64>], amounts: &[Sum]) {
        for (at, id) in ids.iter().enumerate() {
            let Some(zeros) = id.map(|id| spread(id).leading_zeros()).filter(|&zeros| zeros >= self.halvings) else {
                continue;
            };
            let row = rows[at];
            let hash = batch
                .filled(row)
                .fold(0, |hash: u64, (column, cell)| hash.rotate_left(7) ^ text_key(cell).wrapping_add(column as u64));
            if !self.rows.insert(u64::from(zeros) << 56 | hash >> 8) {
                self.found.note(row.line, || batch.excerpt(row));
                self.estimate += 1 << self.halvings;
                // An amount that overflows here does so in the total too, which is an error.
                let _ = self.amount.add(&amounts[at]);
            } else if self.rows.len() >= Self::MOST {
                self.halvings += 1;
                self.rows.retain(|row| row >> 56 >= self.halvings.into());
            }
        }
    }

    /// Whether `found` and `amount` are of all rows.
    pub fn is_exact(&self) -> bool {
        self.halvings == 0
    }
}
