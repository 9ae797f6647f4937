//! Table in, report out. Synchronous, and it knows nothing of queues or servers.
//!
//! Each stage depends only on those before it:
//!
//! 1. `read` gives a file as rows of cells, and `value` says what a cell could mean.
//! 2. `shape` says what the table is: which rows are data, what is measured, and by what it is grouped and dated.
//! 3. `tally` streams every row once under a shape. Beside the figures it gathers evidence for or against the shape.
//! 4. `build` turns the figures into a [`Report`], and `render` turns that into the page and the downloads.
//!
//! The first rows propose the shape and the whole file confirms it. If it does not, the file is read again.

mod build;
mod error;
pub mod format;
pub mod limits;
mod model;
mod options;
mod read;
mod render;
mod shape;
mod span;
mod tally;
mod value;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub use error::Error;
pub use model::*;
pub use options::{ALL_SHEETS, NONE, Options, position};
pub use read::ENCODINGS;
use read::Meter;
pub use render::Download;
use shape::{Source, Study};
pub use span::{PeriodUnit, Span};
use tally::Pass;
pub use value::Decimal;

/// Styles [`Report::body_html`]. Every rule is scoped under `.report`.
pub const CSS: &str = include_str!("../assets/report.css");

/// Invented sales, for a demo.
pub const SAMPLE: &str = include_str!("../assets/sample.csv");

/// A shape settles in a look or two. The cap is for a table whose shapes lead to each other.
const MOST_LOOKS: usize = 5;

/// A file, and what the report calls it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub path: &'a Path,
    pub name: &'a str,
}

/// Called with 0 to 1 as bytes are read, from any thread. It returns false to stop.
pub type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// Makes the report of the table at `path`, titled `file_name`.
pub fn make(path: &Path, file_name: &str, options: &Options, progress: Progress) -> Result<Report, Error> {
    make_of(&[Input { path, name: file_name }], options, progress)
}

/// Makes one report of files that share a header.
pub fn make_of(inputs: &[Input], options: &Options, progress: Progress) -> Result<Report, Error> {
    make_in_batches(inputs, options, progress, None)
}

/// [`make_of`] with a chosen batch size, which never changes the result.
#[doc(hidden)]
pub fn make_in_batches(
    inputs: &[Input],
    options: &Options,
    progress: Progress,
    batch_bytes: Option<usize>,
) -> Result<Report, Error> {
    if !(1..=limits::FILES).contains(&inputs.len()) {
        return Err(Error::BadOption(format!("A report takes from 1 to {} files.", limits::FILES)));
    }
    let done = Mutex::new(vec![0.0; inputs.len()]);
    let progress_of = |file: usize| {
        let done = &done;
        move |fraction: f64| {
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            done[file] = fraction;
            progress(done.iter().sum::<f64>() / done.len() as f64)
        }
    };
    let listeners: Vec<_> = (0..inputs.len()).map(progress_of).collect();
    let meters = inputs.iter().zip(&listeners).map(|(input, listener)| {
        Meter::new(input.path, listener).map_err(|error| shape::blame(error, input.name, inputs.len()))
    });
    let meters: Vec<Meter> = meters.collect::<Result<_, _>>()?;
    let names: Vec<&str> = inputs.iter().map(|input| input.name).collect();

    let report = study_and_tally(&meters, &names, options, batch_bytes);
    let report = meters.iter().find_map(Meter::interruption).map_or(report, Err)?;
    if progress(1.0) { Ok(report) } else { Err(Error::Stopped) }
}

fn study_and_tally(
    meters: &[Meter],
    names: &[&str],
    options: &Options,
    batch_bytes: Option<usize>,
) -> Result<Report, Error> {
    let overrides = options.overrides().map_err(Error::BadOption)?;
    let source = Source::open(meters, names, options, &overrides)?;
    let study = Study::new(&source, options, &overrides)?;

    let mut shape = study.first_shape();
    for _ in 0..MOST_LOOKS {
        let evidence = Pass::new(&study, &shape, None).sample().evidence;
        let revised = study.revise(&shape, &evidence);
        let settled = revised.tallies_like(&shape, &evidence);
        shape = revised;
        if settled {
            break;
        }
    }

    let (mut looks, mut focus) = (1, None);
    let tally = loop {
        let tally = Pass::new(&study, &shape, focus.as_ref()).run(batch_bytes)?;
        let revised = study.revise(&shape, &tally.evidence);
        let settled = revised.tallies_like(&shape, &tally.evidence);
        if settled || looks < MOST_LOOKS {
            shape = revised;
        }
        if !settled && looks < MOST_LOOKS {
            (looks, focus) = (looks + 1, None);
        } else if let Some(missed) = tally.missed_periods(&study).filter(|_| focus.is_none()) {
            focus = Some(missed);
        } else {
            break tally;
        }
    };
    build::report(&study, &shape, tally)
}
