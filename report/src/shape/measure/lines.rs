//! Order lines: an amount that is worked out from other columns, and a total that repeats on each line.

use super::{Formula, Measure, Proof, Search};
use crate::shape::names::Sense;
use crate::shape::{Kind, Role};
use crate::value::number;

impl Search<'_> {
    /// A column that is the product or the sum of others is the amount, and they are its parts.
    pub(super) fn weigh_products_and_sums(&mut self) -> Vec<(usize, Proof)> {
        let mut found = self.sample.worked_out();
        found.retain(|(_, proof)| !self.shape.refuted.contains(proof));
        let (columns, names) = (&self.evidence.columns, &self.study.names);
        let is_rate = |at: usize| columns[at].is_within(-1.0, 1.0) || names[at].says("% percent pct margin");
        // A tax is the product of the amount and its rate.
        let shares =
            found.extract_if(.., |(_, proof)| matches!(*proof, Proof::Product(a, b) if is_rate(a) || is_rate(b)));
        for (result, proof) in shares.collect::<Vec<_>>() {
            self.bonus[result] -= 5;
            proof.columns().into_iter().filter(|&at| is_rate(at)).for_each(|rate| self.shape.roles[rate] = Role::Level);
        }
        for (result, proof) in &found {
            let (parts, name) = (proof.columns(), &self.study.names[*result]);
            if name.has(Sense::Balance) || name.has(Sense::Level) || (name.is_price() && matches!(proof, Proof::Sum(_)))
            {
                continue;
            }
            let is_count = name.has(Sense::Quantity) && !name.is_money();
            self.bonus[*result] += if is_count { 15 } else { 70 };
            self.shape.roles[*result] = Role::Amount;
            if let Proof::Product(a, b) | Proof::Discounted(a, b, _) = *proof {
                // Of the two factors, the price has the fractions or the larger numbers.
                let size = |at: usize| {
                    let column = &self.evidence.columns[at];
                    (
                        self.shape.roles[at] == Role::Price,
                        !self.name(at).has(Sense::Quantity),
                        !column.is_whole(),
                        column.sum as i64,
                    )
                };
                let (price, quantity) = if size(a) > size(b) { (a, b) } else { (b, a) };
                if self.shape.roles[quantity] != Role::Price && !self.name(quantity).has(Sense::Level) {
                    self.shape.roles[quantity] = Role::Amount;
                }
                self.shape.roles[price] = Role::Price;
            }
            parts.into_iter().for_each(|part| self.bonus[part] -= 10);
        }
        found
    }

    /// The columns that may be an order's id, each with the rows of its orders.
    pub(super) fn orders(&self) -> Vec<(usize, Vec<Vec<usize>>)> {
        let may_be_id = |&at: &usize| {
            self.shape.roles[at] == Role::Label && (2..self.evidence.rows).contains(&self.evidence.columns[at].distinct)
        };
        let mut ids: Vec<usize> = (0..self.bonus.len()).filter(may_be_id).collect();
        ids.sort_by_key(|&at| {
            (matches!(self.shape.kinds[at], Kind::Date { .. }), std::cmp::Reverse(self.evidence.columns[at].distinct))
        });
        ids.into_iter().take(12).map(|id| (id, self.sample.orders(id))).collect()
    }

    /// Where an order's total stands on each of its lines, the lines that add up to it are the amount.
    pub(super) fn order_lines(&mut self) -> Option<Measure> {
        let sample = self.sample;
        let mut measure = None;
        for (id, orders) in self.orders().into_iter().filter(|_| sample.numeric.len() > 1) {
            let (repeated, lines): (Vec<usize>, Vec<usize>) =
                sample.numeric.iter().partition(|&&at| sample.repeats_within(&orders, at));
            for &total in &repeated {
                let mut pairs = lines.iter().flat_map(|&a| lines.iter().filter(move |&&b| a < b).map(move |&b| (a, b)));
                let column = lines.iter().find(|&&at| sample.adds_up_within(&orders, total, |row| sample.at(at, row)));
                let product = |&(a, b): &(usize, usize)| {
                    sample.adds_up_within(&orders, total, |row| sample.at(a, row) * sample.at(b, row))
                };
                let formula = column
                    .map(|&at| Formula::Column(at))
                    .or_else(|| pairs.find(product).map(|(a, b)| Formula::Product(a, b)));
                if let Some(formula) = formula.filter(|_| measure.is_none()) {
                    if let Formula::Column(line) = formula {
                        self.shape.roles[line] = Role::Amount;
                    }
                    measure = Some(self.measure(formula, Some(Proof::Lines { total, id })));
                }
            }
            if measure.is_some() {
                let amounts =
                    repeated.into_iter().filter(|&at| self.shape.roles[at] == Role::Amount).collect::<Vec<_>>();
                amounts.into_iter().for_each(|at| self.shape.roles[at] = Role::Repeated);
                break;
            }
        }
        measure
    }

    /// A quantity and a unit price, where no column is the amount.
    pub(super) fn quantity_times_price(&self, best: usize) -> Option<Measure> {
        let quantity = self.best(|at| self.shape.roles[at] == Role::Amount && self.is_quantity(at))?;
        let price = self.best(|at| self.is_unit_price(at))?;
        let has_amount =
            self.shape.roles[best] == Role::Amount && self.name(best).is_money() && !self.name(best).has(Sense::Minor);
        (!has_amount).then(|| self.measure(Formula::Product(quantity, price), None))
    }

    /// A quantity and a unit price by their values, where the names of one or both say nothing and none says "amount".
    pub(super) fn possible_factors(&self, best: usize) -> Option<(usize, usize)> {
        let (columns, roles) = (&self.evidence.columns, &self.shape.roles);
        let is_unknown = |at: usize| {
            let name = self.name(at);
            roles[at] != Role::Label && !name.is_summable() && !name.is_score() && !name.has(Sense::Level)
        };
        let is_quantity = |at: usize| {
            let counts_from_one =
                columns[at].range.is_some_and(|(low, high)| low <= 2.0 && (2.0..=1e3).contains(&high));
            (roles[at] == Role::Amount && self.is_quantity(at))
                || (is_unknown(at) && columns[at].is_whole() && counts_from_one)
        };
        let is_price = |at: usize| {
            let is_money = columns[at].scale == 2 || columns[at].seen.units().any(number::is_currency);
            self.is_unit_price(at) || (is_unknown(at) && (is_money || self.goes_with_a_name(at)))
        };
        let numeric = || self.sample.numeric.iter().copied();
        let prices = numeric().filter(|&at| is_price(at) && columns[at].is_within(0.0, f64::MAX));
        let mut pairs = prices.flat_map(|price| numeric().filter(|&at| is_quantity(at)).map(move |at| (at, price)));
        pairs.find(|&(quantity, price)| {
            // A column that grows with the quantity is the amount already.
            let is_amount =
                |at: usize| at != quantity && self.sample.may_grow_with(at, quantity) && !self.goes_with_a_name(at);
            quantity != price && [quantity, price].contains(&best) && !numeric().any(is_amount)
        })
    }

    fn is_quantity(&self, at: usize) -> bool {
        let name = self.name(at);
        name.has(Sense::Quantity) && !name.is_money() && !name.says("weight population volume distance")
    }

    fn is_unit_price(&self, at: usize) -> bool {
        let name = self.name(at);
        let is_rate = name.words == ["rate"] || name.says("hourly stundensatz");
        is_rate || (self.shape.roles[at] == Role::Price && name.is_money() && !name.says("capita"))
    }

    /// Whether each value of some text column always has the same number in this one, as a product has its price.
    fn goes_with_a_name(&self, at: usize) -> bool {
        let texts = (0..self.bonus.len()).filter(|&text| self.shape.kinds[text] == Kind::Text);
        texts.take(12).any(|text| self.sample.repeats_within(&self.sample.orders(text), at))
    }
}
