//! Where findings go: a warning at the top for what may change the headline, and a line under "Things to check".

use super::Basis;
use crate::format::count;
use crate::shape::{Found, line_of, part_of};
use crate::{Alternative, Check, Example, Options, Report};

pub struct Notes<'a> {
    pub report: &'a mut Report,
    pub basis: Basis<'a>,
}

impl Basis<'_> {
    /// A row's file or sheet, where there are several, and its line there.
    pub fn place(self, line: u64) -> (Option<String>, u64) {
        ((self.shape.parts.len() > 1).then(|| self.study.source.parts[part_of(line)].name.clone()), line_of(line))
    }
}

impl Notes<'_> {
    /// Lists something that was found, and with `top` also warns of it.
    pub fn found(&mut self, top: bool, found: &Found, text: &str) {
        if found.count == 0 {
            return;
        }
        let example = |(line, text): &(u64, String)| {
            let (part, line) = self.basis.place(*line);
            Example { part, line, text: text.clone() }
        };
        let examples: Vec<Example> = found.examples.iter().map(example).collect();
        if top {
            let lines: Vec<String> = examples.iter().take(3).map(Example::place).collect();
            let more = found.count - lines.len() as u64;
            let more = if more > 0 { format!(" and {} more", count(more)) } else { String::new() };
            let noun = if found.count == 1 { "line" } else { "lines" };
            self.warn(format!("{text} See {noun} {}{more}.", lines.join(", ")));
        }
        self.report.checks.push(Check { text: text.into(), count: found.count, examples });
    }

    pub fn warn(&mut self, text: String) {
        self.report.warnings.push(text);
    }

    /// Says something that belongs to no line.
    pub fn say(&mut self, top: bool, text: String) {
        if top { self.warn(text) } else { self.report.checks.push(Check { text, count: 0, examples: Vec::new() }) }
    }

    /// Offers another reading, which with `doubt` answers a warning.
    pub fn offer(&mut self, doubt: bool, label: String, change: impl FnOnce(&mut Options)) {
        let mut options = self.basis.study.options.clone();
        change(&mut options);
        if self.report.alternatives.iter().all(|other| other.options != options) {
            self.report.alternatives.push(Alternative { label, doubt, options });
        }
    }
}
