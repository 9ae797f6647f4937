//! Sums as the report gives them: in which unit, with how many places, and whether at all.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;

use crate::shape::{Formula, Key, Kind, NO_YEAR, Role, Shape, Study, currency_column, currency_name};
use crate::tally::{Point, Sum, Tally, median};
use crate::value::number;
use crate::{Decimal, Error, Figures, Summary};

pub struct Scale<'a> {
    shape: &'a Shape,
    points: &'a [Point],
    /// Every row.
    pub net: Sum,
    /// The currencies of the rows that count, where there are several. Then only their own groups have sums.
    pub currencies: Vec<String>,
    /// The sum of all rows means something.
    pub has_total: bool,
    in_seconds: bool,
    pub unit: Option<String>,
    pub decimals: Option<u32>,
}

/// Seconds as hours, to a millionth.
pub fn hours(seconds: Decimal) -> Decimal {
    let hours = seconds.padded(6).divided_by(3600).unwrap_or_default();
    (2..6).map(|places| hours.rounded(places)).find(|short| *short == hours).unwrap_or(hours)
}

impl<'a> Scale<'a> {
    pub fn new(study: &Study, shape: &'a Shape, tally: &'a Tally) -> Result<Self, Error> {
        let [mut net, negative] = tally.overall.by_sign;
        let overflowed = tally.overall.overflowed || tally.keys.iter().any(|(_, groups)| groups.overflowed);
        if !net.add(&negative) || overflowed {
            return Err(overflow(shape));
        }
        let measured = shape.measured();
        let units: Vec<u8> = measured.iter().flat_map(|&at| tally.columns[at].profile().seen.units()).collect();
        let named = currency_column(study, shape, &tally.evidence).map(|at| tally.columns[at].profile().few);
        let mut currencies: Vec<String> = match shape.currency {
            Some(Key::Currency) => units
                .iter()
                .filter(|&&unit| number::is_currency(unit))
                .map(|&unit| currency_name(unit).into())
                .collect(),
            Some(Key::Column(_)) => named.clone().unwrap_or_default(),
            None => Vec::new(),
        };
        currencies.sort_by_key(|name| name.to_uppercase());
        currencies.dedup_by_key(|name| name.to_uppercase());
        if currencies.len() < 2 {
            currencies.clear();
        }

        let in_seconds = measured.iter().any(|&at| shape.kinds[at] == Kind::Duration);
        let is_product = matches!(shape.formula(), Some(Formula::Product(..)));
        let in_header = measured
            .iter()
            .flat_map(|&at| &study.names[at].words)
            .filter(|word| word.len() == 3 || !word.chars().all(char::is_alphabetic));
        let mut in_header = in_header
            .filter(|word| !["try", "all", "ron"].contains(&word.as_str()))
            .filter_map(|word| number::currency(&word.to_uppercase()));
        let mut in_cells = units.iter().copied().filter(|&unit| !is_product || number::is_currency(unit));
        let unit = match in_cells.next() {
            _ if !currencies.is_empty() => None,
            Some(first) => in_cells
                .all(|unit| currency_name(unit) == currency_name(first))
                .then(|| number::unit_name(first).into()),
            None if in_seconds && !is_product => Some("h".into()),
            None => named
                .filter(|names| names.len() == 1)
                .map(|names| names.concat())
                .map(|name| if name.len() == 3 { name.to_uppercase() } else { name })
                .or(in_header.next().map(|unit| number::unit_name(unit).into())),
        };

        let in_currency =
            !currencies.is_empty() || unit.as_deref().is_some_and(|unit| number::currency(unit).is_some());
        let is_money =
            in_currency || measured.iter().any(|&at| study.names[at].is_money() && shape.roles[at] != Role::Level);
        let typical = tally.overall.by_sign.iter().map(|sum| sum.sum.to_f64().abs()).sum::<f64>()
            / if shape.summary == Summary::Sum { 1.0 } else { f64::from(net.values) };
        let decimals = match net.sum.scale() {
            _ if in_seconds => Some(2),
            _ if typical < 1.0 => None,
            _ if matches!(unit.as_deref(), Some("¥" | "JPY" | "円" | "￥" | "₩" | "KRW")) => Some(0),
            0 => None,
            // Some currencies have three places.
            3 if !in_currency => None,
            _ if is_money => Some(2),
            places => (places > 2 && (places > 4 || shape.summary != Summary::Sum)).then_some(2),
        };
        let adds_up = match shape.formula() {
            Some(Formula::Column(_) | Formula::Periods { .. }) => {
                matches!(shape.roles[measured[0]], Role::Amount | Role::Label)
            }
            _ => true,
        };
        let has_total =
            currencies.is_empty() && shape.totals.worked_out.is_empty() && (adds_up || shape.summary == Summary::Sum);
        let points = tally.overall.points.as_ref().map_or(&[][..], |points| &points.items);
        Ok(Self { shape, points, net, currencies, has_total, in_seconds, unit, decimals })
    }

    pub fn overflow(&self) -> Error {
        overflow(self.shape)
    }

    pub fn amount(&self, sum: Decimal) -> Decimal {
        if self.in_seconds { hours(sum) } else { sum.padded(self.net.sum.scale()) }
    }

    /// Rows of different kinds may be among those that are added up.
    pub fn is_mixed(&self) -> bool {
        !self.currencies.is_empty() || !self.shape.totals.worked_out.is_empty()
    }

    /// The figures of any rows.
    pub fn figures(&self, sum: &Sum, median: Option<&Decimal>) -> Figures {
        let figures = self.figures_of_one_kind(sum, median);
        if self.is_mixed() { Figures { sum: None, value: None, ..figures } } else { figures }
    }

    /// The figures of rows that may be added: those of one currency, or one line of an account.
    pub fn figures_of_one_kind(&self, sum: &Sum, median: Option<&Decimal>) -> Figures {
        let amount = self.shape.measure.as_ref().map(|_| self.amount(sum.sum));
        let figures = Figures { count: sum.count.into(), values: sum.values.into(), sum: amount, value: None };
        let value = match self.shape.summary {
            Summary::Sum => None,
            Summary::Average => figures.average(),
            Summary::Median => median.map(|&median| self.amount(median)),
        };
        Figures { value, ..figures }
    }

    /// Where the summary is the median, that of the values under each `key`.
    pub fn medians<K: Ord + Copy>(&self, key: impl Fn(&Point) -> Option<K>) -> BTreeMap<K, Decimal> {
        let mut keyed: Vec<(K, f64)> =
            self.points.iter().filter_map(|point| Some((key(point)?, point.value))).collect();
        keyed.sort_unstable_by_key(|pair| pair.0);
        let of_run =
            |run: &[(K, f64)]| Some((run[0].0, median(&mut run.iter().map(|pair| pair.1).collect::<Vec<_>>())?));
        keyed.chunk_by(|a, b| a.0 == b.0).filter_map(of_run).collect()
    }

    /// A date, unless it only stands for a month that the file gives no year.
    pub fn real_date(&self, date: Date) -> Option<Date> {
        (self.shape.date_column().is_some() || date.year() as u32 > NO_YEAR + 1).then_some(date)
    }

    /// The start of a period as the report gives it. See [`crate::Comparison::period`].
    pub fn start(&self, date: Date) -> Date {
        self.real_date(date).unwrap_or_else(|| date - i64::from(NO_YEAR - 1).years())
    }
}

fn overflow(shape: &Shape) -> Error {
    Error::Overflow(shape.measure.as_ref().map(|measure| measure.name.clone()).unwrap_or_default())
}
