//! Each row's amount and date under a shape.

use hashbrown::HashSet;

use super::column::Parsed;
use super::counter::text_key;
use crate::options::fold;
use crate::read::{Batch, Row};
use crate::shape::{Condition, Dating, Formula, Key, Shape, currency_name, part_of};
use crate::value::{Day, Decimal, Mark, Value, date, number};

/// Some rows, and the sum of their values. One row has several values where each period has a column.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub count: u32,
    pub values: u32,
    pub sum: Decimal,
}

impl Sum {
    #[inline(always)]
    pub fn of(value: Option<Decimal>) -> Self {
        Self { count: 1, values: value.is_some().into(), sum: value.unwrap_or_default() }
    }

    /// Returns whether the sum fits.
    #[inline(always)]
    #[must_use]
    pub fn add(&mut self, other: &Self) -> bool {
        self.count += other.count;
        self.values += other.values;
        self.sum.add_in_place(&other.sum)
    }

    #[inline(always)]
    pub fn float(&self) -> f64 {
        if self.values == 0 { f64::NAN } else { self.sum.to_f64() }
    }
}

/// Fills `amounts` with each row's amount. Returns whether they all fit.
pub fn work_out(
    formula: Option<&Formula>,
    batch: &Batch,
    rows: &[Row],
    parsed: &Parsed,
    amounts: &mut Vec<Sum>,
) -> bool {
    amounts.clear();
    let mut fits = true;
    let mut combine = |a: usize, b: usize, both: bool, operation: fn(Decimal, Decimal) -> Option<Decimal>| {
        amounts.extend(parsed.numbers(a).iter().zip(parsed.numbers(b)).map(|pair| match pair {
            (None, None) => Sum::of(None),
            (None, _) | (_, None) if both => Sum::of(None),
            (a, b) => {
                let zero = Decimal::new(0, a.or(*b).map_or(0, Decimal::scale));
                let result = operation(a.unwrap_or(zero), b.unwrap_or(zero));
                fits &= result.is_some();
                Sum::of(result)
            }
        }));
    };
    let signed = |amount: usize, is_out: &dyn Fn(Row) -> bool| -> Vec<Sum> {
        let numbers = parsed.numbers(amount).iter().zip(rows);
        numbers.map(|(number, &row)| Sum::of(number.map(|number| if is_out(row) { -number } else { number }))).collect()
    };
    match formula {
        None => amounts.resize(rows.len(), Sum::of(None)),
        Some(&Formula::Column(amount) | &Formula::OncePer { amount, .. }) => {
            amounts.extend(parsed.numbers(amount).iter().copied().map(Sum::of));
        }
        Some(&Formula::Product(a, b)) => combine(a, b, true, Decimal::checked_mul),
        Some(&Formula::Difference(a, b)) => combine(a, b, false, Decimal::checked_sub),
        Some(&Formula::InAndOut { money_in, money_out, out_is_negative }) => {
            combine(
                money_in,
                money_out,
                false,
                if out_is_negative { Decimal::checked_add } else { Decimal::checked_sub },
            );
        }
        Some(Formula::Signed { amount, by, out }) => {
            *amounts = signed(*amount, &|row| out.iter().any(|mark| mark.as_bytes() == batch.cell(row, *by)));
        }
        Some(Formula::SignedByBalance { amount, out }) => {
            *amounts = signed(*amount, &|row| out.binary_search(&row.line).is_ok());
        }
        Some(Formula::Periods { columns, added: false }) => {
            amounts.extend(parsed.numbers(columns[columns.len() - 1].0).iter().copied().map(Sum::of));
        }
        Some(formula @ (Formula::Across(_) | Formula::Periods { .. })) => {
            amounts.resize(rows.len(), Sum::of(None));
            for column in formula.columns() {
                for (amount, &number) in amounts.iter_mut().zip(parsed.numbers(column)) {
                    fits &= amount.add(&Sum { count: 0, ..Sum::of(number) });
                }
            }
            if let Formula::Across(_) = formula {
                amounts.iter_mut().for_each(|amount| amount.values = amount.values.min(1));
            }
        }
    }
    fits
}

