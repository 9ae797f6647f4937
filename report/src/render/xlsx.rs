//! The report as a workbook.

use rust_xlsxwriter::{Chart, ChartType, Format, FormatAlign, Workbook, XlsxError};

use super::grouping::Grouping;
use super::sheet::{Heading, Sheet, chart};
use super::table::{Cell, or_empty, text};
use super::view::View;
use crate::{ColumnType, Decimal, PeriodUnit, Report, Slice, Span, Summary};

/// Rows of a breakdown that its chart shows.
const CHARTED: u32 = 15;

pub fn write(report: &Report) -> Result<Vec<u8>, XlsxError> {
    let (mut book, view, groupings) = (Workbook::new(), View::new(report, ""), Grouping::all(report));
    let first_chart = trend_chart(&view).or_else(|| Some(breakdown_chart(groupings.first()?, "Breakdown")));
    summary(&mut book, &view, first_chart)?;
    if !view.movers.is_empty() {
        let mut sheet = Sheet::new(book.add_worksheet(), report, "What changed")?;
        report.mover_tables(usize::MAX).into_iter().try_for_each(|table| sheet.table(table))?;
    }
    for (at, grouping) in groupings.iter().enumerate() {
        breakdown(&mut book, grouping, at)?;
    }
    by_period(&mut book, report, &groupings)?;
    trend(&mut book, &view)?;
    if let Some(table) = report.part_table() {
        Sheet::new(book.add_worksheet(), report, "Files and sheets")?.table(table)?;
    }
    largest(&mut book, report)?;
    checks(&mut book, report)?;
    columns(&mut book, report)?;
    book.save_to_buffer()
}

fn summary(book: &mut Workbook, view: &View, chart: Option<Chart>) -> Result<(), XlsxError> {
    const WIDTHS: [u16; 3] = [30, 22, 52];
    let report = view.report;
    let mut sheet = Sheet::new(book.add_worksheet(), report, "Summary")?;
    sheet.sheet.set_portrait().set_screen_gridlines(false);
    (0..).zip(WIDTHS).try_for_each(|(column, width)| sheet.sheet.set_column_width(column, width).map(drop))?;

    let plain = Format::new()
        .set_text_wrap()
        .set_align(FormatAlign::Top)
        .set_align(FormatAlign::Left)
        .set_indent(1)
        .set_num_format("@");
    let (muted, warning) = (plain.clone().set_font_color(0x566173), plain.clone().set_background_color(0xFFF8E6));
    // A merged cell does not grow with its text, so its height is set.
    let paragraph = |sheet: &mut Sheet, words: &str, format: &Format, size: f64| {
        let lines =
            (words.chars().count() as f64 * size / 11.0 / f64::from(WIDTHS.iter().sum::<u16>() - 4)).ceil().max(1.0);
        sheet.sheet.merge_range(sheet.row, 0, sheet.row, 2, words, &format.clone().set_font_size(size))?;
        sheet.sheet.set_row_height(sheet.row, (lines * size * 1.36 + 3.0).min(400.0))?;
        sheet.row += 1;
        Ok::<_, XlsxError>(())
    };
    paragraph(&mut sheet, report.heading(), &plain.clone().set_bold(), 16.0)?;
    view.scope().iter().try_for_each(|scope| paragraph(&mut sheet, scope, &muted, 11.0))?;
    report.warnings.iter().try_for_each(|text| paragraph(&mut sheet, &format!("Warning: {text}"), &warning, 11.0))?;
    report.sentences.iter().try_for_each(|sentence| paragraph(&mut sheet, sentence, &plain, 12.0))?;
    sheet.row += 1;
    for card in &view.cards {
        sheet.add([
            text(&card.label),
            card.cell.clone(),
            or_empty((!card.note.is_empty()).then_some(&card.note), text),
        ])?;
    }

    let totals = report.column_totals().into_iter().map(|(name, sum)| (format!("Total of {name}"), Cell::Number(sum)));
    totals.into_iter().try_for_each(|(name, cell)| sheet.add([text(name), cell]))?;
    report.taken_as.iter().try_for_each(|sentence| paragraph(&mut sheet, sentence, &muted, 10.0))?;
    sheet.row += 1;
    if let Some(chart) = chart {
        sheet.sheet.insert_chart(sheet.row, 0, &chart)?;
        sheet.row += 19;
    }
    sheet.restyle(|format| format.set_font_color(0x566173));
    view.reading().iter().try_for_each(|(name, value)| sheet.add([text(*name), text(value)]))
}

fn breakdown_chart(grouping: &Grouping, sheet: &str) -> Chart {
    let groups = grouping.breakdown.distinct + u64::from(grouping.breakdown.blank.is_some());
    let top = if groups > CHARTED.into() { format!(", top {CHARTED}") } else { String::new() };
    let values = grouping.fields().iter().position(|&field| field == grouping.main()).unwrap_or(0) as u16 + 1;
    let slices = grouping.ranked().into_iter().chain(&grouping.breakdown.blank).take(CHARTED as usize);
    let sizes: Vec<Decimal> = slices.map(|slice| grouping.size(&slice.figures).unwrap_or_default()).collect();
    chart(ChartType::Bar, &(grouping.title() + &top), sheet, &sizes, 0, values)
}

