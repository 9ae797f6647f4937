//! Sorts rows into data and everything else that people leave in a table: titles, blanks, notes, repeated headers.

use std::collections::BTreeMap;

use crate::read::{Batch, Quirk, Row};
use crate::shape::clues::{Clues, Detector};
use crate::shape::names::Name;
use crate::shape::{Found, Kind, Layout, Shape, Study, line_of, part_of};
use crate::value::{Value, number};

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

pub struct Rules<'a> {
    study: &'a Study<'a>,
    layout: &'a Layout,
    shape: &'a Shape,
    pub detector: Detector,
    measured: Vec<usize>,
    /// The columns that have a name in the file.
    named: Vec<usize>,
    /// The first columns that an ordinary row fills, each with the greatest byte that its cell starts with.
    usual: Vec<(usize, u8)>,
}

impl<'a> Rules<'a> {
    pub fn new(study: &'a Study, shape: &'a Shape) -> Self {
        let (layout, columns) = (study.layout, 0..shape.kinds.len());
        let usual = columns.clone().filter(|&at| layout.usually_filled[at]).take(8);
        Self {
            study,
            layout,
            shape,
            detector: Detector::new(study, shape),
            measured: shape.measured(),
            named: columns.filter(|&at| !layout.header[at].is_empty()).collect(),
            usual: usual.map(|at| (at, if shape.kinds[at] == Kind::Text { u8::MAX } else { b'9' })).collect(),
        }
    }

    /// A quick test that spares nearly every row all the others.
    #[inline(always)]
    fn is_ordinary(&self, batch: &Batch, row: Row) -> bool {
        if row.len as usize != self.layout.names.len() || self.usual.len() < 2 {
            return false;
        }
        let spans = &batch.spans[row.first as usize..][..row.len as usize];
        let first_byte = |column: usize| batch.bytes.get(spans[column].0 as usize).copied().unwrap_or(0);
        let fits = |&(column, most): &(usize, u8)| {
            (spans[column].0 < spans[column].1) & (first_byte(column) > b' ') & (first_byte(column) <= most)
        };
        let (first, _) = self.usual[0];
        self.usual.iter().fold(true, |all, usual| all & fits(usual))
            && !matches!(first_byte(first), b'-' | b'=' | b':' | 0xEF)
            && (self.layout.header[first].first() != Some(&first_byte(first)) || !self.repeats_header(batch, row))
    }

    /// Whether a row below a gap is the header of another table: names, where this one has values.
    fn starts_another_table(&self, batch: &Batch, row: Row) -> bool {
        let has_values = |column: usize| self.layout.holds_values.get(column) == Some(&true);
        let (mut cells, mut over_values, mut familiar) = (0, 0, false);
        for (column, cell) in batch.filled(row) {
            if batch.value(row, column) != Value::Text || cell.ends_with(b":") || cell.len() > 60 {
                return false;
            }
            cells += 1;
            over_values += usize::from(has_values(column));
            familiar |= self.layout.header.iter().any(|name| name == cell)
                || Name::new(&String::from_utf8_lossy(cell)).is_known();
        }
        let other_width = cells != self.named.len();
        cells > 1
            && self.layout.header_line > 0
            && (over_values > 1
                || (over_values == 1 && (familiar || other_width))
                || (familiar && other_width && self.layout.holds_values.contains(&true)))
    }

    fn is_typed(&self, column: usize) -> bool {
        self.shape.kinds.get(column).is_some_and(|&kind| kind != Kind::Text)
    }

    #[inline]
    fn repeats_header(&self, batch: &Batch, row: Row) -> bool {
        let same = |&at: &usize| {
            let cell = batch.cell(row, at);
            // Joined files keep their byte-order marks.
            cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) == self.layout.header[at]
        };
        !self.named.is_empty() && self.named.iter().all(same)
    }

    /// Whether a row that holds only `text`, in `column`, is a heading or a footnote and not a short row.
    fn is_note(&self, column: usize, text: &[u8], after_break: bool) -> bool {
        const OPENINGS: [&str; 10] = ["*", "(", "# ", "```", "---", "source", "note", "quelle", "©", "end of"];
        let opens =
            |start: &&str| text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()));
        let (words, wide) = (text.split(|&byte| byte == b' ').count(), self.named.len() > 2);
        let is_words = match Value::of(text) {
            Value::Date(_) => !self.is_typed(column),
            value => value == Value::Text,
        };
        self.named.len() != 1
            && self.shape.kinds.len() > 1
            && is_words
            && ((self.is_typed(column) && !self.measured.contains(&column))
                || (column == 0
                    && (!self.layout.usually_filled[0] || self.named.first().is_some_and(|&first| first > 0)))
                || (OPENINGS.iter().any(opens) && (words > 1 || !text[0].is_ascii_alphabetic()))
                || (column == 0 && (words > 5 || (after_break && (wide || words > 2)))))
    }

    /// A ruled line, or one like `Exported by:, Finance` under a wider table. `first` is in `column`.
    #[inline]
    fn is_detail(&self, batch: &Batch, row: Row, column: usize, first: &[u8]) -> bool {
        if matches!(first, [b'-'] | [b'-' | b'=' | b':', b'-' | b'=', ..]) && self.named.len() > 1 {
            return batch.filled(row).all(|(_, cell)| cell.iter().all(|byte| b"-=:+".contains(byte)));
        }
        (first.ends_with(b":") || self.is_typed(column))
            && self.named.len() > 2
            && self.measured.iter().all(|&measure| batch.cell(row, measure).is_empty())
            && batch.filled(row).count() == 2
            && Value::of(first) == Value::Text
    }

    /// Whether the first row under the header gives units: no values, and text where values belong.
    fn is_units(&self, batch: &Batch, row: Row) -> bool {
        let (mut in_typed, mut in_text, mut unit_like) = (0, 0, false);
        for (column, cell) in batch.filled(row) {
            match batch.value(row, column) {
                Value::Text if self.is_typed(column) => {
                    in_typed += 1;
                    unit_like |= number::is_unit(cell);
                }
                Value::Text => in_text += 1,
                value if value.is_typed() => return false,
                _ => {}
            }
        }
        self.layout.header_line > 0
            && (unit_like || in_typed > 1 || (in_typed == 1 && in_text == 0 && self.named.len() > 1))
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
