//! Seeded random tables: the spelling and the split into batches change nothing.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::*;

const SHOPS: [&str; 6] = ["North", "Café, east", "5\" \"Big\" store", "Two\nlines", "NA", "a;b|c"];

struct Sale {
    day: Date,
    shop: &'static str,
    cents: i64,
}

fn sales(rng: &mut Rng) -> Vec<Sale> {
    let sale = |_| Sale {
        day: date(2023, 1, 1) + rng.i32(0..700).days(),
        shop: SHOPS[rng.usize(..SHOPS.len())],
        cents: rng.i64(-99_999..999_999_999) / 10i64.pow(rng.u32(0..7)),
    };
    let mut sales: Vec<_> = (0..40).map(sale).collect();
    // Only the last row is sure to settle the date order.
    sales.push(Sale { day: date(2024, 12, 25), shop: SHOPS[0], cents: 150 });
    sales
}

fn spell_amount(cents: i64, style: usize) -> String {
    let plain = reportq_report::format::number(Decimal::new(cents.abs().into(), 2));
    let digits = match style % 4 {
        0 => plain.replace(',', ""),
        1 => plain,
        2 => plain.replace('.', ";").replace(',', ".").replace(';', ","),
        _ => plain.replace(',', " ").replace('.', ","),
    };
    match (cents < 0, style / 4) {
        (false, _) => digits,
        (true, 0) => format!("-{digits}"),
        (true, 1) => format!("({digits})"),
        (true, _) => format!("{digits}-"),
    }
}

/// The table in a random spelling, or in the plainest.
fn spell(sales: &[Sale], mut rng: Option<&mut Rng>) -> Vec<u8> {
    let mut pick = |choices: usize| rng.as_mut().map_or(0, |rng| rng.usize(..choices));
    let (separator, end) = ([",", ";", "\t", "|"][pick(4)], ["\n", "\r\n", "\r"][pick(3)]);
    let dates = ["%F", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%-d %b %Y", "%B %-d, %Y", "%FT10:00:00Z"][pick(7)];
    let (style, quote_all) = (pick(12), pick(2) == 1);
    let line = |cells: [&str; 3]| {
        let needs_quotes = |cell: &str| quote_all || cell.contains(separator) || cell.contains(['"', '\n']);
        let quoted = cells
            .map(|cell| if needs_quotes(cell) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.into() });
        quoted.join(separator) + end
    };
    let mut text = ["", "Sales by shop", "Sales, all shops"][pick(3)].to_string();
    text += &end.repeat(if text.is_empty() { 0 } else { 1 + pick(2) });
    text += &line(["Date", "Shop", "Amount"]);
    for sale in sales {
        text += &line([&sale.day.strftime(dates).to_string(), sale.shop, &spell_amount(sale.cents, style)]);
        if pick(20) == 1 {
            text += &line([""; 3]);
        }
    }
    if pick(2) == 1 {
        text += &line(["Total", "", &spell_amount(sales.iter().map(|sale| sale.cents).sum(), style)]);
    }
    match pick(4) {
        0 => text.into(),
        1 => format!("\u{feff}{}", text.trim_end_matches(end)).into(),
        2 => encoding_rs::WINDOWS_1252.encode(&text).0.into(),
        _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    }
}

#[test]
fn every_spelling_gives_the_same_report() {
    // All but the line numbers and the account of how it was read.
    let figures = |mut report: Report| {
        report.largest.iter_mut().flat_map(|largest| &mut largest.rows).for_each(|row| row.line = 0);
        Report {
            checks: Vec::new(),
            taken_as: Vec::new(),
            alternatives: Vec::new(),
            reading: Default::default(),
            ..report
        }
    };
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let sales = sales(&mut rng);
        let total = Decimal::new(sales.iter().map(|sale| i128::from(sale.cents)).sum(), 2);
        let clean = expect(spell(&sales, None), sales.len() as u64, &total.to_string(), &[]);
        let spelled = spell(&sales, Some(&mut rng));
        let other = figures(report(&spelled));
        assert!(other == figures(clean), "seed {seed}\n{}\n{}", String::from_utf8_lossy(&spelled), other.summary());
    }
}

#[test]
fn every_split_gives_the_same_result_even_of_a_damaged_file() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = spell(&sales(&mut rng), Some(&mut rng));
        for _ in 0..rng.usize(..12) {
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.choice(*b"\"\"\n\r,; 0.-e\0").unwrap();
        }
        let result = |size| in_batches(&bytes, &Options::default(), size).map_err(|error| error.to_string());
        let whole = result(None);
        for size in [1, rng.usize(2..64), rng.usize(64..900)] {
            assert_eq!(result(Some(size)), whole, "seed {seed}, batches of {size}");
        }
    }
}
