//! `reportq report`, run as a user runs it.

use std::path::Path;
use std::process::{Command, Output};

const TABLE: &str = "Date;Region;Amount\n01.03.2024;North;1.250,50\n21.03.2024;South;310\nTotal;;1.560,50\n";

fn run(folder: &Path, table: &str, args: &[&str]) -> Output {
    std::fs::write(folder.join("sales.csv"), table).unwrap();
    Command::new(env!("CARGO_BIN_EXE_reportq"))
        .current_dir(folder)
        .args(["report", "sales.csv"])
        .args(args)
        .output()
        .unwrap()
}

#[test]
fn the_summary_gives_the_total_the_groups_and_what_was_left_out() {
    let output = run(tempfile::tempdir().unwrap().path(), TABLE, &[]);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let summary = String::from_utf8(output.stdout).unwrap();
    for part in ["Total Amount  1,560.50", "North", "Total rows were left out"] {
        assert!(summary.contains(part), "{summary}");
    }
}

#[test]
fn json_prints_what_out_writes() {
    let folder = tempfile::tempdir().unwrap();
    let output =
        run(folder.path(), TABLE, &["--json", "--out", "new/report", "--group-by", "date", "--decimal", "comma"]);
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((json["total"].as_str(), json["group_by"].as_str()), (Some("1560.50"), Some("Date")));
    let read = |name| std::fs::read(folder.path().join("new/report").join(name)).unwrap();
    assert_eq!(read("report.json"), output.stdout);
    assert!(read("report.html").starts_with(b"<!doctype html>") && read("report.xlsx").starts_with(b"PK"));
    assert!(String::from_utf8(read("breakdown.csv")).unwrap().contains("21.03.2024,1,310.00"));
}

#[test]
fn a_refusal_goes_to_standard_error_with_status_1() {
    for (table, args, words) in
        [("", &[][..], "is empty"), (TABLE, &["--measure", "Cost"], "“Date”, “Region”, “Amount”")]
    {
        let output = run(tempfile::tempdir().unwrap().path(), table, args);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
}
