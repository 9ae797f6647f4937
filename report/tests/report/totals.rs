//! Total and subtotal rows.

use crate::*;

#[test]
fn nested_subtotals_are_left_out() {
    let table = "Region,City,Amount\nNorth,Leeds,1\nNorth,Leeds,2\n,Leeds total,3\nNorth,York,4\n,York total,4\n\
        North Total,,7\nSouth,Bath,10\nSouth,Subtotal,10\n\nGrand Total:,,17\n";
    assert_eq!(lines(&expect(table, 4, "17", &[]), "Total rows"), [4, 6, 7, 9, 11]);
}

#[test]
fn a_total_may_differ_by_the_rounding_of_its_parts() {
    expect("Item,Amount\nA,33.33\nB,33.33\nC,33.33\nTotal,100.00\n", 3, "99.99", &[]);
    expect("Item,Amount\nA,33.33\nB,33.33\nC,33.33\nTotal,100.10\n", 4, "200.09", &["labelled as a total"]);
}

#[test]
fn a_name_with_total_in_it_is_data() {
    expect("Date,Payee,Amount\n2024-01-01,Shell,60\n2024-01-02,Total Care,60\n", 2, "120", &[]);
    expect("Team,Amount\nDesign,60\nTotal Care,60\nSupport,5\n", 3, "125", &[]);
    expect("Team,Amount\nDesign,10\nSales,20\nSupport,30\n", 3, "60", &[]);
    expect("Team,Amount\nDesign,10\nSales,20\nTotal costs,99\n", 3, "129", &["labelled as a total"]);
}

#[test]
fn totals_come_in_other_places_and_languages() {
    expect("Item,Amount\nTotal,6\nA,1\nB,2\nC,3\n", 3, "6", &[]);
    expect("Artikel;Betrag\nA;1,50\nB;2,50\nSumme;4,00\n", 2, "4", &[]);
    expect("Order,Item,Amount\n1,A,5\n2,B,7\nTOTAL,,12\n", 2, "12", &[]);
    expect("Date,Item,Amount\n2024-01-01,A,5\n2024-01-02,B,7\n,,12\n", 2, "12", &[]);
    expect("Area,Amount\nNorth,1\nSouth,2\nWest,4\nAll areas,7\n", 3, "7", &[]);
    expect("Date,Item,Amount\n2024-01-01,A,5\n2024-01-02,B,7\nYhteensä,,12\n", 2, "12", &[]);
    expect("Page,Time,Views\n/,00:01:02,5\n/a,00:00:30,7\n,00:00:55,12\n", 2, "12", &[]);
    assert_eq!(report("Name,Team\nAda,A\nBo,A\nCy,B\nTotal,3\n").rows, 3);
}

#[test]
fn a_subtotal_may_only_repeat_its_groups_name() {
    let table = "Region,Item,Amount\nNorth,a,10\nNorth,b,20\nNorth,,30\nSouth,a,5\nSouth,b,6\nSouth,,11\n";
    assert_eq!(lines(&expect(table, 4, "41", &[]), "Total rows"), [4, 7]);
    expect("Region,Item,Amount\nNorth,a,10\nNorth,b,20\nNorth,,7\nSouth,a,5\n", 4, "42", &[]);
}

#[test]
fn a_group_that_sums_up_others_is_pointed_out() {
    expect("Country,Amount\nChad,1\nWorld,9\nMali,2\n", 3, "12", &["“World” looks like a sum"]);
}

#[test]
fn another_column_can_prove_a_total() {
    let table = "Item,Price,Amount\nA,2,10\nB,4,20\nTotal,3,30\n";
    let report = report_with(table, r#"{"measure": "Price"}"#);
    assert_eq!((report.rows, report.total.as_deref(), report.warnings.len()), (2, Some("6"), 2));
    assert!(report.warnings[0].contains("price") && report.warnings[1].contains("another column adds up"));
}

#[test]
fn a_tax_line_is_no_data_even_without_a_net_total() {
    let rows = "Date,Item,Amount\n2024-01-01,A,51.20\n2024-01-02,B,17.35\n2024-01-03,C,31.45\n";
    expect(format!("{rows},VAT 20%,20.00\n,Amount due,120.00\n"), 3, "100", &[]);
}

#[test]
fn the_two_sides_of_an_account_are_not_added_in_silence() {
    let table = "Line,Amount\nSales,1200.50\nFees,310.20\nTotal income,1510.70\nRent,400\nWages,620.10\nTotal expenses,1020.10\n";
    expect(table, 4, "2530.80", &["two sides"]);
    let account = report(format!("{table}Result,490.60\n"));
    assert_eq!((account.rows, &account.total, account.breakdowns[0].groups[6].key.as_str()), (7, &None, "Result"));
}

#[test]
fn a_first_row_with_only_a_balance_opens_a_statement_unless_its_amount_is_garbled() {
    let table = |first| {
        let rows = "2026-01-03,-20.25,79.75\n2026-01-04,7.50,87.25\n2026-01-05,-1.10,86.15\n";
        format!("Date,Amount,Balance\n2026-01-02,{first},100.00\n{rows}")
    };
    assert_eq!(expect(table(""), 3, "-13.85", &[]).balance.unwrap().opening, decimal("100"));
    expect(table("#REF!"), 4, "-13.85", &["not numbers"]);
}
