//! The breakdown's groups in order, and those that look like one group spelled twice.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use crate::options::fold;
use crate::tally::{Found, Sum, Summary};
use crate::{Check, Figures, Group, Report, format};

/// `None` if a sum overflows.
pub fn add(report: &mut Report, summary: Summary, figures: impl Fn(&Sum) -> Figures) -> Option<()> {
    let (keys, sums) = summary.into_groups();
    let hasher = foldhash::quality::FixedState::default();
    let mut groups: Vec<_> = sums
        .into_iter()
        .map(|group| {
            let key = format::clip(group.key(&keys), usize::MAX);
            (hasher.hash_one(fold(&key).replace(' ', "")), key, group.first_line, group.sum)
        })
        .collect();
    drop(keys);

    // An accent may be one character or two. Both are the same text, so those groups are one.
    groups.sort_unstable_by(|a, b| (a.0, &a.1, a.2).cmp(&(b.0, &b.1, b.2)));
    let mut fits = true;
    groups.dedup_by(|later, first| {
        let same = later.1 == first.1;
        fits &= !same || first.3.add(&later.3).is_some();
        same
    });

    let mut alike: Vec<_> = groups.chunk_by(|a, b| a.0 == b.0).filter(|set| set.len() > 1).collect();
    let second_line = |set: &[(_, _, u64, _)]| set.iter().map(|group| group.2).max().unwrap_or(0);
    alike.sort_unstable_by_key(|set| second_line(set));
    let mut found = Found::default();
    for set in alike {
        let spelling = |group: &(_, String, _, _)| format!("“{}”", format::clip(group.1.as_bytes(), 60));
        found.note(second_line(set), || set.iter().take(4).map(spelling).collect::<Vec<_>>().join(" and "));
    }
    if found.count > 0 {
        let text = "Some groups differ only in case or spacing. They are shown apart.".into();
        report.checks.push(Check { text, count: found.count, examples: found.examples });
    }

    let garbled = |text: &String| text.contains(char::REPLACEMENT_CHARACTER);
    if groups.iter().any(|group| garbled(&group.1)) || report.columns.iter().any(|column| garbled(&column.name)) {
        report.warnings.push("Some characters could not be read and show as “\u{fffd}”. Try another encoding.".into());
    }
    report.blank_group = groups.iter().find(|group| group.1.is_empty()).map(|group| figures(&group.3));
    groups.retain(|group| !group.1.is_empty());
    groups.sort_unstable_by(|a, b| (Reverse((a.3.sum, a.3.count)), &a.1).cmp(&(Reverse((b.3.sum, b.3.count)), &b.1)));
    report.groups = groups.into_iter().map(|(_, key, _, sum)| Group { key, figures: figures(&sum) }).collect();
    let overlaps = |group: &&Group| fold(&group.key) == "world" || fold(&group.key).ends_with(" total");
    if let Some(group) = report.groups.iter().take(3).find(overlaps) {
        let key = &group.key;
        report.warnings.push(format!(
            "“{key}” looks like a sum of other groups. It is counted like any group, so the total may be too high."
        ));
    }
    fits.then_some(())
}
