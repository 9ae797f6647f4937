//! The report as a workbook: real numbers, real dates and charts. Text is always written as text.

use jiff::civil::Date;
use rust_xlsxwriter::{
    Chart, ChartSolidFill, ChartType, ExcelDateTime, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError,
};

use super::format::clip;
use super::view::{Shares, View};
use crate::{ColumnType, Decimal, Figures, Report};

const ACCENT: u32 = 0x2563EB;
/// Rows of the breakdown that its chart shows.
const CHARTED: u32 = 15;

enum Cell<'a> {
    Empty,
    Text(&'a str),
    Count(u64),
    Number(Decimal),
    Share(f64),
    Date(Date),
}

fn or_empty<'a, T>(value: Option<T>, cell: impl FnOnce(T) -> Cell<'a>) -> Cell<'a> {
    value.map_or(Cell::Empty, cell)
}

/// Writes a sheet from the top down.
struct Sheet<'a> {
    sheet: &'a mut Worksheet,
    row: u32,
    base: Format,
    /// `base` with each number format used so far.
    formats: Vec<(String, Format)>,
}

impl<'a> Sheet<'a> {
    /// `columns` gives each heading, its width and whether it is over text.
    fn new(sheet: &'a mut Worksheet, name: &str, columns: &[(&str, u16, bool)]) -> Result<Self, XlsxError> {
        sheet.set_name(name)?.set_freeze_panes(1, 0)?.set_landscape().set_print_fit_to_pages(1, 0);
        let heading = Format::new().set_bold().set_font_color(0xFFFFFF).set_background_color(ACCENT);
        for (at, &(title, width, is_text)) in (0..).zip(columns) {
            let format = heading
                .clone()
                .set_align(if is_text { FormatAlign::Left } else { FormatAlign::Right })
                .set_indent(u8::from(is_text));
            sheet.set_column_width(at, width)?.write_string_with_format(0, at, title, &format)?;
        }
        Ok(Self { sheet, row: 1, base: Format::new().set_align(FormatAlign::Top), formats: Vec::new() })
    }

    fn restyle(&mut self, style: impl FnOnce(Format) -> Format) {
        self.base = style(self.base.clone());
        self.formats.clear();
    }

    fn add<'c>(&mut self, cells: impl IntoIterator<Item = Cell<'c>>) -> Result<(), XlsxError> {
        const PLACES: &str = "#,##0.000000000000000";
        for (column, cell) in (0..).zip(cells) {
            let pattern = match cell {
                Cell::Empty => "General",
                Cell::Text(_) => "@",
                Cell::Count(_) => "#,##0",
                Cell::Number(number) => PLACES[..6 + number.scale().min(15) as usize].trim_end_matches('.'),
                Cell::Share(_) => "0.0%",
                Cell::Date(_) => "yyyy-mm-dd",
            };
            let at = self.formats.iter().position(|(known, _)| known == pattern).unwrap_or_else(|| {
                let format = self.base.clone().set_num_format(pattern);
                let format = if pattern == "@" { format.set_align(FormatAlign::Left).set_indent(1) } else { format };
                self.formats.push((pattern.into(), format));
                self.formats.len() - 1
            });
            let (sheet, row, format) = (&mut *self.sheet, self.row, &self.formats[at].1);
            match cell {
                Cell::Empty => sheet.write_blank(row, column, format),
                // A cell holds 32,767 UTF-16 units.
                Cell::Text(text) => sheet.write_string_with_format(row, column, clip(text.as_bytes(), 16_000), format),
                Cell::Count(count) => sheet.write_number_with_format(row, column, count as f64, format),
                // A float would drop digits of this one, so it keeps them as text.
                Cell::Number(number)
                    if number.to_f64().abs() >= 1e13 && number.scale() > 0 || number.to_f64().abs() >= 1e15 =>
                {
                    sheet.write_string_with_format(row, column, number.to_string(), format)
                }
                Cell::Number(number) => sheet.write_number_with_format(row, column, number.to_f64(), format),
                Cell::Share(share) => sheet.write_number_with_format(row, column, share, format),
                Cell::Date(date) => {
                    match ExcelDateTime::from_ymd(date.year() as u16, date.month() as u8, date.day() as u8) {
                        Ok(date) => sheet.write_datetime_with_format(row, column, date, format),
                        // Excel has no dates before 1900.
                        Err(_) => sheet.write_string_with_format(row, column, date.to_string(), format),
                    }
                }
            }?;
        }
        self.row += 1;
        Ok(())
    }

    /// Charts column `values` of the first `rows` rows against the first column, to the right of the table.
    fn chart(&mut self, kind: ChartType, title: &str, rows: u32, values: u16) -> Result<(), XlsxError> {
        let (mut chart, name) = (Chart::new(kind), self.sheet.name());
        chart
            .add_series()
            .set_categories((name.as_str(), 1, 0, rows, 0))
            .set_values((name.as_str(), 1, values, rows, values))
            .set_gap(50)
            .set_format(ChartSolidFill::new().set_color(ACCENT));
        // The writer takes a title like `=Sheet!A1` for a reference, so the title has no `!` or leading `=`.
        chart.title().set_name(title.replace('!', "").trim_start_matches('='));
        chart.legend().set_hidden();
        // On a bar chart the axes change places.
        if kind == ChartType::Bar {
            chart.y_axis().set_reverse();
            chart.x_axis().set_num_format("#,##0").set_major_gridlines(false);
        } else {
            chart.x_axis().set_num_format("yyyy-mm-dd");
            chart.y_axis().set_num_format("#,##0").set_major_gridlines(false);
        }
        self.sheet.insert_chart(1, values + 4, chart.set_width(720).set_height(400)).map(drop)
    }
}

