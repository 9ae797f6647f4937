//! The tests by which the [screen](super::screen) tells a row of data from a note, a row of units or a header.

use crate::read::{Batch, Row};
use crate::shape::clues::Detector;
use crate::shape::names::Name;
use crate::shape::{Kind, Layout, Role, Shape, Study};
use crate::value::{Value, number};

pub struct Rules<'a> {
    pub study: &'a Study<'a>,
    pub layout: &'a Layout,
    pub shape: &'a Shape,
    pub detector: Detector,
    measured: Vec<usize>,
    /// The columns that have a name in the file.
    pub named: Vec<usize>,
    /// Some columns that an ordinary row fills, each with the greatest byte that its cell starts with.
    usual: Vec<(usize, u8)>,
}

impl<'a> Rules<'a> {
    pub fn new(study: &'a Study, shape: &'a Shape) -> Self {
        let (layout, columns) = (study.layout, 0..shape.kinds.len());
        let filled = columns.clone().filter(|&at| layout.usually_filled[at]);
        let (mut usual, mut figures): (Vec<usize>, Vec<usize>) = filled.partition(|&at| shape.roles[at] == Role::Label);
        // A row is sparse by its labels alone, but a note may have two cells. A statement's sides are often blank.
        let measured = shape.measured();
        figures.sort_by_key(|at| measured.contains(at));
        usual.extend(figures.iter().take(3usize.saturating_sub(usual.len())));
        usual.truncate(8);
        Self {
            study,
            layout,
            shape,
            detector: Detector::new(study, shape),
            measured,
            named: columns.filter(|&at| !layout.header[at].is_empty()).collect(),
            usual: usual
                .into_iter()
                .map(|at| (at, if shape.kinds[at] == Kind::Text { u8::MAX } else { b'9' }))
                .collect(),
        }
    }

    /// A quick test that spares nearly every row all the others.
    #[inline(always)]
    pub fn is_ordinary(&self, batch: &Batch, row: Row) -> bool {
        if row.len as usize != self.layout.names.len() || self.usual.len() < 2 {
            return false;
        }
        let spans = &batch.spans[row.first as usize..][..row.len as usize];
        let first_byte = |column: usize| {
            let (start, end) = spans[column];
            if start < end { batch.bytes[start as usize] } else { 0 }
        };
        let (first, _) = self.usual[0];
        self.usual.iter().all(|&(column, most)| (b'!'..=most).contains(&first_byte(column)))
            && !matches!(first_byte(first), b'-' | b'=' | b':' | 0xEF)
            && (self.layout.header[first].first() != Some(&first_byte(first)) || !self.repeats_header(batch, row))
    }

    /// Whether a row below a gap is the header of another table: names, where this one has values.
    pub fn starts_another_table(&self, batch: &Batch, row: Row) -> bool {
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
    pub fn repeats_header(&self, batch: &Batch, row: Row) -> bool {
        let same = |&at: &usize| {
            let cell = batch.cell(row, at);
            // Joined files keep their byte-order marks.
            cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) == self.layout.header[at]
        };
        !self.named.is_empty() && self.named.iter().all(same)
    }

    /// Whether a row that holds only `text`, in `column`, is a heading or a footnote and not a short row.
    pub fn is_note(&self, column: usize, text: &[u8], after_break: bool) -> bool {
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
    pub fn is_detail(&self, batch: &Batch, row: Row, column: usize, first: &[u8]) -> bool {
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
    pub fn is_units(&self, batch: &Batch, row: Row) -> bool {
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
