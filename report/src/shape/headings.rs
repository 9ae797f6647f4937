//! Periods as the names of columns or sheets: `Jan`, `Mar 2025`, `Q1`, `2024`, `Actual Feb-25`.

use super::Study;
use crate::PeriodUnit;
use crate::value::{DateOrder, Day, Value, date};

/// Stands in for the year of months that have none. No real table is dated in it or the next.
pub const NO_YEAR: u32 = 1701;

#[derive(Clone)]
struct Heading {
    unit: PeriodUnit,
    year: Option<u32>,
    month: u32,
    day: u32,
    /// The other words, which tell `Jan Budget` from `Jan Actual`.
    rest: String,
}

/// The columns that give one figure for several periods, in the order of the calendar.
pub struct Series {
    pub unit: PeriodUnit,
    pub name: String,
    pub columns: Vec<(usize, Day)>,
}

fn heading(name: &str, order: DateOrder) -> Option<Heading> {
    let quarter_like = name.contains(['Q', 'q']);
    if let (Value::Date(dates), false) =
        (Value::of(name.as_bytes()), quarter_like || date::is_fiscal_year(name.as_bytes()))
    {
        let date = dates[order as usize]?.date();
        let (year, month, day) = (Some(date.year() as u32), date.month() as u32, date.day() as u32);
        return Some(Heading { unit: PeriodUnit::Month, year, month, day, rest: String::new() });
    }
    let (mut found, mut year, mut short, mut rest) = (None, None, None, Vec::new());
    let words = words(name);
    for (at, word) in words.iter().enumerate() {
        let neighbour =
            |offset: isize| at.checked_add_signed(offset).and_then(|at| words.get(at)).map(|word| word.to_lowercase());
        let beside =
            |list: &str| [-1, 1].into_iter().filter_map(neighbour).any(|word| list.split(' ').any(|own| own == word));
        match word.parse::<u32>() {
            Ok(number @ 1900..=2100) if word.len() == 4 => year = year.or(Some(number)),
            Ok(number @ 1..=4) if word.len() == 1 && beside(QUARTER) => {
                found = Some((PeriodUnit::Quarter, number * 3 - 2))
            }
            Ok(number @ 1..=12) if beside(MONTH) || (year.is_some() && words.len() == 2 && word.len() == 2) => {
                found = Some((PeriodUnit::Month, number));
            }
            Ok(number @ 1..=12) if date::is_month_and_year(name.as_bytes()) => {
                found = Some((PeriodUnit::Month, number))
            }
            Ok(number @ 199_001..210_000) if (1..=12).contains(&(number % 100)) => {
                (year, found) = (Some(number / 100), Some((PeriodUnit::Month, number % 100)))
            }
            Ok(number) if word.len() == 2 => short = Some(2000 + number),
            Ok(_) => return None,
            Err(_) => match date::month_of(word.as_bytes()) {
                Some(month) if found.is_none() => found = Some((PeriodUnit::Month, month)),
                _ if [QUARTER, MONTH, "fy yr 年"].join(" ").split(' ').any(|own| own == word.to_lowercase()) => {}
                _ => rest.push(*word),
            },
        }
    }
    let is_fiscal = name.to_lowercase().starts_with("fy");
    let (unit, month) = found.or((year.is_some() || (is_fiscal && short.is_some())).then_some((PeriodUnit::Year, 1)))?;
    Some(Heading { unit, year: year.or(short), month, day: 1, rest: rest.join(" ") })
}

/// What stands beside the number of a quarter, and of a month.
const QUARTER: &str = "q qtr quarter quartal t trim trimestre k kw kv kwartaal";
const MONTH: &str = "m p month period monat mois mes 月 월";

/// Runs of letters, and runs of digits.
fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for mut run in name.split(|letter: char| !letter.is_alphanumeric()) {
        while let Some(first) = run.chars().next() {
            let word;
            (word, run) =
                run.split_at(run.find(|c: char| c.is_ascii_digit() != first.is_ascii_digit()).unwrap_or(run.len()));
            words.push(word);
        }
    }
    words
}

pub fn is_period(name: &str) -> bool {
    DateOrder::ALL.into_iter().any(|order| heading(name, order).is_some())
}

pub fn is_month_or_quarter(name: &str) -> bool {
    DateOrder::ALL.into_iter().any(|order| heading(name, order).is_some_and(|found| found.unit < PeriodUnit::Year))
}

/// The one year that a text names.
pub fn year(text: &str) -> Option<u32> {
    let mut years =
        words(text).into_iter().filter_map(|word| word.parse().ok()).filter(|year| (1990..=2100).contains(year));
    years.next().filter(|&first| years.all(|other| other == first))
}

/// The year that the title lines, the sheet's name or the file's name give to months that have none.
pub fn year_of_table(study: &Study) -> u32 {
    let part = &study.source.parts[0];
    let places = [Some(study.layout.preamble.as_str()), part.sheet_name.as_deref(), study.source.file_names().next()];
    places.into_iter().flatten().find_map(year).unwrap_or(NO_YEAR)
}

/// Dates each heading. Months without a year run on from `year`, into the next where they start again.
fn days(headings: &[Heading], mut year: u32) -> Option<Vec<Day>> {
    let wraps = headings.windows(2).filter(|pair| pair[1].month < pair[0].month).count();
    let in_order = wraps * 2 < headings.len() - 1;
    let mut days: Vec<Day> = Vec::new();
    for (at, heading) in headings.iter().enumerate() {
        year += u32::from(in_order && at > 0 && heading.month < headings[at - 1].month);
        let day = Day::new(heading.year.unwrap_or(year), heading.month, heading.day)?;
        if days.contains(&day) {
            return None;
        }
        days.push(day);
    }
    Some(days)
}

