//! Sorts rows into data and everything else that people leave in a table: titles, blanks, notes, repeated headers.

use std::collections::BTreeMap;

use super::rules::Rules;
use crate::read::{Batch, Quirk, Row};
use crate::shape::clues::Clues;
use crate::shape::{Found, Layout, line_of, part_of};

#[derive(Default)]
pub struct Screen {
    pub above_header: Found,
    /// The start of each run of blank rows that has data after it.
    pub blank: Found,
    pub notes: Found,
    pub repeated_headers: Found,
    /// Repeats of the header right under a heading, as where one table stands below another.
    pub further_tables: Found,
    pub units: Found,
    pub short: Found,
    /// Rows with values beyond the last column, and rows with only empty cells there.
    pub long: Found,
    pub padded: Found,
    pub open_quotes: Found,
    pub quoted_rows: Found,
    pub rounded: Found,
    pub labels_from_above: Found,
    /// Formulas without a saved result, by column.
    pub no_results: BTreeMap<usize, Found>,
    pub totals: Found,
    /// What follows a grand total.
    pub footer: Found,
    /// The headers of other tables, and the rows below them.
    pub second_tables: Found,
    pub second_table_rows: u64,
    /// The text of the first rows that the shape has doubts about.
    pub doubted: BTreeMap<u64, String>,
    place: Place,
}

/// Where in a part the screen stands.
#[derive(Default)]
struct Place {
    part: usize,
    blank_since: Option<u64>,
    /// The row before was blank or a note.
    after_gap: bool,
    /// The row before was a possible total.
    after_total: bool,
    /// The row before, blank ones aside, held a single cell.
    after_heading: bool,
    started: bool,
    /// Another table has begun.
    ended: bool,
}

/// The rows of a batch that passed the screen.
#[derive(Default)]
pub struct Screened {
    pub data: Vec<Row>,
    /// The data and the totals together, if there are any totals.
    all: Vec<Row>,
    /// In order.
    pub odd: Vec<Odd>,
}

/// One of [`Screened::with_totals`] that is sparse, follows a gap or is left out.
pub struct Odd {
    pub at: usize,
    pub clues: Clues,
    pub left_out: bool,
}

impl Screened {
    pub fn has_totals(&self) -> bool {
        !self.all.is_empty()
    }

    pub fn with_totals(&self) -> &[Row] {
        if self.has_totals() { &self.all } else { &self.data }
    }

    pub fn is_left_out(&self, at: usize) -> bool {
        self.has_totals() && self.odd.binary_search_by_key(&at, |odd| odd.at).is_ok_and(|odd| self.odd[odd].left_out)
    }
}

impl Screen {
    pub fn sort(&mut self, rules: &Rules, batch: &Batch, screened: &mut Screened) {
        screened.data.clear();
        screened.all.clear();
        screened.odd.clear();
        let Some(first) = batch.rows.first() else { return };
        if part_of(first.line) != self.place.part {
            self.place = Place { part: part_of(first.line), ..Place::default() };
        }
        let layout = &rules.study.source.parts[self.place.part].layout;
        self.note_quirks(layout, batch);

        let totals = &rules.shape.totals;
        // Until this line, a row that looks ordinary is so.
        let mut calm_until = 0;
        for &row in &batch.rows {
            if row.line < calm_until && rules.is_ordinary(batch, row) {
                screened.data.push(row);
                continue;
            } else if self.is_data(rules, layout, batch, row) {
                self.add(rules, batch, row, screened);
            }
            let Place { after_gap, after_total, after_heading, started, ended, .. } = self.place;
            let is_calm = started && !(after_gap || after_total || after_heading || ended);
            calm_until = if is_calm { totals.next_listed(row.line + 1) } else { 0 };
        }
        if screened.odd.iter().any(|odd| odd.left_out) {
            screened.all.clone_from(&screened.data);
            let mut left_out =
                screened.odd.iter().filter(|odd| odd.left_out).map(|odd| screened.all[odd.at].line).peekable();
            screened.data.retain(|row| left_out.next_if_eq(&row.line).is_none());
        }
        for &line in totals.doubts.iter().map(|doubt| &doubt.0).take(100).chain(totals.worked_out.iter().take(100)) {
            if let Ok(at) = batch.rows.binary_search_by_key(&line, |row| row.line) {
                self.doubted.insert(line, batch.excerpt(batch.rows[at]));
            }
        }
    }

