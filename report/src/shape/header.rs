//! Finds the header among the first rows: the best row of names above the first row of values.

use std::collections::HashSet;

use super::names::Name;
use crate::read::{Batch, Row};
use crate::value::{Mark, Value, number};

/// Rows that may stand above the header.
const PREAMBLE: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    /// Too few cells to be the header.
    Narrow,
    Names,
    Data,
}

pub fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

fn is_known(cell: &[u8]) -> bool {
    cell.len() < 40 && Name::new(&String::from_utf8_lossy(cell)).is_known()
}

pub struct FirstRows<'a> {
    head: &'a Batch,
    rows: &'a [Row],
    /// Filled cells in an ordinary row.
    pub typical: usize,
    pub looks: Vec<Look>,
    columns: Vec<Mix>,
}

impl<'a> FirstRows<'a> {
    pub fn new(head: &'a Batch, rows: &'a [Row]) -> Self {
        let counts: Vec<usize> = rows.iter().map(|&row| head.filled(row).count()).collect();
        // Weighted by cells, so that a few rows of a table outweigh many lines of titles and notes.
        let typical = median(counts.iter().flat_map(|&count| std::iter::repeat_n(count, count.min(8))));
        let is_wide = |count: usize| count * 2 > typical || (count > 2 && count * 3 > typical);
        let mut columns = vec![Mix::default(); rows.iter().map(|row| row.len as usize).max().unwrap_or(0)];
        for (&row, _) in rows.iter().zip(&counts).filter(|&(_, &count)| is_wide(count)).skip(1) {
            head.filled(row).for_each(|(column, _)| columns[column].add(head.value(row, column)));
        }
        let look = |(&row, &count)| if is_wide(count) { look(head, row, &columns) } else { Look::Narrow };
        Self { head, rows, typical, looks: rows.iter().zip(&counts).map(look).collect(), columns }
    }

    /// The header, if there is one, and the first row of data, as indexes of `rows`.
    pub fn header(&self) -> (Option<usize>, usize) {
        let from = self.after_details().unwrap_or(0);
        let first_wide = (from..self.rows.len()).find(|&at| self.looks[at] != Look::Narrow).unwrap_or(from);
        let header = match (from..self.rows.len().min(PREAMBLE)).find(|&at| self.looks[at] == Look::Data) {
            // Nothing but text: only a row of well-known names displaces the first.
            None => (first_wide..self.rows.len().min(first_wide + 8))
                .find(|&at| self.follows_gap(at) && self.filled(at) > self.filled(first_wide) && self.known(at) > 0)
                .or(Some(first_wide)),
            Some(data) => {
                let candidates = (from..data).rev().filter(|&at| self.looks[at] == Look::Names);
                candidates.max_by_key(|&at| self.merit(at))
            }
        };
        (header, header.map_or(first_wide, |at| at + 1))
    }

    /// Where the table starts, if lines such as `Account, 12345` come first and some look like data.
    fn after_details(&self) -> Option<usize> {
        let starts_table = |&at: &usize| {
            let widest_above = (0..at).map(|above| self.filled(above)).max().unwrap_or(0);
            let is_data = |row: &usize| self.looks[*row] == Look::Data;
            let above_is_table = (0..at.saturating_sub(3)).any(|above| self.heads_numbers(above))
                || (0..at).filter(is_data).count() >= (at..self.rows.len()).filter(is_data).count().max(3);
            let repeats = |above: usize| self.head.filled(self.rows[above]).eq(self.head.filled(self.rows[at]));
            let stands_out = self.follows_gap(at) && (widest_above <= 2 || self.known(at) > 1);
            (self.filled(at) > widest_above && self.known(at) > 0 || stands_out && !above_is_table)
                && (at + 1..self.rows.len()).take(3).any(|row| is_data(&row))
                && !(0..at).any(|above| repeats(above) || self.known(above) > self.known(at).max(1))
        };
        let first_data = self.looks.iter().position(|&look| look == Look::Data)?;
        (first_data..self.rows.len().min(PREAMBLE)).filter(|&at| self.looks[at] == Look::Names).find(starts_table)
    }

    /// Whether a row of names has three rows under it with numbers in the same column. Details are of mixed kinds.
    fn heads_numbers(&self, at: usize) -> bool {
        let has_number = |below: usize, column: usize| {
            matches!(self.head.value(self.rows[below], column), Value::Number(_))
                && !self.head.cell(self.rows[below], 0).ends_with(b":")
        };
        let mut named = self.head.filled(self.rows[at]);
        self.looks[at] == Look::Names
            && named.any(|(column, _)| (at + 1..=at + 3).all(|below| has_number(below, column)))
    }

