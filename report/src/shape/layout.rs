//! Finds the header among the first rows: the best row of names above the first row of values.

use std::collections::HashSet;

use super::names::Name;
use crate::read::{self, Batch, Row};
use crate::value::{Mark, Value, number};
use crate::{Error, format};

/// Rows that are looked at, and how many of them may stand above the header.
const SAMPLE: usize = 200;
const PREAMBLE: usize = 60;

pub struct Layout {
    /// 0 where there is no header.
    pub header_line: u64,
    /// Data starts on this line at the earliest.
    pub first_line: u64,
    /// One for each column, all different.
    pub names: Vec<String>,
    /// The other name that finds each column under a header of two rows: with its upper cell, or without.
    pub aliases: Vec<String>,
    /// The text above the header.
    pub preamble: String,
    /// Whether each column holds numbers or dates in the rows right under the header.
    pub holds_values: Vec<bool>,
    /// Each column's name as the file has it, which may be empty.
    pub header: Vec<Vec<u8>>,
    /// Cells in an ordinary row, counting an empty one after a closing separator.
    pub usual_len: usize,
    /// Whether at least half of each column's first cells are filled.
    pub usually_filled: Vec<bool>,
    /// Most rows have more cells than the header.
    pub short_header: bool,
    /// A row above the header that looks like data.
    pub data_above: Option<u64>,
    /// Names above several rows of values, which a sheet of notes lacks.
    pub is_table: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// Too few cells to be the header.
    Narrow,
    Names,
    Data,
}

fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

impl Layout {
    pub fn find(head: &Batch, header_line: Option<u64>) -> Result<Self, Error> {
        let declares = |row: Row| row.line == 1 && read::declares_separator(&head.bytes);
        let rows = head.rows.iter().copied().filter(|&row| head.filled(row).next().is_some() && !declares(row));
        let rows: Vec<Row> = rows.filter(|row| row.line >= header_line.unwrap_or(0)).take(SAMPLE).collect();
        if rows.is_empty() {
            return Err(header_line.filter(|&line| line > 1).map_or(Error::Empty, Error::NoHeaderThere));
        }
        let sample = Sample::new(head, &rows);
        let (header, first) = match header_line {
            None => sample.header(),
            Some(0) => (None, 0),
            Some(line) if rows[0].line == line => (Some(0), 1),
            Some(line) => return Err(Error::NoHeaderThere(line)),
        };
        let data = &rows[first..];
        let header_len = header.map_or(0, |at| rows[at].len as usize);
        let width = if !head.is_workbook() && header.is_some() {
            header_len.max(median(data.iter().map(|&row| extent(head, row))))
        } else {
            data.iter().map(|row| row.len as usize).fold(header_len, usize::max)
        };
        // A heading that is merged over two rows has its text in the upper one.
        let upper = header.and_then(|at| at.checked_sub(1)).filter(|&at| sample.looks[at] == Look::Names);
        let name = |column| {
            let mut cells = [header, upper].into_iter().flatten().map(|at| head.cell(rows[at], column));
            cells.find(|cell| !cell.is_empty()).unwrap_or_default()
        };
        let lower: Vec<&[u8]> = (0..width).map(name).collect();
        let above = header.and_then(|at| at.checked_sub(1)).filter(|&at| !sample.follows_gap(at + 1));
        let (both, takes_both) = match above.filter(|&at| sample.looks[at] != Look::Data) {
            Some(at) => with_upper_row(head, rows[at], &lower),
            None => (lower.iter().map(|name| name.to_vec()).collect(), vec![false; width]),
        };
        let choose = |alias: bool| {
            distinct_names((0..width).map(|at| if takes_both[at] != alias { &both[at] } else { lower[at] }))
        };
        let (names, aliases) = (choose(false), choose(true));
        let holds_values = |column| {
            let mut mix = Mix::default();
            data.iter().take(4).for_each(|&row| mix.add(head.value(row, column)));
            mix.holds_values()
        };
        let preamble = rows[..header.unwrap_or(0)].iter().map(|&row| head.excerpt(row));
        let filled = |column| data.iter().filter(|&&row| !head.cell(row, column).is_empty()).count();
        let is_data = |at: &usize| sample.looks[*at] == Look::Data;
        Ok(Self {
            header_line: header.map_or(0, |at| rows[at].line),
            first_line: header.map_or(rows[first.min(rows.len() - 1)].line, |at| rows[at].line + 1),
            names,
            aliases,
            preamble: preamble.collect::<Vec<_>>().join(" "),
            holds_values: (0..width).map(holds_values).collect(),
            header: (0..width).map(|column| header.map_or(&[][..], |at| head.cell(rows[at], column)).into()).collect(),
            usual_len: width.max(median(data.iter().map(|row| row.len as usize))),
            usually_filled: (0..width).map(|column| filled(column) * 2 >= data.len().max(1)).collect(),
            short_header: header.is_some() && !head.is_workbook() && width > header_len,
            data_above: (0..first).rfind(|at| is_data(at) && Some(*at) != header).map(|at| rows[at].line),
            is_table: header.is_some() && sample.typical > 1 && (first..rows.len()).filter(is_data).count() > 1,
        })
    }
}

