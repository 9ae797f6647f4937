//! A running balance: whether it moves by each row's amount, and what it says of the amounts' signs.

use super::Agreement;

/// More rows than this are not told their sign by the balance alone.
const MOST_SIGNS: usize = 1_000_000;

/// Follows a balance down the rows. Statements come oldest first or newest first, so both are tried.
#[derive(Clone, Default)]
pub struct Ledger {
    /// The first balance, with the amounts above it and its own row's.
    first: Option<(f64, f64, f64)>,
    last: Option<f64>,
    /// The amount beside the last balance, and those below it. A balance may stand only at the end of each day.
    beside_last: f64,
    since: f64,
    /// A subtotal came since, after which the balance may start afresh.
    new_section: bool,
    /// Oldest first and newest first, then the same for a balance that moves against the amounts.
    ways: [Agreement; 4],
}

impl Ledger {
    #[inline]
    pub fn add(&mut self, amount: f64, balance: Option<f64>, tolerance: f64) {
        let Some(balance) = balance else { return self.since += amount };
        if let Some(last) = self.last.filter(|_| !std::mem::take(&mut self.new_section)) {
            let (moved, down, up) = (balance - last, self.since + amount, self.beside_last + self.since);
            for (way, expected) in self.ways.iter_mut().zip([down, -up, -down, up]) {
                if moved != 0.0 || expected != 0.0 {
                    way.note((moved - expected).abs() <= tolerance + balance.abs() * 1e-14);
                }
            }
        }
        self.first.get_or_insert((balance, self.since, amount));
        (self.last, self.beside_last, self.since) = (Some(balance), amount, 0.0);
    }

    pub fn end_section(&mut self) {
        self.new_section = true;
    }

    fn best(&self) -> usize {
        (0..self.ways.len()).rev().max_by_key(|&way| self.ways[way].held).unwrap_or(0)
    }

    pub fn agreement(&self) -> Agreement {
        self.ways[self.best()]
    }

    /// Whether the balance rises with the amounts.
    pub fn rises(&self) -> bool {
        self.best() < 2
    }

    /// The balance before the oldest row, and after the newest.
    pub fn ends(&self) -> Option<(f64, f64)> {
        let ((first, above, beside_first), last) = self.first.zip(self.last)?;
        let sign = if self.rises() { 1.0 } else { -1.0 };
        Some(match self.best() % 2 {
            0 => (first - sign * (above + beside_first), last + sign * self.since),
            _ => (last - sign * (self.beside_last + self.since), first + sign * above),
        })
    }
}

/// The rows whose unsigned amount is what the balance fell by.
#[derive(Clone, Default)]
pub struct Signs {
    /// The row before: its line, amount and balance.
    last: Option<(u64, f64, f64)>,
    /// Oldest first, and newest first.
    ways: [Way; 2],
}

#[derive(Clone, Default)]
pub struct Way {
    pub agreement: Agreement,
    pub money_in: Vec<u64>,
    pub money_out: Vec<u64>,
    /// The oldest row, if no balance comes before it.
    pub unknown: Option<u64>,
}

impl Way {
    fn note(&mut self, line: u64, amount: f64, moved: f64, tolerance: f64) {
        if amount != 0.0 {
            let holds = (moved.abs() - amount.abs()).abs() <= tolerance && self.agreement.held < MOST_SIGNS as u64;
            self.agreement.note(holds);
            if holds {
                if moved < 0.0 { &mut self.money_out } else { &mut self.money_in }.push(line);
            }
        }
    }
}

impl Signs {
    pub fn add(&mut self, line: u64, amount: f64, balance: f64, tolerance: f64) {
        let [down, up] = &mut self.ways;
        // An amount that is the whole balance opened the account.
        let unknown = (amount != 0.0 && (amount.abs() - balance).abs() > tolerance).then_some(line);
        match self.last.replace((line, amount, balance)) {
            Some((last_line, last_amount, last_balance)) => {
                down.note(line, amount, balance - last_balance, tolerance);
                up.note(last_line, last_amount, last_balance - balance, tolerance);
            }
            None => down.unknown = unknown,
        }
        up.unknown = unknown;
    }

    pub fn best(&self) -> &Way {
        &self.ways[usize::from(self.ways[1].agreement.held > self.ways[0].agreement.held)]
    }
}
