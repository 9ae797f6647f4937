//! What changed: the period, its movers, filters, summaries and several files.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday, date};
use reportq_report::{Input, PeriodUnit, Summary, make_of};

use crate::*;

/// Two sales on each working day from `first` to `last`: 10 in the East, and 1 in the West.
fn sales(first: Date, last: Date) -> String {
    let days = first.series(1.day()).take_while(|&day| day <= last);
    let days = days.filter(|day| ![Weekday::Saturday, Weekday::Sunday].contains(&day.weekday()));
    days.fold("Date,Region,Amount\n".into(), |table, day| format!("{table}{day},East,10\n{day},West,1\n"))
}

fn period(report: &Report) -> Option<String> {
    report.comparison.as_ref().map(|comparison| comparison.span().label())
}

fn of_files(files: &[(&str, &str)]) -> Result<Report, Error> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.path().join(name)).collect();
    paths.iter().zip(files).for_each(|(path, (_, text))| std::fs::write(path, text).unwrap());
    let inputs: Vec<_> = paths.iter().zip(files).map(|(path, (name, _))| Input { path, name }).collect();
    make_of(&inputs, &Options::default(), &|_| true)
}

#[test]
fn the_period_is_the_latest_whole_month() {
    // 30 October 2026 is a Friday.
    for (first, last, want) in [
        (date(2026, 8, 3), date(2026, 10, 30), Some("Oct 2026")),
        (date(2026, 8, 3), date(2026, 10, 29), Some("Sep 2026")),
        (date(2026, 9, 1), date(2026, 10, 30), Some("Oct 2026")),
        (date(2026, 9, 16), date(2026, 10, 30), None),
        (date(2026, 10, 1), date(2026, 11, 20), None),
    ] {
        assert_eq!(period(&report(sales(first, last))).as_deref(), want, "{first} to {last}");
    }
}

#[test]
fn a_stray_date_never_decides_the_period() {
    let table = sales(date(2026, 6, 1), date(2026, 10, 30));
    for (strays, is_far) in [("2026-11-30", false), ("2026-12-31", true), ("2062-03-04", true), ("2016-03-04", true)] {
        let report = report(format!("{table}{strays},East,5\n"));
        assert_eq!((period(&report).as_deref(), !report.warnings.is_empty()), (Some("Oct 2026"), is_far), "{strays}");
        assert_eq!(report.trend.unwrap().unit, PeriodUnit::Month);
    }
    let trickle =
        report(format!("{table}2026-11-06,East,5\n2026-11-16,East,5\n2026-11-23,East,5\n2026-11-30,East,5\n"));
    assert_eq!(period(&trickle).as_deref(), Some("Oct 2026"));
}

#[test]
fn the_sentences_name_who_moved() {
    let table = sales(date(2025, 10, 1), date(2026, 10, 30));
    let kept = table.lines().filter(|line| !(line.starts_with("2026-10") && line.contains("East")));
    let report = report(kept.map(|line| format!("{line}\n")).collect::<String>());
    let want = [
        "October 2026: 22, down 90.9% on September and down 91.3% on last October.",
        "East had nothing, against 220 in September.",
        "Against last October, East fell most, by 230.",
    ];
    assert_eq!(report.sentences, want);
}