fn breakdown(book: &mut Workbook, grouping: &Grouping, at: usize) -> Result<(), XlsxError> {
    let (report, fields) = (grouping.report, grouping.fields());
    let name = if at == 0 { "Breakdown".into() } else { format!("Breakdown {}", at + 1) };
    let names: Vec<String> = fields.iter().map(|&field| grouping.heading(field)).collect();
    let first = (grouping.breakdown.column.as_str(), 32, true);
    let headings: Vec<Heading> =
        [first].into_iter().chain(names.iter().map(|name| (name.as_str(), 15, false))).collect();
    // Many groups go through a temporary file instead of memory.
    let sheet = if grouping.breakdown.distinct > 2_000 {
        book.add_worksheet_with_constant_memory()?
    } else {
        book.add_worksheet()
    };
    let mut sheet = Sheet::headed(sheet, report, &name, &headings)?;
    let cells = |slice: &Slice| {
        [text(slice.key.clone())]
            .into_iter()
            .chain(fields.iter().map(|&field| grouping.cell(field, slice)))
            .collect::<Vec<_>>()
    };
    let listed = grouping.ranked();
    if at == 0 && grouping.breakdown.distinct > listed.len() as u64 {
        grouping.every_group(true).try_for_each(|slice| sheet.add(cells(&slice)))?;
    } else {
        listed.iter().copied().chain(&grouping.other(&listed)).try_for_each(|slice| sheet.add(cells(slice)))?;
    }
    grouping.blank().iter().try_for_each(|blank| sheet.add(cells(blank)))?;
    grouping.total().iter().try_for_each(|total| sheet.add_total(cells(total)))?;
    // Under a short table the chart prints with it, and beside a long one it is seen.
    let (row, column) = if sheet.row <= 2 * CHARTED { (sheet.row + 1, 0) } else { (1, headings.len() as u16 + 1) };
    sheet.sheet.insert_chart(row, column, &breakdown_chart(grouping, &name)).map(drop)
}

/// Each breakdown's groups by month, one table below the other.
fn by_period(book: &mut Workbook, report: &Report, groupings: &[Grouping]) -> Result<(), XlsxError> {
    let mut groupings = groupings.iter().filter(|grouping| !grouping.breakdown.periods.is_empty()).peekable();
    let Some(&[first, second, ..]) = groupings.peek().map(|grouping| &grouping.breakdown.periods[..]) else {
        return Ok(());
    };
    let units = [PeriodUnit::Month, PeriodUnit::Quarter];
    let unit = units.into_iter().find(|unit| unit.around(first).next().start == second).unwrap_or(PeriodUnit::Year);
    let mut sheet = Sheet::new(book.add_worksheet(), report, &format!("By {}", unit.name()))?;
    sheet.sheet.set_freeze_panes(0, 1)?;
    for grouping in groupings {
        let labels: Vec<String> =
            grouping.breakdown.periods.iter().map(|&start| Span { unit, start }.label()).collect();
        let all = grouping.heading(grouping.main());
        let periods = labels.iter().chain([&all]).map(|label| (label.as_str(), 14, false));
        sheet.headings(
            &[(grouping.breakdown.column.as_str(), 30, true)].into_iter().chain(periods).collect::<Vec<_>>(),
        )?;
        let cells = |slice: &Slice| {
            let periods = slice.by_period.iter().map(|&figure| or_empty(figure, Cell::Amount));
            [text(slice.key.clone())]
                .into_iter()
                .chain(periods)
                .chain([grouping.cell(grouping.main(), slice)])
                .collect::<Vec<_>>()
        };
        let (blank, mut slices) = (grouping.blank(), grouping.ranked());
        slices.retain(|slice| !slice.by_period.is_empty());
        let is_whole = slices.len() as u64 == grouping.breakdown.distinct;
        slices.extend(&blank);
        slices.iter().try_for_each(|slice| sheet.add(cells(slice)))?;
        if !is_whole {
            sheet.add([text("Smaller groups are left out.")])?;
        } else if let Some(total) = grouping.total().filter(|_| report.summary == Summary::Sum) {
            let sum = |at: usize| {
                slices.iter().filter_map(|slice| slice.by_period[at]).try_fold(Decimal::default(), Decimal::checked_add)
            };
            sheet.add_total(cells(&Slice { by_period: (0..labels.len()).map(sum).collect(), ..total }))?;
        }
        sheet.row += 1;
    }
    Ok(())
}

