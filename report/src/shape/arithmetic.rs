//! Relations between columns that the first rows prove, whatever the columns are called.

use std::collections::{HashMap, HashSet};

use super::{Agreement, Evidence, Kind, Ledger, Proof, Shape, Signs, Study};
use crate::read::{Batch, Row};

const ROWS: usize = 400;
/// Number columns that are searched for relations.
const COLUMNS: usize = 24;
/// Widens the rounding by more than the error of a float.
const SLACK: f64 = 1.001;

/// The first data rows, with their numbers.
pub struct Sample<'a> {
    head: &'a Batch,
    rows: Vec<Row>,
    /// The columns that may take part in a relation.
    pub numeric: Vec<usize>,
    /// By column and row; empty for a column that holds no numbers.
    numbers: Vec<Vec<Option<f64>>>,
    /// By column, how far a number may be off.
    rounding: Vec<f64>,
}

impl Agreement {
    /// Two rows of ragged numbers do not agree by chance, and a few may break where a statement skips a row.
    fn convinces(self) -> bool {
        self.held >= 2 && self.held >= self.broke * 2
    }
}

impl<'a> Sample<'a> {
    pub fn new(study: &'a Study, shape: &Shape, evidence: &Evidence) -> Self {
        let (head, kinds) = (&study.source.head, &shape.kinds);
        let end = evidence.second_table.unwrap_or(u64::MAX);
        let is_data = |row: &Row| row.line < end && !shape.totals.lists(row.line) && head.filled(*row).nth(1).is_some();
        let rows: Vec<Row> = study.first_rows().filter(is_data).take(ROWS).collect();
        let numbers = |at: usize| -> Vec<Option<f64>> {
            let rows = rows.iter().filter(|_| kinds[at].is_numeric());
            rows.map(|&row| Some(kinds[at].number(head.value(row, at))?.to_f64())).collect()
        };
        let takes_part = |&at: &usize| matches!(kinds[at], Kind::Number(_)) && !study.names[at].is_id();
        Self {
            head,
            numeric: (0..kinds.len()).filter(takes_part).take(COLUMNS).collect(),
            numbers: (0..kinds.len()).map(numbers).collect(),
            rounding: evidence.columns.iter().map(|column| column.rounding() * SLACK).collect(),
            rows,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// A number, where a blank is zero.
    pub fn at(&self, column: usize, row: usize) -> f64 {
        self.numbers[column][row].unwrap_or(0.0)
    }

    pub fn text(&self, column: usize, row: usize) -> &[u8] {
        self.head.cell(self.rows[row], column)
    }

    /// Whether each value of one column goes with one value of the other, as a code does with its name.
    pub fn are_twins(&self, a: usize, b: usize) -> bool {
        let count = |a: usize, b: usize| {
            (0..self.len()).map(|row| (self.text(a, row), self.text(b, row))).collect::<HashSet<_>>().len()
        };
        let pairs = count(a, b);
        pairs > 1 && pairs == count(a, a) && pairs == count(b, b)
    }

    /// Whether most of a column's numbers are below zero.
    pub fn is_negative(&self, column: usize) -> bool {
        self.numbers[column]
            .iter()
            .flatten()
            .map(|number| if *number == 0.0 { 0.0 } else { number.signum() })
            .sum::<f64>()
            < 0.0
    }

    /// Whether no row has a number other than zero in both columns, and most have one in either.
    pub fn are_exclusive(&self, a: usize, b: usize) -> bool {
        let filled = |row: usize| (self.at(a, row) != 0.0, self.at(b, row) != 0.0);
        let count = |which| (0..self.len()).filter(|&row| filled(row) == which).count();
        let (only_a, only_b) = (count((true, false)), count((false, true)));
        count((true, true)) * 20 <= self.len() / 2
            && only_a > 0
            && only_b > 0
            && (only_a + only_b) * 10 >= self.len() * 7
    }

    /// The ledger of `balance`, if it moves by `amount` from row to row.
    pub fn balance(&self, balance: usize, amount: impl Fn(usize) -> f64) -> Option<Ledger> {
        let mut ledger = Ledger::default();
        for row in 0..self.len() {
            ledger.add(amount(row), self.numbers[balance][row], self.rounding[balance]);
        }
        // A row number moves by a column of ones, and small counts agree by chance.
        let steps = (1..self.len())
            .map(|row| ((self.at(balance, row) - self.at(balance, row - 1)) / self.rounding[balance]).round() as i64);
        let steps: HashSet<i64> = steps.collect();
        let large = (0..self.len()).any(|row| amount(row).abs() > self.rounding[balance] * 40.0);
        let varied = if large {
            steps.len() > 1
        } else {
            steps.len() > 3 && ledger.agreement().held > 8 && ledger.agreement().broke == 0
        };
        (ledger.agreement().convinces() && varied).then_some(ledger)
    }

    /// The rows' signs, if `balance` moves up or down by the unsigned `amount`.
    pub fn signs(&self, balance: usize, amount: usize) -> Option<Signs> {
        let mut signs = Signs::default();
        for (at, row) in self.rows.iter().enumerate() {
            if let Some(now) = self.numbers[balance][at] {
                signs.add(row.line, self.at(amount, at), now, self.rounding[balance]);
            }
        }
        let way = signs.best();
        let unsigned = self.numbers[amount].iter().flatten().all(|&amount| amount >= 0.0);
        let large = (0..self.len()).any(|row| self.at(amount, row) > self.rounding[balance] * 40.0);
        let both = !way.money_in.is_empty() && !way.money_out.is_empty();
        (unsigned && large && both && way.agreement.convinces() && way.agreement.held > 2).then_some(signs)
    }

    /// The values of `column` that mark money out, if every one of `values` always goes with one sign.
    pub fn marks_of_money_out(&self, signs: &Signs, column: usize, values: &[String]) -> Option<Vec<String>> {
        let marks = |lines: &[u64]| -> HashSet<&[u8]> {
            let rows = self.rows.iter().filter(|row| lines.binary_search(&row.line).is_ok());
            rows.map(|&row| self.head.cell(row, column)).collect()
        };
        let (money_in, money_out) = (marks(&signs.best().money_in), marks(&signs.best().money_out));
        let is_told = |value: &String| money_in.contains(value.as_bytes()) != money_out.contains(value.as_bytes());
        let out = values.iter().filter(|value| money_out.contains(value.as_bytes())).cloned();
        let blank = [&b""[..]].into_iter().filter(|blank| money_out.contains(blank)).map(|_| String::new());
        (values.iter().all(is_told) && money_in.is_disjoint(&money_out)).then(|| out.chain(blank).collect())
    }

    /// Every column that is the product of two others, or the sum of two or of a run of its neighbours.
    pub fn worked_out(&self) -> Vec<(usize, Proof)> {
        let mut found = Vec::new();
        for (place, &result) in self.numeric.iter().enumerate() {
            let others = || self.numeric.iter().copied().filter(move |&at| at != result);
            let pairs = || others().flat_map(move |a| others().filter(move |&b| a < b).map(move |b| (a, b)));
            let before = (0..place.saturating_sub(2)).map(|from| self.numeric[from..place].to_vec());
            let after = (place + 4..=self.numeric.len()).map(|to| self.numeric[place + 1..to].to_vec());
            let sums = before.chain(after.rev()).chain(pairs().map(|(a, b)| vec![a, b])).map(Proof::Sum);
            let offs =
                |(a, b)| others().filter(move |off| ![a, b].contains(off)).map(move |off| Proof::Discounted(a, b, off));
            let discounted = pairs().filter(|_| self.numeric.len() <= 10).flat_map(offs);
            // A discount of zero leaves the plain product, which so must hold on every row to come first.
            let products = || pairs().map(|(a, b)| Proof::Product(a, b));
            let always = products().filter(|proof| self.agreement(result, proof).0.broke == 0);
            let mut proofs = always.chain(sums).chain(discounted).chain(products());
            found.extend(proofs.find(|proof| self.proves(result, proof)).map(|proof| (result, proof)));
        }
        found
    }

    /// How a relation fares, and the different results for which it held and could have failed.
    fn agreement(&self, result: usize, proof: &Proof) -> (Agreement, HashSet<u64>) {
        let (mut agreement, mut telling, parts) = (Agreement::default(), HashSet::new(), proof.columns());
        for row in 0..self.len() {
            let Some(value) = self.numbers[result][row] else { continue };
            let holds = proof.holds(value, |column| self.numbers[column][row], self.rounding[result]);
            agreement.note(holds);
            // A factor of one or a term of zero proves nothing.
            let trivial = value == 0.0 || parts.iter().any(|&part| self.at(part, row) == value);
            if holds && !trivial {
                telling.insert(value.to_bits());
            } else if agreement.broke > agreement.held + 8 {
                break;
            }
        }
        (agreement, telling)
    }

    fn proves(&self, result: usize, proof: &Proof) -> bool {
        let (agreement, telling) = self.agreement(result, proof);
        // A discount may break a product on many rows. Small whole numbers agree by chance on as many.
        let is_large = telling.iter().any(|&bits| f64::from_bits(bits).abs() > self.rounding[result] * 200.0);
        let share = if is_large && matches!(proof, Proof::Product(..)) { 1 } else { 9 };
        telling.len() >= if is_large { 2 } else { 4 } && agreement.held >= agreement.broke * share
    }

    /// Whether `column` could be `quantity` times a price that the table does not give: it always divides by the
    /// quantity, or it rises with it. Fewer than five rows rule nothing out.
    pub fn may_grow_with(&self, column: usize, quantity: usize) -> bool {
        let pairs = (0..self.len()).map(|row| (self.at(quantity, row), self.at(column, row)));
        let mut pairs: Vec<(f64, f64)> = pairs.filter(|&(count, value)| count > 0.0 && value > 0.0).collect();
        let step = self.rounding[column] * 2.0 / SLACK;
        if pairs.len() < 5 || pairs.iter().all(|(count, value)| (value / step).round() % count == 0.0) {
            return true;
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (few, many) = (&pairs[..pairs.len() / 2], &pairs[pairs.len().div_ceil(2)..]);
        let rise = |of: fn(&(f64, f64)) -> f64| few.iter().zip(many).map(|(a, b)| (of(b) / of(a)).ln()).sum::<f64>();
        rise(|pair| pair.1) * 1.5 >= rise(|pair| pair.0)
    }

    /// The rows of each value of `id` that stands on several.
    pub fn orders(&self, id: usize) -> Vec<Vec<usize>> {
        let mut orders: HashMap<&[u8], Vec<usize>> = HashMap::new();
        for row in (0..self.len()).filter(|&row| !self.text(id, row).is_empty()) {
            orders.entry(self.text(id, row)).or_default().push(row);
        }
        orders.into_values().filter(|rows| rows.len() > 1).collect()
    }

    /// Whether `column` is the same on all rows of each order, and differs from one order to the next.
    pub fn repeats_within(&self, orders: &[Vec<usize>], column: usize) -> bool {
        let same =
            |rows: &Vec<usize>| rows.iter().all(|&row| self.numbers[column][row] == self.numbers[column][rows[0]]);
        let values = || orders.iter().map(|rows| self.at(column, rows[0]).to_bits()).collect::<HashSet<_>>();
        orders.len() >= 2 && orders.iter().all(same) && values().len() * 2 > orders.len().max(2)
    }

    /// Whether `total` is the sum of `line` over most orders. The sample may cut the last one short.
    pub fn adds_up_within(&self, orders: &[Vec<usize>], total: usize, line: impl Fn(usize) -> f64) -> bool {
        let adds_up = |rows: &&Vec<usize>| {
            let sum: f64 = rows.iter().map(|&row| line(row)).sum();
            sum != 0.0
                && (sum - self.at(total, rows[0])).abs()
                    <= self.rounding[total] * (rows.len() as f64).min(sum.abs() / 10.0)
        };
        let held = orders.iter().filter(adds_up).count();
        held >= 2 && held * 4 >= orders.len() * 3
    }
}
