//! What is measured: one column, or what several make together.

use super::arithmetic::Sample;
use super::choose::measure_points;
use super::headings::{self, Series};
use super::names::{ACTUAL, BUDGET, COST, FORECAST, MONEY_IN, MONEY_OUT, Name, REVENUE, Sense};
use super::wishes::Wish;
use super::{Dating, Evidence, Kind, Role, Shape, Study};
use crate::value::Day;
use crate::{PeriodUnit, Summary};

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    pub name: String,
    pub formula: Formula,
    /// What the pass is to confirm.
    pub proof: Option<Proof>,
    /// The other half of a pair, with its name: the budget beside the actual, the cost beside the revenue.
    pub beside: Option<(String, Formula)>,
    /// Where a column marks each row as actual or budget: that column, and those two values.
    pub scenario: Option<(usize, [String; 2])>,
}

/// How a row's amount is worked out.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Column(usize),
    Product(usize, usize),
    /// A blank on one side counts as zero.
    Difference(usize, usize),
    /// Money in less money out, which some banks already write below zero.
    InAndOut {
        money_in: usize,
        money_out: usize,
        out_is_negative: bool,
    },
    /// Below zero on the rows where `by` holds one of `out`.
    Signed {
        amount: usize,
        by: usize,
        out: Vec<String>,
    },
    /// Below zero on the lines where the balance fell.
    SignedByBalance {
        amount: usize,
        out: Vec<u64>,
    },
    /// Only on the first row of each id.
    OncePer {
        amount: usize,
        id: usize,
    },
    /// A column for each period. Months and quarters are `added`; of years, the latest stands alone.
    Periods {
        columns: Vec<(usize, Day)>,
        added: bool,
    },
}

/// What the numbers show of the measure.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// This column moves by it from row to row.
    Balance(usize),
    /// It is the product of these.
    Product(usize, usize),
    /// It is the sum of these.
    Sum(Vec<usize>),
    /// Its sum over each `id` is what `total` repeats on every row of that id.
    Lines { total: usize, id: usize },
}

/// A reading that the columns suggest and do not prove.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// They are never both filled, but nothing says which is money out.
    WhichIsOut(usize, usize),
    /// This column may give the amounts their signs.
    Unsigned { by: usize },
    /// The balance gives every sign but that of this line.
    FirstSign(u64),
    /// The measure has one value for each of this column's ids.
    RepeatsPer(usize),
    /// It is summed because the user said so.
    NotForSumming(usize, Role),
    /// This column marks rows as budget or actual, and they are summed together because the user said so.
    Scenarios(usize),
    /// The columns for periods never fall from one to the next.
    Cumulative,
    /// So many columns look alike that they may be periods.
    ManyAlike(usize),
}

impl Measure {
    pub fn scenario_column(&self) -> Option<usize> {
        self.scenario.as_ref().map(|scenario| scenario.0)
    }
}

impl Formula {
    /// The number columns that it takes.
    pub fn columns(&self) -> Vec<usize> {
        match *self {
            Self::Column(amount)
            | Self::Signed { amount, .. }
            | Self::SignedByBalance { amount, .. }
            | Self::OncePer { amount, .. } => vec![amount],
            Self::Product(a, b) | Self::Difference(a, b) | Self::InAndOut { money_in: a, money_out: b, .. } => {
                vec![a, b]
            }
            Self::Periods { ref columns, .. } => columns.iter().map(|column| column.0).collect(),
        }
    }

    pub fn sign_column(&self) -> Option<usize> {
        if let Self::Signed { by, .. } = *self { Some(by) } else { None }
    }

    /// Whether its signs mean money in and money out.
    pub fn is_flow(&self) -> bool {
        matches!(self, Self::InAndOut { .. } | Self::Signed { .. } | Self::SignedByBalance { .. })
    }
}

impl Proof {
    pub fn columns(&self) -> Vec<usize> {
        match *self {
            Self::Balance(column) => vec![column],
            Self::Product(a, b) => vec![a, b],
            Self::Sum(ref parts) => parts.clone(),
            Self::Lines { .. } => Vec::new(),
        }
    }

