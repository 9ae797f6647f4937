//! A measure: how each row's amount is worked out, what proves that, and what speaks against it.

use crate::shape::Role;
use crate::value::Day;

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
    /// Columns that look alike and whose names say nothing, added up on each row.
    Across(Vec<usize>),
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
    /// It is the product of the first two, less the third: a fraction, a percentage or an amount.
    Discounted(usize, usize, usize),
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
    /// These columns look alike, and may be periods.
    Alike(Vec<usize>),
    /// The first may be a quantity and the second its unit price.
    Unmultiplied(usize, usize),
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
            Self::Across(ref columns) => columns.clone(),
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
            Self::Discounted(a, b, off) => vec![a, b, off],
            Self::Sum(ref parts) => parts.clone(),
            Self::Lines { .. } => Vec::new(),
        }
    }

    /// Whether a product or a sum gives `value`, which may be off by `rounding`, on one row.
    #[inline]
    pub fn holds(&self, value: f64, cell: impl Fn(usize) -> Option<f64>, rounding: f64) -> bool {
        let is = |expected: f64, slack: f64| {
            (value - expected).abs() <= (rounding * slack).min(value.abs() / 200.0) + value.abs() * 1e-12
        };
        let cell = |column: usize| cell(column).unwrap_or(0.0);
        match *self {
            Self::Product(a, b) => is(cell(a) * cell(b), 1.0),
            Self::Discounted(a, b, off) => {
                let (full, off) = (cell(a) * cell(b), cell(off));
                [full * off, full * off / 100.0, off.abs()].into_iter().any(|discount| is(full - discount, 2.0))
            }
            Self::Sum(ref parts) => is(parts.iter().map(|&part| cell(part)).sum(), 2.0),
            Self::Balance(_) | Self::Lines { .. } => true,
        }
    }
}
