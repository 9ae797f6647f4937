//! Findings about rows: the header, totals, repeats, other tables and other sheets.

use super::{Basis, Notes};
use crate::ALL_SHEETS;
use crate::format::{list, plural, quoted};
use crate::options::given;
use crate::shape::names::{COST, Name, REVENUE};
use crate::shape::{Found, RowDoubt, line_of};

pub fn add(notes: &mut Notes) {
    header(notes);
    totals(notes);
    repeats(notes);
    screened(notes);
    sheets(notes);
    let guessed = given(&notes.basis.study.options.encoding).is_none();
    if let Some(name) = notes.report.reading.encoding.clone().filter(|name| guessed && !name.starts_with("utf-")) {
        notes.say(
            false,
            format!("The file is not Unicode, and was read as {name}. If letters look wrong, choose another encoding."),
        );
    }
}

fn header(notes: &mut Notes) {
    let (layout, options) = (notes.basis.study.layout, notes.basis.study.options);
    if layout.short_header {
        notes.warn(
            "Most rows have more cells than the header has names, so the names may be over the wrong columns.".into(),
        );
    }
    if options.header_line.is_some() {
        return;
    } else if layout.header_line == 0 {
        let line = layout.first_line;
        notes.warn(format!(
            "No header was found: line {line} looks like data, so it is counted and the columns are numbered."
        ));
        notes.offer(true, format!("Read line {line} as the header"), |options| options.header_line = Some(line));
    }
    if let Some(line) = layout.data_above {
        notes.warn(format!(
            "Line {line} holds values but stands above the header on line {}, so it is not counted.",
            layout.header_line
        ));
    }
}

fn totals(notes: &mut Notes) {
    let Basis { shape, tally, .. } = notes.basis;
    let found = |lines: &mut dyn Iterator<Item = u64>| {
        let mut found = Found::default();
        lines.for_each(|line| found.note(line, || tally.screen.doubted.get(&line).cloned().unwrap_or_default()));
        found
    };
    let text = "Some lines are worked out from others, as in a profit and loss account, so no sum of them means anything. Each line is shown on its own.";
    notes.found(true, &found(&mut shape.totals.worked_out.iter().copied()), text);

    let doubts = [
        (
            RowDoubt::Unmatched,
            "A row is labelled as a total, but is not the sum of the rows above it. It is counted as data, so the total may be too high.",
            Some(("Leave out the doubtful totals", "suspected")),
        ),
        (
            RowDoubt::Suspected,
            "A row equals the sum of the rows next to it, so it may be a subtotal. It is counted as data, so the total may be too high.",
            Some(("Leave out the doubtful totals", "suspected")),
        ),
        (
            RowDoubt::Differs,
            "A total row was left out because another column adds up, but its figure for the measure is not the sum of its rows.",
            None,
        ),
        (
            RowDoubt::AfterTotal,
            "Rows that look like data follow the table's total. They were left out.",
            Some(("Count the rows after the total", "continue")),
        ),
        (
            RowDoubt::MoreData,
            "More rows follow a total of all rows above it. They are counted, so the total may be of two tables.",
            None,
        ),
    ];
    for (kind, text, remedy) in doubts {
        let found = found(&mut shape.totals.doubts.iter().filter(|doubt| doubt.1 == kind).map(|doubt| doubt.0));
        notes.found(true, &found, text);
        if let Some((label, totals)) = remedy.filter(|_| found.count > 0) {
            notes.offer(true, label.into(), |options| options.totals = Some(totals.into()));
        }
    }
    let has_total_of = |list: &str| tally.screen.totals.examples.iter().any(|(_, text)| Name::new(text).says(list));
    let has_both_sides = [(REVENUE, COST), ("assets", "liabilities")]
        .iter()
        .any(|(one, other)| has_total_of(one) && has_total_of(other));
    if has_both_sides
        && notes.report.total.is_some()
        && tally.overall.by_sign[1].values * 4 < tally.overall.by_sign[0].values
    {
        notes.warn("The table has totals for two sides of an account, such as income and expenses. Their rows are added together, so the total may mean nothing.".into());
    }
    notes.found(false, &tally.screen.totals, "Total rows were left out, so that nothing is counted twice.");
    notes.found(false, &tally.screen.footer, "The rows that close the table were left out.");
    if tally.screen.totals.count + tally.screen.footer.count > 0 || !shape.totals.worked_out.is_empty() {
        notes.offer(false, "Count every row, totals too".into(), |options| options.totals = Some("keep".into()));
    }
}

