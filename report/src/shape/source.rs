//! The files and sheets that make up one table.

use super::calendar::Calendar;
use super::pivot::Labels;
use super::{Evidence, Layout};
use crate::format::{list, quoted};
use crate::options::{ALL_SHEETS, Overrides, given, position};
use crate::read::{self, Batch, Meter, Rows, Table};
use crate::{Error, Options};

/// A row's `line` holds its part above these bits, so that one number places it and rises through a pass.
const LINE_BITS: u32 = 40;

pub fn part_of(place: u64) -> usize {
    (place >> LINE_BITS) as usize
}

pub fn line_of(place: u64) -> u64 {
    place & ((1 << LINE_BITS) - 1)
}

pub struct Source<'a> {
    files: Vec<(&'a str, Box<dyn Table + 'a>)>,
    pub parts: Vec<Part>,
    /// The first rows of the first part.
    pub head: Batch,
    /// The sheets that are no part, and whether each is visible and holds a table.
    pub other_sheets: Vec<(String, bool)>,
    /// The user asked for these sheets, whatever their dates.
    named_sheets: bool,
    /// The user asked that no blank take the label above it.
    keep_blanks: bool,
}

/// A text file, or one sheet of a workbook.
pub struct Part {
    pub file: usize,
    sheet: usize,
    /// The file's name, the sheet's, or both.
    pub name: String,
    pub sheet_name: Option<String>,
    pub layout: Layout,
    /// Where it has each column of the first part, if that is elsewhere.
    order: Option<Vec<usize>>,
    labels: Option<Labels>,
}

/// Says which of several files an error is about.
pub fn blame(error: Error, name: &str, files: usize) -> Error {
    match error {
        Error::Io(_) | Error::Stopped | Error::UnknownSheet { .. } => error,
        _ if files == 1 => error,
        _ => Error::InFile { name: name.into(), cause: Box::new(error) },
    }
}

impl<'a> Source<'a> {
    pub fn open(
        meters: &'a [Meter],
        names: &[&'a str],
        options: &Options,
        overrides: &Overrides,
    ) -> Result<Self, Error> {
        let mut source = Self {
            files: Vec::new(),
            parts: Vec::new(),
            head: Batch::default(),
            other_sheets: Vec::new(),
            named_sheets: given(&options.sheet).is_some(),
            keep_blanks: overrides.keep_blanks,
        };
        for (meter, name) in meters.iter().zip(names) {
            let added = read::open(meter, overrides).and_then(|table| source.add(name, table, names.len(), options));
            added.map_err(|error| blame(error, name, names.len()))?;
        }
        let (first, others) = source.parts.split_first_mut().ok_or(Error::Empty)?;
        for other in others {
            other.order = order(&first.layout, &other.layout).map_err(|difference| Error::OtherColumns {
                first: first.name.clone(),
                other: other.name.clone(),
                difference,
            })?;
        }
        Ok(source)
    }

    fn add(&mut self, name: &'a str, table: Box<dyn Table + 'a>, files: usize, options: &Options) -> Result<(), Error> {
        let chosen = self.choose_sheets(&*table, options)?;
        for &sheet in &chosen {
            let (mut head, sheet_name) =
                (table.head(sheet)?, table.sheets().get(sheet).map(|sheet| sheet.name.clone()));
            let mut layout = Layout::find(&head, options.header_line).map_err(|error| match (error, &sheet_name) {
                (Error::Empty, Some(sheet)) => Error::EmptySheet(sheet.clone()),
                (error, _) => error,
            })?;
            let labels = Labels::find(&head, &layout).filter(|_| !self.keep_blanks);
            if let Some(mut labels) = labels.clone() {
                labels.fill(&mut head);
                layout.usually_filled[labels.columns].fill(true);
            }
            let name = match &sheet_name {
                Some(sheet) if files == 1 => sheet.clone(),
                Some(sheet) if chosen.len() > 1 => format!("{name}: {sheet}"),
                _ => name.into(),
            };
            if self.parts.is_empty() {
                self.head = head;
            }
            self.parts.push(Part { file: self.files.len(), sheet, name, sheet_name, layout, order: None, labels });
        }
        self.files.push((name, table));
        Ok(())
    }

    /// The sheet that was asked for. Else the first visible one with a table of values, and those that share its
    /// header. Else the fullest.
    fn choose_sheets(&mut self, table: &dyn Table, options: &Options) -> Result<Vec<usize>, Error> {
        let sheets = table.sheets();
        let names: Vec<String> = sheets.iter().map(|sheet| sheet.name.clone()).collect();
        let wanted = given(&options.sheet).filter(|_| !names.is_empty());
        if let Some(name) = wanted.filter(|&name| name != ALL_SHEETS) {
            let Some(at) = position(&names, name) else {
                return Err(Error::UnknownSheet { name: name.into(), sheets: names });
            };
            self.other_sheets
                .extend(names.iter().filter(|&other| *other != names[at]).map(|name| (name.clone(), false)));
            return Ok(vec![at]);
        } else if sheets.len() < 2 {
            return Ok(vec![0]);
        }
        let (mut layouts, mut sizes) = (Vec::new(), Vec::new());
        for (at, sheet) in sheets.iter().enumerate() {
            // A sheet that cannot be read matters only if it is chosen, and then it is read again.
            let head = table.head(at).unwrap_or_default();
            let layout = Layout::find(&head, options.header_line).ok();
            sizes.push((layout.is_some(), sheet.visible, head.spans.len()));
            layouts.push(layout.filter(|_| sheet.visible));
        }
        let is_table = |at: &usize| layouts[*at].as_ref().is_some_and(|layout| layout.is_table);
        let family = |first: usize| -> Vec<usize> {
            let alike = |at: &usize| match (&layouts[first], &layouts[*at]) {
                (Some(first), Some(other)) => other.header_line > 0 && order(first, other).is_ok(),
                _ => false,
            };
            (0..sheets.len()).filter(alike).collect()
        };
        let mut families = (0..sheets.len()).filter(is_table).map(family);
        let chosen = if wanted.is_some() { families.rev().max_by_key(Vec::len) } else { families.next() };
        let chosen = chosen.unwrap_or_else(|| Vec::from_iter((0..sheets.len()).rev().max_by_key(|&at| sizes[at])));
        let others = (0..sheets.len()).filter(|at| !chosen.contains(at));
        self.other_sheets.extend(others.map(|at| (names[at].clone(), is_table(&at))));
        Ok(chosen)
    }

    /// Of `parts`, those that are one table: every file, and the sheets of a file that cover different dates.
    pub fn one_table(&self, parts: &[usize], dated: bool, evidence: &Evidence) -> Vec<usize> {
        if self.named_sheets || evidence.is_sample {
            return parts.to_vec();
        }
        let mut kept: Vec<usize> = Vec::new();
        for &part in parts {
            let days = |part: usize| &evidence.days_of_parts[part];
            let overlaps = |a: usize, b: usize| {
                let Some(other) = Calendar::of(days(b)) else { return false };
                let inside = days(a).iter().filter(|(day, _)| (other.first..=other.last).contains(day));
                inside.map(|day| day.1).sum::<u64>() * 10 > days(a).iter().map(|day| day.1).sum()
            };
            let mut siblings = kept.iter().filter(|&&other| self.parts[other].file == self.parts[part].file);
            if siblings.all(|&other| dated && !overlaps(part, other) && !overlaps(other, part)) {
                kept.push(part);
            }
        }
        kept
    }

    /// The first file, which stands for all in the account of how they were read.
    pub fn first_file(&self) -> &dyn Table {
        &*self.files[0].1
    }

    pub fn file_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|(name, _)| *name)
    }

    /// The rows of `parts`, one after the other. No batch holds rows of two.
    pub fn rows<'s>(&'s self, parts: &'s [usize]) -> impl Rows + 's {
        Chain { source: self, parts, rows: None }
    }
}

