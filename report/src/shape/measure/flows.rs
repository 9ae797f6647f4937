//! Money in and money out: by a running balance, and else by words.

use super::{Doubt, Formula, Measure, Proof, Search};
use crate::shape::names::{COST, MONEY_IN, MONEY_OUT, Name, REVENUE, Sense};
use crate::shape::{Role, Signs};

impl Search<'_> {
    /// The amount by which a running balance moves.
    pub(super) fn by_balance(&mut self) -> Option<Measure> {
        let sample = self.sample;
        let mut found: Vec<(u64, usize, Formula)> = Vec::new();
        for &balance in sample.numeric.iter().filter(|&&at| !self.shape.refuted.contains(&Proof::Balance(at))) {
            let others = || sample.numeric.iter().copied().filter(move |&at| at != balance);
            for a in others() {
                if let Some(ledger) = sample.balance(balance, |row| sample.at(a, row)) {
                    found.push((ledger.agreement().held, balance, Formula::Column(a)));
                }
                if let Some(signs) = sample.signs(balance, a) {
                    found.push((signs.best().agreement.held, balance, self.signed(a, &signs)));
                }
                for b in others().filter(|&b| b != a && sample.are_exclusive(a, b)) {
                    let out_is_negative = sample.is_negative(b);
                    let net = |row| sample.at(a, row) + sample.at(b, row) * if out_is_negative { 1.0 } else { -1.0 };
                    if let Some(ledger) =
                        sample.balance(balance, net).filter(|ledger| ledger.rises() && !sample.is_negative(a))
                    {
                        let formula = Formula::InAndOut { money_in: a, money_out: b, out_is_negative };
                        found.push((ledger.agreement().held, balance, formula));
                    }
                }
            }
        }
        found.iter().for_each(|&(_, balance, _)| self.shape.roles[balance] = Role::Balance);
        found.retain(|(.., formula)| formula.columns().iter().all(|&at| self.shape.roles[at] != Role::Balance));
        let rank = |(held, _, formula): &(u64, usize, Formula)| {
            (*held, formula.columns().len(), self.points(formula.columns()[0]))
        };
        let (_, balance, formula) = found.into_iter().rev().max_by_key(rank)?;
        formula.columns().into_iter().for_each(|at| self.shape.roles[at] = Role::Amount);
        match formula {
            // The other side of a statement may show only below the first rows.
            Formula::Column(amount) => {
                if let Some(found) = self.in_and_out_by_name().or_else(|| self.signed_by_marks(amount)) {
                    return Some(Measure { proof: Some(Proof::Balance(balance)), ..found });
                }
                // A running count of units does not make them the main figure.
                let is_minor = !self.name(amount).is_money() && !self.name(balance).has(Sense::Balance);
                if is_minor && self.best_amount(|name| name.is_money() && !name.has(Sense::Minor)).is_some() {
                    return None;
                }
            }
            Formula::SignedByBalance { .. } => {
                self.shape.doubts.extend(self.evidence.signs.best().unknown.map(Doubt::FirstSign))
            }
            _ => {}
        }
        Some(self.measure(formula, Some(Proof::Balance(balance))))
    }

    /// The simplest column that gives the signs which the balance shows. Failing that, the balance gives them itself.
    fn signed(&self, amount: usize, signs: &Signs) -> Formula {
        let few = |at: usize| &self.evidence.columns[at].few;
        let columns = (0..self.bonus.len()).filter(|&at| (1..=20).contains(&few(at).len()));
        let marked = columns.filter_map(|by| Some((by, self.sample.marks_of_money_out(signs, by, few(by))?)));
        if let Some((by, out)) = marked.min_by_key(|&(by, _)| few(by).len()) {
            return Formula::Signed { amount, by, out };
        }
        let way = self.evidence.signs.best();
        let mut out = way.money_out.clone();
        out.extend(way.unknown.filter(|_| way.money_out.len() > way.money_in.len()));
        out.sort_unstable();
        Formula::SignedByBalance { amount, out }
    }

    /// Without a balance, only words tell money in from money out.
    pub(super) fn in_and_out_by_name(&mut self) -> Option<Measure> {
        let side = |this: &str, other: &str| {
            let says = |name: &Name| name.says(this) && !name.says(other) && name.words.len() <= 3;
            let is_other = |name: &Name| name.says("limit card check checked clock time stock qty quantity units");
            let says = |name: &Name| says(name) && !is_other(name) && !name.has_preposition();
            self.best_amount(says)
        };
        let exclusive = |&(a, b): &(usize, usize)| self.sample.are_exclusive(a, b);
        let by_bank = side(MONEY_IN, MONEY_OUT).zip(side(MONEY_OUT, MONEY_IN));
        let by_books = side(&[REVENUE, MONEY_IN].join(" "), COST)
            .zip(side(&[COST, MONEY_OUT, "payment payments paid spent"].join(" "), MONEY_IN));
        let (money_in, money_out) = by_bank.or(by_books.filter(exclusive))?;
        let out_is_negative = self.evidence.columns[money_out].sum < 0.0;
        Some(self.measure(Formula::InAndOut { money_in, money_out, out_is_negative }, None))
    }

    /// A column that says Debit or Credit beside amounts that have no sign.
    pub(super) fn signed_by_marks(&mut self, amount: usize) -> Option<Measure> {
        let (money_in, money_out) = ([MONEY_IN, REVENUE].join(" "), [MONEY_OUT, COST].join(" "));
        for by in (0..self.bonus.len()).filter(|_| self.evidence.columns[amount].is_within(0.0, f64::MAX)) {
            let few = &self.evidence.columns[by].few;
            // A card is debit or credit too.
            if !(2..=4).contains(&few.len())
                || self.name(by).says("card method payment tender grade class size funding")
            {
                continue;
            }
            let mut letters: Vec<String> = few.iter().map(|value| value.to_uppercase()).collect();
            letters.sort();
            let letters = letters.concat();
            let is_out = |value: &String| {
                let name = Name::new(value);
                match (letters.as_str(), name.words.len()) {
                    ("CD" | "HS" | "+-" | "DK" | "CRDTDBIT", _) => Some(value.starts_with(['D', 'd', 'S', 's', '-'])),
                    (_, 1 | 2) if name.says(&money_in) != name.says(&money_out) && !name.says("card stock") => {
                        Some(name.says(&money_out))
                    }
                    _ => None,
                }
            };
            let sides: Vec<Option<bool>> = few.iter().map(is_out).collect();
            if !sides.contains(&Some(true)) || !sides.contains(&Some(false)) {
                continue;
            } else if !sides.contains(&None) {
                let out = few.iter().filter(|value| is_out(value) == Some(true)).cloned().collect();
                return Some(self.measure(Formula::Signed { amount, by, out }, None));
            } else if self.evidence.rows >= 3 * few.len() as u64
                && !few.iter().any(|value| Name::new(value).says("cash cheque check"))
            {
                self.shape.doubts.push(Doubt::Unsigned { by });
            }
        }
        None
    }
}