fn repeats(notes: &mut Notes) {
    let Basis { study, shape, tally, scale } = notes.basis;
    let (repeats, rows) = (&tally.repeats, notes.report.rows);
    // Where an id has several lines, two equal ones are no surprise.
    let is_unique =
        |&id: &usize| tally.columns[id].counter.distinct() * 10 >= rows.saturating_sub(repeats.estimate) * 9;
    let Some(id) = shape.id.filter(is_unique).filter(|_| repeats.found.count > 0) else { return };
    let how_many = match scale.figures(&repeats.amount, None).sum.filter(|_| scale.has_total) {
        _ if !repeats.is_exact() => format!("About {}", plural(repeats.estimate, "row")),
        Some(sum) => format!("{}, worth {},", plural(repeats.estimate, "row"), notes.report.amount(sum)),
        None => plural(repeats.estimate, "row"),
    };
    let verb = if repeats.estimate == 1 { "repeats" } else { "repeat" };
    let text = format!(
        "{how_many} {verb} an earlier row, {} and all. Repeats are counted, so the total may be too high.",
        quoted(study.name(id))
    );
    notes.found(true, &repeats.found, &text);
    if matches!(shape.formula(), Some(crate::shape::Formula::Column(_))) && scale.has_total {
        let name = study.name(id);
        notes.offer(true, format!("Count each {name} once"), |options| options.once_per = Some(name.into()));
    }
}

fn screened(notes: &mut Notes) {
    let screen = &notes.basis.tally.screen;
    let is_text = notes.report.sheets.is_empty();
    let long = if is_text {
        "Some rows have more cells than the header. They are counted without the extra cells, and their values may be in the wrong columns."
    } else {
        "Some rows have cells to the right of the table. The rows are counted without them."
    };
    let second = format!(
        "Another table stands below this one, and its {} not counted.",
        plural(screen.second_table_rows, "row") + if screen.second_table_rows == 1 { " is" } else { " are" }
    );
    let rows = [
        (screen.second_table_rows > 0, &screen.second_tables, second.as_str()),
        (
            true,
            &screen.further_tables,
            "The header is repeated under a heading, so the file may hold several tables. They are added together.",
        ),
        (is_text, &screen.long, long),
        (true, &screen.open_quotes, "A quotation mark is never closed. It was read as an ordinary character."),
        (
            true,
            &screen.quoted_rows,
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
        (false, &screen.labels_from_above, "Blank cells were given the label on the first row of their group."),
        (false, &screen.above_header, "Lines above the table were left out."),
        (false, &screen.units, "A row of units under the header was left out."),
        (false, &screen.repeated_headers, "Repeats of the header were left out."),
        (false, &screen.notes, "Headings and notes were left out."),
        (false, &screen.blank, "Blank rows inside the table were skipped."),
        (
            false,
            &screen.rounded,
            "Some numbers are stored with more than 15 digits. They were rounded to the 15 that Excel shows.",
        ),
    ];
    rows.into_iter().for_each(|(top, found, text)| notes.found(top, found, text));
    if screen.labels_from_above.count > 0 {
        notes.offer(false, "Leave the blank labels blank".into(), |options| options.blanks = Some("keep".into()));
    }
    // A header must stand among the first rows.
    let reachable = |line: &u64| notes.basis.study.source.head.rows.last().is_some_and(|last| *line < last.line);
    if let Some(line) =
        notes.basis.tally.evidence.second_table.filter(reachable).filter(|_| screen.second_table_rows > 0)
    {
        notes.offer(true, format!("Report on the table from line {line}"), |options| {
            options.header_line = Some(line_of(line))
        });
    }
}

fn sheets(notes: &mut Notes) {
    let Basis { study, shape, .. } = notes.basis;
    let source = study.source;
    let overlapping = (0..source.parts.len()).filter(|part| !shape.parts.contains(part));
    let overlapping: Vec<&String> = overlapping.filter_map(|part| source.parts[part].sheet_name.as_ref()).collect();
    let others =
        |is_table: bool| source.other_sheets.iter().filter(move |sheet| sheet.1 == is_table).map(|sheet| &sheet.0);
    let tables: Vec<&String> = overlapping.iter().copied().chain(others(true)).collect();
    if !tables.is_empty() {
        let holds = if tables.len() == 1 { "Another sheet holds a table" } else { "Other sheets hold tables" };
        notes.say(
            given(&study.options.sheet).is_none(),
            format!("{holds} that this report does not cover: {}.", list(tables.iter().map(quoted))),
        );
    }
    if !overlapping.is_empty() {
        notes.offer(true, "Add up the sheets that share this header".into(), |options| {
            options.sheet = Some(ALL_SHEETS.into())
        });
    }
    for &sheet in tables.iter().take(4).filter(|_| source.file_names().len() == 1) {
        notes.offer(true, format!("Report on {}", quoted(sheet)), |options| *options = options.for_sheet(sheet));
    }
    if let Some(first) =
        source.parts[0].sheet_name.as_ref().filter(|_| shape.parts.len() > 1 && source.file_names().len() == 1)
    {
        notes.offer(false, format!("Only the sheet {}", quoted(first)), |options| options.sheet = Some(first.clone()));
    }
    if others(false).next().is_some() {
        let sheets = plural(others(false).count() as u64, "other sheet");
        notes.say(
            false,
            format!("The workbook has {sheets} that this report does not cover: {}.", list(others(false).map(quoted))),
        );
    }
}
