//! Where a table starts, and what its columns are called.

use std::collections::HashSet;

use super::header::{FirstRows, Look, Mix, median};
use crate::read::{self, Batch, Row};
use crate::{Error, format};

/// Rows that are looked at.
const FIRST_ROWS: usize = 200;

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

impl Layout {
    pub fn find(head: &Batch, header_line: Option<u64>) -> Result<Self, Error> {
        let declares = |row: Row| row.line == 1 && read::declares_separator(&head.bytes);
        let rows = head.rows.iter().copied().filter(|&row| head.filled(row).next().is_some() && !declares(row));
        let rows: Vec<Row> = rows.filter(|row| row.line >= header_line.unwrap_or(0)).take(FIRST_ROWS).collect();
        if rows.is_empty() {
            return Err(header_line.filter(|&line| line > 1).map_or(Error::Empty, Error::NoHeaderThere));
        }
        let top = FirstRows::new(head, &rows);
        let (header, first) = match header_line {
            None => top.header(),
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
        let upper = header.and_then(|at| at.checked_sub(1)).filter(|&at| top.looks[at] == Look::Names);
        let name = |column| {
            let mut cells = [header, upper].into_iter().flatten().map(|at| head.cell(rows[at], column));
            cells.find(|cell| !cell.is_empty()).unwrap_or_default()
        };
        let lower: Vec<&[u8]> = (0..width).map(name).collect();
        let above = header.and_then(|at| at.checked_sub(1)).filter(|&at| !top.follows_gap(at + 1));
        let (both, takes_both) = match above.filter(|&at| top.looks[at] != Look::Data) {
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
        let is_data = |at: &usize| top.looks[*at] == Look::Data;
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
            is_table: header.is_some() && top.typical > 1 && (first..rows.len()).filter(is_data).count() > 1,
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