    fn note_quirks(&mut self, layout: &Layout, batch: &Batch) {
        for &(line, quirk) in batch.quirks.iter().filter(|(line, _)| line_of(*line) >= layout.header_line) {
            let found = match quirk {
                Quirk::OpenQuote => &mut self.open_quotes,
                Quirk::QuotedRows => &mut self.quoted_rows,
                Quirk::Rounded => &mut self.rounded,
                Quirk::LabelFromAbove => &mut self.labels_from_above,
                Quirk::NoResult { column } => self.no_results.entry(column).or_default(),
            };
            found.note(line, String::new);
        }
    }

    /// Adds a row of data, or a total.
    fn add(&mut self, rules: &Rules, batch: &Batch, row: Row, screened: &mut Screened) {
        let (totals, place) = (&rules.shape.totals, &mut self.place);
        let clues = Clues { after_gap: place.after_gap && place.started, ..rules.detector.glance(batch, row) };
        let left_out = totals.lists(row.line)
            || (clues.sparse && totals.presumes(row.line, || rules.detector.examine(batch, row)));
        if let Some(line) = place.blank_since.take().filter(|_| place.started && !left_out) {
            self.blank.note(line, String::new);
        }
        (place.started, place.after_gap, place.after_total) = (true, false, left_out || clues.sparse);
        if left_out {
            let found = if totals.in_footer(row.line) { &mut self.footer } else { &mut self.totals };
            found.note(row.line, || batch.excerpt(row));
        } else if row.len as usize != rules.layout.names.len() {
            self.check_width(rules, batch, row);
        }
        if left_out || clues.sparse || clues.after_gap {
            screened.odd.push(Odd { at: screened.data.len(), clues, left_out });
        }
        screened.data.push(row);
    }

    /// Whether a row is data or a total. `layout` is that of its own part.
    fn is_data(&mut self, rules: &Rules, layout: &Layout, batch: &Batch, row: Row) -> bool {
        let place = &mut self.place;
        let mut filled = batch.filled(row);
        let Some((column, first)) = filled.next() else {
            place.blank_since.get_or_insert(row.line);
            place.after_gap = true;
            return false;
        };
        let alone = filled.next().is_none();
        let after_heading = std::mem::replace(&mut place.after_heading, alone);
        let after_break = place.after_gap || place.after_total;
        let found = if line_of(row.line) < layout.first_line {
            if line_of(row.line) == layout.header_line {
                place.after_gap = false;
                return false;
            }
            &mut self.above_header
        } else if rules.repeats_header(batch, row) {
            place.ended = false;
            if after_heading && !alone && place.started { &mut self.further_tables } else { &mut self.repeated_headers }
        } else if place.ended {
            let has_value = || batch.filled(row).any(|(column, _)| batch.value(row, column).is_typed());
            self.second_table_rows += u64::from(has_value());
            return false;
        } else if !place.started && rules.is_units(batch, row) {
            &mut self.units
        } else if alone && rules.is_note(column, first, after_break)
            || !first[0].is_ascii_digit() && rules.is_detail(batch, row, column, first)
        {
            place.after_gap = true;
            &mut self.notes
        } else if place.started && (place.after_gap || after_heading) && rules.starts_another_table(batch, row) {
            place.ended = true;
            &mut self.second_tables
        } else {
            return true;
        };
        found.note(row.line, || batch.excerpt(row));
        false
    }

    fn check_width(&mut self, rules: &Rules, batch: &Batch, row: Row) {
        let (len, width) = (row.len as usize, rules.layout.names.len());
        let found = if (width..len).any(|column| !batch.cell(row, column).is_empty()) {
            &mut self.long
        } else if batch.is_workbook() {
            return;
        } else if len > rules.layout.usual_len {
            &mut self.padded
        } else if rules.named.last().is_none_or(|&last| len <= last) {
            &mut self.short
        } else {
            return;
        };
        found.note(row.line, || batch.excerpt(row));
    }
}
