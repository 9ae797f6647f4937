//! The report in sentences: what changed, and what the table was taken to be.

use super::Basis;
use crate::format::{clip, count, growth, plural};
use crate::shape::names::Name;
use crate::shape::{Dating, Formula, Kind, Proof, Role};
use crate::{Comparison, Decimal, Mover, PeriodUnit, Report, Span, Summary};

pub fn add(report: &mut Report, basis: Basis) {
    let changes = report.comparison.iter().flat_map(|comparison| what_changed(report, comparison));
    report.sentences = changes.chain(pair(report)).map(capitalised).collect();
    report.taken_as =
        [measure(basis), rows(basis), labels(basis), parts(report, basis)].into_iter().flatten().collect();
}

fn capitalised(sentence: String) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A figure of the report's main kind.
fn figure(report: &Report, value: Decimal) -> String {
    match report.measure {
        Some(_) => format!("{}{}", if report.approximate { "about " } else { "" }, report.amount(value)),
        None => plural(value.to_f64() as u64, "row"),
    }
}

fn what_changed(report: &Report, comparison: &Comparison) -> Vec<String> {
    let (span, Some(value)) = (comparison.span(), comparison.figures.value) else { return Vec::new() };
    let without_year =
        |span: Span| Span { start: span.start.with().year(1).build().unwrap_or(span.start), ..span }.in_words();
    let previous =
        if span.unit == PeriodUnit::Year { span.previous().in_words() } else { without_year(span.previous()) };
    let year_ago = if span.unit == PeriodUnit::Month {
        format!("last {}", without_year(span))
    } else {
        span.year_ago().in_words()
    };
    let against = |before: Decimal, when: &str| {
        let way = if value > before { "up" } else { "down" };
        match growth(value, before) {
            _ if value == before => format!("the same as {when}"),
            // A share of a net or of a score says little.
            Some(growth) if report.summary == Summary::Sum && !report.statement && !before.is_negative() => {
                format!("{way} {:.1}% on {when}", growth.abs() * 100.0)
            }
            _ => format!(
                "{way} from {} {}{when}",
                figure(report, before),
                if when.starts_with("last") { "" } else { "in " }
            ),
        }
    };
    let kind = match report.summary {
        Summary::Sum if report.statement => "net ",
        Summary::Sum => "",
        Summary::Average => "an average of ",
        Summary::Median => "a median of ",
    };
    let on_previous =
        comparison.figures.previous.map_or(format!("with no rows in {previous}"), |before| against(before, &previous));
    let on_year =
        comparison.figures.year_ago.map(|before| format!(" and {}", against(before, &year_ago))).unwrap_or_default();
    let mut sentences = vec![format!("{}: {kind}{}, {on_previous}{on_year}.", span.in_words(), figure(report, value))];

    // Of each breakdown, the group that went furthest the way of the whole.
    let leader = |movers: &'_ [Mover], before: Option<Decimal>, column: Option<&str>| -> Option<Mover> {
        let mut movers = movers.iter().filter(|mover| column.is_none_or(|column| mover.column == column));
        movers
            .find(|mover| {
                before.is_some_and(|before| value == before || mover.change.is_negative() == (value < before))
            })
            .cloned()
    };
    // "Paid fell by 40" explains nothing.
    let columns = report.breakdowns.iter().map(|breakdown| breakdown.column.as_str());
    let columns = columns.filter(|column| report.breakdowns.len() == 1 || !Name::new(column).says("status"));
    let mut leaders: Vec<Mover> =
        columns.filter_map(|column| leader(&comparison.movers, comparison.figures.previous, Some(column))).collect();
    // The first breakdown, and the greatest move of the others.
    if let Some((_, others)) = leaders.split_first_mut() {
        others.sort_by_key(|mover| std::cmp::Reverse(mover.change.abs()));
    }
    let told = if report.summary == Summary::Sum { 2 } else { 1 };
    sentences.extend(leaders.iter().take(told).map(|mover| moved(report, mover, &format!("in {previous}"))));
    if let Some(mover) =
        leader(&comparison.year_movers, comparison.figures.year_ago, None).filter(|_| report.summary == Summary::Sum)
    {
        let (name, way) = (name(&mover.column, &mover.key), if mover.change.is_negative() { "fell" } else { "rose" });
        sentences.push(format!("Against {year_ago}, {name} {way} most, by {}.", figure(report, mover.change.abs())));
    }
    sentences
}