/// Each name behind the cell above it, which reaches rightwards over blanks as a merged one does. Also whether each
/// column goes by both: all do under a few short headings, and under a banner only those whose name repeats.
fn with_upper_row(head: &Batch, upper: Row, names: &[&[u8]]) -> (Vec<Vec<u8>>, Vec<bool>) {
    let (mut heading, mut headings, mut spanned) = (&[][..], HashSet::new(), 0);
    let mut both = Vec::new();
    for (column, &name) in names.iter().enumerate() {
        match head.cell(upper, column) {
            [] => spanned += usize::from(!heading.is_empty()),
            cell if cell == name => heading = &[],
            cell => heading = cell,
        }
        if heading.is_empty() || name.is_empty() {
            both.push(name.to_vec());
        } else {
            headings.insert(heading);
            both.push([heading, b" ", name].concat());
        }
    }
    let twins = |at: usize| (0..names.len()).filter(move |&other| !names[at].is_empty() && names[other] == names[at]);
    let mut takes_both: Vec<bool> = (0..names.len()).map(|at| twins(at).any(|other| both[other] != both[at])).collect();
    let is_title = both.first().is_some_and(|first| first != names[0]);
    let are_groups =
        headings.len() > 1 && spanned >= headings.len() && headings.iter().all(|heading| heading.len() <= 12);
    if (are_groups && !is_title) || takes_both.iter().filter(|&&takes| takes).count() * 3 >= names.len() {
        takes_both.fill(true);
    }
    (both, takes_both)
}

fn is_known(cell: &[u8]) -> bool {
    cell.len() < 40 && Name::new(&String::from_utf8_lossy(cell)).is_known()
}

fn extent(head: &Batch, row: Row) -> usize {
    head.filled(row).next_back().map_or(0, |(column, _)| column + 1)
}

/// A blank name becomes `Column 3`, and a repeated one `Note (2)`.
fn distinct_names<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |(column, cell): (usize, &[u8])| {
        let written = format::clip(cell, 200).replace("\r\n", " ").replace(['\r', '\n'], " ");
        let base = if written.is_empty() { format!("Column {}", column + 1) } else { written };
        let (mut name, mut repeat) = (base.clone(), 1);
        while !taken.insert(name.clone()) {
            repeat += 1;
            name = format!("{base} ({repeat})");
        }
        name
    };
    cells.enumerate().map(name).collect()
}

struct Sample<'a> {
    head: &'a Batch,
    rows: &'a [Row],
    /// Filled cells in an ordinary row.
    typical: usize,
    looks: Vec<Look>,
    columns: Vec<Mix>,
}

impl<'a> Sample<'a> {
    fn new(head: &'a Batch, rows: &'a [Row]) -> Self {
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
    fn header(&self) -> (Option<usize>, usize) {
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

    fn follows_gap(&self, at: usize) -> bool {
        at > 0 && self.rows[at].line > self.rows[at - 1].line + 1
    }
}

/// What a column's first cells hold.
#[derive(Clone, Default)]
struct Mix {
    numbers: usize,
    years: usize,
    dates: usize,
    times: usize,
    texts: usize,
}

impl Mix {
    fn holds_values(&self) -> bool {
        self.numbers + self.dates + self.times >= self.texts.max(1)
    }

    fn add(&mut self, value: Value) {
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