    /// Whether a product or a sum gives `value`, which may be off by `rounding`, on one row.
    #[inline]
    pub fn holds(&self, value: f64, cell: impl Fn(usize) -> Option<f64>, rounding: f64) -> bool {
        let (expected, slack) = match *self {
            Self::Product(a, b) => (cell(a).unwrap_or(0.0) * cell(b).unwrap_or(0.0), 1.0),
            Self::Sum(ref parts) => (parts.iter().filter_map(|&part| cell(part)).sum(), 2.0),
            Self::Balance(_) | Self::Lines { .. } => return true,
        };
        (value - expected).abs() <= (rounding * slack).min(value.abs() / 200.0) + value.abs() * 1e-12
    }
}

/// Sets the shape's measure and summary, and corrects its roles and dating by what the numbers show.
pub fn decide(study: &Study, shape: &mut Shape, sample: &Sample, evidence: &Evidence) {
    let mut search = Search { study, sample, evidence, bonus: vec![0; shape.kinds.len()], shape };
    let mut found = search.find();
    let scenario = search.scenario();
    if let Some((measure, scenario)) = found.as_mut().zip(scenario.clone()) {
        let [actual, budget] = scenario.1.clone();
        (measure.name, measure.beside) = (actual, Some((budget, measure.formula.clone())));
        measure.scenario = Some(scenario);
    }
    let mut measure = match &study.wishes.measure {
        Wish::Any => found,
        Wish::None => None,
        Wish::This(formula) => Some(search.named(formula, found, scenario.map(|scenario| scenario.0))),
    };
    if let Some((measure, id)) = measure.as_mut().zip(study.wishes.once_per)
        && let Formula::Column(amount) = measure.formula
    {
        (measure.formula, measure.proof) = (Formula::OncePer { amount, id }, None);
        shape.roles[amount] = Role::Repeated;
        shape.doubts.clear();
    }

    let role = measure.as_ref().and_then(|measure| match measure.formula {
        Formula::Column(column) => Some((column, shape.roles[column])),
        Formula::Periods { ref columns, .. } => Some((columns[0].0, shape.roles[columns[0].0])),
        _ => None,
    });
    let unsummable = role.filter(|(_, role)| !matches!(role, Role::Amount | Role::Label));
    shape.summary = match study.overrides.summary {
        _ if measure.is_none() => Summary::Sum,
        Some(summary) => summary,
        None if unsummable.is_some() && !study.wishes.names_measure() => Summary::Average,
        None => Summary::Sum,
    };
    if let Some((column, role)) = unsummable.filter(|_| shape.summary == Summary::Sum) {
        shape.doubts.push(Doubt::NotForSumming(column, role));
    }
    match &mut measure {
        Some(Measure { formula: Formula::Periods { .. }, .. }) if study.wishes.date == Wish::Any => {
            shape.dating = Some(Dating::Headers);
        }
        None => shape.doubts.clear(),
        _ => {}
    }
    if let Some(measure) = measure.as_mut().filter(|_| shape.summary != Summary::Sum) {
        measure.beside = None;
    }
    shape.measure = measure;
}

struct Search<'a> {
    study: &'a Study<'a>,
    sample: &'a Sample<'a>,
    evidence: &'a Evidence,
    shape: &'a mut Shape,
    /// What arithmetic adds to each column's claim to be the amount.
    bonus: Vec<i32>,
}

