//! Numbers, dates, and the choice of columns.

use reportq_report::{ColumnType, PeriodUnit};

use crate::*;

fn amounts(cells: &[&str]) -> String {
    cells.iter().fold("Item\tAmount\n".into(), |table, cell| table + "Pen\t" + cell + "\n")
}

fn dated(cells: &[&str]) -> String {
    cells.iter().fold("Date\tAmount\n".into(), |table, cell| table + cell + "\t1\n")
}

#[test]
fn numbers_are_read_as_people_write_them() {
    let spellings = [
        ("1,250.75", "1250.75"),
        ("1.250,75", "1250.75"),
        ("1 250,75", "1250.75"),
        ("1\u{202f}250,75\u{a0}€", "1250.75"),
        ("1'250.75", "1250.75"),
        ("12,34,567.50", "1234567.5"),
        ("(50.00)", "-50"),
        ("($50.00)", "-50"),
        ("$(50.00)", "-50"),
        ("50.00-", "-50"),
        ("−7", "-7"),
        ("-$5", "-5"),
        ("£5", "5"),
        ("+5", "5"),
        ("12 %", "12"),
        ("12%", "12"),
        (".5", "0.5"),
        ("0.250", "0.25"),
        ("1.5E+3", "1500"),
        ("2e-2", "0.02"),
        ("USD 5", "5"),
        ("5 EUR", "5"),
        ("R$ 5,50", "5.5"),
        ("12 kg", "12"),
        ("$ -", "0"),
        ("=\"12.50\"", "12.5"),
        ("-1234567.89", "-1234567.89"),
        ("123456789012345678901234567890.12", "123456789012345678901234567890.12"),
    ];
    for (cell, value) in spellings {
        expect(amounts(&[cell, "0"]), 2, value, &[]);
    }
}

#[test]
fn what_only_looks_like_a_number_is_flagged() {
    for cell in ["1,2,3", "12-34", "5m", "1.2.3", "(5", "--5", "about 5", "#DIV/0!", "inf", "1 23", "1e999"] {
        expect(amounts(&["1", "2", cell]), 3, "3", &["not numbers"]);
    }
}

#[test]
fn missing_markers_are_blanks_among_numbers() {
    let report = expect(amounts(&["1", "NA", "n/a", "null", "", "2"]), 6, "3", &[]);
    assert_eq!((report.columns[1].blanks, report.overall().average()), (4, Some(decimal("1.5"))));
    assert_eq!(lines(&report, "no value"), [3, 4, 5, 6]);
}

#[test]
fn an_open_reading_is_said_and_the_other_offered() {
    let table = amounts(&["1.250", "2.500"]);
    let other = &expect(&table, 2, "3.75", &["“Amount” are ambiguous"]).alternatives[0].options;
    let again = try_with(&table, other).unwrap();
    assert_eq!((again.total.as_deref(), again.warnings.len()), (Some("3750"), 0));

    let table = dated(&["01/02/2024", "03/04/2024"]);
    let report = expect(&table, 2, "2", &["“Date” are ambiguous"]);
    assert_eq!(report.first_date.unwrap().to_string(), "2024-02-01");
    assert_eq!(
        try_with(&table, &report.alternatives[0].options).unwrap().first_date.unwrap().to_string(),
        "2024-01-02"
    );
}

#[test]
fn of_two_open_date_orders_the_likelier_comes_first() {
    for (cells, last) in [
        (["9/2/2024", "9/6/2024"], "2024-09-06"),
        (["02/09/2024", "06/09/2024"], "2024-09-06"),
        (["2/1/2024", "6/1/2024"], "2024-06-01"),
    ] {
        assert_eq!(expect(dated(&cells), 2, "2", &["ambiguous"]).last_date.unwrap().to_string(), last);
    }
}

#[test]
fn the_last_row_overturns_the_guess() {
    let rows = "01/02/2024\t7\t1.250\n".repeat(20_000);
    let report = expect(format!("Date\tShop\tAmount\n{rows}01/13/2024\t007\t0,5\n"), 20_001, "25000000.5", &[]);
    assert_eq!(report.first_date.unwrap().to_string(), "2024-01-02");
    assert_eq!((report.columns[1].kind, keys(&report)), (ColumnType::Text, vec!["7", "007"]));
}

#[test]
fn mixed_meanings_are_flagged_at_the_top() {
    expect(amounts(&["5 kg", "6 lb"]), 2, "11", &["mixed units"]);
    expect(amounts(&["5.00 CR", "2.00 DR"]), 2, "3", &["CR or DR"]);
    expect(amounts(&["1.5", "2.5", "3,5"]), 3, "4", &["not numbers with a decimal point"]);
    expect(dated(&["13/01/2024", "14/01/2024", "01/15/2024"]), 3, "3", &["not dates when read day first"]);
}

#[test]
fn a_sum_that_overflows_is_an_error() {
    let huge = "9".repeat(38);
    assert!(refusal(amounts(&[&huge, &huge]), "{}").contains("overflows"));
    assert!(refusal(amounts(&[&huge, "0.1"]), "{}").contains("overflows"));
}

