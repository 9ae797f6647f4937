//! `reportq report FILE`: the same report with no server.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use reportq_report::Options;

/// Make the report of a file here, with no server
#[derive(clap::Args)]
pub struct Args {
    /// A CSV, TSV or other delimited text file, or an XLSX or XLS workbook
    file: PathBuf,
    /// Print report.json instead of a summary
    #[arg(long)]
    json: bool,
    /// Write report.html, report.xlsx, report.json and breakdown.csv to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    choices: Choices,
}

#[derive(clap::Args)]
pub struct Choices {
    /// Column to break the rows down by, or "none"
    #[arg(long, value_name = "COLUMN")]
    group_by: Option<String>,
    /// Column to sum, or "none" to count rows
    #[arg(long, value_name = "COLUMN")]
    measure: Option<String>,
    /// Column that dates each row, or "none"
    #[arg(long, value_name = "COLUMN")]
    date: Option<String>,
    /// Sheet of a workbook
    #[arg(long, value_name = "NAME", help_heading = READING)]
    sheet: Option<String>,
    /// Encoding of a text file, such as utf-8 or windows-1252
    #[arg(long, value_name = "LABEL", help_heading = READING)]
    encoding: Option<String>,
    /// One character, or comma, semicolon, tab, pipe, space or none
    #[arg(long, help_heading = READING)]
    separator: Option<String>,
    /// Line that holds the column names; 0 if there is none
    #[arg(long, value_name = "LINE", help_heading = READING)]
    header_line: Option<u64>,
    /// Decimal mark: point or comma
    #[arg(long, value_name = "MARK", help_heading = READING)]
    decimal: Option<String>,
    /// Order of day, month and year: dmy, mdy or ymd
    #[arg(long, value_name = "ORDER", help_heading = READING)]
    date_order: Option<String>,
}

impl Choices {
    pub fn options(self) -> Options {
        let Self { group_by, measure, date, sheet, encoding, separator, header_line, decimal, date_order } = self;
        Options { group_by, measure, date, sheet, encoding, separator, header_line, decimal, date_order }
    }
}

const READING: &str = "Reading (worked out from the file unless given)";

pub fn run(args: Args) -> anyhow::Result<()> {
    let Args { file, json, out, choices } = args;
    let options = choices.options();
    let name = file.file_name().unwrap_or_default().to_string_lossy();

    // The bar draws on standard error, and only on a terminal.
    let bar = ProgressBar::new(1000).with_style(ProgressStyle::with_template("Reading {wide_bar} {percent:>3}%")?);
    let report = reportq_report::make(&file, &name, &options, &|done| {
        bar.set_position((done * 1000.0) as u64);
        true
    });
    bar.finish_and_clear();
    let report = report.map_err(|refusal| anyhow::anyhow!("{}: {refusal}", file.display()))?;

    if let Some(folder) = &out {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        for (name, bytes) in report.files()? {
            let path = folder.join(name);
            std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    let text = match &out {
        _ if json => report.json()?,
        Some(folder) => format!("{}\nFull report: {}\n", report.summary(), folder.join("report.html").display()).into(),
        None => format!("{}\nAdd --out DIR for the full report as HTML and XLSX.\n", report.summary()).into(),
    };
    match std::io::stdout().write_all(&text) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