/// Each run of three or more months or quarters, or two or more years, among `columns`. The finest unit wins, since
/// a quarter beside its months is their total. `alike` are neighbours of one size.
pub fn series(study: &Study, columns: &[usize], alike: &[usize]) -> Vec<Series> {
    let read = |order| -> Vec<(usize, Heading)> {
        columns.iter().filter_map(|&at| Some((at, heading(study.name(at), order)?))).collect()
    };
    let months = |found: &Vec<(usize, Heading)>| (found.len(), found.iter().filter(|found| found.1.day == 1).count());
    let orders = study.overrides.order.map_or(vec![DateOrder::Mdy, DateOrder::Dmy], |order| vec![order]);
    let mut found = orders.into_iter().map(read).max_by_key(months).unwrap_or_default();
    let numbered =
        columns.windows(12).find(|run| (1..).zip(*run).all(|(month, &at)| study.name(at).parse::<u32>() == Ok(month)));
    if let Some(run) = numbered.filter(|_| columns.iter().all(|&at| study.name(at) != "13" && study.name(at) != "0")) {
        let month = |month| Heading { unit: PeriodUnit::Month, year: None, month, day: 1, rest: String::new() };
        found = run.iter().copied().zip((1..).map(month)).collect();
    }
    add_months_by_place(&mut found, columns, alike);
    // `2010-11` is a month only among other months.
    let is_year = |(at, heading): &(usize, Heading)| {
        heading.unit == PeriodUnit::Year || date::is_fiscal_year(study.name(*at).as_bytes())
    };
    if found.iter().all(is_year) {
        found.iter_mut().filter(|(at, _)| date::is_fiscal_year(study.name(*at).as_bytes())).for_each(|(_, heading)| {
            (heading.unit, heading.month) = (PeriodUnit::Year, 1);
        });
    }
    found.sort_by(|a, b| (a.1.unit, &a.1.rest).cmp(&(b.1.unit, &b.1.rest)));
    let runs = found.chunk_by(|a, b| (a.1.unit, &a.1.rest) == (b.1.unit, &b.1.rest));
    let series = runs.filter_map(|run| {
        let (columns, headings): (Vec<usize>, Vec<Heading>) = run.iter().cloned().unzip();
        let Heading { unit, rest, .. } = headings[0].clone();
        let days = days(&headings, year_of_table(study))
            .filter(|days| days.len() >= 3 - usize::from(unit == PeriodUnit::Year))?;
        let mut columns: Vec<_> = columns.into_iter().zip(days).collect();
        columns.sort_by_key(|&(_, day)| day);
        Some(Series { unit, name: rest, columns })
    });
    let mut series: Vec<Series> = series.collect();
    let finest = series.first().map(|series| series.unit);
    series.retain(|series| Some(series.unit) == finest);
    series
}

/// A language that no list has still shares some names with those that one has: `Ian, Feb, Mar, Apr, Mai, Iun`. Where
/// those stand as in the calendar, the columns between them are months too, and so is the rest of a year of `alike`.
fn add_months_by_place(found: &mut Vec<(usize, Heading)>, columns: &[usize], alike: &[usize]) {
    let known: Vec<(usize, Heading)> =
        found.iter().filter(|found| found.1.unit == PeriodUnit::Month).cloned().collect();
    let [(first, anchor), .., (last, _)] = &known[..] else { return };
    let by_place = |at: usize| {
        let months = anchor.month as i32 - 1 + at as i32 - *first as i32;
        let year = anchor.year.map(|year| year.saturating_add_signed(months.div_euclid(12)));
        Heading { year, month: months.rem_euclid(12) as u32 + 1, ..anchor.clone() }
    };
    // One more column beside eleven months may be their average.
    let is_year = alike.len().is_multiple_of(12) && alike.len() >= known.len() + 2;
    let is_year = is_year && alike.contains(first) && alike.contains(last);
    let places = if is_year { alike.to_vec() } else { (*first..=*last).collect() };
    if places.len() > known.len()
        && places.iter().all(|at| columns.contains(at))
        && known.iter().all(|(at, own)| (own.month, &own.rest) == (by_place(*at).month, &anchor.rest))
    {
        found.retain(|(at, _)| !places.contains(at));
        found.extend(places.into_iter().map(|at| (at, by_place(at))));
    }
}

/// The period of each part, where every one is named after another.
pub fn of_parts(study: &Study) -> Option<Vec<Day>> {
    let parts = &study.source.parts;
    let read = |name: &str| {
        heading(
            name.rsplit_once('.')
                .filter(|(_, end)| end.len() <= 4 && end.parse::<u32>().is_err())
                .map_or(name, |split| split.0),
            DateOrder::Dmy,
        )
    };
    let headings: Vec<Heading> = parts.iter().map(|part| read(&part.name)).collect::<Option<_>>()?;
    let alike = headings.windows(2).all(|pair| (pair[0].unit, &pair[0].rest) == (pair[1].unit, &pair[1].rest));
    days(&headings, year_of_table(study)).filter(|_| parts.len() > 1 && alike)
}
