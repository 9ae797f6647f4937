//! Seeded tables whose headers and labels are made-up words, so that only arithmetic can tell their shape.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::date;

use crate::*;

const SEEDS: u64 = 80;

/// A word that no list has: every one ends in `q`.
fn word(rng: &mut Rng) -> String {
    let syllable = |rng: &mut Rng| [rng.choice(*b"bdfgklmnprstvz"), rng.choice(*b"aeiou")];
    let letters: String = (0..3).flat_map(|_| syllable(rng)).flatten().map(char::from).collect();
    format!("X{letters}q")
}

fn words(rng: &mut Rng, count: usize) -> Vec<String> {
    (0..count).map(|_| word(rng)).collect()
}

fn money(cents: i64) -> String {
    Decimal::new(cents.into(), 2).to_string()
}

fn day(days: usize) -> String {
    (date(2025, 1, 6) + (days as i64).days()).to_string()
}

/// The rows under a header, with the columns in any order.
fn table(rng: &mut Rng, rows: &[Vec<String>]) -> String {
    let mut order: Vec<usize> = (0..rows[0].len()).collect();
    rng.shuffle(&mut order);
    let header = words(rng, order.len());
    let line = |row: &Vec<String>| order.iter().map(|&at| row[at].as_str()).collect::<Vec<_>>().join(",") + "\n";
    [&header].into_iter().chain(rows).map(line).collect()
}

#[test]
fn a_statement_gives_its_money_in_and_out() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (payees, marks, layout) = (words(rng, 5), words(rng, 2), seed % 4);
        let unused = ["", "0", "0.00"][rng.usize(..3)];
        let opening = rng.i64(-50_000..900_000);
        let (mut balance, mut sides, mut rows) = (opening, [0, 0], Vec::new());
        for at in 0..rng.usize(8..90) {
            // Each side stands on a row that has a balance before it.
            let is_out = at == 2 || (at != 1 && rng.u8(..4) > 0);
            let cents = rng.i64(100..200_000);
            let signed = if is_out { -cents } else { cents };
            (balance, sides[usize::from(is_out)]) = (balance + signed, sides[usize::from(is_out)] + signed);
            let mut amounts = match layout {
                0 => vec![money(signed)],
                1 => vec![money(cents), marks[usize::from(is_out)].clone()],
                2 => vec![money(cents), unused.into()],
                _ => vec![money(signed), unused.into()],
            };
            amounts.rotate_left(usize::from(is_out && layout > 1));
            rows.push([vec![day(at), payees[rng.usize(..5)].clone(), money(balance)], amounts].concat());
        }
        if rng.bool() {
            rows.reverse();
        }
        let report = expect(table(rng, &rows), rows.len() as u64, &money(balance - opening), &[]);
        let cents = |cents| Some(decimal(&money(cents)));
        assert_eq!([report.gross, report.credits], sides.map(cents), "seed {seed}");
        let ends = report.balance.map(|balance| (balance.opening, balance.closing));
        assert_eq!((report.statement, ends.unzip()), (true, (cents(opening), cents(balance))), "seed {seed}");
    }
}

#[test]
fn an_order_list_gives_the_sum_of_its_lines() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (products, layout) = (words(rng, 6), seed % 4);
        let (mut total, mut rows) = (0, Vec::new());
        for order in 0..rng.usize(5..40) {
            let count = if order < 2 { 2 } else { rng.usize(1..5) };
            let lines: Vec<_> = (0..count).map(|_| (rng.i64(1..12), rng.i64(150..9_000))).collect();
            let sum: i64 = lines.iter().map(|(quantity, price)| quantity * price).sum();
            total += sum;
            for (quantity, price) in lines {
                let (factors, line) = (vec![quantity.to_string(), money(price)], vec![money(quantity * price)]);
                let figures = match layout {
                    0 => [factors, line].concat(),
                    1 => [line, vec![money(sum)]].concat(),
                    2 => [factors, vec![money(sum)]].concat(),
                    _ => [factors, line, vec![money(sum)]].concat(),
                };
                let about = vec![format!("K-{}", 100 + order), day(order), products[rng.usize(..6)].clone()];
                rows.push([about, figures].concat());
            }
        }
        expect(table(rng, &rows), rows.len() as u64, &money(total), &[]);
    }
}