pub fn write(report: &Report) -> Result<Vec<u8>, XlsxError> {
    let (mut book, view) = (Workbook::new(), View::new(report));
    summary(book.add_worksheet(), &view)?;
    if let Some(group_by) = &report.group_by {
        // Many groups go through a temporary file instead of memory.
        let sheet = if report.groups.len() > 20_000 {
            book.add_worksheet_with_constant_memory()?
        } else {
            book.add_worksheet()
        };
        breakdown(sheet, &view, group_by)?;
    }
    trend(&mut book, &view)?;
    largest(&mut book, &view)?;
    checks(&mut book, report)?;
    columns(book.add_worksheet(), report)?;
    book.save_to_buffer()
}

fn summary(sheet: &mut Worksheet, view: &View) -> Result<(), XlsxError> {
    let report = view.report;
    let mut sheet = Sheet::new(sheet, "Summary", &[("Report", 40, true), (&report.file_name, 80, true)])?;
    sheet.restyle(|format| format.set_align(FormatAlign::Left).set_indent(1).set_text_wrap());
    let mut facts: Vec<_> = report.warnings.iter().map(|warning| ("Warning".into(), Cell::Text(warning))).collect();
    facts.extend([
        ("Rows".into(), Cell::Count(report.rows)),
        (format!("Total {}", view.subject()), or_empty(report.overall().sum, Cell::Number)),
        ("Gross".into(), or_empty(report.gross, Cell::Number)),
        ("Credits".into(), or_empty(report.credits, Cell::Number)),
        ("Unit".into(), or_empty(report.unit.as_deref(), Cell::Text)),
        ("First date".into(), or_empty(report.first_date, Cell::Date)),
        ("Last date".into(), or_empty(report.last_date, Cell::Date)),
    ]);
    if let Some((trend, (before, latest))) = report.trend.as_ref().and_then(|trend| Some((trend, trend.latest_pair()?)))
    {
        let periods = [(format!("Latest full {}", trend.unit.name()), latest), ("The one before".into(), before)];
        facts.extend(periods.map(|(which, period)| {
            (format!("{which}: {}", trend.unit.label(period)), Cell::Number(period.figures.size()))
        }));
    }
    for (name, value) in facts.into_iter().filter(|(_, value)| !matches!(value, Cell::Empty)) {
        sheet.add([Cell::Text(&name), value])?;
    }
    sheet.row += 1;
    view.reading().iter().try_for_each(|(name, value)| sheet.add([Cell::Text(name), Cell::Text(value)]))
}

/// The headings for a set of rows and, below, their cells.
fn figure_headings<'a>(view: &'a View) -> impl Iterator<Item = (&'a str, u16, bool)> {
    let sums = view.report.measure.iter().flat_map(|measure| [(measure.as_str(), 20, false), ("Average", 16, false)]);
    [("Rows", 11, false)].into_iter().chain(sums)
}

fn figure_cells<'a>(first: Cell<'a>, figures: &Figures, last: Cell<'a>) -> impl Iterator<Item = Cell<'a>> + use<'a> {
    let sums = figures.sum.map(|sum| [Cell::Number(sum), or_empty(figures.average(), Cell::Number)]);
    [first, Cell::Count(figures.count)].into_iter().chain(sums.into_iter().flatten()).chain([last])
}

fn size_column(report: &Report) -> u16 {
    1 + u16::from(report.measure.is_some())
}

