//! A profit and loss account, whose lines are differences of others, so that no sum of its column means anything.

use super::{PROVEN, Table};
use crate::shape::clues::Label;

const MOST_LINES: usize = 500;

/// The lines that equal an earlier result less the lines between, if together they are no chance.
pub fn differences(table: &Table) -> Vec<usize> {
    let entries = table.entries;
    if entries.len() > MOST_LINES || entries.iter().filter(|entry| entry.clues.dated).count() * 2 > entries.len() {
        return Vec::new();
    }
    let value = |at: usize| entries[at].sum(0);
    // The totals and the differences so far. Round ones may not have been proven on their own.
    let (mut results, mut differences, mut weight) = (Vec::<usize>::new(), Vec::new(), 0.0);
    for at in 1..entries.len() {
        let lines = |from: usize| table.counted(from..at).filter(|line| !results.contains(line)).map(value);
        let is_less = |&result: &usize| {
            let between: f64 = lines(result + 1).sum();
            between != 0.0 && table.equal(value(at), value(result) - between)
        };
        let (clues, since) = (entries[at].clues, results.last().map_or(0, |last| last + 1));
        let digits = table.digits(value(at)).min(3.0);
        if table.left_out[at] {
            results.push(at);
        } else if let Some(result) = results.iter().rev().take(3).copied().chain([0]).find(is_less) {
            let evidence = [
                (table.left_out[result], 3.0),
                (clues.label > Label::None, 4.5),
                (clues.sparse, 1.0),
                (at + 1 == entries.len(), 1.5),
            ];
            weight += digits + evidence.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum::<f64>();
            differences.push(at);
            results.push(at);
        } else if lines(since).nth(1).is_some() && table.equal(value(at), lines(since).sum()) {
            weight += digits;
            results.push(at);
        }
    }
    // The longer the table, the more lines agree by chance. An account ends with its result.
    let ends_in_one = differences.last().is_some_and(|&last| last + 3 >= entries.len());
    if ends_in_one && weight >= PROVEN + (entries.len() as f64 / 10.0).log10().max(0.0) * 2.0 {
        differences
    } else {
        Vec::new()
    }
}
