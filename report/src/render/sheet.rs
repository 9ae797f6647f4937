//! Writes a worksheet from the top down: real numbers, real dates and charts. Text is always written as text.

use rust_xlsxwriter::{
    Chart, ChartSolidFill, ChartType, ExcelDateTime, Format, FormatAlign, FormatBorder, Worksheet, XlsxError,
};

use super::table::{Cell, Table};
use crate::format::clip;
use crate::{Decimal, Report};

const ACCENT: u32 = 0x2563EB;

pub struct Sheet<'a> {
    pub sheet: &'a mut Worksheet,
    report: &'a Report,
    pub row: u32,
    base: Format,
    /// `base` with each number format used so far.
    formats: Vec<(String, Format)>,
}

/// A heading, its column's width, and whether it is over text.
pub type Heading<'a> = (&'a str, u16, bool);

impl<'a> Sheet<'a> {
    pub fn new(sheet: &'a mut Worksheet, report: &'a Report, name: &str) -> Result<Self, XlsxError> {
        sheet.set_name(name)?.set_landscape().set_print_fit_to_pages(1, 0);
        Ok(Self { sheet, report, row: 0, base: Format::new().set_align(FormatAlign::Top), formats: Vec::new() })
    }

    /// A sheet that is one table.
    pub fn headed(
        sheet: &'a mut Worksheet,
        report: &'a Report,
        name: &str,
        headings: &[Heading],
    ) -> Result<Self, XlsxError> {
        let mut sheet = Self::new(sheet, report, name)?;
        sheet.sheet.set_freeze_panes(1, 1)?.set_repeat_rows(0, 0)?;
        sheet.headings(headings)?;
        Ok(sheet)
    }

    pub fn headings(&mut self, headings: &[Heading]) -> Result<(), XlsxError> {
        let format = Format::new().set_bold().set_font_color(0xFFFFFF).set_background_color(ACCENT);
        for (at, &(title, width, is_text)) in (0..).zip(headings) {
            let format = format
                .clone()
                .set_align(if is_text { FormatAlign::Left } else { FormatAlign::Right })
                .set_indent(u8::from(is_text));
            let width = width.max(title.chars().count().min(38) as u16 + 3);
            self.sheet.set_column_width(at, width)?.write_string_with_format(self.row, at, title, &format)?;
        }
        self.row += 1;
        Ok(())
    }

    /// A table under its title, and a blank row.
    pub fn table(&mut self, table: Table) -> Result<(), XlsxError> {
        self.sheet.write_string_with_format(self.row, 0, &table.title, &Format::new().set_bold())?;
        self.row += 1;
        let headings: Vec<Heading> = table
            .headings
            .iter()
            .map(|(name, is_text)| (name.as_str(), if *is_text { 30 } else { 16 }, *is_text))
            .collect();
        self.headings(&headings)?;
        table.rows.into_iter().try_for_each(|row| self.add(row))?;
        self.row += 1;
        Ok(())
    }

    pub fn restyle(&mut self, style: impl FnOnce(Format) -> Format) {
        self.base = style(self.base.clone());
        self.formats.clear();
    }