#[test]
fn a_table_with_subtotals_gives_the_sum_of_its_rows() {
    for seed in 0..SEEDS * 2 {
        let rng = &mut Rng::with_seed(seed);
        let (opens, is_full, has_grand_total) = (rng.bool(), rng.bool(), rng.bool());
        let total_row =
            |rng: &mut Rng, cents| vec![word(rng), if is_full { word(rng) } else { String::new() }, money(cents)];
        let (mut total, mut count, mut rows) = (0, 0, Vec::new());
        for _ in 0..rng.usize(2..7) {
            let amounts: Vec<i64> = (0..rng.usize(2..9)).map(|_| rng.i64(1_000..900_000)).collect();
            let (name, sum) = (word(rng), amounts.iter().sum());
            let mut section: Vec<_> =
                amounts.iter().map(|&cents| vec![name.clone(), word(rng), money(cents)]).collect();
            section.insert(if opens { 0 } else { section.len() }, total_row(rng, sum));
            rows.extend(section);
            (total, count) = (total + sum, count + amounts.len());
        }
        if has_grand_total {
            let at = if rng.bool() { 0 } else { rows.len() };
            rows.insert(at, total_row(rng, total));
        }
        expect(table(rng, &rows), count as u64, &money(total), &[]);
    }
}

#[test]
fn an_ordinary_table_loses_no_row_and_gets_no_warning() {
    for seed in 0..SEEDS * 5 {
        let rng = &mut Rng::with_seed(seed);
        let (kinds, prices) = (words(rng, 4), [499, 1_250, 1_999, 7_500]);
        let (is_dated, has_id, has_gaps) = (rng.bool(), rng.bool(), rng.u8(..4) == 0);
        let (mut total, mut rows) = (0, Vec::new());
        for at in 0..rng.usize(6..120) {
            let cents = match seed % 5 {
                0 => rng.i64(100..500_000),
                1 => rng.i64(1..20) * 1_000,
                2 => rng.i64(-90_000..90_000),
                3 => prices[rng.usize(..4)] * rng.i64(1..4),
                _ => rng.i64(100..10_000) * 10i64.pow(rng.u32(..4)),
            };
            total += cents;
            let kind = if has_gaps && rng.u8(..6) == 0 { String::new() } else { kinds[rng.usize(..4)].clone() };
            let optional = [is_dated.then(|| day(at * 2)), has_id.then(|| format!("R{}", 1_000 + at))];
            rows.push([kind, word(rng), money(cents)].into_iter().chain(optional.into_iter().flatten()).collect());
        }
        expect(table(rng, &rows), rows.len() as u64, &money(total), &[]);
    }
}

#[test]
fn the_order_of_the_columns_does_not_change_the_breakdowns() {
    for seed in 0..SEEDS / 4 {
        let rng = &mut Rng::with_seed(seed);
        let lists: Vec<_> =
            (0..4).map(|_| rng.usize(2..9)).collect::<Vec<_>>().into_iter().map(|count| words(rng, count)).collect();
        let mut rows = vec![words(rng, 5)];
        for _ in 0..60 {
            let mut row: Vec<_> = lists.iter().map(|list| list[rng.usize(..list.len())].clone()).collect();
            row.push(money(rng.i64(100..90_000)));
            rows.push(row);
        }
        let breakdowns =
            |rows: &[Vec<String>]| report(rows.iter().map(|row| row.join(",") + "\n").collect::<String>()).breakdowns;
        let forwards = breakdowns(&rows);
        rows.iter_mut().for_each(|row| row.reverse());
        assert_eq!((forwards.len(), &forwards), (3, &breakdowns(&rows)), "seed {seed}");
    }
}

#[test]
fn totals_far_beyond_the_first_rows_are_found_however_the_file_is_cut() {
    let rng = &mut Rng::with_seed(1);
    for label in [",Subtotal", "Xbabeq,Xdodaq"] {
        let (mut text, mut total) = ("Xkindq,Xnameq,Xsizeq\n".to_string(), 0);
        for section in 0..400 {
            let amounts: Vec<i64> = (0..30).map(|_| rng.i64(1_000..900_000)).collect();
            amounts.iter().for_each(|&cents| text += &format!("Group {section},{},{}\n", word(rng), money(cents)));
            text += &format!("{label},{}\n", money(amounts.iter().sum()));
            total += amounts.iter().sum::<i64>();
        }
        text += &format!("{label},{}\n", money(total));
        let whole = expect(&text, 12_000, &money(total), &[]);
        assert!(in_batches(&text, &Options::default(), Some(777)).unwrap() == whole);
    }
}

#[test]
fn a_discounted_line_is_the_amount() {
    let table = "Xa,Xb,Xc,Xd,Xe\nMug,2,10.50,10,18.90\nPen,3,4.10,20,9.84\nInk,5,7.30,5,34.68\nPad,4,2.25,0,9.00\n";
    expect(table, 4, "72.42", &[]);
}

