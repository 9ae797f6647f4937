//! The page and the downloads.

use calamine::{Data, Reader, Xlsx};

use crate::*;

const HOSTILE: &str =
    "Date,=Who!A1,Amount\n2024-01-01,<script>x</script>,4\n2024-01-02,=1+1,3\n2024-01-03,@x\u{1b}[2J,2.50\n";

fn file(report: &Report, name: &str) -> Vec<u8> {
    report.download(reportq_report::Download::ALL.into_iter().find(|file| file.name() == name).unwrap()).unwrap()
}

#[test]
fn text_stays_text_on_the_page_and_in_the_terminal() {
    let report = report(HOSTILE);
    let (page, body) = (String::from_utf8(file(&report, "report.html")).unwrap(), report.body_html());
    assert!(page.contains(&body) && body.contains("&#60;script&#62;"));
    assert!(!page.contains("<script") && !page.contains("href=") && !page.contains("src="));
    assert!(!body.contains("style") && !body.contains("<h1"));
    assert!(!report.summary().contains('\u{1b}'));
}

#[test]
fn the_csv_holds_no_formula() {
    let csv = String::from_utf8(file(&report(HOSTILE), "breakdown.csv")).unwrap();
    let lines: Vec<_> = csv.lines().collect();
    assert_eq!(lines[0], "\u{feff}'=Who!A1,Count,Sum,Average,Share");
    assert_eq!(lines[2], "'=1+1,1,3.00,3.00,0.315789");
    assert!(lines[3].starts_with("'@x"));
}

#[test]
fn the_workbook_has_real_numbers_and_dates_and_no_formula() {
    let mut book = Xlsx::new(std::io::Cursor::new(file(&report(HOSTILE), "report.xlsx"))).unwrap();
    let breakdown = book.worksheet_range("Breakdown").unwrap();
    assert_eq!((&breakdown[(2, 0)], &breakdown[(4, 2)]), (&Data::String("=1+1".into()), &Data::Float(9.5)));
    assert!(matches!(book.worksheet_range("Trend").unwrap()[(1, 0)], Data::DateTime(_)));
    for name in book.sheet_names() {
        assert_eq!(book.worksheet_formula(&name).unwrap().used_cells().count(), 0);
    }
}

#[test]
fn the_page_sums_up_small_groups_and_the_downloads_hold_them_all() {
    let report = report((1..=30).fold("Team,Amount\n".to_string(), |table, n| table + &format!("team {n},{n}\n")));
    assert!(report.body_html().contains("Other (18 groups)") && report.body_html().contains(">171<"));
    assert_eq!(file(&report, "breakdown.csv").split(|&byte| byte == b'\n').count(), 32);
    let mut book = Xlsx::new(std::io::Cursor::new(file(&report, "report.xlsx"))).unwrap();
    assert_eq!(book.worksheet_range("Breakdown").unwrap().height(), 32);
}

#[test]
fn the_json_reads_back_as_the_same_report() {
    let report = report(reportq_report::SAMPLE);
    let stored: Report = serde_json::from_slice(&file(&report, "report.json")).unwrap();
    assert_eq!((stored.body_html(), &stored), (report.body_html(), &report));
    let other_release: Report = serde_json::from_str(r#"{"rows": 4, "added_later": true}"#).unwrap();
    assert!(other_release.body_html().contains(">4<"));
}

#[test]
fn the_page_the_workbook_and_the_terminal_rank_alike() {
    let report =
        report((1..=20).fold("Team,Amount\n".to_string(), |table, n| table + &format!("team {n},-{}\n", n * n)));
    let mut book = Xlsx::new(std::io::Cursor::new(file(&report, "report.xlsx"))).unwrap();
    assert_eq!(book.worksheet_range("Breakdown").unwrap()[(1, 0)], Data::String("team 20".into()));
    for text in [report.body_html(), report.summary()] {
        assert_eq!(text.find("team 20"), text.find("team "));
    }
}

#[test]
fn money_has_its_usual_decimals_and_the_json_stays_exact() {
    let report = report_with("Item,Amount\nA,$1.23456\nB,$1000\n", r#"{"title": "Q3 / sales"}"#);
    assert!(report.total.as_deref() == Some("1001.23456") && report.body_html().contains(">$1,001.23<"));
    assert_eq!(
        ["report.xlsx", "breakdown.csv"].map(|name| report.download_name(name)),
        ["Q3 sales.xlsx", "Q3 sales breakdown.csv"]
    );
}

#[test]
fn the_workbook_has_each_group_by_month() {
    let report = report("Month,Team,Amount\n2026-01,A,1\n2026-01,B,2\n2026-02,A,4\n2026-03,B,9\n");
    let mut book = Xlsx::new(std::io::Cursor::new(file(&report, "report.xlsx"))).unwrap();
    let sheet = book.worksheet_range("By month").unwrap();
    let rows: Vec<String> =
        sheet.rows().map(|row| row.iter().map(Data::to_string).collect::<Vec<_>>().join(",")).collect();
    assert_eq!(rows, ["Team,Jan 2026,Feb 2026,Mar 2026,Total", "B,2,,9,11", "A,1,4,,5", "Total,3,4,9,16"]);
}
