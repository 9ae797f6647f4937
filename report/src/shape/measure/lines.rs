//! Order lines: an amount that is worked out from other columns, and a total that repeats on each line.

use super::{Formula, Measure, Proof, Search};
use crate::shape::names::{Name, Sense};
use crate::shape::{Kind, Role};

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
        let is_quantity = |name: &Name| {
            name.has(Sense::Quantity) && !name.is_money() && !name.says("weight population volume distance")
        };
        let quantity = self.best_amount(is_quantity)?;
        let is_rate = |at: usize| self.name(at).words == ["rate"] || self.name(at).says("hourly stundensatz");
        let is_price = |at: usize| {
            self.shape.roles[at] == Role::Price && self.name(at).is_money() && !self.name(at).says("capita")
        };
        let price = self.best(|at| is_price(at) || is_rate(at))?;
        let has_amount =
            self.shape.roles[best] == Role::Amount && self.name(best).is_money() && !self.name(best).has(Sense::Minor);
        (!has_amount).then(|| self.measure(Formula::Product(quantity, price), None))
    }
}
