//! How to read each column and which ones to report on, decided from what a pass over the rows saw.

mod choose;
pub mod names;

pub use choose::is_label;
use names::{Name, Sense};

use crate::options::{self, NONE, Overrides};
use crate::read::Layout;
use crate::tally::{ColumnTally, Tally};
use crate::value::{DateOrder, Day, Mark, number};
use crate::{Error, Options};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Number(Mark),
    /// With `numbers`, a number such as a spreadsheet serial is a date too.
    Date {
        order: DateOrder,
        numbers: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub kinds: Vec<Kind>,
    pub group: Option<usize>,
    pub measure: Option<usize>,
    pub date: Option<usize>,
    /// A total that stands above its parts, which shows only at the end of a pass.
    pub leading_total: Option<u64>,
}

/// What the user asked for in one role.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    Any,
    None,
    Column(usize),
}

pub struct Planner<'a> {
    pub layout: &'a Layout,
    pub names: Vec<Name>,
    pub group: Wish,
    pub measure: Wish,
    pub date: Wish,
    overrides: &'a Overrides,
    /// Files with semicolons come from where the comma is the decimal mark.
    semicolons: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        layout: &'a Layout,
        options: &Options,
        overrides: &'a Overrides,
        semicolons: bool,
    ) -> Result<Self, Error> {
        let wish = |name: &Option<String>| {
            let Some(name) = name.as_deref().filter(|name| !name.trim().is_empty()) else { return Ok(Wish::Any) };
            match options::position(&layout.names, name) {
                Some(column) => Ok(Wish::Column(column)),
                None if options::fold(name) == NONE => Ok(Wish::None),
                None => {
                    let real = (0..layout.names.len())
                        .filter(|&at| layout.usually_filled[at] || !layout.header[at].is_empty());
                    Err(Error::UnknownColumn {
                        name: name.into(),
                        columns: real.map(|at| layout.names[at].clone()).collect(),
                    })
                }
            }
        };
        let (group, measure, date) = (wish(&options.group_by)?, wish(&options.measure)?, wish(&options.date)?);
        let names = layout.names.iter().map(|name| Name::new(name)).collect();
        Ok(Self { layout, names, group, measure, date, overrides, semicolons })
    }

    /// The plan that knows nothing yet.
    pub fn first(&self) -> Plan {
        Plan { kinds: vec![Kind::Text; self.names.len()], group: None, measure: None, date: None, leading_total: None }
    }

    /// The plan that suits what a pass saw.
    pub fn revise(&self, tally: &Tally) -> Plan {
        let columns = &tally.columns;
        let hints = self.hints(columns);
        let kinds: Vec<Kind> = columns.iter().enumerate().map(|(at, column)| self.kind(at, column, &hints)).collect();
        let best = |wish: Wish, score: &dyn Fn(usize) -> Option<i32>| match wish {
            Wish::Column(column) => Some(column),
            Wish::None => None,
            Wish::Any => (0..kinds.len())
                .rev()
                .filter_map(|at| Some((at, score(at)?)))
                .max_by_key(|pair| pair.1)
                .map(|pair| pair.0),
        };
        let rows = tally.summary.rows;
        let free = |at: usize| self.group != Wish::Column(at);
        let measure = best(self.measure, &|at| {
            (matches!(kinds[at], Kind::Number(_)) && free(at))
                .then(|| choose::measure(&self.names[at], &columns[at], rows))?
        });
        let date = best(self.date, &|at| {
            matches!(kinds[at], Kind::Date { .. }).then(|| choose::date(&self.names[at], &columns[at], rows))
        });
        let group = best(self.group, &|at| {
            (Some(at) != measure)
                .then(|| choose::group(&self.names[at], &columns[at], kinds[at], rows, measure.is_some()))?
        });
        Plan { kinds, group, measure, date, leading_total: tally.totals.leading_total(columns) }
    }

    fn kind(&self, at: usize, column: &ColumnTally, hints: &Hints) -> Kind {
        let (name, seen) = (&self.names[at], &column.seen);
        let (is_measure, is_date) = (self.measure == Wish::Column(at), self.date == Wish::Column(at));
        let filled = seen.numbers + seen.dates + seen.texts;
        // Few enough powers of ten lie between the ends for both to count the same way.
        let numbers = column.range().is_some_and(|(low, high)| {
            let named = name.has(Sense::Date) && !name.is_summable() && !name.is_id() && low >= 10_000.0;
            (is_date || named)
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
        if !is_measure && (is_date || dates * 2 > filled) {
            Kind::Date { order: self.order(column, hints).0, numbers }
        } else if is_measure || (seen.numbers > 0 && enough && !is_code) {
            Kind::Number(self.mark(column, hints).0)
        } else {
            Kind::Text
        }
    }

    pub fn hints(&self, columns: &[ColumnTally]) -> Hints {
        fn agreed<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
            votes.next().filter(|first| votes.all(|vote| vote == *first))
        }
        let numeric = columns.iter().filter(|column| column.seen.numbers > column.seen.texts);
        let dated = columns.iter().filter(|column| column.seen.dates > column.seen.texts);
        Hints {
            mark: agreed(numeric.filter_map(proven_mark)),
            order: agreed(dated.filter_map(|column| orders(column).try_into().ok().map(|[only]: [_; 1]| only))),
            dollars: columns.iter().any(|column| column.seen.units().any(|unit| number::unit_name(unit) == "$")),
        }
    }

    /// A column's decimal mark, and the other one if the file leaves the choice open.
    pub fn mark(&self, column: &ColumnTally, hints: &Hints) -> (Mark, Option<Mark>) {
        match self.overrides.mark.or(proven_mark(column)).or(hints.mark) {
            Some(mark) => (mark, None),
            None if self.semicolons => (Mark::Comma, (column.seen.marked > 0).then_some(Mark::Point)),
            None => (Mark::Point, (column.seen.marked > 0).then_some(Mark::Comma)),
        }
    }

    /// A column's date order, and the others that the file leaves open.
    pub fn order(&self, column: &ColumnTally, hints: &Hints) -> (DateOrder, Vec<DateOrder>) {
        let mut open = orders(column);
        if let Some(order) = self.overrides.order.or(hints.order.filter(|order| open.contains(order))) {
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
        let preferred = [DateOrder::Ymd].into_iter().chain(likelier).chain(hints.dollars.then_some(DateOrder::Mdy));
        let at = preferred.filter_map(|order| open.iter().position(|&other| other == order)).next().unwrap_or(0);
        if open.is_empty() { (DateOrder::Dmy, open) } else { (open.remove(at), open) }
    }
}

/// What the other columns say about a column that cannot speak for itself.
pub struct Hints {
    mark: Option<Mark>,
    order: Option<DateOrder>,
    dollars: bool,
}

/// The mark that fits more of a column's numbers than the other.
fn proven_mark(column: &ColumnTally) -> Option<Mark> {
    let [point, comma] = column.seen.mark_misses;
    (point != comma).then_some(if point < comma { Mark::Point } else { Mark::Comma })
}

/// The orders that fit most of a column's dates and give different results; none if the order plays no part.
fn orders(column: &ColumnTally) -> Vec<DateOrder> {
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