/// A group's name, behind its column's where it says little alone.
fn name(column: &str, key: &str) -> String {
    let key = clip(key.as_bytes(), 60);
    let is_telling = key.chars().filter(|letter| letter.is_alphabetic()).count() > 3 || !key.is_ascii();
    if is_telling && !key.starts_with(char::is_lowercase) { key } else { format!("{column} “{key}”") }
}

fn moved(report: &Report, mover: &Mover, when: &str) -> String {
    let name = name(&mover.column, &mover.key);
    match (mover.value, mover.before) {
        (None, Some(before)) => format!("{name} had nothing, against {} {when}.", figure(report, before)),
        (Some(value), None) => format!("{name} had {}, against nothing {when}.", figure(report, value)),
        (Some(value), Some(before))
            if report.summary != Summary::Sum || value.is_negative() || before.is_negative() =>
        {
            format!("{name} went from {} to {}.", figure(report, before), figure(report, value))
        }
        (value, before) => {
            let share = value.zip(before).and_then(|(value, before)| growth(value, before));
            let share = share.map(|share| format!(" ({})", whole_percent(share))).unwrap_or_default();
            format!(
                "{name} {} by {}{share}.",
                if mover.change.is_negative() { "fell" } else { "rose" },
                figure(report, mover.change.abs())
            )
        }
    }
}

/// A fall of "100%" says that nothing is left.
fn whole_percent(growth: f64) -> String {
    if growth > -1.0 && growth <= -0.995 { "over 99%".into() } else { format!("{:.0}%", growth.abs() * 100.0) }
}

/// The measure against what stands beside it, and the group that differs most.
fn pair(report: &Report) -> Vec<String> {
    let (Some(pair), Some(measure), Some(total)) = (&report.pair, &report.measure, report.value) else {
        return Vec::new();
    };
    let side = |difference: Decimal| if difference.is_negative() { "below" } else { "above" };
    let share = growth(total, pair.total).map(|share| format!(" ({:.1}%)", share.abs() * 100.0)).unwrap_or_default();
    let whole = if report.comparison.is_some() { "Over all periods, " } else { "" };
    let mut sentences = vec![match pair.difference {
        difference if difference.is_zero() => format!("{whole}{measure} equals {}.", pair.name),
        difference => format!(
            "{whole}{measure} is {}{share} {} {}.",
            report.amount(difference.abs()),
            side(difference),
            pair.name
        ),
    }];
    for breakdown in report.breakdowns.iter().take(if report.comparison.is_some() { 0 } else { 2 }) {
        let differences = breakdown
            .groups
            .iter()
            .filter_map(|slice| Some((slice.figures.sum?.checked_sub(slice.beside?)?, &slice.key)));
        if let Some((difference, key)) =
            differences.max_by_key(|pair| pair.0.abs()).filter(|pair| !pair.0.is_zero() && breakdown.distinct > 1)
        {
            let (column, key) = (&breakdown.column, clip(key.as_bytes(), 60));
            sentences.push(format!(
                "By {column}, {key} differs most, at {} {}.",
                report.amount(difference.abs()),
                side(difference)
            ));
        }
    }
    sentences
}

