//! Figures that stand side by side and are never added. Only words can tell them.

use super::{Formula, Measure, Search};
use crate::shape::names::{ACTUAL, BUDGET, COST, FORECAST, Name, REVENUE, Sense};
use crate::shape::{Key, Role};

impl Search<'_> {
    /// The actual beside its budget, or the revenue beside its cost.
    pub(super) fn pair(&self, best: usize) -> Option<Measure> {
        // Of several, the one whose other words are the same: "Budget Amount" for "Actual Amount".
        let partner = |main: usize, list: &str| {
            let shared = |&at: &usize| {
                (
                    self.name(at).words.iter().filter(|word| self.name(main).words.contains(word)).count(),
                    self.points(at),
                )
            };
            let fits = |&at: &usize| {
                at != main
                    && self.shape.roles[at] == Role::Amount
                    && self.name(at).says(list)
                    && !self.name(at).says(FORECAST)
            };
            (0..self.bonus.len()).rev().filter(fits).max_by_key(shared).map(|other| (main, other))
        };
        let is_plan = |name: &Name| name.says(BUDGET) || name.says(FORECAST) || name.says("remaining available left");
        let actual = self.best_amount(|name| name.says(ACTUAL) && !is_plan(name));
        let actual =
            actual.or_else(|| self.best_amount(|name| name.is_money() && !name.has(Sense::Minor) && !is_plan(name)));
        let revenue = self.best_amount(|name| name.says(REVENUE) && !name.says(COST) && !name.has(Sense::Minor));
        let revenue = revenue.filter(|&at| at == best || self.name(best).says(COST) || self.name(best).says("profit"));
        let (main, other) = actual.and_then(|at| partner(at, BUDGET)).or_else(|| partner(revenue?, COST))?;
        // Costs that are written below zero would be added by a difference.
        let beside =
            (self.evidence.columns[other].sum > 0.0).then(|| (self.study.name(other).into(), Formula::Column(other)));
        Some(Measure { beside, ..self.measure(Formula::Column(main), None) })
    }

    /// A column that marks each row as actual or budget, with those two values.
    pub(super) fn scenario(&self) -> Option<(usize, [String; 2])> {
        (0..self.bonus.len()).filter(|&at| !self.study.wishes.filters_by(Key::Column(at))).find_map(|at| {
            let few = &self.evidence.columns[at].few;
            let saying = |list| few.iter().find(|value| Name::new(value).says(list) && value.len() < 24).cloned();
            let (actual, budget) = (saying(ACTUAL)?, saying(BUDGET).or_else(|| saying(FORECAST))?);
            (few.len() <= 5 && actual != budget).then_some((at, [actual, budget]))
        })
    }
}
