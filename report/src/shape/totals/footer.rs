//! Where a table's data ends: what follows a grand total is no longer data.

use super::{RowDoubt, Table};
use crate::shape::clues::Label;

/// A footer has at most this many rows, unless it is another table.
const MOST_ROWS: usize = 40;

#[derive(Clone, Copy)]
pub struct Footer {
    pub from: usize,
    pub doubt: Option<RowDoubt>,
    /// The numbers bear it out, so the table is no profit and loss account.
    pub is_sure: bool,
}

/// With `read_on`, only a footer that is beyond doubt counts.
pub fn find(table: &Table, tells_rows_apart: bool, read_on: bool) -> Option<Footer> {
    let footer = summary_block(table)
        .or_else(|| after_grand_total(table, tells_rows_apart))
        .or_else(|| same_total_again(table))
        .or_else(|| tax_lines(table));
    footer.filter(|footer| footer.doubt.is_none() || !read_on)
}

fn is_unlike_data(table: &Table, at: usize) -> bool {
    let clues = table.entries[at].clues;
    clues.stands_out() || (clues.label == Label::Sequel && !clues.dated)
}

/// Rows at the end that look unlike data, one of which is the sum, the money in or the money out of all above them.
fn summary_block(table: &Table) -> Option<Footer> {
    let end = table.entries.len();
    let block = (0..end).rev().take(MOST_ROWS).take_while(|&at| is_unlike_data(table, at)).last()?;
    (block..end).find_map(|from| {
        let above = table.running(0..from);
        let sums = [above.sums[0], above.positive, above.positive - above.sums[0]];
        let sums_up = |at: usize| {
            let (value, clues) = (table.entries[at].sum(0), table.entries[at].clues);
            let is_telling = clues.label >= Label::Loose || table.digits(value) >= 3.0;
            sums.iter().any(|sum| table.equal(value.abs(), sum.abs())) && is_telling
        };
        // A sparse row that the total includes is data.
        let first = (from..end).find(|&at| sums_up(at)).filter(|_| above.parts > 1)?;
        let from = table.counted(from..end).next().filter(|_| table.left_out[first] || above.parts > 3)?;
        Some(Footer { from, doubt: None, is_sure: above.parts > 2 * (end - from) as u64 })
    })
}

fn after_grand_total(table: &Table, tells_rows_apart: bool) -> Option<Footer> {
    let (end, first) = (table.entries.len(), table.all_counted().next()?);
    // A total of everything above it is only the first subtotal, if a later one has a section of its own.
    let last_section = table.closing.iter().map(|total| total.from).max()?;
    let grand_totals =
        table.closing.iter().filter(|total| total.from <= first && total.at > last_section && total.parts > 1);
    let last = table.closing.last()?.at;
    grand_totals.rev().take(3).collect::<Vec<_>>().into_iter().rev().find_map(|total| {
        let tail = table.counted(total.at..end);
        let (from, rows) = (tail.clone().next()?, table.running(total.at..end).rows);
        // Tax stands between a net total and a gross one.
        let is_closed = tail.clone().all(|at| at < last);
        let is_short = rows <= 4 && total.parts >= 2 * rows;
        let doubt = match () {
            () if rows <= MOST_ROWS as u64 && tail.clone().all(|at| is_unlike_data(table, at)) => None,
            () if is_closed && is_short && !tells_rows_apart => None,
            () if is_closed => return None,
            () if rows <= total.parts => Some(RowDoubt::AfterTotal),
            () => Some(RowDoubt::MoreData),
        };
        Some(Footer { from, doubt, is_sure: is_short && total.parts >= 8 })
    })
}

/// Rows below a gap that add up to the same total as those above it cut that total another way.
fn same_total_again(table: &Table) -> Option<Footer> {
    let whole = table.running(0..table.entries.len());
    let mut above = super::Running::default();
    table.all_counted().find_map(|at| {
        let entry = &table.entries[at];
        let is_half = entry.clues.after_gap && above.parts > 2 && table.equal(above.sums[0] * 2.0, whole.sums[0]);
        let found = is_half && table.digits(above.sums[0]) >= 3.0 && !entry.clues.dated;
        above = above.with(entry);
        found.then_some(Footer { from: at, doubt: Some(RowDoubt::AfterTotal), is_sure: true })
    })
}

/// A tax line that stands between the data and the last total, with no net total above it.
fn tax_lines(table: &Table) -> Option<Footer> {
    let last = table.entries.len() - 1;
    let is_tax = |&at: &usize| {
        let clues = table.entries[at].clues;
        clues.label == Label::Sequel && clues.sparse && !clues.dated
    };
    let from = table.counted(0..last).rev().take(4).take_while(is_tax).last().filter(|_| table.left_out[last])?;
    (table.running(0..from).parts > 2).then_some(Footer { from, doubt: None, is_sure: false })
}