/// `Net of Credit less Debit; Balance agrees on every row.`
fn measure(Basis { study, shape, tally, .. }: Basis) -> Option<String> {
    let (measure, name) = (shape.measure.as_ref()?, |at: usize| study.name(at));
    let mut clauses = Vec::from_iter(match &measure.formula {
        &Formula::Column(at) if shape.summary != Summary::Sum && study.overrides.summary.is_none() => {
            let what = match shape.roles[at] {
                Role::Balance => "a balance",
                Role::Price => "a price",
                _ => "a score, a rate or a reading",
            };
            Some(format!("{} is {what}, so it is averaged", name(at)))
        }
        &Formula::Column(at) if shape.kinds[at] == Kind::Duration => {
            Some(format!("{} is a length of time, given in hours", name(at)))
        }
        Formula::Column(_) => None,
        &Formula::Product(a, b) => Some(format!("Each row's amount is {} times {}", name(a), name(b))),
        &Formula::Difference(a, b) => Some(format!("Each row's amount is {} less {}", name(a), name(b))),
        &Formula::InAndOut { money_in, money_out, .. } => {
            Some(format!("Net of {} less {}", name(money_in), name(money_out)))
        }
        Formula::Signed { amount, by, out } => {
            let marks: Vec<&str> =
                out.iter().map(|mark| if mark.is_empty() { "blank" } else { mark }).take(8).collect();
            Some(format!("{} is money out where {} is {}", name(*amount), name(*by), marks.join(" or ")))
        }
        &Formula::SignedByBalance { amount, .. } => {
            Some(format!("{} is money out where the balance falls", name(amount)))
        }
        &Formula::OncePer { amount, id } => Some(format!("{} counts once for each {}", name(amount), name(id))),
        Formula::Across(_) => Some(format!("Each row's amount is the sum of {}", measure.name)),
        Formula::Periods { columns, added } => {
            let (first, last) = (name(columns.first()?.0), name(columns.last()?.0));
            Some(match added {
                true => format!("The columns from {first} to {last} are one measure, each for its own period"),
                false => format!(
                    "The columns from {first} to {last} are years, which are compared and not added; {last} leads"
                ),
            })
        }
    });
    if let Some((by, [actual, budget])) = &measure.scenario {
        clauses.push(format!(
            "Only the rows whose {} is {actual} are summed, with those of {budget} beside them",
            name(*by)
        ));
    }
    let rows = match tally.evidence.agreement.broke {
        0 => "on every row".into(),
        broke => format!("on all but {}", plural(broke, "row")),
    };
    clauses.extend(measure.proof.as_ref().map(|proof| match proof {
        &Proof::Balance(at) if clauses.is_empty() => format!("{} moves by {} {rows}", name(at), measure.name),
        &Proof::Balance(at) => format!("{} agrees {rows}", name(at)),
        &Proof::Product(a, b) => format!("{} is {} times {} {rows}", measure.name, name(a), name(b)),
        &Proof::Discounted(a, b, off) => {
            format!("{} is {} times {} less {} {rows}", measure.name, name(a), name(b), name(off))
        }
        Proof::Sum(parts) if parts.len() > 3 => {
            format!("{} is the sum of {} to {} {rows}", measure.name, name(parts[0]), name(parts[parts.len() - 1]))
        }
        Proof::Sum(parts) => format!(
            "{} is {} {rows}",
            measure.name,
            parts.iter().map(|&at| name(at)).collect::<Vec<_>>().join(" plus ")
        ),
        &Proof::Lines { total, id } => format!(
            "{} repeats on each line of its {}, so the lines that add up to it are summed: {}",
            name(total),
            name(id),
            measure.name
        ),
    }));
    (!clauses.is_empty()).then(|| clauses.join("; ") + ".")
}

fn rows(Basis { shape, tally, .. }: Basis) -> Option<String> {
    let (totals, footer) = (tally.screen.totals.count, tally.screen.footer.count);
    let what = if shape.totals.parents { "that sum up their section" } else { "of totals" };
    let rows = match (totals, footer) {
        (0, 0) => return None,
        (1, 0) => return Some("One total row is left out.".into()),
        (0, 1) => return Some("The row that closes the table is left out.".into()),
        (_, 0) => format!("{} rows {what}", count(totals)),
        _ => format!("{} rows of totals and footers", count(totals + footer)),
    };
    Some(format!("{rows} are left out."))
}

fn labels(Basis { tally, .. }: Basis) -> Option<String> {
    let text = "A label stands only on the first row of its group, and holds for the rows below it.";
    (tally.screen.labels_from_above.count > 0).then(|| text.into())
}

fn parts(report: &Report, Basis { study, shape, .. }: Basis) -> Option<String> {
    let what = if study.source.file_names().len() == report.parts.len() { "files" } else { "sheets" };
    let dated = if matches!(shape.dating, Some(Dating::Parts(_))) { ", dated by their names" } else { "" };
    (!report.parts.is_empty())
        .then(|| format!("{} {what} share a header and are one table{dated}.", report.parts.len()))
}

#[test]
fn only_a_fall_to_nothing_is_a_hundred_percent() {
    assert_eq!([-1.0, -0.996, -0.994, 0.996].map(whole_percent), ["100%", "over 99%", "99%", "100%"]);
}
