//! A column for each month, quarter or year.

use super::{Doubt, Formula, Measure, Search};
use crate::PeriodUnit;
use crate::shape::Role;
use crate::shape::headings::{self, Series};
use crate::shape::names::{ACTUAL, BUDGET, Name, Sense};
use crate::value::{Day, number};

impl Search<'_> {
    pub(super) fn periods(&mut self) -> Option<Measure> {
        let columns = &self.evidence.columns;
        let is_figure =
            |&at: &usize| self.shape.kinds[at].is_numeric() || columns[at].seen.texts + columns[at].seen.dates == 0;
        let alike = self.alike();
        let mut all = headings::series(self.study, &(0..columns.len()).filter(is_figure).collect::<Vec<_>>(), &alike);
        for series in &mut all {
            // Periods that are yet to come are blank or zero, and a year that has only begun to come in is thin.
            series.columns.retain(|&(at, _)| self.shape.kinds[at].is_numeric());
            let fullest = series.columns.iter().map(|&(at, _)| columns[at].seen.numbers).max().unwrap_or(0);
            let thin = |at: usize| series.unit == PeriodUnit::Year && columns[at].seen.numbers * 2 < fullest;
            while series.columns.pop_if(|&mut (at, _)| columns[at].is_within(0.0, 0.0) || thin(at)).is_some() {}
        }
        all.retain(|series| !series.columns.is_empty());
        let rank = |series: &&Series| {
            let (name, first) = (Name::new(&series.name), series.columns[0].0);
            (name.says(ACTUAL), !name.says(BUDGET), self.points(first), series.columns.len())
        };
        let main = all.iter().rev().max_by_key(rank)?;
        let added = main.unit != PeriodUnit::Year;
        // "Sales 2023" and "Sales 2024" beside a better amount are only remarks on it.
        let in_series = |at: usize| all.iter().any(|series| series.columns.iter().any(|column| column.0 == at));
        if !added && self.shape.date_column().is_some() && self.best(|_| true).is_some_and(|best| !in_series(best)) {
            return None;
        }
        let formula = |columns: Vec<(usize, Day)>| Formula::Periods { columns, added };
        let mut measure = self.measure(formula(main.columns.clone()), None);
        if added {
            measure.name = if main.name.is_empty() { "Amount".into() } else { main.name.clone() };
        }
        // The budget for the same periods as the actuals so far.
        let budget = all.iter().find(|series| series.name != main.name && Name::new(&series.name).says(BUDGET));
        measure.beside = budget.and_then(|budget| {
            let same = budget.columns.iter().filter(|column| main.columns.iter().any(|own| own.1 == column.1));
            let same: Vec<_> = same.copied().collect();
            (same.len() == main.columns.len()).then(|| (budget.name.clone(), formula(same)))
        });
        let name = Name::new(&main.name);
        let percent =
            main.columns.iter().all(|&(at, _)| columns[at].seen.units().any(|unit| number::unit_name(unit) == "%"));
        let role = if percent || name.is_score() || name.has(Sense::Level) || name.is_price() {
            Role::Level
        } else {
            Role::Amount
        };
        main.columns.iter().for_each(|&(at, _)| self.shape.roles[at] = role);
        if added && self.never_falls(&measure.formula.columns()) {
            self.shape.doubts.push(Doubt::Cumulative);
        }
        let measured = measure.formula.columns();
        let is_missed = |at: &usize| !measured.contains(at) && !headings::is_month_or_quarter(self.study.name(*at));
        if added && measured.iter().all(|at| alike.contains(at)) && alike.iter().any(is_missed) {
            self.shape.doubts.push(Doubt::Alike(alike));
        }
        Some(measure)
    }

    /// The longest run of neighbours that are of one size, and whose names do not say what they hold.
    fn alike(&self) -> Vec<usize> {
        let size = |at: usize| self.evidence.columns[at].sum.abs();
        // Periods that are yet to come are zero.
        let are_alike = |&a: &usize, &b: &usize| {
            let (small, large) = (size(a).min(size(b)), size(a).max(size(b)));
            self.is_unnamed(a) && self.is_unnamed(b) && (large < small * 4.0 || small == 0.0)
        };
        let all: Vec<usize> = (0..self.bonus.len()).collect();
        all.chunk_by(are_alike).max_by_key(|run| run.len()).unwrap_or_default().to_vec()
    }

    fn is_unnamed(&self, at: usize) -> bool {
        // `Week 7` holds that week's figures, and not the number of a week.
        let is_numbered_period =
            self.name(at).ends_with(Sense::Period) && self.study.name(at).ends_with(|last: char| last.is_ascii_digit());
        match self.shape.roles[at] {
            Role::Amount => !self.name(at).is_known() || is_numbered_period,
            Role::Label => self.shape.kinds[at].is_numeric() && is_numbered_period,
            _ => false,
        }
    }

    /// Months in a language that no list has, or `Week 1` to `Week 52`. Whole years of columns, or one name under many
    /// numbers, are added up. Any other run is only suspected.
    pub(super) fn unnamed_periods(&mut self, best: Option<usize>) -> Option<Measure> {
        let run = self.alike();
        // Three on a dated row are more often a net amount, a gross one and a cost.
        let least = if self.shape.date_column().is_some() { 4 } else { 3 };
        if run.len() < least || !best.is_none_or(|best| self.is_unnamed(best)) {
            return None;
        }
        let share_a_name = run.iter().all(|&at| self.name(at).words == self.name(run[0]).words);
        let are_numbered = share_a_name && self.study.layout.header_line > 0 && !self.name(run[0]).words.is_empty();
        if !are_numbered && !run.len().is_multiple_of(12) {
            self.shape.doubts.push(Doubt::Alike(run));
            return None;
        }
        run.iter().for_each(|&at| self.shape.roles[at] = Role::Amount);
        self.shape.doubts.push(if self.never_falls(&run) { Doubt::Cumulative } else { Doubt::Alike(run.clone()) });
        Some(self.measure(Formula::Across(run), None))
    }

    fn never_falls(&self, columns: &[usize]) -> bool {
        let steps = (0..self.sample.len()).flat_map(|row| {
            columns.windows(2).map(move |pair| self.sample.at(pair[1], row) - self.sample.at(pair[0], row))
        });
        let (rises, falls) =
            (steps.clone().filter(|&step| step > 0.0).count(), steps.filter(|&step| step < 0.0).count());
        // Steady growth never falls either, but a running total ends many times as high as it began.
        let sum = |&column: &usize| self.evidence.columns[column].sum;
        rises >= 10
            && falls * 50 <= rises
            && sum(&columns[columns.len() - 1]) > sum(&columns[0]) * columns.len() as f64 * 0.6
    }
}
