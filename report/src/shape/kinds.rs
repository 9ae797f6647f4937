//! How each column's cells are read. The whole column decides, and one that cannot tell follows the others.

use super::names::{DURATION, Sense};
use super::wishes::Wish;
use super::{Profile, Study};
use crate::value::{DateOrder, Day, Decimal, Mark, Value, date, number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Number(Mark),
    /// A length of time, counted in seconds.
    Duration,
    /// With `numbers`, a number such as a spreadsheet serial is a date too.
    Date {
        order: DateOrder,
        numbers: bool,
    },
}

impl Kind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(_) | Self::Duration)
    }

    /// What a cell adds to a column of this kind.
    #[inline(always)]
    pub fn number(self, value: Value) -> Option<Decimal> {
        match (self, value) {
            (Self::Number(mark), Value::Number(number)) => number.with(mark),
            (Self::Duration, Value::Duration { seconds, .. }) => Some(Decimal::new(seconds.into(), 0)),
            _ => None,
        }
    }
}

pub fn decide(study: &Study, columns: &[Profile]) -> Vec<Kind> {
    let judge = Judge::new(study, columns);
    (0..columns.len()).map(|at| judge.kind(at)).collect()
}

pub struct Judge<'a> {
    study: &'a Study<'a>,
    columns: &'a [Profile],
    /// What the columns that can tell agree on.
    mark: Option<Mark>,
    order: Option<DateOrder>,
    dollars: bool,
}

impl<'a> Judge<'a> {
    pub fn new(study: &'a Study, columns: &'a [Profile]) -> Self {
        fn agreed<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
            votes.next().filter(|first| votes.all(|vote| vote == *first))
        }
        let numeric = (0..columns.len()).filter(|&at| columns[at].seen.numbers > columns[at].seen.texts);
        let numeric = numeric.filter(|&at| !all_written(study, at, date::is_month_and_year));
        let dated = columns.iter().filter(|column| column.seen.dates > column.seen.texts);
        Self {
            study,
            columns,
            mark: agreed(numeric.filter_map(|at| proven_mark(&columns[at]))),
            order: agreed(dated.filter_map(|column| orders(column).try_into().ok().map(|[only]: [_; 1]| only))),
            dollars: columns.iter().any(|column| column.seen.units().any(|unit| number::unit_name(unit) == "$")),
        }
    }

    fn kind(&self, at: usize) -> Kind {
        let (name, column) = (&self.study.names[at], &self.columns[at]);
        let (seen, wishes) = (&column.seen, &self.study.wishes);
        let (is_measure, is_date) = (wishes.measures(at), wishes.date == Wish::This(at));
        let filled = seen.numbers + seen.dates + seen.durations + seen.texts;
        // Few enough powers of ten lie between the ends for both to count the same way.
        let numbers = column.range.is_some_and(|(low, high)| {
            let is_month = name.ends_with(Sense::Period) && (190_001.0..210_000.0).contains(&low);
            let named = (name.has(Sense::Date) || is_month)
                && (!name.is_summable() || name.ends_with(Sense::Date) && low > 1e7)
                && !name.is_id()
                && low >= 10_000.0;
            let months = !name.is_summable() && all_written(self.study, at, date::is_month_and_year);
            (is_date || named || months)
                && high < low * 8.0
                && [low, high].iter().all(|&end| Day::from_number(end, false).is_some())
        });
        let dates = seen.dates + if numbers { seen.numbers } else { 0 };
        let is_code = seen.codes > 0 && seen.marked == 0 && !name.is_summable();
        let enough = match () {
            () if name.is_summable() => seen.numbers * 2 >= filled,
            () if name.is_id() => seen.numbers == filled,
            () => seen.numbers * 3 >= filled * 2,
        };
        if !is_measure && (is_date || (dates * 2 > filled && !is_fiscal_years(column))) {
            Kind::Date { order: self.order(at).0, numbers }
        } else if seen.durations * 2 > filled && (is_measure || self.is_time_spent(at)) {
            Kind::Duration
        } else if is_measure || (seen.numbers > 0 && enough && !is_code) {
            Kind::Number(self.mark(at).0)
        } else {
            Kind::Text
        }
    }

    /// `01:30` is a time of day too. Few things start before four in the morning and never after noon.
    fn is_time_spent(&self, at: usize) -> bool {
        let (name, seen) = (&self.study.names[at], &self.columns[at].seen);
        let short = seen.seconds.is_some_and(|(least, most)| least < 4 * 3600 && (1..=12 * 3600).contains(&most));
        seen.elapsed || name.says(DURATION) || (short && seen.durations > 3 && !name.says("start end from to begin"))
    }

    /// A column's decimal mark, and the other one if the file leaves the choice open.
    pub fn mark(&self, at: usize) -> (Mark, Option<Mark>) {
        let column = &self.columns[at];
        let open = |other| (column.seen.marked > 0).then_some(other);
        let separator = self.study.source.first_file().dialect().map(|dialect| dialect.separator);
        match (self.study.overrides.mark.or(proven_mark(column)).or(self.mark), separator.as_deref()) {
            (Some(mark), _) => (mark, None),
            // Where the comma is the decimal mark, files are separated by semicolons, and not by commas.
            (None, Some("comma")) if !any_written(self.study, at, |cell| cell.contains(&b'.')) => (Mark::Point, None),
            (None, Some("semicolon")) => (Mark::Comma, open(Mark::Point)),
            (None, _) => (Mark::Point, open(Mark::Comma)),
        }
    }

    /// A column's date order, and the others that the file leaves open.
    pub fn order(&self, at: usize) -> (DateOrder, Vec<DateOrder>) {
        let column = &self.columns[at];
        let mut open = orders(column);
        let dotted = all_written(self.study, at, date::is_dotted).then_some(DateOrder::Dmy);
        let told = [dotted, self.order].into_iter().flatten().find(|order| open.contains(order));
        if let Some(order) = self.study.overrides.order.or(told) {
            return (order, Vec::new());
        }
        // A few days in a row are likelier than the same day of several months, unless that day is the first.
        let read = |order: DateOrder| &column.seen.by_order[order as usize];
        let monthly =
            |order| read(order).ends.is_some_and(|(first, last)| first.date().day() == 1 && last.date().day() == 1);
        let likelier = [(DateOrder::Dmy, DateOrder::Mdy), (DateOrder::Mdy, DateOrder::Dmy)]
            .into_iter()
            .find(|&(tight, wide)| read(tight).days() * 5 < read(wide).days())
            .map(|(tight, wide)| if monthly(wide) { wide } else { tight });
        let preferred = [DateOrder::Ymd].into_iter().chain(likelier).chain(self.dollars.then_some(DateOrder::Mdy));
        let at = preferred.filter_map(|order| open.iter().position(|&other| other == order)).next().unwrap_or(0);
        if open.is_empty() { (DateOrder::Dmy, open) } else { (open.remove(at), open) }
    }
}