#[test]
fn dates_are_read_as_people_write_them() {
    let spellings = [
        "2024-03-25",
        "2024/3/25",
        "25.03.2024",
        "3/25/2024",
        "25/03/24",
        "25-Mar-24",
        "25 March 2024",
        "25MAR2024",
        "March 25th, 2024",
        "Mon, 25 Mar 2024 09:30:00 GMT",
        "25. März 2024",
        "25 de marzo de 2024",
        "2024年3月25日",
        "2024-03-25T23:30:00-05:00",
        "3/25/2024 9:30 PM",
        "20240325",
        "45376",
        "45376.75",
        "1711360800",
    ];
    for cell in spellings {
        let report = expect(dated(&[cell, cell]), 2, "2", &[]);
        assert_eq!(report.first_date.map(|date| date.to_string()).as_deref(), Some("2024-03-25"), "{cell}");
        assert!(report.trend.is_none());
    }
    expect(dated(&["2024-02-28", "2024-02-29", "2023-02-29"]), 3, "3", &["not dates"]);
    let report = expect(dated(&["24-03-01", "24-03-15"]), 2, "2", &["ambiguous"]);
    assert_eq!(report.last_date.unwrap().to_string(), "2024-03-15");
}

#[test]
fn the_trend_marks_gaps_and_partial_periods() {
    let trend = report(dated(&["2024-01-15", "2024-02-01", "2024-04-02", "2024-05-09", "2024-06-03"])).trend.unwrap();
    let remarks: Vec<_> = trend.periods.iter().map(|period| period.remark()).collect();
    assert_eq!(remarks, [Some("partial"), None, Some("no rows"), None, None, Some("partial")]);

    let monthly = report(dated(&["2024-01", "2024-02"])).trend.unwrap();
    assert_eq!((monthly.unit, monthly.periods.iter().any(|period| period.partial)), (PeriodUnit::Month, false));
}

#[test]
fn ids_years_and_postal_codes_are_never_the_measure() {
    let table = "Order,Year,ZIP,Customer No,Card,Latitude,Team\n\
        1,2021,90210,55,4000123412341234123,51.5,A\n2,2022,10001,17,4000123412341234124,48.1,A\n3,2022,60601,90,4000123412341234125,40.7,B\n";
    let report = report(table);
    assert_eq!((&report.measure, &report.total, keys(&report)), (&None, &None, vec!["A", "B"]));
    assert_eq!((report.columns[4].kind, report.columns[4].distinct), (ColumnType::Text, 3));
}

#[test]
fn the_sample_is_read_as_a_person_would() {
    let report = report(reportq_report::SAMPLE);
    let chosen = [&report.group_by, &report.measure, &report.date].map(|name| name.as_deref().unwrap());
    assert_eq!((chosen, report.warnings.len()), (["Region", "Amount", "Date"], 0));
    assert_eq!(report.gross.unwrap().checked_add(report.credits.unwrap()), report.overall().sum);
}

#[test]
fn columns_are_chosen_by_name_or_declined() {
    let table = "Date,Region,Units,Amount\n2024-01-01,North,2,5.50\n2024-01-02,North,3,1.00\n";
    assert_eq!(report_with(table, r#"{"measure": " UNITS "}"#).total.as_deref(), Some("5"));
    let bare = report_with(table, r#"{"measure": "none", "group_by": "none", "date": "none"}"#);
    assert_eq!((bare.rows, bare.measure, bare.group_by, bare.date), (2, None, None, None));
    assert!(refusal(table, r#"{"group_by": "Area"}"#).contains("“Date”, “Region”, “Units”, “Amount”"));
    assert!(refusal(table, r#"{"measure": "Region"}"#).contains("holds no numbers"));
    assert!(refusal(table, r#"{"date": "Region"}"#).contains("holds no dates"));
    assert!(refusal(table, r#"{"decimal": "dot"}"#).contains("decimal must be point or comma"));
}

#[test]
fn groups_that_look_alike_are_pointed_out() {
    let report = report("Shop,Amount\nCafé,5\nCafe\u{301},4\nNorth End,3\nnorth  end,2\n,1\nSouth,7\n");
    assert_eq!(keys(&report), ["Café", "South", "North End", "north  end"]);
    assert_eq!((lines(&report, "case or spacing"), report.blank_group.unwrap().count), (vec![5], 1));
}

#[test]
fn many_distinct_values_are_estimated_and_labelled() {
    let rows: String = (0..60_000).map(|n| format!("{}\n", if n > 40_000 && n % 2 == 0 { 7 } else { n * 3 })).collect();
    let column = &report(format!("Amount\n{rows}")).columns[0];
    assert!(column.estimated && (47_500..52_500).contains(&column.distinct), "{column:?}");
    assert!(column.commonest[0].value == "7" && (9_000..10_000).contains(&column.commonest[0].count), "{column:?}");
}
