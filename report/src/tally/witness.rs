//! Gathers what confirms or contradicts a shape, from every row whatever the filter.

use hashbrown::HashMap;

use super::amounts::Sum;
use super::column::Parsed;
use super::screen::Screened;
use crate::read::{Batch, Row};
use crate::shape::clues::{Clues, Detector};
use crate::shape::{Agreement, Evidence, Formula, JUDGED, Ledger, Outline, Proof, Shape, Signs, part_of};
use crate::value::{Day, Decimal};

pub struct Witness {
    outline: Outline,
    agreement: Agreement,
    ledgers: Vec<Ledger>,
    signs: Signs,
    days_of_parts: Vec<HashMap<Day, u64>>,
}

impl Witness {
    pub fn new(shape: &Shape, parts: usize) -> Self {
        Self {
            outline: Outline::new(shape),
            agreement: Agreement::default(),
            ledgers: vec![Ledger::default(); parts],
            signs: Signs::default(),
            days_of_parts: vec![HashMap::new(); parts],
        }
    }

    /// The columns whose numbers it needs, beside the measure's.
    pub fn columns(&self, shape: &Shape) -> Vec<usize> {
        let proof = shape.measure.iter().flat_map(|measure| &measure.proof);
        proof.flat_map(Proof::columns).chain(self.outline.others.iter().copied()).collect()
    }

    /// `parsed` and `amounts` are those of the data rows and the total rows together.
    pub fn add(
        &mut self,
        shape: &Shape,
        detector: &Detector,
        batch: &Batch,
        screened: &Screened,
        parsed: &Parsed,
        amounts: &[Sum],
    ) {
        let (rows, Some(last)) = (screened.with_totals(), screened.with_totals().len().checked_sub(1)) else { return };
        let others: [&[Option<Decimal>]; JUDGED - 1] =
            std::array::from_fn(|at| self.outline.others.get(at).map_or(&[][..], |&column| parsed.numbers(column)));
        let other =
            |judged: usize, at: usize| others[judged].get(at).copied().flatten().map_or(f64::NAN, Decimal::to_f64);
        let sums = |at: usize| [amounts[at].float(), other(0, at), other(1, at)];

        let mut odd = screened.odd.iter().peekable();
        self.outline.begin_batch(rows[0].line);
        for (at, &row) in rows.iter().enumerate() {
            let (glance, left_out) =
                odd.next_if(|odd| odd.at == at).map_or((Clues::default(), false), |odd| (odd.clues, odd.left_out));
            self.outline.add(row.line, sums(at), left_out, glance, || detector.examine(batch, row));
        }
        self.outline.end_batch(
            rows[last].line,
            sums(last),
            screened.is_left_out(last),
            detector.examine(batch, rows[last]),
        );
        self.confirm(shape, screened, parsed, amounts);
    }

    fn confirm(&mut self, shape: &Shape, screened: &Screened, parsed: &Parsed, amounts: &[Sum]) {
        let Some((measure, proof)) =
            shape.measure.as_ref().and_then(|measure| Some((measure, measure.proof.as_ref()?)))
        else {
            return;
        };
        let cell = |column: usize, at: usize| parsed.numbers(column)[at];
        let rounding = |number: Decimal| 0.5001 / f64::from(10u32.pow(number.scale().min(9)));
        for (at, row) in screened.with_totals().iter().enumerate() {
            let (amount, left_out) = (&amounts[at], screened.is_left_out(at));
            match *proof {
                // An opening balance is no data, but the first row's amount leads on from it.
                Proof::Balance(column) if !left_out || amount.values == 0 => {
                    let (balance, amount) = (cell(column, at), amount.sum.to_f64());
                    let tolerance = balance.map_or(0.0, rounding);
                    self.ledgers[part_of(row.line)].add(amount, balance.map(Decimal::to_f64), tolerance);
                    if let (Formula::SignedByBalance { .. }, Some(balance)) = (&measure.formula, balance) {
                        self.signs.add(row.line, amount, balance.to_f64(), tolerance);
                    }
                }
                Proof::Balance(_) => self.ledgers[part_of(row.line)].end_section(),
                Proof::Product(..) | Proof::Discounted(..) | Proof::Sum(_) if !left_out && amount.values > 0 => {
                    let part = |column| cell(column, at).map(Decimal::to_f64);
                    self.agreement.note(proof.holds(amount.sum.to_f64(), part, rounding(amount.sum)));
                }
                _ => {}
            }
        }
    }

    /// For telling whether several parts cover different dates.
    pub fn add_days(&mut self, rows: &[Row], days: &[Option<Day>]) {
        if let Some(first) = rows.first().filter(|_| self.days_of_parts.len() > 1) {
            let counts = &mut self.days_of_parts[part_of(first.line)];
            days.iter().flatten().for_each(|&day| *counts.entry(day).or_default() += 1);
        }
    }

    pub fn finish(mut self, shape: &Shape) -> Evidence {
        self.outline.end_part();
        for agreement in self.ledgers.iter().map(Ledger::agreement) {
            self.agreement.held += agreement.held;
            self.agreement.broke += agreement.broke;
        }
        if let Some(Formula::SignedByBalance { .. }) = shape.formula() {
            self.agreement = self.signs.best().agreement;
        }
        let in_order = |counts: HashMap<Day, u64>| {
            let mut days: Vec<_> = counts.into_iter().map(|(day, rows)| (day.date(), rows)).collect();
            days.sort_unstable();
            days
        };
        let Self { outline, agreement, ledgers, signs, days_of_parts } = self;
        Evidence {
            outline,
            agreement,
            ledgers,
            signs,
            days_of_parts: days_of_parts.into_iter().map(in_order).collect(),
            ..Evidence::default()
        }
    }
}