/// A column's first cells that start with a digit.
fn written<'a>(study: &'a Study, column: usize) -> impl Iterator<Item = &'a [u8]> {
    study.first_cells(column, 500).filter(|cell| cell.first().is_some_and(u8::is_ascii_digit))
}

fn all_written(study: &Study, column: usize, test: fn(&[u8]) -> bool) -> bool {
    written(study, column).next().is_some() && written(study, column).all(test)
}

fn any_written(study: &Study, column: usize, test: fn(&[u8]) -> bool) -> bool {
    written(study, column).any(test)
}

/// `2010-11` beside `2009-10` is no November.
fn is_fiscal_years(column: &Profile) -> bool {
    let years = column.few.iter().filter(|value| value.starts_with(|first: char| first.is_ascii_digit()));
    years.clone().count() > 1 && years.into_iter().all(|value| date::is_fiscal_year(value.as_bytes()))
}

/// The mark that fits more of a column's numbers than the other.
fn proven_mark(column: &Profile) -> Option<Mark> {
    let [point, comma] = column.seen.mark_misses;
    (point != comma).then_some(if point < comma { Mark::Point } else { Mark::Comma })
}

/// The orders that fit most of a column's dates and give different results; none if the order plays no part.
fn orders(column: &Profile) -> Vec<DateOrder> {
    let seen = &column.seen;
    let most = seen.by_order.iter().map(|dates| dates.count).max().unwrap_or(0);
    let of = |order: DateOrder| &seen.by_order[order as usize];
    let mut open: Vec<_> = DateOrder::ALL.into_iter().filter(|&order| most > 0 && of(order).count == most).collect();
    // Almost any 25/01/11 also reads year first. That is in question only if it brings the dates closer together.
    if open.len() > 1
        && open.iter().any(|&order| order != DateOrder::Ymd && of(order).days() <= of(DateOrder::Ymd).days())
    {
        open.retain(|&order| order != DateOrder::Ymd);
    }
    if !seen.day_month_differ && open == [DateOrder::Dmy, DateOrder::Mdy] {
        open.clear();
    }
    open
}
