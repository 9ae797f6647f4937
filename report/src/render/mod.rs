//! The report as a page, as downloads and as a summary for the terminal.

mod chart;
mod grouping;
mod sheet;
mod table;
mod terminal;
mod view;
mod xlsx;

use std::borrow::Cow;

use askama::Template;

use self::grouping::{Field, Grouping};
use self::table::Cell;
use crate::{Error, Report, Slice, Summary};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    css: &'a str,
    body: &'a str,
}

/// A file that a report is given as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Download {
    Page,
    Workbook,
    Json,
    Breakdown,
}

impl Download {
    pub const ALL: [Self; 4] = [Self::Page, Self::Workbook, Self::Json, Self::Breakdown];

    pub fn name(self) -> &'static str {
        ["report.html", "report.xlsx", "report.json", "breakdown.csv"][self as usize]
    }
}

fn output(error: impl ToString) -> Error {
    Error::Output(error.to_string())
}

impl Report {
    /// Makes one of the downloads. At the limit on groups they are large, so a caller need not hold them all.
    pub fn download(&self, download: Download) -> Result<Vec<u8>, Error> {
        match download {
            Download::Page => self.page(),
            Download::Workbook => self.workbook(),
            Download::Json => self.json(),
            Download::Breakdown => self.csv().map_err(output),
        }
    }

    fn page(&self) -> Result<Vec<u8>, Error> {
        let page = Page { title: self.heading(), css: crate::CSS, body: &self.body_html() };
        Ok(page.render().map_err(output)?.into())
    }

    fn workbook(&self) -> Result<Vec<u8>, Error> {
        xlsx::write(self).map_err(|error| match error {
            rust_xlsxwriter::XlsxError::IoError(error) => Error::Io(error),
            other => output(other),
        })
    }

    /// `report.json`
    pub fn json(&self) -> Result<Vec<u8>, Error> {
        let mut json = serde_json::to_vec(self).map_err(output)?;
        json.push(b'\n');
        Ok(json)
    }

    /// `<article class="report">`, with headings from `h2` down and no inline style or script. See [`crate::CSS`].
    pub fn body_html(&self) -> String {
        self.body_html_with("")
    }

    /// The same with `remedies` under the warnings, such as buttons for the other readings. It is not escaped.
    pub fn body_html_with(&self, remedies: &str) -> String {
        view::View::new(self, remedies).to_string()
    }

    /// What a [`Download`] is saved as: its own name, or one after the title. Programs look for `report.json`.
    pub fn download_name(&self, file: &str) -> String {
        let allowed = |letter: char| if letter.is_alphanumeric() || "-_,&()".contains(letter) { letter } else { ' ' };
        let title: String = self.title.iter().flat_map(|title| title.chars().take(50)).map(allowed).collect();
        match (title.split_whitespace().collect::<Vec<_>>().join(" "), file.strip_prefix("report")) {
            (title, _) if title.is_empty() || file == "report.json" => file.into(),
            (title, Some(extension)) => title + extension,
            (title, None) => format!("{title} {file}"),
        }
    }

    /// Every group of the first breakdown and then the blank one, with no total that a spreadsheet would count twice.
    fn csv(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let grouping = Grouping::all(self)
            .into_iter()
            .next()
            .unwrap_or_else(|| Grouping::new(self, Cow::Owned(Default::default())));
        let first = [Field::Rows, Field::Sum, Field::Average, Field::Share];
        let more: Vec<Field> = grouping.fields().into_iter().filter(|field| !first.contains(field)).collect();
        // Without the byte-order mark Excel does not read UTF-8.
        let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
        let names = [self.group_by.as_deref().unwrap_or("Group"), "Count", "Sum", "Average", "Share"].map(String::from);
        csv.write_record(
            names
                .into_iter()
                .chain(more.iter().map(|&field| grouping.heading(field)))
                .map(|name| inert(&name).into_owned()),
        )?;

        let overall =
            grouping.total().filter(|_| self.group_by.is_none()).map(|total| Slice { key: "All rows".into(), ..total });
        for mut slice in grouping.every_group(false).chain(grouping.breakdown.blank.clone()).chain(overall) {
            slice.figures.sum = slice.figures.sum.filter(|_| self.summary != Summary::Average || self.total.is_some());
            let exact = |&field: &Field| match grouping.cell(field, &slice) {
                Cell::Count(count) => count.to_string(),
                Cell::Amount(number) | Cell::Change(number) => number.to_string(),
                Cell::Share(share) | Cell::Growth(share) => format!("{share:.6}"),
                _ => String::new(),
            };
            csv.write_record([inert(&slice.key).into_owned()].into_iter().chain(first.iter().chain(&more).map(exact)))?;
        }
        Ok(csv.into_inner()?)
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text.into() }
}
