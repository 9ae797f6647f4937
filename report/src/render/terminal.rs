//! The headline, the breakdowns and the findings as plain text.

use super::table::Table;
use super::view::{Shown, View};
use crate::format::{clip, count};
use crate::{Example, Options, Report};

impl Report {
    /// A summary for a terminal.
    pub fn summary(&self) -> String {
        let view = View::new(self, "");
        let note = |note: &str| if note.is_empty() { String::new() } else { format!("  ({note})") };
        let mut blocks = vec![[self.heading().to_string()].into_iter().chain(view.scope()).collect()];
        blocks.extend(self.warnings.iter().map(|warning| vec![format!("Warning: {warning}")]));
        let remedies = self.alternatives.iter().filter(|other| other.doubt);
        blocks.push(remedies.map(|other| format!("{}: {}", other.label, flags(&other.options))).collect());
        blocks.push(self.sentences.clone());
        let cards = view.cards.iter().map(|card| format!("{}  {}{}", card.label, card.value, note(&card.note)));
        blocks.push(cards.chain(self.taken_as.iter().cloned()).collect());
        blocks.push(
            self.column_totals()
                .iter()
                .map(|(name, sum)| format!("Total of {name}  {}", view.number(sum)))
                .take(20)
                .collect(),
        );
        blocks.extend(view.movers.iter().take(1).chain(&self.part_table()).map(|table| self.table(table)));
        blocks.extend(view.breakdowns.iter().map(breakdown));

        let checks = self.checks.iter().map(|check| {
            let lines: Vec<_> = check.examples.iter().map(Example::place).collect();
            let more = if check.count > lines.len() as u64 {
                format!(", … {} in all", count(check.count))
            } else {
                String::new()
            };
            let places = if lines.is_empty() { more } else { format!("line {}{more}", lines.join(", ")) };
            format!("- {}{}", check.text, note(&places))
        });
        blocks.push(self.checks.first().map(|_| "Things to check".into()).into_iter().chain(checks).collect());
        let reading: Vec<_> = view.reading().iter().map(|(name, value)| format!("{name}: {value}")).collect();
        blocks.push(vec![reading.join(" · ")]);
        blocks.retain(|block| !block.is_empty());
        // Control characters from the file must not reach the terminal.
        blocks.join(&String::new()).iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
    }

    fn table(&self, table: &Table) -> Vec<String> {
        let headings = table.headings.iter().map(|heading| heading.0.clone()).collect();
        let rows = table.rows.iter().map(|row| row.iter().map(|cell| cell.show(self)).collect());
        let texts = table.headings.iter().filter(|heading| heading.1).count();
        [table.title.clone()].into_iter().chain(aligned([headings].into_iter().chain(rows).collect(), texts)).collect()
    }
}

fn breakdown(shown: &Shown) -> Vec<String> {
    let headings = [shown.column.clone()].into_iter().chain(shown.headings.iter().cloned()).collect();
    let rows = shown.rows.iter().map(|row| [row.label.clone()].into_iter().chain(row.cells.iter().cloned()).collect());
    aligned([headings].into_iter().chain(rows).collect(), 1)
}

/// The first `texts` columns stand to the left, and the figures to the right.
fn aligned(mut rows: Vec<Vec<String>>, texts: usize) -> Vec<String> {
    rows.iter_mut().flat_map(|row| &mut row[..texts]).for_each(|text| *text = clip(text.as_bytes(), 40));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match width(column) {
        width if column < texts => format!("{text:width$}"),
        width => format!("{text:>width$}"),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ")).collect()
}

/// Options as the command line takes them.
fn flags(options: &Options) -> String {
    let flag = |(name, value): (String, String)| {
        let is_plain = value.chars().all(|letter| letter.is_alphanumeric() || "=-_.".contains(letter));
        let value = if is_plain { value } else { format!("'{}'", value.replace('\'', r"'\''")) };
        format!("--{} {value}", name.replace('_', "-"))
    };
    let flags: Vec<String> = options.pairs().into_iter().map(flag).collect();
    if flags.is_empty() { "no options".into() } else { flags.join(" ") }
}
