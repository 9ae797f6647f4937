//! Puts into words what was doubtful, left out or odd. What may change the headline also goes at the top.

use crate::format::{count, plural};
use crate::plan::names::Sense;
use crate::plan::{Hints, Kind, Plan, Planner};
use crate::read::Quirk;
use crate::tally::{Found, Tally};
use crate::value::{DateOrder, Mark, number};
use crate::{Alternative, Check, Options, Report};

pub fn add(report: &mut Report, tally: &Tally, plan: &Plan, planner: &Planner, options: &Options) {
    let mut findings = Findings { report, tally, plan, planner, options, hints: planner.hints(&tally.columns) };
    findings.header();
    let others = (0..plan.kinds.len()).filter(|&at| ![plan.measure, plan.date].contains(&Some(at)));
    plan.measure.into_iter().chain(plan.date).for_each(|at| findings.column(at, true));
    findings.rows();
    others.for_each(|at| findings.column(at, false));
    findings.context();
}

struct Findings<'a> {
    report: &'a mut Report,
    tally: &'a Tally,
    plan: &'a Plan,
    planner: &'a Planner<'a>,
    options: &'a Options,
    hints: Hints,
}

impl Findings<'_> {
    /// Lists something that was found, and with `top` also warns of it.
    fn found(&mut self, top: bool, found: &Found, text: &str) {
        if found.count == 0 {
            return;
        } else if top {
            let lines: Vec<_> = found.examples.iter().take(3).map(|example| example.line.to_string()).collect();
            let more = found.count - lines.len() as u64;
            let more = if more > 0 { format!(" and {} more", count(more)) } else { String::new() };
            let noun = if found.count == 1 { "line" } else { "lines" };
            self.report.warnings.push(format!("{text} See {noun} {}{more}.", lines.join(", ")));
        }
        self.report.checks.push(Check { text: text.into(), count: found.count, examples: found.examples.clone() });
    }

    /// Says something that belongs to no line.
    fn say(&mut self, top: bool, text: String) {
        if top {
            self.report.warnings.push(text);
        } else {
            self.report.checks.push(Check { text, count: 0, examples: Vec::new() });
        }
    }

    fn offer(&mut self, label: String, change: impl FnOnce(&mut Options)) {
        let mut options = self.options.clone();
        change(&mut options);
        self.report.alternatives.push(Alternative { label, options });
    }

    fn header(&mut self) {
        let layout = self.planner.layout;
        if layout.short_header {
            self.say(
                true,
                "Most rows have more cells than the header has names, so the names may be over the wrong columns."
                    .into(),
            );
        }
        if self.options.header_line.is_some() {
            return;
        } else if layout.header_line == 0 {
            let line = layout.first_line;
            self.say(
                true,
                format!(
                    "No header was found: line {line} looks like data, so it is counted and the columns are numbered."
                ),
            );
            self.offer(format!("Read line {line} as the header"), |options| options.header_line = Some(line));
        }
        if let Some(line) = layout.data_above {
            let header = layout.header_line;
            self.say(
                true,
                format!("Line {line} holds values but stands above the header on line {header}, so it is not counted."),
            );
        }
    }

    fn column(&mut self, at: usize, chosen: bool) {
        let (column, name) = (&self.tally.columns[at], &self.planner.layout.names[at]);
        match self.plan.kinds[at] {
            Kind::Text => {
                let currencies = column.counter.distinct();
                if self.planner.names[at].has(Sense::Currency) && currencies > 1 && self.plan.measure.is_some() {
                    self.say(true, format!("“{name}” names {currencies} currencies. The amounts may be mixed; they are summed without conversion."));
                }
            }
            Kind::Number(mark) => {
                let reads = |mark| {
                    if mark == Mark::Point {
                        "1,250 is 1250 and 1.250 is 1.25"
                    } else {
                        "1.250 is 1250 and 1,250 is 1.25"
                    }
                };
                let open = self.planner.mark(column, &self.hints).1;
                let mixed = column.seen.mark_misses[mark as usize] > 0;
                if open.is_some() && !mixed {
                    self.say(chosen, format!("The numbers in “{name}” are ambiguous: each fits a decimal point and a decimal comma. They were read with a decimal {}, so {}.", mark.name(), reads(mark)));
                }
                if chosen && (open.is_some() || mixed) {
                    let other = Mark::ALL[1 - mark as usize].name();
                    self.offer(format!("Read with a decimal {other}"), |options| options.decimal = Some(other.into()));
                }
                if column.seen.marked > 0 && (chosen || self.report.reading.decimal.is_none()) {
                    self.report.reading.decimal = Some(mark.name().into());
                }
                let style = if mixed { format!(" with a decimal {}", mark.name()) } else { String::new() };
                let fate = if chosen {
                    "Their rows are counted, but they are not in the sums."
                } else {
                    "They are not in its range or mean."
                };
                self.found(chosen, &column.misfits, &format!("Some values in “{name}” are not numbers{style}. {fate}"));
                if column.seen.first_with_unit.count > 1 {
                    let units: Vec<_> = column.seen.units().map(number::unit_name).collect();
                    let what = if column.seen.units().all(number::is_currency) { "currencies" } else { "units" };
                    let text = format!(
                        "“{name}” has mixed {what} ({}). They are taken as plain numbers, without conversion.",
                        units.join(", ")
                    );
                    self.found(chosen, &column.seen.first_with_unit, &text);
                }
                self.found(
                    chosen,
                    &column.seen.ledger,
                    &format!("“{name}” has CR or DR marks. CR was read as positive and DR as negative."),
                );
                self.found(
                    false,
                    &column.absent,
                    &format!("Some rows have no value in “{name}”. They are counted, but are not in the averages."),
                );
            }
            Kind::Date { order, numbers } => {
                let mut others = self.planner.order(column, &self.hints).1;
                if !others.is_empty() {
                    let rest: Vec<_> = others.iter().map(|other| other.in_words()).collect();
                    let (used, rest) = (order.in_words(), rest.join(" or "));
                    self.say(
                        chosen,
                        format!(
                            "The dates in “{name}” are ambiguous. They were read {used}, but each also fits {rest}."
                        ),
                    );
                }
                let fitting = |order| column.seen.by_order[order as usize].count;
                let mixed = column.seen.ordered > fitting(order);
                if mixed && others.is_empty() {
                    others.extend(DateOrder::ALL.into_iter().filter(|&other| other != order && fitting(other) > 0));
                }
                for other in others.into_iter().filter(|_| chosen) {
                    self.offer(format!("Read dates {}", other.in_words()), |options| {
                        options.date_order = Some(other.name().into())
                    });
                }
                if column.seen.ordered > 0 && (chosen || self.report.reading.date_order.is_none()) {
                    self.report.reading.date_order = Some(order.name().into());
                }
                if numbers {
                    self.say(false, format!("The numbers in “{name}” were read as dates, such as spreadsheet serials, 20240131 or Unix time."));
                }
                let style = if mixed { format!(" when read {}", order.in_words()) } else { String::new() };
                let fate = if chosen { " Their rows are in the total, but not in the trend." } else { "" };
                self.found(chosen, &column.misfits, &format!("Some values in “{name}” are not dates{style}.{fate}"));
                self.found(
                    false,
                    &column.absent,
                    &format!("Some rows have no date in “{name}”. They are in the total, but not in the trend."),
                );
            }
        }
    }

    fn rows(&mut self) {
        let (screen, totals, nothing) = (&self.tally.screen, &self.tally.totals, Found::default());
        let is_text = self.report.sheets.is_empty();
        let long = if is_text {
            "Some rows have more cells than the header. They are counted without the extra cells, and their values may be in the wrong columns."
        } else {
            "Some rows have cells to the right of the table. The rows are counted without them."
        };
        let rows = [
            (
                true,
                &totals.unmatched,
                "A row is labelled as a total or a balance, but is not the sum of the rows above it. It is counted as data, so the total may be too high.",
            ),
            (
                true,
                totals.doubtful_last().unwrap_or(&nothing),
                "The last row may be a total, but is not the sum of the rows above it. It is counted as data.",
            ),
            (
                true,
                &totals.differing,
                "A total row was left out because another column adds up, but its figure for the measure is not the sum of its rows.",
            ),
            (
                true,
                &totals.unlabelled,
                "A row with no label for a total equals the sum of the rows above it, so it was left out as one.",
            ),
            (
                true,
                &totals.bare,
                "A row that has little but a name equals the sum of the rows above it, so it may be a subtotal. It is counted as data, so the total may be too high.",
            ),
            (
                true,
                &screen.further_tables,
                "The header is repeated under a heading, so the file may hold several tables. They are added together.",
            ),
            (is_text, &screen.long, long),
            (
                true,
                screen.quirk(Quirk::OpenQuote),
                "A quotation mark is never closed. It was read as an ordinary character.",
            ),
            (
                true,
                screen.quirk(Quirk::QuotedRows),
                "A quoted cell runs over lines that look like rows. They were read as part of that cell.",
            ),
            (
                false,
                &screen.padded,
                "Some rows have extra separators. They are counted, but their values may be in the wrong columns.",
            ),
            (
                false,
                &screen.short,
                "Some rows have fewer cells than the header. They are counted, with the missing cells blank.",
            ),
            (false, &totals.left_out, "Total rows were left out, so that nothing is counted twice."),
            (false, &screen.above_header, "Lines above the table were left out."),
            (false, &screen.units, "A row of units under the header was left out."),
            (false, &screen.repeated_headers, "Repeats of the header were left out."),
            (false, &screen.notes, "Headings and notes were left out."),
            (false, &screen.blank, "Blank rows inside the table were skipped."),
            (
                false,
                screen.quirk(Quirk::Rounded),
                "Some numbers are stored with more than 15 digits. They were rounded to the 15 that Excel shows.",
            ),
        ];
        rows.into_iter().for_each(|(top, found, text)| self.found(top, found, text));
    }

    fn context(&mut self) {
        let guessed = self.options.encoding.as_deref().is_none_or(str::is_empty);
        if let Some(name) = self.report.reading.encoding.as_ref().filter(|name| guessed && !name.starts_with("utf-")) {
            let text = format!(
                "The file is not Unicode, and was read as {name}. If letters look wrong, choose another encoding."
            );
            self.say(false, text);
        }
        let others = self.report.sheets.iter().filter(|&sheet| Some(sheet) != self.report.reading.sheet.as_ref());
        let others: Vec<_> = others.map(|sheet| format!("“{sheet}”")).collect();
        if !others.is_empty() {
            let text = format!(
                "The workbook has {} that this report does not cover: {}.",
                plural(others.len() as u64, "other sheet"),
                others.join(", ")
            );
            self.say(false, text);
        }
    }
}
