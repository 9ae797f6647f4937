use std::io::Write;

use super::*;

const PLAIN: u16 = 0;
const DATE: u16 = 1;

fn record(kind: u16, fields: &[&[u8]]) -> Vec<u8> {
    let fields = fields.concat();
    [&kind.to_le_bytes()[..], &(fields.len() as u16).to_le_bytes(), &fields].concat()
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn number(row: u16, column: u16, style: u16, number: f64) -> Vec<u8> {
    record(0x0203, &[&words(&[row, column, style]), &number.to_le_bytes()])
}

fn shared_text(row: u16, column: u16, index: usize) -> Vec<u8> {
    record(0x00FD, &[&words(&[row, column, PLAIN]), &(index as u32).to_le_bytes()])
}

/// The formula `=1`, with this result.
fn formula(row: u16, column: u16, result: [u8; 8], flags: u16) -> Vec<u8> {
    record(0x0006, &[&words(&[row, column, PLAIN]), &result, &words(&[flags, 0, 0, 3]), &[0x1E, 1, 0]])
}

/// Each text starts a record, and a long one goes on in others, with one byte a character where that will do.
fn shared_strings(texts: &[String]) -> Vec<u8> {
    let count = (texts.len() as u32).to_le_bytes();
    let mut records = record(0x00FC, &[&count, &count]);
    for text in texts {
        let units: Vec<u16> = text.encode_utf16().collect();
        let mut length = words(&[units.len() as u16]);
        for part in text.chars().collect::<Vec<_>>().chunks(2_000) {
            let part: Vec<u16> = String::from_iter(part).encode_utf16().collect();
            let narrow: Option<Vec<u8>> = part.iter().map(|&unit| unit.try_into().ok()).collect();
            let flags = [u8::from(narrow.is_none())];
            records.extend(record(0x003C, &[&std::mem::take(&mut length), &flags, &narrow.unwrap_or(words(&part))]));
        }
    }
    records
}

fn container(name: &str, content: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream(name).unwrap().write_all(content).unwrap();
    file.into_inner().into_inner()
}

/// The records of an Excel 97 workbook whose sheets, named A, B and so on, hold these records.
fn records(texts: &[String], sheets: &[Vec<u8>]) -> Vec<u8> {
    let (begin, end) = (|kind| record(0x0809, &[&words(&[0x0600, kind]), &[0; 12]]), record(0x000A, &[]));
    let style = |format| record(0x00E0, &[&words(&[0, format]), &[0; 16]]);
    let mut all = [begin(5), style(0), style(22), shared_strings(texts)].concat();
    let (first, mut bodies) = (all.len() + sheets.len() * 13 + end.len(), Vec::new());
    for (sheet, name) in sheets.iter().zip(b'A'..) {
        all.extend(record(0x0085, &[&((first + bodies.len()) as u32).to_le_bytes(), &[0, 0, 1, 0, name]]));
        bodies.extend([&begin(0x10)[..], sheet, &end].concat());
    }
    [all, end, bodies].concat()
}

fn workbook(texts: &[String], sheets: &[Vec<u8>]) -> Vec<u8> {
    container("Workbook", &records(texts, sheets))
}

fn any_sheet(rng: &mut Rng, texts: usize) -> Vec<u8> {
    let mut cells = vec![formula(40, 0, 2.5f64.to_le_bytes(), 0)];
    for (row, column) in (0..30).flat_map(|row| [(row, 0), (row, 3), (row, 200)]) {
        let (place, short) = (words(&[row, column, PLAIN]), (rng.i32(-9_999_999..9_999_999) << 2) | rng.i32(2..4));
        let text = [words(&[2]), vec![0, b'h', 0xE9]].concat();
        cells.push(match rng.u8(..9) {
            0 => shared_text(row, column, rng.usize(..texts)),
            1 => number(row, column, PLAIN, any_number(rng)),
            2 => number(row, column, DATE, any_date(rng)),
            3 => record(0x027E, &[&place, &short.to_le_bytes()]),
            4 => record(0x00BD, &[&place, &short.to_le_bytes(), &words(&[PLAIN, 0, 0x3FF8, column + 1])]),
            5 => record(0x0205, &[&place, &rng.choice([[0, 0], [1, 0], [7, 1], [0x2A, 1]]).unwrap()]),
            6 => record(0x0204, &[&place, &text]),
            7 => [formula(row, column, [0, 0, 0, 0, 0, 0, 0xFF, 0xFF], 0), record(0x0207, &[&text])].concat(),
            _ => Vec::new(),
        });
    }
    rng.shuffle(&mut cells);
    cells.concat()
}

#[test]
fn generated_workbooks_read_as_in_calamine() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let texts: Vec<_> = (0..20).map(|_| any_text(rng)).collect();
        assert_reads_as_calamine(&workbook(&texts, &[any_sheet(rng, 20), any_sheet(rng, 20)]), seed);
    }
}

#[test]
fn a_far_cell_costs_no_more_than_a_near_one() {
    let sheet = [number(0, 0, PLAIN, 1.0), number(u16::MAX, 255, PLAIN, 2.0)].concat();
    let head = with_table(&workbook(&[], &vec![sheet; 5]), "{}", |table| table.head(4)).unwrap();
    assert_eq!((head.rows.iter().map(|row| row.line).collect(), head.spans.len()), (vec![1, 2, 65_536], 257));
}

#[test]
fn a_long_shared_text_is_limited_over_all_sheets() {
    let sheet: Vec<u8> = (0..3_000).flat_map(|row| shared_text(row, 0, 0)).collect();
    assert_refused(&workbook(&["x".repeat(32_000)], &vec![sheet; 3]), "limit of 250 MB");
}

#[test]
fn merges_and_formulas_without_results() {
    let merge = record(0x00E5, &[&words(&[1, 0, 1, 0, 0])]);
    let sheet = [shared_text(0, 0, 0), formula(0, 1, [0; 8], 3), number(1, 1, PLAIN, 2.0), merge].concat();
    let bytes = workbook(&["North".into()], &[sheet]);
    assert_eq!((lines(&bytes), without_results(&bytes)), (vec!["North|".into(), "North|2".into()], vec![(1, 1)]));
}

#[test]
fn what_shares_the_container_is_refused_by_name() {
    let locked = [record(0x0809, &[&words(&[0x0600, 5])]), record(0x002F, &[&[0; 6]])].concat();
    assert_refused(&container("Workbook", &locked), "password");
    assert_refused(&container("EncryptedPackage", b"x"), "password");
    assert_refused(&container("WordDocument", b"x"), "a document");
}

#[test]
fn damage_is_never_a_panic_and_a_missing_end_is_refused() {
    let rng = &mut Rng::with_seed(0);
    let whole = records(&["Rent".into()], &[any_sheet(rng, 1)]);
    for _ in 0..300 {
        assert_refused(&container("Workbook", &whole[..rng.usize(..whole.len())]), "damaged");
        let mut damaged = whole.clone();
        damaged[rng.usize(..whole.len())] = rng.u8(..);
        assert!(!matches!(read_all(&container("Workbook", &damaged)), Err(Error::Io(_))));
    }
}
