//! The headline, the breakdown and the findings as plain text.

use super::format::{clip, count};
use super::view::View;
use crate::Report;

impl Report {
    /// A summary for a terminal.
    pub fn summary(&self) -> String {
        let view = View::new(self);
        let mut out = vec![self.file_name.clone(), String::new()];
        for warning in &self.warnings {
            out.extend([format!("Warning: {warning}"), String::new()]);
        }
        let note = |note: &str| if note.is_empty() { String::new() } else { format!("  ({note})") };
        out.extend(view.cards.iter().map(|card| format!("{}  {}{}", card.label, card.value, note(&card.note))));

        if let Some(group_by) = &self.group_by {
            let mut table = vec![[group_by.as_str(), "Rows", view.subject(), "Average", "Share"].map(String::from)];
            table.extend(view.lines.iter().map(|line| {
                let (sum, average) = (view.figure(line.figures.sum), view.figure(line.figures.average()));
                [line.label.clone(), count(line.figures.count), sum, average, line.share.clone()]
            }));
            table.iter_mut().for_each(|row| row[0] = clip(row[0].as_bytes(), 40));
            let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            let shown: &[usize] = if self.measure.is_some() { &[1, 2, 3, 4] } else { &[1, 4] };
            out.push(String::new());
            out.extend(table.iter().map(|row| {
                let figures: String = shown.iter().map(|&at| format!("  {:>1$}", row[at], width(at))).collect();
                format!("{:2$}{}", row[0], figures, width(0))
            }));
        }
        if !self.checks.is_empty() {
            out.extend([String::new(), "Things to check".into()]);
        }
        for check in &self.checks {
            let lines: Vec<_> = check.examples.iter().map(|example| example.line.to_string()).collect();
            let more = if check.count > lines.len() as u64 {
                format!(", … {} in all", count(check.count))
            } else {
                String::new()
            };
            let places = if lines.is_empty() { more } else { format!("line {}{more}", lines.join(", ")) };
            out.push(format!("- {}{}", check.text, note(&places)));
        }
        let reading: Vec<_> = view.reading().iter().map(|(name, value)| format!("{name}: {value}")).collect();
        out.extend([String::new(), reading.join(" · ")]);
        // Control characters from the file must not reach the terminal.
        out.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
    }
}
