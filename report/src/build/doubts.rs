//! Findings about the measure: readings that are suspected and not proven, currencies, and cancelled rows.

use super::breakdowns::Keyed;
use super::{Basis, Notes};
use crate::format::{list, plural, quoted};
use crate::shape::{Doubt, Formula, Key, Proof, Role, is_cancelled};
use crate::tally::Sum;
use crate::{Decimal, Summary, shape};

pub fn add(notes: &mut Notes) {
    let Basis { shape, tally, .. } = notes.basis;
    currencies(notes);
    shape.doubts.iter().for_each(|doubt| suspected(notes, doubt));
    balance(notes);
    cancelled(notes);
    if tally.forgot_ids {
        notes
            .warn("There are too many ids to remember, so one whose rows lie far apart may have counted twice.".into());
    }
    ways_back(notes);
}

fn currencies(notes: &mut Notes) {
    let Basis { study, shape, scale, .. } = notes.basis;
    let Some(key) = shape.currency.filter(|_| !scale.currencies.is_empty()) else { return };
    let (how_many, names) = (scale.currencies.len(), list(scale.currencies.iter().cloned()));
    notes.warn(format!(
        "The amounts are in {how_many} currencies ({names}). Each has its own total, and there is none for all of them."
    ));
    let Some(keyed) = Keyed::new(notes.basis, key) else { return };
    let mut ids: Vec<u32> = keyed.ids().collect();
    ids.sort_by_key(|&id| std::cmp::Reverse(keyed.sum(id).count));
    for currency in ids.into_iter().take(6).map(|id| keyed.name(id)) {
        let condition = format!("{}={currency}", study.key_name(key));
        notes.offer(true, format!("Only {currency}"), |options| {
            options.conditions.retain(|other| !other.starts_with(&format!("{}=", study.key_name(key))));
            options.conditions.push(condition);
        });
    }
    notes.offer(false, "Add the currencies as plain numbers".into(), |options| options.currencies = Some("add".into()));
}

fn suspected(notes: &mut Notes, doubt: &Doubt) {
    let study = notes.basis.study;
    let (name, measure) = (|at: usize| study.name(at), quoted(notes.report.measure.clone().unwrap_or_default()));
    let automatic = |notes: &mut Notes, label: &str| {
        if study.wishes.names_measure() {
            notes.offer(true, label.into(), |options| options.measure = None);
        }
    };
    match *doubt {
        Doubt::WhichIsOut(a, b) => {
            let (first, second) = (quoted(name(a)), quoted(name(b)));
            notes.warn(format!("{first} and {second} are never both filled, so they may be money in and money out. Nothing says which is which, and only {first} is summed."));
            for (money_in, money_out) in [(name(a), name(b)), (name(b), name(a))] {
                notes.offer(true, format!("{money_in} less {money_out}"), |options| {
                    options.measure = Some(format!("{money_in} - {money_out}"))
                });
            }
        }
        Doubt::Unsigned { by } => {
            notes.warn(format!(
                "{} tells money in from money out, but {measure} has no signs and is summed as it stands.",
                quoted(name(by))
            ));
            automatic(notes, "Take money out from money in");
            if notes.basis.shape.kinds[by] == shape::Kind::Text {
                notes.offer(true, format!("Break down by {}", name(by)), |options| {
                    options.group_by = vec![name(by).into()]
                });
            }
        }
        Doubt::FirstSign(line) => {
            let mut found = shape::Found::default();
            found.note(line, String::new);
            notes.found(true, &found, "No balance comes before the oldest row, so nothing shows whether it is money in or out. It was taken to go the way of most rows.");
        }
        Doubt::RepeatsPer(id) => {
            notes.warn(format!("{measure} is the same on all rows of each {}. It is counted on every row, so the total may be too high.", quoted(name(id))));
            notes.offer(true, format!("Count it once for each {}", name(id)), |options| {
                options.once_per = Some(name(id).into())
            });
        }
        Doubt::NotForSumming(_, Role::Repeated) => {
            notes.warn(format!("{measure} is an order's total, which stands on each of its lines. It is counted on every row, so the total is too high."));
            automatic(notes, "Count each order once");
        }
        Doubt::NotForSumming(_, role) => {
            let what = match role {
                Role::Balance => "a running balance",
                Role::Price => "a price for one unit",
                _ => "a score, a rate or a reading",
            };
            notes.warn(format!("{measure} looks like {what}, so its sum may mean nothing."));
            notes.offer(true, "Show its average".into(), |options| {
                options.summary = Some(Summary::Average.name().into())
            });
        }
        Doubt::Scenarios(by) => {
            notes.warn(format!("{} marks rows as budget or actual, and they are summed together.", quoted(name(by))));
            automatic(notes, "Set the actual beside the budget");
        }
        Doubt::Cumulative => {
            notes.warn("No row falls from one period to the next, so the figures may be running totals. They are added up, so the total may be far too high.".into());
            if let Some(&last) = notes.basis.shape.measured().last() {
                notes.offer(true, format!("Only {}", name(last)), |options| options.measure = Some(name(last).into()));
            }
        }
        Doubt::Alike(ref columns) => alike(notes, columns),
        Doubt::Unmultiplied(quantity, price) => {
            let product = format!("{} * {}", name(quantity), name(price));
            let (quantity, price) = (quoted(name(quantity)), quoted(name(price)));
            notes.warn(format!("{quantity} and {price} may be a quantity and a unit price. They are not multiplied, so the headline may not be the amount."));
            notes.offer(true, format!("Multiply {quantity} by {price}"), |options| options.measure = Some(product));
        }
    }
}