#[test]
fn months_may_be_numbered() {
    for names in [(1..=12).collect::<Vec<u32>>(), (202_501..=202_512).collect()] {
        let line = |first: &str, cells: Vec<u32>| {
            cells.iter().fold(first.to_string(), |line, cell| format!("{line},{cell}")) + "\n"
        };
        let report =
            expect(line("Xa", names) + &line("Rent", vec![30; 12]) + &line("Pay", vec![70; 12]), 2, "1200", &[]);
        assert_eq!(report.trend.unwrap().periods.len(), 12);
    }
}

#[test]
fn a_quantity_and_a_unit_price_are_pointed_out_under_any_names() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (quantity, price) = [("Xkieq", "Xkaiq"), ("Qty", "Xkaiq"), ("Xkieq", "Price")][seed as usize % 3];
        let products: Vec<(String, i64)> = (0..8).map(|_| (word(rng), rng.i64(150..9_000))).collect();
        let header = format!("Xdataq,Xprekq,{quantity},{price}\n");
        let (mut prices, mut amounts, mut total) = (header.clone(), header.replace("Price", "Xsumq"), 0);
        for at in 0..rng.usize(30..120) {
            let (count, (product, cents)) = (rng.i64(1..12), &products[rng.usize(..8)]);
            prices += &format!("{},{product},{count},{}\n", day(at), money(*cents));
            amounts += &format!("{},{product},{count},{}\n", day(at), money(count * cents));
            total += count * cents;
        }
        assert_eq!(report(&amounts).warnings, [""; 0], "{amounts}");
        let doubtful = report(&prices);
        let remedy = doubtful.alternatives.iter().find(|other| other.doubt).expect(&prices);
        assert!(doubtful.warnings[0].contains("a quantity and a unit price"), "{prices}");
        assert_eq!(try_with(&prices, &remedy.options).unwrap().total, Some(money(total)), "{prices}");
    }
}

#[test]
fn columns_for_periods_are_added_up_in_any_language() {
    let table = |rng: &mut Rng, names: Vec<String>| {
        let rows: Vec<Vec<i64>> = (0..8).map(|_| names.iter().map(|_| rng.i64(200..900)).collect()).collect();
        let line = |row: &Vec<i64>| row.iter().fold(word(rng), |line, cell| format!("{line},{cell}")) + "\n";
        let text = format!("Xa,{}\n{}", names.join(","), rows.iter().map(line).collect::<String>());
        (text, rows.iter().map(|row| row[0]).sum::<i64>(), rows.iter().flatten().sum::<i64>())
    };
    for seed in 0..SEEDS / 4 {
        let rng = &mut Rng::with_seed(seed);
        let with_years = words(rng, 12).into_iter().map(|month| month + " 2025").collect();
        let numbered = |word: &str, most: u32| (1..=most).map(|number| format!("{word} {number}")).collect();
        for names in [words(rng, 12), with_years, numbered("Tháng", 7), numbered("Week", 26)] {
            let (text, _, total) = table(rng, names);
            expect(text, 8, &total.to_string(), &["They are added up"]);
        }
        let some_months = words(rng, 3 + seed as usize % 9);
        let (text, first, total) = table(rng, some_months);
        let together = format!("Together they come to {}.", reportq_report::format::count(total as u64));
        expect(text, 8, &first.to_string(), &[&together]);
    }
}

#[test]
fn months_that_no_list_has_are_told_by_their_place_among_the_others() {
    let table = |names: &str| {
        let cells = |first: usize| (first..).take(names.split(',').count()).map(|cell| format!(",{cell}"));
        format!("Xa,{names}\nXb{}\nXc{}\n", cells(100).collect::<String>(), cells(200).collect::<String>())
    };
    let years = [
        "Ian,Feb,Mar,Apr,Mai,Iun,Iul,Aug,Sep,Oct,Noi,Dec",
        "Januari,Februari,Maret,April,Mei,Juni,Juli,Agustus,September,Oktober,November,Desember",
        "január,február,március,április,május,június,július,augusztus,szeptember,október,november,december",
    ];
    for names in years {
        let december = expect(table(names), 2, "3732", &[]).comparison.unwrap();
        assert_eq!((december.period.month(), december.figures.value), (12, Some(decimal("322"))), "{names}");
    }
    let warning = "Only “Feb” to “Mai” are in the total. Together they come to 1,830.";
    expect(table("Ian,Feb,Mar,Apr,Mai,Iun"), 2, "1220", &[warning]);
}