impl Search<'_> {
    /// The readings from the best proven to the least.
    fn find(&mut self) -> Option<Measure> {
        if let Some(measure) = self.periods().or_else(|| self.by_balance()) {
            return Some(measure);
        }
        let worked_out = self.weigh_products_and_sums();
        if let Some(measure) = self.order_lines().or_else(|| self.in_and_out_by_name()) {
            return Some(measure);
        }
        let best = self.best(|_| true)?;
        let proof = worked_out.into_iter().find(|(result, _)| *result == best).map(|(_, proof)| proof);
        if let Some(measure) = self.quantity_times_price(best).filter(|_| proof.is_none()) {
            return Some(measure);
        } else if self.shape.roles[best] != Role::Amount {
            return Some(self.measure(Formula::Column(best), None));
        }
        if let Some(measure) = self.signed_by_marks(best).or_else(|| self.pair(best)) {
            return Some(measure);
        }
        self.doubt(best, proof.is_some());
        Some(self.measure(Formula::Column(best), proof))
    }

    /// Naming a measure turns off the readings of columns. What they would have changed becomes a doubt.
    fn named(&mut self, formula: &Formula, found: Option<Measure>, scenario: Option<usize>) -> Measure {
        let found = found.filter(|found| found.formula.columns() == formula.columns());
        self.shape
            .doubts
            .retain(|doubt| found.is_some() && matches!(doubt, Doubt::RepeatsPer(_) | Doubt::Unsigned { .. }));
        self.shape.doubts.extend(scenario.map(Doubt::Scenarios));
        let (by, proof) = match found {
            Some(Measure { formula: Formula::Signed { by, .. }, .. }) => (Some(by), None),
            Some(Measure { formula: Formula::SignedByBalance { .. }, proof: Some(Proof::Balance(by)), .. }) => {
                (Some(by), None)
            }
            Some(Measure { formula: Formula::InAndOut { out_is_negative: true, .. }, .. }) | None => (None, None),
            Some(found) => (None, found.proof),
        };
        let by = by.filter(|&by| !self.study.wishes.filters_by(super::Key::Column(by)));
        self.shape.doubts.extend(by.map(|by| Doubt::Unsigned { by }));
        self.measure(formula.clone(), proof)
    }

    fn measure(&self, formula: Formula, proof: Option<Proof>) -> Measure {
        let name = |column: usize| self.study.name(column);
        let name = match formula {
            Formula::Product(a, b) => format!("{} * {}", name(a), name(b)),
            Formula::Difference(a, b) | Formula::InAndOut { money_in: a, money_out: b, .. } => {
                format!("{} - {}", name(a), name(b))
            }
            _ => formula.columns().last().map(|&column| name(column).into()).unwrap_or_default(),
        };
        Measure { name, formula, proof, beside: None, scenario: None }
    }

    fn name(&self, column: usize) -> &Name {
        &self.study.names[column]
    }

    fn points(&self, at: usize) -> Option<i32> {
        let points =
            measure_points(self.name(at), &self.evidence.columns[at], self.shape.roles[at], self.evidence.rows);
        points.filter(|_| !self.study.wishes.groups_by(at)).map(|points| points + self.bonus[at])
    }

    /// The column most like the main figure, of those that pass `test`. The first wins a tie.
    fn best(&self, test: impl Fn(usize) -> bool) -> Option<usize> {
        let scored = (0..self.bonus.len()).rev().filter(|&at| test(at)).filter_map(|at| Some((at, self.points(at)?)));
        scored.max_by_key(|&(_, points)| points).map(|(at, _)| at)
    }

    fn best_amount(&self, test: impl Fn(&Name) -> bool) -> Option<usize> {
        self.best(|at| self.shape.roles[at] == Role::Amount && test(self.name(at)))
    }

    /// A column for each month, quarter or year.
    fn periods(&mut self) -> Option<Measure> {
        let columns = &self.evidence.columns;
        let is_figure =
            |&at: &usize| self.shape.kinds[at].is_numeric() || columns[at].seen.texts + columns[at].seen.dates == 0;
        let mut all = headings::series(self.study, &(0..columns.len()).filter(is_figure).collect::<Vec<_>>());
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
        let percent = main
            .columns
            .iter()
            .all(|&(at, _)| columns[at].seen.units().any(|unit| crate::value::number::unit_name(unit) == "%"));
        let role = if percent || name.is_score() || name.has(Sense::Level) || name.is_price() {
            Role::Level
        } else {
            Role::Amount
        };
        main.columns.iter().for_each(|&(at, _)| self.shape.roles[at] = role);
        if added && self.never_falls(&main.columns) {
            self.shape.doubts.push(Doubt::Cumulative);
        }
        Some(measure)
    }

    fn never_falls(&self, columns: &[(usize, Day)]) -> bool {
        let steps = (0..self.sample.len()).flat_map(|row| {
            columns.windows(2).map(move |pair| self.sample.at(pair[1].0, row) - self.sample.at(pair[0].0, row))
        });
        let (rises, falls) =
            (steps.clone().filter(|&step| step > 0.0).count(), steps.filter(|&step| step < 0.0).count());
        // Steady growth never falls either, but a running total ends many times as high as it began.
        let sum = |column: &(usize, Day)| self.evidence.columns[column.0].sum;
        rises >= 10
            && falls * 50 <= rises
            && sum(&columns[columns.len() - 1]) > sum(&columns[0]) * columns.len() as f64 * 0.6
    }

    /// The amount by which a running balance moves.
    fn by_balance(&mut self) -> Option<Measure> {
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
    fn signed(&self, amount: usize, signs: &super::Signs) -> Formula {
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

    /// A column that is the product or the sum of others is the amount, and they are its parts.
    fn weigh_products_and_sums(&mut self) -> Vec<(usize, Proof)> {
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
            if let Proof::Product(a, b) = *proof {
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
    fn orders(&self) -> Vec<(usize, Vec<Vec<usize>>)> {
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
    fn order_lines(&mut self) -> Option<Measure> {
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

    /// Without a balance, only words tell money in from money out.
    fn in_and_out_by_name(&mut self) -> Option<Measure> {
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
    fn signed_by_marks(&mut self, amount: usize) -> Option<Measure> {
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

    /// A quantity and a unit price, where no column is the amount.
    fn quantity_times_price(&self, best: usize) -> Option<Measure> {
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

    /// The actual beside its budget, or the revenue beside its cost.
    fn pair(&self, best: usize) -> Option<Measure> {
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
    fn scenario(&self) -> Option<(usize, [String; 2])> {
        (0..self.bonus.len()).filter(|&at| !self.study.wishes.filters_by(super::Key::Column(at))).find_map(|at| {
            let few = &self.evidence.columns[at].few;
            let saying = |list| few.iter().find(|value| Name::new(value).says(list) && value.len() < 24).cloned();
            let (actual, budget) = (saying(ACTUAL)?, saying(BUDGET).or_else(|| saying(FORECAST))?);
            (few.len() <= 5 && actual != budget).then_some((at, [actual, budget]))
        })
    }

    /// Notes what speaks against simply summing `best`.
    fn doubt(&mut self, best: usize, proven: bool) {
        let (sample, columns) = (self.sample, &self.evidence.columns);
        let amounts: Vec<usize> =
            sample.numeric.iter().copied().filter(|&at| self.shape.roles[at] == Role::Amount).collect();
        if !amounts.contains(&best) {
            return;
        }
        let other_side = amounts.iter().find(|&&at| at != best && sample.len() >= 4 && sample.are_exclusive(best, at));
        self.shape.doubts.extend(other_side.map(|&other| Doubt::WhichIsOut(best, other)));

        // A monthly fee also repeats for each customer, but on different days.
        let date = self.shape.date_column();
        let is_order = |(id, orders): &&(usize, Vec<Vec<usize>>)| {
            let alike =
                |rows: &Vec<usize>, at: usize| rows.iter().all(|&row| sample.text(at, row) == sample.text(at, rows[0]));
            let together = orders.iter().all(|rows| rows[rows.len() - 1] - rows[0] < rows.len());
            let one_day = date.map_or(together, |date| orders.iter().all(|rows| alike(rows, date)));
            let differ = orders.iter().filter(|rows| !(0..columns.len()).all(|at| alike(rows, at))).count();
            Some(*id) != date && one_day && differ >= 3 && sample.repeats_within(orders, best)
        };
        let repeats = self.orders().iter().find(is_order).map(|(id, _)| Doubt::RepeatsPer(*id));
        self.shape.doubts.extend(repeats);

        let size = |at: usize| columns[at].sum.abs().max(1.0).log10();
        let alike =
            amounts.iter().filter(|&&at| !self.name(at).is_known() && (size(at) - size(best)).abs() < 0.5).count();
        if alike == 12 && !proven && !self.name(best).is_known() {
            self.shape.doubts.push(Doubt::ManyAlike(alike));
        }
    }
}
