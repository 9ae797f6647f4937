//! Labels that stand only on the first row of their group, as a pivot table prints them.

use std::collections::HashSet;
use std::ops::Range;

use super::Layout;
use super::clues::{Label, label};
use super::names::{Name, Sense};
use crate::read::{Batch, Quirk, Row, Stored};
use crate::value::Value;

/// Bytes in a label. A longer text is a note, and stays on its row.
const LONGEST: usize = 200;
/// Columns of labels, each inside the one before.
const DEEPEST: usize = 4;

/// Gives each row of a group the labels of its first, through one read of a table.
#[derive(Clone, Default)]
pub struct Labels {
    pub columns: Range<usize>,
    first_line: u64,
    /// For each column, the label of the group that is open.
    open: Vec<Vec<u8>>,
}

impl Labels {
    /// The leading columns that hold such labels, if the first rows show any.
    pub fn find(head: &Batch, layout: &Layout) -> Option<Self> {
        let rows = head.rows.iter().copied().filter(|row| row.line >= layout.first_line);
        let rows: Vec<Row> = rows.filter(|&row| head.filled(row).nth(1).is_some()).collect();
        let (start, _) = head.filled(*rows.first()?).next()?;
        let may_label = |column: usize| {
            layout.names.get(column).map(|name| Name::new(name)).is_some_and(|name| !name.has(Sense::Prose))
        };
        let columns =
            (start..start + DEEPEST).take_while(|&at| may_label(at) && opens_groups(head, &rows, start..at + 1));
        let columns = start..columns.last()? + 1;
        Some(Self { open: vec![Vec::new(); columns.len()], columns, first_line: layout.first_line })
    }

    pub fn fill(&mut self, batch: &mut Batch) {
        // Where each open label lies in the batch.
        let mut spans: Vec<(u32, u32)> = self.open.iter().map(|text| batch.append(text)).collect();
        for at in batch.rows.partition_point(|row| row.line < self.first_line)..batch.rows.len() {
            let row = batch.rows[at];
            let blanks = inherited(batch, row, self.columns.clone());
            // A blank row ends every group, and a subtotal inside one does not end it.
            let own = batch.filled(row).next().map(|(column, _)| column);
            let place = |depth: usize| row.first as usize + self.columns.start + depth;
            for (depth, span) in spans.iter_mut().enumerate() {
                if depth < blanks {
                    batch.spans[place(depth)] = *span;
                    batch.stored.get_mut(place(depth)).into_iter().for_each(|stored| *stored = Stored::Text);
                } else if own.is_none_or(|own| own <= self.columns.start + depth) {
                    let is_label = (1..=LONGEST).contains(&batch.cell(row, self.columns.start + depth).len());
                    *span = if is_label { batch.spans[place(depth)] } else { (0, 0) };
                }
            }
            if spans[..blanks].iter().any(|(start, end)| start < end) {
                batch.quirks.push((row.line, Quirk::LabelFromAbove));
            }
        }
        for (text, (start, end)) in self.open.iter_mut().zip(spans) {
            batch.bytes[start as usize..end as usize].clone_into(text);
        }
    }
}

/// How many of `columns` a row leaves blank before a label of its own. A note and a total belong to no group.
fn inherited(batch: &Batch, row: Row, columns: Range<usize>) -> usize {
    let mut filled = batch.filled(row).skip_while(|&(column, _)| column < columns.start);
    let Some((column, cell)) = filled.next().filter(|&(column, _)| column > columns.start) else { return 0 };
    let is_member = filled.next().is_some() && names_something(batch, row, column) && label(cell, true) < Label::Remark;
    if is_member { column.min(columns.end) - columns.start } else { 0 }
}

fn names_something(batch: &Batch, row: Row, column: usize) -> bool {
    matches!(batch.value(row, column), Value::Text | Value::Date(_))
}

/// Whether the last of `columns` is filled on the first row of each group and blank on the others. A column that is
/// only often blank does not look so: its values recur, or it is blank where a group opens.
fn opens_groups(head: &Batch, rows: &[Row], columns: Range<usize>) -> bool {
    let column = columns.end - 1;
    let (mut seen, mut groups, mut members) = (HashSet::new(), 0, Vec::new());
    for (at, &row) in rows.iter().enumerate() {
        let (cell, blanks) = (head.cell(row, column), inherited(head, row, columns.clone()));
        if blanks == columns.len() {
            members.push(groups);
        } else if !cell.is_empty() && label(cell, true) < Label::Loose {
            if blanks + 1 < columns.len() {
                seen.clear();
            }
            if !seen.insert(cell) || !names_something(head, row, column) {
                return false;
            }
            groups += 1;
        } else if at == 0 {
            return false;
        }
    }
    let blank_rows = members.len();
    members.dedup();
    members.first() != Some(&0) && members.len() >= 2 && members.len() * 2 >= groups && blank_rows * 3 >= rows.len()
}