#[test]
fn a_named_period_may_be_a_quarter_and_must_have_rows() {
    let table = sales(date(2026, 4, 1), date(2026, 10, 30));
    let figures = report_with(&table, r#"{"period": "2026-Q3"}"#).comparison.unwrap().figures;
    assert_eq!([figures.value, figures.previous], [66, 65].map(|days| Some(Decimal::new(days * 11, 0))));
    assert!(report_with(&table, r#"{"period": "2026-Q4"}"#).warnings[0].contains("only part of Q4 2026"));
    assert!(refusal(&table, r#"{"period": "2025-01"}"#).contains("No row is dated in January 2025"));
    assert!(refusal(&table, r#"{"period": "October"}"#).contains("2026-10"));
}

#[test]
fn scores_are_averaged_everywhere() {
    let table = "Month,Branch,Rating\n2026-01,A,3\n2026-01,A,3\n2026-01,B,3\n2026-01,B,2\n2026-02,A,5\n2026-02,B,2\n";
    let report = report(table);
    assert_eq!((report.summary, report.value, &report.total), (Summary::Average, Some(decimal("3")), &None));
    assert_eq!(report.sentences[0], "February 2026: an average of 3.50, up from 2.75 in January.");
    assert_eq!(report.groups[0].figures.value, Some(decimal("3.67")));

    let medians = report_with(table, r#"{"summary": "median"}"#);
    let compared = medians.comparison.unwrap().figures;
    let got = [medians.value, medians.groups[1].figures.value, compared.value, compared.previous];
    assert_eq!(got, ["3", "2", "3.5", "3"].map(|want| Some(decimal(want))));
}

#[test]
fn a_median_of_many_values_is_labelled() {
    let table = (0..260_001).fold("Wait\n".to_string(), |table, n| table + &format!("{}.5\n", n % 1_000));
    let report = report_with(table, r#"{"summary": "median"}"#);
    assert!(report.approximate && (report.value.unwrap().to_f64() - 499.5).abs() < 10.0, "{:?}", report.value);
    assert!(report.summary().contains("Median Wait, about"));
}

#[test]
fn a_filter_says_what_it_left_out_and_changes_no_reading() {
    // Only a row that is left out shows that the month comes first, and the total is of all rows.
    let table = "Date,Region,Amount\n01/02/2026,East,10.25\n01/03/2026,Øst,2.50\n01/25/2026,West,4.10\nTotal,,16.85\n";
    let report = report_with(table, r#"{"where": ["region=EAST", "Region=øst"]}"#);
    assert_eq!((report.rows, report.total.as_deref(), &report.warnings[..]), (2, Some("12.75"), &[][..]));
    assert_eq!(report.last_date, Some(date(2026, 1, 3)));
    assert!(report.summary().contains("which leaves out 1 row, worth 4.10."), "{}", report.summary());
    assert!(refusal(table, r#"{"where": "Region=North"}"#).contains("No row has Region equal to “North”"));
}

#[test]
fn cancelled_rows_are_counted_until_one_click_leaves_them_out() {
    let table = "Item,Status,Amount\nA,Paid,10\nB,Void,4\nC,Paid,7\nD,Refunded,2\n";
    let report = expect(table, 4, "23", &["2 rows, worth 6, have “Void” or “Refunded” under Status"]);
    let without = try_with(table, &report.alternatives[0].options).unwrap();
    assert_eq!((without.total.as_deref(), without.warnings.len()), (Some("17"), 0));
    expect("Item,Status,Amount\nA,Paid,10\nC,Paid,7\nD,Refunded,-2\n", 3, "15", &[]);
}

#[test]
fn currencies_are_never_added_and_one_click_picks_one() {
    for table in ["Item,Currency,Amount\nA,USD,5\nB,EUR,6\nC,EUR,7\n", "Item,Amount\nA,$5\nB,€6\nC,7 EUR\n"] {
        let report = report(table);
        assert_eq!((&report.total, report.groups[0].figures.sum), (&None, Some(decimal("13"))));
        assert!(
            report.warnings[0].contains("2 currencies") && report.columns.iter().all(|column| column.sum.is_none())
        );
        let euros = try_with(table, &report.alternatives[0].options).unwrap();
        assert_eq!((euros.total.as_deref(), euros.warnings.len()), (Some("13"), 0));
        assert_eq!(report_with(table, r#"{"currencies": "add"}"#).total.as_deref(), Some("18"));
    }
    expect("Item,Amount,Currency,Local amount,Local currency\nA,5,GBP,6,EUR\nB,7,GBP,9,USD\n", 2, "12", &[]);
}

#[test]
fn a_pair_stands_side_by_side() {
    let columns = report("Team,Budget,Actual\nA,100,130\nB,50,45\n");
    let rows = report("Team,Version,Amount\nA,Budget,100\nA,Actual,130\nB,Budget,50\nB,Actual,45\n");
    let months = report(
        "Team,Jan Budget,Jan Actual,Feb Budget,Feb Actual,Mar Budget,Mar Actual\nA,30,40,30,40,40,50\nB,10,15,20,15,20,15\n",
    );
    for report in [columns, rows, months] {
        let pair = report.pair.as_ref().unwrap_or_else(|| panic!("{}", report.summary()));
        assert_eq!(
            (report.total.as_deref(), pair.total, pair.difference),
            (Some("175"), decimal("150"), decimal("25"))
        );
        assert_eq!(report.breakdowns[0].groups[0].beside, Some(decimal("100")));
    }
}

#[test]
fn a_named_measure_is_summed_as_it_stands_under_a_warning() {
    let table = "Date,Type,Amount,Balance\n2026-01-02,Credit,90.10,90.10\n2026-01-03,Debit,20.25,69.85\n\
        2026-01-04,Debit,7.50,62.35\n2026-01-05,Credit,11.00,73.35\n";
    expect(table, 4, "73.35", &[]);
    for (measure, total, words) in [("Amount", "128.85", "has no signs"), ("Balance", "295.65", "running balance")] {
        let report = report_with(table, &format!(r#"{{"measure": "{measure}"}}"#));
        assert!(report.total.as_deref() == Some(total) && report.warnings[0].contains(words), "{}", report.summary());
    }
}

#[test]
fn several_files_are_one_table() {
    let month = |month| sales(date(2026, month, 1), date(2026, month, 1).last_of_month());
    let (july, september, october) = (month(7), month(9), month(10));
    let reordered: String = october.lines().map(|line| line.rsplit(',').collect::<Vec<_>>().join(";") + "\n").collect();
    let report = of_files(&[("oct.csv", &reordered), ("sep.csv", &september)]).unwrap();
    assert_eq!((report.total.as_deref(), period(&report).as_deref()), (Some("484"), Some("Oct 2026")));
    assert_eq!(
        (report.parts[1].name.as_str(), report.parts[1].figures.count, report.warnings.len()),
        ("sep.csv", 44, 0)
    );

    let warnings = |files| of_files(files).unwrap().warnings.concat();
    let (apart, twice) = ([("jul.csv", &*july), ("sep.csv", &september)], [("a.csv", &*july), ("b.csv", &july)]);
    assert!(warnings(&apart).contains("No file covers August 2026"));
    assert!(warnings(&twice).contains("“a.csv” and “b.csv” both cover"));
    let refusal = |other| of_files(&[("a.csv", &july), ("b.csv", other)]).unwrap_err().to_string();
    assert!(refusal("Date,Amount\n2026-08-03,1\n").contains("it lacks “Region”"));
    assert!(refusal("%PDF-1.7").starts_with("b.csv: The file is a PDF"));
}

#[test]
fn sheets_are_one_table_only_where_their_dates_differ() {
    let workbook = |sheets: &[(&str, &str)]| {
        let mut book = rust_xlsxwriter::Workbook::new();
        for (name, day) in sheets {
            let sheet = book.add_worksheet().set_name(*name).unwrap();
            sheet.write_row(0, 0, ["Item", "Amount", if day.is_empty() { "Note" } else { "Date" }]).unwrap();
            sheet.write_column(1, 0, ["A", "B"]).unwrap().write_column(1, 1, [5, 7]).unwrap();
            sheet.write_column(1, 2, [*day, *day]).unwrap();
        }
        book.save_to_buffer().unwrap()
    };
    let by_name = expect(workbook(&[("Jan 2026", ""), ("Feb 2026", "")]), 4, "24", &[]);
    assert_eq!(period(&by_name).as_deref(), Some("Feb 2026"));
    let versions = workbook(&[("Draft", "2026-01-05"), ("Final", "2026-01-05")]);
    let first = expect(&versions, 2, "12", &["does not cover: “Final”"]);
    assert_eq!(try_with(&versions, &first.alternatives[0].options).unwrap().total.as_deref(), Some("24"));
}

#[test]
fn the_movers_are_exact_where_there_is_no_room_for_every_month() {
    // The last customer comes first in each month, which so takes room for them all.
    let mut table =
        (0..60_000).fold("Month,Customer,Amount\n".to_string(), |table, n| table + &format!("2024-01,Name {n},1\n"));
    for month in date(2024, 2, 1).series(1.month()).take(20) {
        table += &format!(
            "{0},Name 59999,{1}\n{0},Name 5,3\n",
            month.strftime("%Y-%m"),
            month.year() * i16::from(month.month() % 3)
        );
    }
    let report = report_with(table, r#"{"group_by": "Customer"}"#);
    let comparison = report.comparison.unwrap();
    assert_eq!((comparison.period, comparison.movers[0].change), (date(2025, 9, 1), decimal("-4050")));
    assert_eq!((comparison.figures.year_ago, comparison.movers.len()), (Some(decimal("3")), 1));
    let listed = report.breakdowns[0].groups.iter().find(|slice| slice.key == "Name 5").unwrap();
    assert_eq!(listed.compared.unwrap().year_ago, Some(decimal("3")));
}
