//! The report through its public API.

mod cases;
mod changes;
mod exports;
mod limits;
mod outputs;
mod properties;
mod reading;
mod shapes;
mod totals;
mod values;

use reportq_report::{Decimal, Error, Options, Report};

fn try_with(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Report, Error> {
    in_batches(bytes, options, None)
}

fn in_batches(bytes: impl AsRef<[u8]>, options: &Options, size: Option<usize>) -> Result<Report, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    reportq_report::make_in_batches(
        &[reportq_report::Input { path: file.path(), name: "table.csv" }],
        options,
        &|_| true,
        size,
    )
}

fn report(bytes: impl AsRef<[u8]>) -> Report {
    try_with(bytes, &Options::default()).unwrap()
}

/// `json` holds the options.
fn report_with(bytes: impl AsRef<[u8]>, json: &str) -> Report {
    try_with(bytes, &serde_json::from_str(json).unwrap()).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>, json: &str) -> String {
    try_with(bytes, &serde_json::from_str(json).unwrap()).unwrap_err().to_string()
}

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

/// Asserts the rows, the total, and one warning for each of `warnings`, which it contains.
#[track_caller]
fn expect(table: impl AsRef<[u8]>, rows: u64, total: &str, warnings: &[&str]) -> Report {
    let report = report(&table);
    let context = format!("{}\n{}", String::from_utf8_lossy(table.as_ref()), report.summary());
    assert_eq!((report.rows, report.overall().sum), (rows, Some(decimal(total))), "{context}");
    assert_eq!(report.warnings.len(), warnings.len(), "{context}");
    assert!(report.warnings.iter().zip(warnings).all(|(warning, part)| warning.contains(part)), "{context}");
    report
}

/// The example lines of the check whose text contains `part`.
#[track_caller]
fn lines(report: &Report, part: &str) -> Vec<u64> {
    let check = report.checks.iter().find(|check| check.text.contains(part));
    check.unwrap_or_else(|| panic!("{}", report.summary())).examples.iter().map(|example| example.line).collect()
}

fn keys(report: &Report) -> Vec<&str> {
    report.groups.iter().map(|group| group.key.as_str()).collect()
}
