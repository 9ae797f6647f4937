//! Separators, quotes, headers, notes and workbooks.

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};

use crate::*;

#[test]
fn quoted_cells_keep_their_text() {
    let cells = [
        (r#""Anytown, WW""#, "Anytown, WW"),
        (r#""ha ""ha"" ha""#, r#"ha "ha" ha"#),
        ("\"Once upon \r\na time\"", "Once upon \r\na time"),
        ("\"ha \n\"\"ha\"\" \nha\"", "ha \n\"ha\" \nha"),
        (r#""{""type"": ""Point"", ""at"": [1, 2]}""#, r#"{"type": "Point", "at": [1, 2]}"#),
        (r#" "spaced, out" "#, "spaced, out"),
        (r#"5" pipe"#, r#"5" pipe"#),
        (r#""Big" Ltd"#, r#""Big" Ltd"#),
        (r#""say "hi" twice""#, r#"say "hi" twice"#),
    ];
    for (cell, text) in cells {
        assert_eq!(keys(&expect(format!("Item,Amount\n{cell},2\n\"z\",1\n"), 2, "3", &[])), [text, "z"]);
    }
}

#[test]
fn an_unclosed_quote_swallows_no_rows() {
    expect(
        "Item,Amount\n\"Pen,1\nInk,2\n\"Pad, A4\",4\n",
        3,
        "7",
        &["never closed. It was read as an ordinary character. See line 2."],
    );
    expect("Item,Amount\nPen,1\n\"Ink,2\nPad,4", 3, "7", &["never closed"]);
    expect("Item,Size,Amount\nNut,1,1\nPen,\"2,1\nInk,3,2\nPipe,5\",4\n", 2, "5", &["look like rows"]);
}

#[test]
fn line_numbers_count_the_lines_inside_cells() {
    let report = expect("Item,Amount\r\n\"a\r\nb\",1\r\n\r\nc,9\r\nd,x\r\n", 3, "10", &["See line 6."]);
    assert_eq!(report.largest.unwrap().rows.iter().map(|row| row.line).collect::<Vec<_>>(), [5, 2]);
}

#[test]
fn rows_of_the_wrong_width_are_kept_and_listed() {
    let report = expect("Item,Amount,Note\nA,1,x\nB,2\nC,1,250,y\nD,4,z\n", 4, "8", &["more cells"]);
    assert_eq!((lines(&report, "fewer cells"), lines(&report, "more cells")), (vec![3], vec![4]));
}

#[test]
fn the_header_is_found_under_whatever_precedes_it() {
    let preambles = [
        "Sales report\n\n",
        "Sales report, first quarter\n",
        "Account:,12345678\nFrom:,2024-01-01\nBalance:,99.50\n\n",
        "Account,12345678\nExported,2024-04-01\n\n",
        "Report,Sales\nAuthor,Finance\n\n",
        "# exported by a tool, version 2\n",
    ];
    let tables = [
        "Region,Amount\nNorth,1\nSouth,2\nWest,4\n",
        "Date,Region,Amount\n2024-01-01,N,1\n2024-01-02,S,2\n2024-01-03,W,4\n",
    ];
    for (preamble, table) in preambles.iter().flat_map(|preamble| tables.map(|table| (preamble, table))) {
        let report = report(format!("{preamble}{table}"));
        let header_line = preamble.lines().count() as u64 + 1;
        assert_eq!(
            (report.reading.header_line, report.rows, report.total.as_deref()),
            (header_line, 3, Some("7")),
            "{preamble}{table}"
        );
    }
}

#[test]
fn headers_of_other_shapes() {
    assert_eq!(expect("Country,2022,2023\nChad,17,18\nMali,22,23\n", 2, "41", &[]).measure.unwrap(), "2023");
    assert_eq!(
        expect("Region,Sales,\n,Units,Amount\nNorth,1,5\nSouth,2,6\n", 2, "11", &[]).group_by.unwrap(),
        "Region"
    );
    assert_eq!(lines(&expect("Site,Weight\n,kg\nA,5\nB,6\n", 2, "11", &[]), "units"), [2]);
    assert_eq!(lines(&expect("Site,Amount\nA,5\n\nSite,Amount\nB,6\n", 2, "11", &[]), "Repeats"), [4]);
    expect("Details,Values\nFund,Amount\nA,5\nB,6\n", 2, "11", &[]);
    expect("Site,Amount\nname,EUR\nA,5\nB,6\n", 2, "11", &[]);
    expect("Site,Amount\nA,pending\nB,6\nC,5\n", 3, "11", &["not numbers"]);
}

#[test]
fn a_file_without_a_header_keeps_its_first_row() {
    let table = "2024-01-05,Rent,-500.00\n2024-01-06,Pay,900.50\n2024-01-07,Rent,-20.00\n";
    let report = expect(table, 3, "380.50", &["No header"]);
    assert_eq!((report.reading.header_line, report.measure.as_deref()), (0, Some("Column 3")));
    assert_eq!(try_with(table, &report.alternatives[0].options).unwrap().rows, 2);
}

#[test]
fn a_single_column_is_not_split() {
    expect("Amount\n1,250.50\n300.00\n2,000.00\n", 3, "3550.50", &[]);
    expect("Betrag\n1,5\n2,25\n", 2, "3.75", &[]);
    assert_eq!(keys(&report("Name\nSmith, Jo\nSmith, Jo\nLee, Al\n")), ["Smith, Jo", "Lee, Al"]);
}

#[test]
fn notes_under_the_table_are_not_rows() {
    let table = "Region,Item,Amount\nNorth,Pen,1\nSouth,Ink,2\n\nSource: the ledger\n* provisional\nPrepared by:,Finance\n---,---,---\n(2 rows)\n";
    assert_eq!(lines(&expect(table, 2, "3", &[]), "notes"), [5, 6, 7, 8, 9]);
}

#[test]
fn the_encoding_is_found_however_late_it_shows() {
    let table = [&b"Shop,Amount\n"[..], &b"Plain,1\n".repeat(80_000), b"Caf\xE9 Lumi\xE8re,\xA35\n"].concat();
    let report = expect(&table, 80_001, "80005", &[]);
    assert_eq!((keys(&report)[1], report.reading.encoding.as_deref()), ("Café Lumière", Some("windows-1252")));
    assert!(report.checks.iter().any(|check| check.text.contains("read as windows-1252")));
    let chosen = report_with(b"City,Amount\n\xA3\xF3d\x9F,1\n", r#"{"encoding": "windows-1250"}"#);
    assert_eq!((keys(&chosen), chosen.checks.len()), (vec!["Łódź"], 0));
}

/// Each group of the first breakdown, with its sum.
fn sums(report: &Report) -> Vec<String> {
    report.groups.iter().map(|group| format!("{} {}", group.key, group.figures.sum.unwrap())).collect()
}

#[test]
fn a_label_on_the_first_row_of_a_group_holds_for_the_others() {
    let table = "Region,City,Item,Amount\nNorth,Leeds,Pen,11\n,,Ink,23\n,York,Pen,47\n,,Pad,5\nNorth Total,,,86\n\
        South,Bath,Pen,101\n,,Ink,3\n,York,Pad,19\n,,Ink,40\n,Subtotal,,163\n,,,249\n";
    let whole = expect(table, 8, "249", &[]);
    assert_eq!(lines(&whole, "label"), [3, 4, 5, 8, 9]);
    assert_eq!(sums(&report_with(table, r#"{"group_by": "Region"}"#)), ["South 163", "North 86"]);
    assert_eq!(sums(&report_with(table, r#"{"group_by": "City"}"#)), ["York 111", "Bath 104", "Leeds 34"]);
    assert_eq!(report_with(table, r#"{"where": "Region=North"}"#).total.as_deref(), Some("86"));
    assert!((1..40).all(|size| in_batches(table, &Options::default(), Some(size)).unwrap() == whole));
    assert_eq!(sums(&report_with(table, r#"{"group_by": "Region", "blanks": "keep"}"#)), ["South 101", "North 11"]);
}

#[test]
fn a_label_holds_past_a_subtotal_inside_its_group() {
    let table = "Region,Item,Amount\nNorth,Pen,11.20\n,Ink,23.15\n,Subtotal,34.35\n,Pad,47.00\n,Mug,5.50\n,Subtotal,52.50\n\
        South,Pen,101.00\n,Ink,3.75\n,Subtotal,104.75\n";
    assert_eq!(sums(&report_with(table, r#"{"group_by": "Region"}"#)), ["South 104.75", "North 86.85"]);
}

#[test]
fn a_date_on_the_first_row_of_a_day_holds_for_the_others() {
    let table = "Date,Payee,Amount\n2024-01-01,A,11\n,B,23\n2024-01-02,A,47\n,C,5\n,B,9\n2024-01-03,C,2\n";
    let days = expect(table, 6, "97", &[]).trend.unwrap().periods;
    assert_eq!(days.iter().map(|day| day.figures.sum.unwrap().to_string()).collect::<Vec<_>>(), ["34", "61", "2"]);
}

#[test]
fn a_column_that_is_only_often_blank_stays_so() {
    let recurs = "Region,Item,Amount\nNorth,a,11\n,b,23\nSouth,c,47\n,d,5\nNorth,e,9\n,f,2\n";
    let starts_blank = "Region,Item,Amount\n,a,11\nNorth,b,23\n,c,47\nSouth,d,5\n,e,9\nWest,f,2\n";
    for (table, blank) in [(recurs, "30"), (starts_blank, "67")] {
        assert_eq!(report_with(table, r#"{"group_by": "Region"}"#).blank_group.unwrap().sum, Some(decimal(blank)));
    }
}

#[test]
fn a_dos_end_of_file_mark_is_no_row() {
    for end in ["\r\n\u{1a}", "\u{1a}"] {
        expect(format!("Site,Amount\r\nA,5\r\nB,6{end}"), 2, "11", &[]);
    }
}

#[test]
fn a_second_table_with_the_same_header_is_pointed_out() {
    let table = "Sales\nSite,Item,Amount\nA,x,5\nB,y,6\n\nCosts\n\nSite,Item,Amount\nA,x,100\n";
    assert_eq!(lines(&expect(table, 3, "111", &["several tables"]), "several tables"), [8]);
}

#[test]
fn what_is_no_table_is_refused_by_name() {
    let files: [(&[u8], &str); 9] = [
        (b"", "is empty"),
        (b"\xEF\xBB\xBF \n,,\n", "is empty"),
        (b"Region,Amount\n\n", "no data rows"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n\x1A\n", "picture"),
        (b"<!DOCTYPE html><table>", "web page"),
        (b"[\n {\"a\": 1}]", "JSON"),
        (b"\x7FELF\x02\x01\x01\0\0\0\0\0", "binary"),
        (b"PK\x03\x04 cut short", "damaged"),
    ];
    for (bytes, words) in files {
        assert!(refusal(bytes, "{}").contains(words), "{words}");
    }
}

fn workbook() -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Old").unwrap().set_hidden(true).write_column(0, 0, ["Amount", "1", "2"]).unwrap();
    book.add_worksheet().set_name("Blank").unwrap();
    book.add_worksheet().set_name("Notes").unwrap().write_column(0, 0, ["About this file", "Made by hand"]).unwrap();
    let sheet = book.add_worksheet().set_name("Sales").unwrap().set_active(true);
    sheet.write_row(1, 1, ["Date", "Region", "Amount"]).unwrap().write_column(2, 2, ["N", "S", "N", "S"]).unwrap();
    for row in 2..6 {
        let date = ExcelDateTime::from_ymd(2024, 3, row as u8).unwrap();
        sheet.write_with_format(row, 1, &date, &Format::new().set_num_format("d/m/yy")).unwrap();
    }
    sheet.write(2, 3, 0.1 + 0.2).unwrap().write(3, 3, 1.125).unwrap().write(4, 3, "1.000,5").unwrap();
    sheet.write(5, 3, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    book.save_to_buffer().unwrap()
}

#[test]
fn a_workbook_gives_its_table_with_floats_text_numbers_and_errors() {
    let report = expect(workbook(), 4, "1001.925", &["See line 6."]);
    assert_eq!((report.reading.sheet.as_deref(), report.sheets.len(), report.columns.len()), (Some("Sales"), 4, 3));
    assert_eq!((lines(&report, "rounded"), report.last_date.unwrap().to_string().as_str()), (vec![3], "2024-03-05"));
}

#[test]
fn a_sheet_is_chosen_by_name() {
    assert_eq!(report_with(workbook(), r#"{"sheet": "old"}"#).total.as_deref(), Some("3"));
    assert!(refusal(workbook(), r#"{"sheet": "Blank"}"#).contains("is empty"));
    assert!(refusal(workbook(), r#"{"sheet": "2023"}"#).contains("“Old”, “Blank”, “Notes”, “Sales”"));
}

#[test]
fn prose_and_web_pages_are_refused_and_tables_of_sentences_are_not() {
    let refused = [
        (
            "Dear Sir,\n\nThank you for your order of 1,250 pens. It ships on Monday, by road.\n\nRegards,\nJo\n",
            "running text",
        ),
        (
            "Die Lieferung kommt am Montag, wie besprochen.\nBitte rufen Sie uns an, falls es nicht passt.\n",
            "running text",
        ),
        ("会議のお知らせ\n\n来週の月曜日に会議を行います。\n資料は当日に配ります。\n", "running text"),
        ("<div>\n<table>\n<tr><td>a,b</td></tr>\n</table>", "web page"),
        ("Warning: a notice\n<table>\n<tr><td>1</td></tr>\n</table>", "web page"),
        ("From: <Saved by a browser>\nMIME-Version: 1.0\n\n<table>", "web archive"),
    ];
    for (text, words) in refused {
        assert!(refusal(text, "{}").contains(words), "{text}");
    }
    let tables = [
        "Comment\nThe order came a week late, and damaged.\nWe would like a refund of the full amount.\n",
        "Name, What they said about it\nJo Smith, it came a week too late\nAl Lee, it was all just as ordered\n",
        "<TICKER>,<CLOSE>\nABC,1.5\nDEF,2.5\n",
        "Id,Body\n1,<p>a</p>\n2,<p>b</p>\n",
    ];
    for table in tables {
        assert_eq!(report(table).rows, 2, "{table}");
    }
    assert!(try_with(refused[1].0, &serde_json::from_str(r#"{"separator": "none"}"#).unwrap()).is_ok());
}

#[test]
fn any_number_of_empty_lines_may_come_first() {
    let report = expect(format!("{}Item;Amount\r\nPen;1,5\r\nInk;2\r\n", "\r\n".repeat(70_000)), 2, "3.5", &[]);
    assert_eq!(report.reading.header_line, 70_001);
}

#[test]
fn a_backslash_escapes_a_quote_only_where_the_standard_reading_fails() {
    let table = r#"Item,Amount
"Mug \"XL\", boxed",4
"C:\dir\",2
"12\"",1
"#;
    assert_eq!(keys(&expect(table, 3, "7", &[])), [r#"Mug "XL", boxed"#, r"C:\dir\", r#"12""#]);
}

#[test]
fn every_listed_encoding_is_one_that_a_report_can_name() {
    for (label, _) in reportq_report::ENCODINGS {
        assert_eq!(encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().name().to_lowercase(), label);
    }
}