/// The columns of the trend's sheet are the start, the rows, the figure, a note and the period's name.
fn trend_chart(view: &View) -> Option<Chart> {
    let (trend, subject) = (view.report.trend.as_ref()?, view.trend_subject());
    let sizes: Vec<_> =
        trend.periods.iter().map(|period| period.figures.size(view.report.summary).unwrap_or_default()).collect();
    let values = if subject == "Rows" { 1 } else { 2 };
    Some(chart(ChartType::Column, &format!("{subject} by {}", trend.unit.name()), "Trend", &sizes, values + 1, values))
}

fn trend(book: &mut Workbook, view: &View) -> Result<(), XlsxError> {
    let (report, Some(trend)) = (view.report, &view.report.trend) else { return Ok(()) };
    let (start, subject) = (format!("Start of {}", trend.unit.name()), view.trend_subject());
    let mut headings = vec![(start.as_str(), 16, false), ("Rows", 11, false), ("Period", 22, true), ("Note", 10, true)];
    let is_measured = subject != "Rows";
    if is_measured {
        headings.insert(2, (&subject, 18, false));
    }
    let mut sheet = Sheet::headed(book.add_worksheet(), report, "Trend", &headings)?;
    for period in &trend.periods {
        let span = Span { unit: trend.unit, start: period.start };
        let figure = is_measured.then(|| or_empty(period.figures.size(report.summary), Cell::Amount));
        let first = [or_empty(span.has_year().then_some(span.start), Cell::Date), Cell::Count(period.figures.count)];
        let label = span.label().replace("Week of ", "") + if period.partial { " (part)" } else { "" };
        sheet.add(first.into_iter().chain(figure).chain([text(label), or_empty(period.remark(), text)]))?;
    }
    trend_chart(view).iter().try_for_each(|chart| sheet.sheet.insert_chart(1, 6, chart).map(drop))
}

fn largest(book: &mut Workbook, report: &Report) -> Result<(), XlsxError> {
    let (Some(largest), date) = (&report.largest, &report.date) else { return Ok(()) };
    let mut headings = vec![
        ("Line", if report.parts.is_empty() { 10 } else { 28 }, false),
        (report.measure.as_deref().unwrap_or_default(), 20, false),
    ];
    headings.extend(date.iter().map(|name| (name.as_str(), 14, false)));
    headings.extend(largest.columns.iter().map(|name| (name.as_str(), 30, true)));
    let mut sheet = Sheet::headed(book.add_worksheet(), report, "Largest rows", &headings)?;
    largest.rows.iter().try_for_each(|row| {
        let line = if row.part.is_some() { text(row.place()) } else { Cell::Count(row.line) };
        let date = date.as_ref().map(|_| or_empty(row.date, Cell::Date));
        sheet.add([line, Cell::Amount(row.value)].into_iter().chain(date).chain(row.cells.iter().map(text)))
    })
}

fn checks(book: &mut Workbook, report: &Report) -> Result<(), XlsxError> {
    if report.checks.is_empty() {
        return Ok(());
    }
    let headings = [("What", 70, true), ("Times", 10, false), ("Where", 70, true)];
    let mut sheet = Sheet::headed(book.add_worksheet(), report, "Things to check", &headings)?;
    sheet.restyle(Format::set_text_wrap);
    report.checks.iter().try_for_each(|check| {
        let places: Vec<_> =
            check.examples.iter().map(|example| format!("Line {}  {}", example.place(), example.text)).collect();
        let times = or_empty((check.count > 0).then_some(check.count), Cell::Count);
        sheet.add([text(&check.text), times, text(places.join("\n"))])
    })
}

fn columns(book: &mut Workbook, report: &Report) -> Result<(), XlsxError> {
    let figures = ["Blanks", "Distinct", "Least", "Greatest", "Mean", "Median", "Sum"].map(|name| (name, 15, false));
    let headings = [
        &[("Column", 28, true), ("Type", 10, true)],
        &figures[..],
        &[("Estimated", 18, true), ("Commonest", 60, true)],
    ]
    .concat();
    let mut sheet = Sheet::headed(book.add_worksheet(), report, "Columns", &headings)?;
    report.columns.iter().try_for_each(|column| {
        let end = |end: &Option<String>| match column.kind {
            ColumnType::Date => or_empty(end.as_ref().and_then(|end| end.parse().ok()), Cell::Date),
            _ => or_empty(end.as_ref().and_then(|end| end.parse().ok()), Cell::Number),
        };
        let common: Vec<_> =
            column.commonest.iter().map(|common| format!("{} ({})", common.value, common.count)).collect();
        let estimated = [column.estimated.then_some("distinct"), column.median_estimated.then_some("median")];
        sheet.add([
            text(&column.name),
            text(column.kind.name()),
            Cell::Count(column.blanks),
            Cell::Count(column.distinct),
            end(&column.min),
            end(&column.max),
            or_empty(column.mean, Cell::Number),
            or_empty(column.median, Cell::Number),
            or_empty(column.sum, Cell::Number),
            text(estimated.into_iter().flatten().collect::<Vec<_>>().join(", ")),
            text(common.join("; ")),
        ])
    })
}
