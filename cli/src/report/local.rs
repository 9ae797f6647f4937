//! `reportq report FILE...`: the same report with no server.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use reportq_report::{Download, Input, Options};

/// Make the report of a file here, with no server
#[derive(clap::Args)]
pub struct Args {
    /// A CSV, TSV or other delimited text file, or an XLSX or XLS workbook. Several must share a header
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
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
    /// Column to break the rows down by, or "none"; may repeat
    #[arg(long, value_name = "COLUMN")]
    group_by: Vec<String>,
    /// Column to sum, "Qty * Price", "Actual - Budget", or "none" to count rows
    #[arg(long, value_name = "COLUMN")]
    measure: Option<String>,
    /// The main figure: sum, average or median
    #[arg(long)]
    summary: Option<String>,
    /// Column that dates each row, or "none"
    #[arg(long, value_name = "COLUMN")]
    date: Option<String>,
    /// Period to compare: 2026-10, 2026-Q3 or 2026
    #[arg(long)]
    period: Option<String>,
    /// Count only the rows with Column=Value, or Column!=Value; may repeat
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// The report's heading, and the name of its downloads
    #[arg(long)]
    title: Option<String>,
    /// Total rows: keep them, leave out the suspected ones too, or continue below a grand total
    #[arg(long, value_name = "keep|suspected|continue", help_heading = READING)]
    totals: Option<String>,
    /// Count the measure once for each value of this column
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    once_per: Option<String>,
    /// Sum amounts whatever their currency
    #[arg(long, value_name = "add", help_heading = READING)]
    currencies: Option<String>,
    /// Leave a blank cell blank, where it would take the label on the first row of its group
    #[arg(long, value_name = "keep", help_heading = READING)]
    blanks: Option<String>,
    /// Sheet of a workbook, or "*" for all that share a header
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
        Options {
            group_by: self.group_by,
            measure: self.measure,
            summary: self.summary,
            date: self.date,
            period: self.period,
            conditions: self.conditions,
            title: self.title,
            totals: self.totals,
            once_per: self.once_per,
            currencies: self.currencies,
            blanks: self.blanks,
            sheet: self.sheet,
            encoding: self.encoding,
            separator: self.separator,
            header_line: self.header_line,
            decimal: self.decimal,
            date_order: self.date_order,
        }
    }
}

const READING: &str = "Reading (worked out from the file unless given)";

pub fn run(args: Args) -> anyhow::Result<()> {
    reportq_shared::runtime::process::return_freed_memory();
    let Args { files, json, out, choices } = args;
    let options = choices.options();
    let names: Vec<_> = files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
    let inputs: Vec<_> = files.iter().zip(&names).map(|(path, name)| Input { path, name }).collect();
    for file in &files {
        file.metadata().with_context(|| format!("{}: The file could not be read", file.display()))?;
    }

    // The bar draws on standard error, and only on a terminal.
    let bar = ProgressBar::new(1000).with_style(ProgressStyle::with_template("Reading {wide_bar} {percent:>3}%")?);
    let report = reportq_report::make_of(&inputs, &options, &|done| {
        bar.set_position((done * 1000.0) as u64);
        true
    });
    bar.finish_and_clear();
    let report = report.map_err(|refusal| match &files[..] {
        [file] => anyhow::anyhow!("{}: {refusal}", file.display()),
        _ => anyhow::anyhow!("{refusal}"),
    })?;

    if let Some(folder) = &out {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        for download in Download::ALL {
            let path = folder.join(report.download_name(download.name()));
            std::fs::write(&path, report.download(download)?)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    let text = match &out {
        _ if json => report.json()?,
        Some(folder) => {
            let page = folder.join(report.download_name("report.html"));
            format!("{}\nFull report: {}\n", report.summary(), page.display()).into()
        }
        None => format!("{}\nAdd --out DIR for the full report as HTML and XLSX.\n", report.summary()).into(),
    };
    match std::io::stdout().write_all(&text) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
