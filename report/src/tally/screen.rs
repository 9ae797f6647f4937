//! Sorts rows into data and everything else that people leave in a table: titles, blanks, notes, repeated headers.

use super::Found;
use super::totals::{self, Claim};
use crate::plan::{Kind, Plan};
use crate::read::{Batch, Layout, Quirk, Row};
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
    /// By [`Quirk`].
    pub quirks: [Found; 4],
    blank_since: Option<u64>,
    /// The row before was blank, a note or a possible total.
    after_break: bool,
    /// The row before, blank ones aside, held a single cell.
    after_heading: bool,
    started: bool,
}

/// A row that may be a total. It is among the kept rows until the sums have spoken.
pub struct Suspect {
    pub at: usize,
    pub claim: Claim,
}

pub struct Rules<'a> {
    layout: &'a Layout,
    plan: &'a Plan,
    is_text: bool,
    /// The columns that say what a row is about, which a total leaves blank.
    descriptive: Vec<usize>,
    /// The columns that have a name in the file.
    named: Vec<usize>,
}

impl<'a> Rules<'a> {
    pub fn new(layout: &'a Layout, plan: &'a Plan, is_text: bool) -> Self {
        let columns = 0..plan.kinds.len();
        let describes = |&at: &usize| layout.usually_filled[at] && !matches!(plan.kinds[at], Kind::Number(_));
        let named = columns.clone().filter(|&at| !layout.header[at].is_empty()).collect();
        Self { layout, plan, is_text, descriptive: columns.filter(describes).collect(), named }
    }

    fn is_typed(&self, column: usize) -> bool {
        self.plan.kinds.get(column).is_some_and(|&kind| kind != Kind::Text)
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
            && self.plan.kinds.len() > 1
            && is_words
            && ((self.is_typed(column) && self.plan.measure != Some(column))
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
            && self.plan.measure.is_none_or(|measure| batch.cell(row, measure).is_empty())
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
    /// Fills `kept` with the data rows. `labels` gives the rows and columns whose text may name a total.
    pub fn sort(&mut self, rules: &Rules, batch: &Batch, labels: &[(u64, usize)], kept: &mut Vec<Row>) -> Vec<Suspect> {
        kept.clear();
        let (mut suspects, mut labels) = (Vec::new(), labels);
        for &(line, quirk) in batch.quirks.iter().filter(|(line, _)| *line >= rules.layout.header_line) {
            self.quirks[index(quirk)].note(line, String::new);
        }
        for &row in &batch.rows {
            let own;
            (own, labels) = labels.split_at(labels.iter().take_while(|(line, _)| *line == row.line).count());
            if !self.is_data(rules, batch, row) {
                continue;
            }
            let claim = totals::claim(batch, row, own, &rules.descriptive, &rules.plan.kinds);
            suspects.extend(claim.map(|claim| Suspect { at: kept.len(), claim }));
            if row.len as usize != rules.layout.names.len() && claim.is_none_or(|claim| claim == totals::Claim::Bare) {
                self.check_width(rules, batch, row);
            }
            if let Some(line) = self.blank_since.take().filter(|_| self.started) {
                self.blank.note(line, String::new);
            }
            (self.started, self.after_break) = (true, claim.is_some());
            kept.push(row);
        }
        suspects
    }

    #[inline]
    fn is_data(&mut self, rules: &Rules, batch: &Batch, row: Row) -> bool {
        let mut filled = batch.filled(row);
        let Some((column, first)) = filled.next() else {
            self.blank_since.get_or_insert(row.line);
            self.after_break = true;
            return false;
        };
        let alone = filled.next().is_none();
        let after_heading = std::mem::replace(&mut self.after_heading, alone);
        let found = if row.line < rules.layout.first_line {
            if row.line == rules.layout.header_line {
                self.after_break = false;
                return false;
            }
            &mut self.above_header
        } else if rules.repeats_header(batch, row) {
            if after_heading && !alone && self.started { &mut self.further_tables } else { &mut self.repeated_headers }
        } else if !self.started && rules.is_units(batch, row) {
            &mut self.units
        } else if alone && rules.is_note(column, first, self.after_break)
            || !first[0].is_ascii_digit() && rules.is_detail(batch, row, column, first)
        {
            self.after_break = true;
            &mut self.notes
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
        } else if !rules.is_text {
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

    pub fn quirk(&self, quirk: Quirk) -> &Found {
        &self.quirks[index(quirk)]
    }
}

fn index(quirk: Quirk) -> usize {
    [Quirk::OpenQuote, Quirk::QuotedRows, Quirk::Rounded].iter().position(|&other| other == quirk).unwrap_or(3)
}