fn breakdown(sheet: &mut Worksheet, view: &View, group_by: &str) -> Result<(), XlsxError> {
    let (report, shares) = (view.report, Shares::new(view.report));
    let headings: Vec<_> =
        [(group_by, 40, true)].into_iter().chain(figure_headings(view)).chain([("Share", 10, false)]).collect();
    let mut sheet = Sheet::new(sheet, "Breakdown", &headings)?;
    let cells =
        |key, figures: &Figures| figure_cells(Cell::Text(key), figures, or_empty(shares.of(figures), Cell::Share));
    report.groups.iter().try_for_each(|group| sheet.add(cells(&group.key, &group.figures)))?;
    report.blank_group.iter().try_for_each(|blank| sheet.add(cells("(blank)", blank)))?;
    let rows = sheet.row - 1;
    sheet.restyle(|format| format.set_bold().set_border_top(FormatBorder::Thin));
    sheet.add(cells("Total", &report.overall()))?;
    let top = if rows > CHARTED { format!(", top {CHARTED}") } else { String::new() };
    sheet.chart(
        ChartType::Bar,
        &format!("{} by {group_by}{top}", view.subject()),
        rows.min(CHARTED),
        size_column(report),
    )
}

fn trend(book: &mut Workbook, view: &View) -> Result<(), XlsxError> {
    let Some(trend) = &view.report.trend else { return Ok(()) };
    let start = format!("Start of {}", trend.unit.name());
    let headings: Vec<_> =
        [(start.as_str(), 16, false)].into_iter().chain(figure_headings(view)).chain([("Note", 10, true)]).collect();
    let mut sheet = Sheet::new(book.add_worksheet(), "Trend", &headings)?;
    for period in &trend.periods {
        sheet.add(figure_cells(Cell::Date(period.start), &period.figures, or_empty(period.remark(), Cell::Text)))?;
    }
    let title = format!("{} by {}", view.subject(), trend.unit.name());
    sheet.chart(ChartType::Column, &title, trend.periods.len() as u32, size_column(view.report))
}

fn largest(book: &mut Workbook, view: &View) -> Result<(), XlsxError> {
    let (Some(largest), date) = (&view.report.largest, &view.report.date) else { return Ok(()) };
    let mut headings = vec![("Line", 10, false), (view.subject(), 20, false)];
    headings.extend(date.iter().map(|name| (name.as_str(), 14, false)));
    headings.extend(largest.columns.iter().map(|name| (name.as_str(), 34, true)));
    let mut sheet = Sheet::new(book.add_worksheet(), "Largest rows", &headings)?;
    largest.rows.iter().try_for_each(|row| {
        let date = date.as_ref().map(|_| or_empty(row.date, Cell::Date));
        let texts = row.cells.iter().map(|cell| Cell::Text(cell));
        sheet.add([Cell::Count(row.line), Cell::Number(row.value)].into_iter().chain(date).chain(texts))
    })
}

fn checks(book: &mut Workbook, report: &Report) -> Result<(), XlsxError> {
    if report.checks.is_empty() {
        return Ok(());
    }
    let headings = [("What", 70, true), ("Times", 10, false), ("Where", 70, true)];
    let mut sheet = Sheet::new(book.add_worksheet(), "Things to check", &headings)?;
    sheet.restyle(Format::set_text_wrap);
    report.checks.iter().try_for_each(|check| {
        let places: Vec<_> =
            check.examples.iter().map(|example| format!("Line {}  {}", example.line, example.text)).collect();
        let times = or_empty((check.count > 0).then_some(check.count), Cell::Count);
        sheet.add([Cell::Text(&check.text), times, Cell::Text(&places.join("\n"))])
    })
}

fn columns(sheet: &mut Worksheet, report: &Report) -> Result<(), XlsxError> {
    let figures = ["Blanks", "Distinct", "Least", "Greatest", "Mean"].map(|name| (name, 16, false));
    let headings =
        [&[("Column", 32, true), ("Type", 10, true)], &figures[..], &[("Note", 12, true), ("Commonest", 80, true)]]
            .concat();
    let mut sheet = Sheet::new(sheet, "Columns", &headings)?;
    report.columns.iter().try_for_each(|column| {
        let end = |end: &Option<String>| match column.kind {
            ColumnType::Date => or_empty(end.as_ref().and_then(|end| end.parse().ok()), Cell::Date),
            _ => or_empty(end.as_ref().and_then(|end| end.parse().ok()), Cell::Number),
        };
        let common: Vec<_> =
            column.commonest.iter().map(|common| format!("{} ({})", common.value, common.count)).collect();
        sheet.add([
            Cell::Text(&column.name),
            Cell::Text(column.kind.name()),
            Cell::Count(column.blanks),
            Cell::Count(column.distinct),
            end(&column.min),
            end(&column.max),
            or_empty(column.mean, Cell::Number),
            or_empty(column.estimated.then_some("estimated"), Cell::Text),
            Cell::Text(&common.join("; ")),
        ])
    })
}