/// Takes the amount from every row that does not hold `value` in `column`.
pub fn keep_only(amounts: &mut [Sum], batch: &Batch, rows: &[Row], column: usize, value: &str) {
    for (amount, &row) in amounts.iter_mut().zip(rows) {
        if !batch.cell(row, column).eq_ignore_ascii_case(value.as_bytes()) {
            *amount = Sum::of(None);
        }
    }
}

/// The ids whose amount has been counted.
#[derive(Default)]
pub struct Counted {
    ids: HashSet<u64>,
    /// There were too many, so an id whose rows lie far apart may have counted again.
    pub forgot: bool,
}

impl Counted {
    const MOST: usize = 900_000;

    /// Takes the amount from every row whose id has had one.
    pub fn once(&mut self, amounts: &mut [Sum], batch: &Batch, rows: &[Row], column: usize) {
        for (amount, &row) in amounts.iter_mut().zip(rows).filter(|(amount, _)| amount.values > 0) {
            let id = batch.cell(row, column);
            if self.ids.len() == Self::MOST && !self.ids.contains(&text_key(id)) {
                self.ids.clear();
                self.forgot = true;
            }
            if !id.is_empty() && !self.ids.insert(text_key(id)) {
                *amount = Sum::of(None);
            }
        }
    }
}

/// Each row's date, in `parsed` or else worked out into `buffer`. Empty where rows have none.
pub fn days<'a>(
    shape: &Shape,
    usual_year: u32,
    batch: &Batch,
    rows: &[Row],
    parsed: &'a Parsed,
    buffer: &'a mut Vec<Option<Day>>,
) -> &'a [Option<Day>] {
    buffer.clear();
    match shape.dating {
        None | Some(Dating::Headers) => {}
        Some(Dating::Column(column)) => return &parsed.columns[column].days,
        Some(Dating::Parts(ref days)) => buffer.extend(rows.iter().map(|row| Some(days[part_of(row.line)]))),
        Some(Dating::Split { year, month, first_month }) => buffer.extend(rows.iter().map(|&row| {
            let number = |column| match batch.value(row, column) {
                Value::Number(number) => number.with(Mark::Point).map(|number| number.to_f64() as u32),
                _ => None,
            };
            let named = |column| {
                Some(batch.cell(row, column)).and_then(|cell| date::month_of(cell.strip_suffix(b".").unwrap_or(cell)))
            };
            let month = month.map_or(Some(1), |column| named(column).or_else(|| number(column)))?;
            Day::new(year.map_or(Some(usual_year + u32::from(month < first_month)), number)?, month, 1)
        })),
    }
    buffer
}

/// The currency that is written in a row's amount, as an index for [`currency_name`]; 0 is none.
pub fn currency(measured: &[usize], batch: &Batch, row: Row) -> u8 {
    let unit = |&column: &usize| match batch.value(row, column) {
        Value::Number(number) => Some(number.unit).filter(|&unit| number::is_currency(unit)),
        _ => None,
    };
    measured.iter().find_map(unit).unwrap_or(0)
}

/// Whether a row meets a condition, regardless of case.
pub fn meets(condition: &Condition, measured: &[usize], batch: &Batch, row: Row) -> bool {
    let holds = match condition.key {
        Key::Column(column) => {
            let cell = batch.cell(row, column);
            condition.values.iter().any(|value| match cell.is_ascii() && value.is_ascii() {
                true => cell.eq_ignore_ascii_case(value.as_bytes()),
                false => fold(&String::from_utf8_lossy(cell)) == fold(value),
            })
        }
        Key::Currency => {
            let own = currency_name(currency(measured, batch, row));
            let asked = |value: &String| number::currency(value).or_else(|| number::currency(&value.to_uppercase()));
            condition.values.iter().any(|value| asked(value).map_or(value == own, |unit| currency_name(unit) == own))
        }
    };
    holds == condition.equal
}