    pub fn add_total<'c>(&mut self, cells: impl IntoIterator<Item = Cell<'c>>) -> Result<(), XlsxError> {
        let plain = self.base.clone();
        self.restyle(|format| format.set_bold().set_border_top(FormatBorder::Thin));
        self.add(cells)?;
        self.restyle(|_| plain);
        Ok(())
    }

    /// The number format of a figure of the measure. The cell keeps every digit.
    fn amount_pattern(&self, amount: Decimal) -> String {
        let digits = digits(self.report.shown(amount));
        match self.report.unit.as_ref().map(|unit| unit.replace(['"', '\\'], "")) {
            Some(unit) if unit.ends_with(['$', '£', '€', '¥', '₹']) => format!("\"{unit}\"{digits}"),
            Some(unit) => format!("{digits}\" {unit}\""),
            None => digits.into(),
        }
    }

    pub fn add<'c>(&mut self, cells: impl IntoIterator<Item = Cell<'c>>) -> Result<(), XlsxError> {
        for (column, cell) in (0..).zip(cells) {
            let pattern = match cell {
                Cell::Empty => "General".into(),
                Cell::Text(_) => "@".into(),
                Cell::Count(_) => "#,##0".into(),
                Cell::Number(number) => digits(number).into(),
                Cell::Amount(amount) => self.amount_pattern(amount),
                Cell::Change(change) => format!("+{0};-{0};{0}", self.amount_pattern(change)),
                Cell::Share(_) => "0.0%".into(),
                Cell::Growth(_) => "+0.0%;-0.0%;0.0%".into(),
                Cell::Date(_) => "yyyy-mm-dd".into(),
            };
            let at = self.formats.iter().position(|(known, _)| *known == pattern).unwrap_or_else(|| {
                let format = self.base.clone().set_num_format(&pattern);
                let format = if pattern == "@" { format.set_align(FormatAlign::Left).set_indent(1) } else { format };
                self.formats.push((pattern, format));
                self.formats.len() - 1
            });
            let (sheet, row, format) = (&mut *self.sheet, self.row, &self.formats[at].1);
            match cell {
                Cell::Empty => sheet.write_blank(row, column, format),
                // A cell holds 32,767 UTF-16 units.
                Cell::Text(text) => sheet.write_string_with_format(row, column, clip(text.as_bytes(), 16_000), format),
                Cell::Count(count) => sheet.write_number_with_format(row, column, count as f64, format),
                Cell::Number(number) | Cell::Amount(number) | Cell::Change(number) => match number.to_f64() {
                    // A float would drop digits of this one, so it keeps them as text.
                    float if float.abs() >= 1e13 && number.scale() > 0 || float.abs() >= 1e15 => {
                        sheet.write_string_with_format(row, column, number.to_string(), format)
                    }
                    float => sheet.write_number_with_format(row, column, float, format),
                },
                Cell::Share(share) | Cell::Growth(share) => sheet.write_number_with_format(row, column, share, format),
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
}

fn digits(number: Decimal) -> &'static str {
    "#,##0.000000000000000"[..6 + number.scale().min(15) as usize].trim_end_matches('.')
}

/// Charts the column `values` of a sheet against its column `labels`, for the first rows, which hold `sizes`.
pub fn chart(kind: ChartType, title: &str, sheet: &str, sizes: &[Decimal], labels: u16, values: u16) -> Chart {
    let rows = sizes.len() as u32;
    let mut chart = Chart::new(kind);
    chart
        .add_series()
        .set_categories((sheet, 1, labels, rows, labels))
        .set_values((sheet, 1, values, rows, values))
        .set_gap(50)
        .set_format(ChartSolidFill::new().set_color(ACCENT));
    // The writer takes a title like `=Sheet!A1` for a reference, so the title has no `!` or leading `=`.
    chart.title().set_name(title.replace('!', "").trim_start_matches('='));
    chart.title().set_font(rust_xlsxwriter::ChartFont::new().set_size(12).set_bold());
    chart.legend().set_hidden();
    // On a bar chart the axes change places.
    let low = rust_xlsxwriter::ChartAxisLabelPosition::Low;
    let figures = if kind == ChartType::Bar {
        chart.y_axis().set_reverse().set_label_position(low);
        chart.x_axis()
    } else {
        chart.x_axis().set_label_position(low);
        chart.y_axis()
    };
    figures.set_major_gridlines(false);
    figures.set_num_format(if sizes.iter().any(|size| size.to_f64().abs() >= 20.0) { "#,##0" } else { "General" });
    // Bars that start above zero make a small difference look large.
    if !sizes.iter().any(|size| size.is_negative()) {
        figures.set_min(0);
    }
    chart.set_width(720).set_height(360);
    chart
}