    /// Different names count for a header, more so if well-known or over values. A `Label:`, a `# comment`,
    /// a `Title, with a comma` and a row of units count against.
    fn merit(&self, at: usize) -> (bool, usize, bool, usize) {
        let (head, row) = (self.head, self.rows[at]);
        let cells: HashSet<_> = head.filled(row).map(|(_, cell)| cell).collect();
        let over_values = head.filled(row).filter(|&(column, _)| self.columns[column].holds_values());
        let over_values: Vec<_> = over_values.map(|(_, cell)| cell).collect();
        let spaced =
            |row: Row| row.len == 2 && head.bytes.get(head.spans[row.first as usize + 1].0 as usize) == Some(&b' ');
        let remark = matches!(head.cell(row, 0), [.., b':'] | [b'#', b' ', ..])
            || (spaced(row) && !spaced(self.rows[at + 1]))
            || (!over_values.is_empty() && over_values.iter().all(|cell| number::is_unit(cell)));
        // On a tie the lower row wins if it names the values; else it may be data with a word in place of one.
        let lower = if over_values.iter().any(|cell| is_known(cell)) { at + 1 } else { 0 };
        (!remark, cells.len() + self.known(at) + over_values.len(), self.follows_gap(at), lower)
    }

    fn filled(&self, at: usize) -> usize {
        self.head.filled(self.rows[at]).count()
    }

    fn known(&self, at: usize) -> usize {
        let cells = self.head.filled(self.rows[at]).take(30).map(|(_, cell)| cell);
        cells.filter(|cell| is_known(cell)).collect::<HashSet<_>>().len()
    }

    pub fn follows_gap(&self, at: usize) -> bool {
        at > 0 && self.rows[at].line > self.rows[at - 1].line + 1
    }
}

/// What a column's first cells hold.
#[derive(Clone, Default)]
pub struct Mix {
    numbers: usize,
    years: usize,
    dates: usize,
    times: usize,
    texts: usize,
}

impl Mix {
    pub fn holds_values(&self) -> bool {
        self.numbers + self.dates + self.times >= self.texts.max(1)
    }

    pub fn add(&mut self, value: Value) {
        self.years += usize::from(whole(value).is_some_and(is_year));
        self.numbers += usize::from(matches!(value, Value::Number(_)));
        self.times += usize::from(matches!(value, Value::Duration { .. }));
        self.dates += usize::from(matches!(value, Value::Date(_)));
        self.texts += usize::from(value == Value::Text);
    }
}

fn whole(value: Value) -> Option<i64> {
    let Value::Number(number) = value else { return None };
    number.with(Mark::Point).filter(|number| number.scale() == 0).map(|number| number.to_f64() as i64)
}

fn is_year(number: i64) -> bool {
    (1900..=2100).contains(&number)
}

/// A row is data if it has values where the others do. Years, dates and 1, 2, 3 over other numbers are names.
fn look(head: &Batch, row: Row, columns: &[Mix]) -> Look {
    let (mut values, mut names, mut wholes) = (0, 0, Vec::new());
    for (column, _) in head.filled(row) {
        let (mix, value) = (&columns[column], head.value(row, column));
        match value {
            _ if !mix.holds_values() => {}
            Value::Number(_) if whole(value).is_some_and(is_year) && mix.years * 2 <= mix.numbers => {
                wholes.extend(whole(value))
            }
            Value::Number(_) if mix.numbers >= mix.dates => values += 1,
            Value::Duration { .. } if mix.times >= mix.numbers => values += 1,
            Value::Date(_) if mix.dates >= mix.numbers => values += 1,
            Value::Missing => {}
            _ => names += 1,
        }
    }
    let all: Vec<_> = head.filled(row).filter_map(|(column, _)| whole(head.value(row, column))).collect();
    let counts_up = all.len() == values
        && values > 3
        && all[0] <= 1
        && all.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    let titled = || head.filled(row).any(|(_, cell)| is_known(cell));
    let years = values == 0 && (wholes.len() > 1 || titled());
    let is_month = |number: &i64| is_year(number / 100) && (1..=12).contains(&(number % 100));
    let months = all.len() == values && values > 2 && all.iter().all(is_month) && all.is_sorted_by(|a, b| a < b);
    if names > values || months || counts_up && (titled() || all.len() == 12) || years || values + wholes.len() == 0 {
        Look::Names
    } else {
        Look::Data
    }
}