fn alike(notes: &mut Notes, columns: &[usize]) {
    let Basis { study, shape, tally, scale } = notes.basis;
    let (first, last) = (quoted(study.name(columns[0])), quoted(study.name(columns[columns.len() - 1])));
    let what = format!("The {} columns from {first} to {last} look alike, and may be periods.", columns.len());
    if shape.measured() == columns {
        return notes.warn(format!("{what} They are added up, but their names give no dates for a trend."));
    }
    let together = columns.iter().try_fold(Decimal::default(), |all, &at| all.checked_add(tally.columns[at].sum?));
    let together = together.filter(|_| scale.has_total);
    let together = together.map(|sum| format!(" Together they come to {}.", notes.report.amount(sum)));
    let counted = match shape.measured()[..] {
        [first, .., last] => format!("{} to {} are", quoted(study.name(first)), quoted(study.name(last))),
        _ => format!("{} is", quoted(notes.report.measure.clone().unwrap_or_default())),
    };
    notes.warn(format!("{what} Only {counted} in the total.{}", together.unwrap_or_default()));
}

fn balance(notes: &mut Notes) {
    let Basis { study, shape, tally, scale } = notes.basis;
    let Some(&Proof::Balance(column)) = shape.measure.as_ref().and_then(|measure| measure.proof.as_ref()) else {
        return;
    };
    let (name, broke) = (quoted(study.name(column)), tally.evidence.agreement.broke);
    if notes.report.balance.is_some() || notes.report.filter.is_some() || !scale.has_total {
        // The ends agree, so rows are only out of order.
    } else if broke > 0 {
        notes.warn(format!(
            "{name} does not move by the amount on {}, so rows may be missing, out of order or of several accounts.",
            plural(broke, "row")
        ));
    } else if shape.parts.len() > 1 && notes.report.statement {
        notes.warn(format!("{name} does not carry on from one file or sheet to the next, so rows may be missing or of several accounts."));
    }
}

/// Rows that did not happen are counted like any other, since only the user knows whether they belong.
fn cancelled(notes: &mut Notes) {
    let Basis { study, shape, scale, .. } = notes.basis;
    let Some(column) = shape.status.filter(|&at| !study.wishes.filters_by(Key::Column(at))) else { return };
    let Some(keyed) = Keyed::new(notes.basis, Key::Column(column)).filter(|_| shape.summary == Summary::Sum) else {
        return;
    };
    // A refund that is entered with the other sign corrects the total already.
    let adds_to_total = |sum: Sum| {
        shape.measure.is_none() || (!sum.sum.is_zero() && sum.sum.is_negative() == scale.net.sum.is_negative())
    };
    let is_status = study.names[column].says("status state");
    let marked = |&id: &u32| {
        is_cancelled(&study.names[column], &keyed.name(id))
            && if notes.report.statement { is_status } else { adds_to_total(keyed.sum(id)) }
    };
    let ids: Vec<u32> = keyed.ids().filter(marked).collect();
    let mut all = Sum::default();
    if !ids.iter().all(|&id| all.add(&keyed.sum(id))) || all.count == 0 || all.count == scale.net.count {
        return;
    }
    let (name, values) = (study.name(column), ids.iter().map(|&id| keyed.name(id)).collect::<Vec<_>>());
    let worth =
        scale.figures(&all, None).sum.map(|sum| format!(", worth {},", notes.report.amount(sum))).unwrap_or_default();
    let (rows, marks) = (plural(all.count.into(), "row"), values.iter().map(quoted).collect::<Vec<_>>().join(" or "));
    let (has, they) = if all.count == 1 { ("has", "It is") } else { ("have", "They are") };
    notes.warn(format!("{rows}{worth} {has} {marks} under {name}. {they} counted."));
    notes.offer(true, format!("Leave out {}", list(values.iter().map(quoted))), |options| {
        options.conditions.extend(values.iter().map(|value| format!("{name}!={value}")));
    });
}

/// Each reading of the columns can be turned off, by naming a column.
fn ways_back(notes: &mut Notes) {
    let Basis { study, shape, .. } = notes.basis;
    let Some(measure) = shape.measure.as_ref().filter(|_| !study.wishes.names_measure()) else { return };
    let columns = match (&measure.formula, &measure.proof) {
        (_, &Some(Proof::Lines { total, .. })) => vec![total],
        (Formula::Column(_), _)
            if measure.scenario.is_none() && (shape.summary == Summary::Sum || study.overrides.summary.is_some()) =>
        {
            Vec::new()
        }
        (Formula::OncePer { .. }, _) => {
            return notes.offer(false, "Count it on every row".into(), |options| options.once_per = None);
        }
        (Formula::Periods { columns, .. }, _) => columns.iter().rev().take(1).map(|column| column.0).collect(),
        (Formula::Across(columns), _) => vec![columns[0], columns[columns.len() - 1]],
        (formula, _) => formula.columns(),
    };
    for name in columns.into_iter().map(|at| study.name(at)) {
        notes.offer(false, format!("Sum {name} as it stands"), |options| options.measure = Some(name.into()));
    }
}
