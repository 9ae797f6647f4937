use std::io::Write;

use rust_xlsxwriter::{Format as Style, Formula, Workbook};
use zip::write::SimpleFileOptions;

use super::*;
use crate::value::Value;

#[test]
fn generated_workbooks_read_as_in_calamine() {
    let style = |code| Style::new().set_num_format(code);
    let (date, elapsed, money) = (style("d/m/yyyy h:mm"), style("[h]:mm"), style("#,##0.00 [$€-407]"));
    for seed in 0..10 {
        let (rng, mut book) = (&mut Rng::with_seed(seed), Workbook::new());
        for name in ["A & B", "Second"] {
            // With constant memory, text stands in the sheet and is not shared.
            let sheet =
                if rng.bool() { book.add_worksheet() } else { book.add_worksheet_with_constant_memory().unwrap() };
            sheet.set_name(name).unwrap();
            // The first workbook is inflated in several pieces.
            for row in 0..if seed == 0 { 1_200 } else { 30 } {
                for column in [0, 1, 2, 25, 26, 60] {
                    let written = match rng.u8(..9) {
                        0 | 1 => sheet.write(row, column, any_text(rng)),
                        2 => sheet.write(row, column, any_number(rng)),
                        3 => sheet.write_with_format(row, column, any_number(rng), &money),
                        4 => sheet.write_with_format(row, column, any_date(rng), &date),
                        5 => sheet.write_with_format(row, column, f64::from(rng.u16(..)) / 1440.0, &elapsed),
                        6 => sheet.write(row, column, rng.bool()),
                        7 => {
                            let result = rng.choice(["7.5", "text", "#DIV/0!"]).unwrap();
                            sheet.write(row, column, Formula::new("=IF(A1<2,\"</f>\")").set_result(result))
                        }
                        _ => sheet.write_blank(row, column, &money),
                    };
                    written.unwrap();
                }
            }
        }
        assert_reads_as_calamine(&book.save_to_buffer().unwrap(), seed);
    }
}

/// A workbook of one sheet, from its XML.
fn from_xml(strings: &str, sheet: &str) -> Vec<u8> {
    let link = |id, kind, target| format!(r#"<Relationship Id="{id}" Type="http://x/{kind}" Target="{target}"/>"#);
    let links = link("a", "worksheet", "/xl/Sheet.xml") + &link("b", "sharedStrings", "../text.xml");
    let parts = [
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>"#),
        ("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>")),
        ("text.xml", &format!("<sst>{strings}</sst>")),
        ("xl\\sheet.xml", sheet),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn from_rows(strings: &str, rows: &str) -> Vec<u8> {
    from_xml(strings, &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"))
}

#[test]
fn xml_is_read_however_a_program_spells_it() {
    let strings = "<si><r><rPr><b/></rPr><t>Ri</t></r><r><t>ch</t></r><rPh><t>guide</t></rPh></si><si/>";
    let sheet = "\u{feff}<?xml version='1.0'?>
        <x:worksheet xmlns:x='x'> <x:sheetData>
          <!-- a <row> in a comment -->
          <x:row> <x:c t = 's'> <x:v>0</x:v> </x:c> <x:c t='s'><x:v>1</x:v></x:c> <x:c><x:v>1.50</x:v></x:c> </x:row>
          <x:row r='5' note='a > b'/>
          <x:row><x:c r='B6'><x:v>1E3</x:v></x:c><x:c r='A6' t='inlineStr'><x:is><x:t><![CDATA[<&>]]>&#233;</x:t></x:is></x:c>
            <x:c r='C6' t='d'><x:v>2024-03-25</x:v></x:c><x:extLst><x:c/></x:extLst></x:row>
        </x:sheetData></x:worksheet>";
    assert_eq!(lines(&from_xml(strings, sheet)), ["Rich||1.5", "<&>é|1000|2024-03-25"]);
}

#[test]
fn a_label_that_is_merged_down_is_repeated_and_an_amount_is_not() {
    let mut book = Workbook::new();
    let (sheet, plain) = (book.add_worksheet(), Style::new());
    sheet.merge_range(0, 0, 0, 2, "Title", &plain).unwrap().merge_range(1, 0, 4, 0, "North", &plain).unwrap();
    sheet.merge_range(1, 2, 2, 2, "", &plain).unwrap().write(1, 2, 30).unwrap();
    sheet.write_column(1, 1, ["a", "b", "", "c", "d"]).unwrap();
    assert_eq!(lines(&book.save_to_buffer().unwrap()), ["Title", "North|a|30", "North|b", "North|c", "|d"]);
}

#[test]
fn formulas_without_results_are_blank_and_noted() {
    let cells = "<c><f>1</f><v/></c><c><f>1</f></c><c t='str'><f>1</f><v></v></c><c><f>1</f><v>0</v></c>";
    assert_eq!(without_results(&from_rows("", &format!("<row>{cells}</row>"))), [(1, 0), (1, 1)]);

    let with_results = |results: [&str; 2]| {
        let mut book = Workbook::new();
        book.add_worksheet().write_column(0, 0, results.map(|result| Formula::new("=B1").set_result(result))).unwrap();
        book.save_to_buffer().unwrap()
    };
    assert_eq!(without_results(&with_results(["0", "0"])), [(1, 0), (2, 0)]);
    assert_eq!(lines(&with_results(["0", "5"])), ["0", "5"]);
}

#[test]
fn a_format_gives_a_currency_or_a_duration() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    for (column, code) in (0..).zip(["[$£-809]0.00", "[h]:mm", "h:mm"]) {
        sheet.write_with_format(0, column, 0.25, &Style::new().set_num_format(code)).unwrap();
    }
    let head = with_table(&book.save_to_buffer().unwrap(), "{}", |table| table.head(0)).unwrap();
    let [money, elapsed, time] = [0, 1, 2].map(|column| head.value(head.rows[0], column));
    assert!(matches!(money, Value::Number(number) if number::unit_name(number.unit) == "£"));
    assert_eq!([elapsed, time], [true, false].map(|elapsed| Value::Duration { seconds: 6 * 3600, elapsed }));
}

#[test]
fn cells_that_spell_out_to_far_more_than_the_file_are_refused() {
    let long_text = format!("<si><t>{}</t></si>", "x".repeat(1_000_000));
    assert_refused(&from_rows(&long_text, &"<row><c t='s'><v>0</v></c></row>".repeat(5_000)), "limit of 250 MB");
    assert_refused(&from_rows(&long_text.replace('x', "xxxxx"), ""), "one cell is over the limit of 4 MB");
    assert_refused(&from_rows("", "<row><c r='XFD1'><v>1</v></c></row>"), "limit of 2,000 columns");
}

#[test]
fn damage_is_refused_in_plain_words_and_never_misread() {
    let whole = from_rows("<si><t>Rent</t></si>", "<row><c t='s'><v>0</v></c><c><v>1250</v></c></row>");
    assert_refused(&whole[..whole.len() / 2], "its end is missing");
    assert_refused(&from_rows("", "<row><c t='s'><v>0</v></c></row>"), "the text of some cells is missing");
    assert_refused(&from_xml("", "<worksheet><sheetData><row><c><v>1"), "part of it cannot be read");
    for at in (4..whole.len()).step_by(3) {
        let mut damaged = whole.clone();
        damaged[at] ^= 1;
        if let Ok(rows) = with_table(&damaged, "{}", |table| rows(table, 0, 1)) {
            assert_eq!(rows, [["Rent", "1250"]], "byte {at}");
        }
    }
}
