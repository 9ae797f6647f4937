//! Table in, report out. Synchronous, and it knows nothing of queues or servers.
//!
//! [`make`] opens the file (`read`), guesses from the first rows how to read each column (`plan`), and streams
//! every row once (`tally`). If the whole file contradicts the guess, it streams them again. The last pass
//! becomes a [`Report`] (`build`), which gives the page and the downloads (`render`).

mod build;
mod choices;
mod error;
pub mod limits;
mod model;
mod options;
mod plan;
mod read;
mod render;
mod tally;
mod value;

use std::path::Path;

pub use choices::Choices;
pub use error::Error;
pub use model::*;
pub use options::{NONE, Options, position};
use plan::Planner;
pub use read::ENCODINGS;
use read::{Layout, Meter, Table};
pub use render::format;
use tally::Pass;
pub use value::Decimal;

/// Styles [`Report::body_html`]. Every rule is scoped under `.report`.
pub const CSS: &str = include_str!("../assets/report.css");

/// Invented sales, for a demo.
pub const SAMPLE: &str = include_str!("../assets/sample.csv");

/// A plan settles in one pass or two. The cap is for a table whose plans lead to each other.
const MOST_PASSES: usize = 4;

/// Makes the report of the table at `path`, titled `file_name`.
///
/// `progress` is called with 0 to 1 as bytes are read, from this thread or another; it returns false to stop.
pub fn make(
    path: &Path,
    file_name: &str,
    options: &Options,
    progress: &(dyn Fn(f64) -> bool + Sync),
) -> Result<Report, Error> {
    make_in_batches(path, file_name, options, progress, None)
}

/// [`make`] with a chosen batch size, which never changes the result.
#[doc(hidden)]
pub fn make_in_batches(
    path: &Path,
    file_name: &str,
    options: &Options,
    progress: &(dyn Fn(f64) -> bool + Sync),
    batch_bytes: Option<usize>,
) -> Result<Report, Error> {
    let meter = Meter::new(path, progress)?;
    let report = read_and_tally(&meter, options, batch_bytes);
    let report = meter.interruption().map_or(report, Err)?;
    if progress(1.0) { Ok(Report { file_name: file_name.into(), ..report }) } else { Err(Error::Stopped) }
}

fn read_and_tally(meter: &Meter, options: &Options, batch_bytes: Option<usize>) -> Result<Report, Error> {
    let overrides = options.overrides().map_err(Error::BadOption)?;
    let table = read::open(meter, &overrides)?;
    let sheets: Vec<_> = table.sheets().iter().map(|sheet| sheet.name.clone()).collect();
    let chosen = choose_sheet(&*table, &sheets, options)?;
    let (head, sheet) = (table.head(chosen)?, sheets.get(chosen).cloned());
    let (encoding, separator) = table.dialect().map(|dialect| (dialect.encoding, dialect.separator)).unzip();
    let is_text = sheet.is_none();
    let layout = Layout::find(&head, options.header_line).map_err(|error| match (error, sheet.clone()) {
        (Error::Empty, Some(sheet)) => Error::EmptySheet(sheet),
        (error, _) => error,
    })?;
    let planner = Planner::new(&layout, options, &overrides, separator.as_deref() == Some("semicolon"))?;

    // The first look finds the columns' kinds, and the second the figures that the choices go by.
    let mut plan = planner.first();
    for _ in 0..2 {
        plan = planner.revise(&Pass::new(&plan, &planner, is_text).sample(&head));
    }
    drop(head);
    // A batch should stay in a core's cache, yet give each column of a wide table a run of rows.
    let batch_bytes = batch_bytes.unwrap_or(layout.names.len().clamp(32, 128) << 13).max(1);
    let mut passes = 1..MOST_PASSES;
    let tally = loop {
        let tally = Pass::new(&plan, &planner, is_text).run(table.rows(chosen)?, batch_bytes)?;
        let revised = planner.revise(&tally);
        if revised == plan || passes.next().is_none() {
            break tally;
        }
        plan = revised;
    };
    let reading = Reading { header_line: layout.header_line, sheet, encoding, separator, ..Reading::default() };
    let report = Report { reading, sheets, ..Report::default() };
    drop(table);
    build::report(report, tally, &plan, &planner, options)
}

/// The one that was asked for; else the first visible one with a table of values; else the fullest.
fn choose_sheet(table: &dyn Table, names: &[String], options: &Options) -> Result<usize, Error> {
    if let Some(name) = options.sheet.as_deref().filter(|name| !name.is_empty() && !names.is_empty()) {
        return position(names, name).ok_or_else(|| Error::UnknownSheet { name: name.into(), sheets: names.into() });
    }
    let mut best = ((false, 0), 0);
    for (at, sheet) in table.sheets().iter().enumerate().filter(|_| names.len() > 1) {
        let head = table.head(at)?;
        let Ok(layout) = Layout::find(&head, None) else { continue };
        if sheet.visible && layout.is_table {
            return Ok(at);
        } else if (sheet.visible, head.spans.len()) > best.0 {
            best = ((sheet.visible, head.spans.len()), at);
        }
    }
    Ok(best.1)
}