/// Where `other` has each column of `first`, if the order differs. An error says how the columns differ.
fn order(first: &Layout, other: &Layout) -> Result<Option<Vec<usize>>, String> {
    if other.header_line == 0 && other.names.len() == first.names.len() {
        // The pieces of a file that was split have the header only in the first.
        return Ok(None);
    }
    let missing = |from: &Layout, layout: &Layout| -> Vec<String> {
        let named = from.names.iter().zip(&from.header).filter(|(_, cell)| !cell.is_empty() || from.header_line == 0);
        named.filter(|(name, _)| position(&layout.names, name).is_none()).map(|(name, _)| quoted(name)).collect()
    };
    let (lacks, adds) = (missing(first, other), missing(other, first));
    if !lacks.is_empty() {
        return Err(format!("it lacks {}", list(lacks)));
    } else if !adds.is_empty() {
        return Err(format!("it also has {}", list(adds)));
    }
    let places = first.names.iter().enumerate().map(|(at, name)| position(&other.names, name).unwrap_or(at));
    let places: Vec<usize> = places.collect();
    Ok(places.iter().copied().ne(0..places.len()).then_some(places))
}

struct Chain<'a> {
    source: &'a Source<'a>,
    /// Those that are still to be read, the current one first.
    parts: &'a [usize],
    rows: Option<(Box<dyn Rows + 'a>, Option<Labels>)>,
}

impl Rows for Chain<'_> {
    fn fill(&mut self, batch: &mut Batch, size: usize) -> Result<bool, Error> {
        let (source, number) = (self.source, self.parts[0]);
        let part = &source.parts[number];
        let (name, table) = &source.files[part.file];
        let blame = |error| blame(error, name, source.files.len());
        let (rows, labels) = match &mut self.rows {
            Some(rows) => rows,
            none => none.insert((table.rows(part.sheet).map_err(blame)?, part.labels.clone())),
        };
        let more = rows.fill(batch, size).map_err(blame)?;
        if let Some(labels) = labels {
            labels.fill(batch);
        }
        if !more {
            (self.rows, self.parts) = (None, &self.parts[1..]);
        }
        if number > 0 {
            let lines = batch.rows.iter_mut().map(|row| &mut row.line);
            lines.chain(batch.quirks.iter_mut().map(|quirk| &mut quirk.0)).for_each(|line| {
                *line |= (number as u64) << LINE_BITS;
            });
        }
        if let Some(order) = &part.order {
            reorder(batch, order);
        }
        Ok(!self.parts.is_empty())
    }
}

fn reorder(batch: &mut Batch, order: &[usize]) {
    let (spans, stored) = (std::mem::take(&mut batch.spans), std::mem::take(&mut batch.stored));
    for row in &mut batch.rows {
        let (first, len) = (row.first as usize, row.len as usize);
        row.first = batch.spans.len() as u32;
        for column in order.iter().copied().chain(order.len()..len).filter(|_| len > 0) {
            let at = (column < len).then_some(first + column);
            batch.spans.push(at.map_or((0, 0), |at| spans[at]));
            if !stored.is_empty() {
                batch.stored.push(at.map_or(read::Stored::Text, |at| stored[at]));
            }
        }
        row.len = batch.spans.len() as u32 - row.first;
    }
}
