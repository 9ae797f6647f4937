//! The report as a page, as downloads and as a summary for the terminal.

mod chart;
pub mod format;
mod terminal;
mod view;
mod xlsx;

use std::borrow::Cow;

use askama::Template;

use crate::{Error, Report};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    css: &'a str,
    body: &'a str,
}

fn output(error: impl ToString) -> Error {
    Error::Output(error.to_string())
}

impl Report {
    /// The four downloads, by name.
    pub fn files(&self) -> Result<Vec<(&'static str, Vec<u8>)>, Error> {
        let page = Page { title: &self.file_name, css: crate::CSS, body: &self.body_html() };
        Ok(vec![
            ("report.html", page.render().map_err(output)?.into()),
            (
                "report.xlsx",
                xlsx::write(self).map_err(|error| match error {
                    rust_xlsxwriter::XlsxError::IoError(error) => Error::Io(error),
                    other => output(other),
                })?,
            ),
            ("report.json", self.json()?),
            ("breakdown.csv", self.csv().map_err(output)?),
        ])
    }

    /// `report.json`
    pub fn json(&self) -> Result<Vec<u8>, Error> {
        let mut json = serde_json::to_vec(self).map_err(output)?;
        json.push(b'\n');
        Ok(json)
    }

    /// `<article class="report">`, with headings from `h2` down and no inline style or script. See [`crate::CSS`].
    pub fn body_html(&self) -> String {
        view::View::new(self).to_string()
    }

    /// Every group and then the blank one, with no total that a spreadsheet would count twice.
    fn csv(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        // Without the byte-order mark Excel does not read UTF-8.
        let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
        csv.write_record([&inert(self.group_by.as_deref().unwrap_or("Group")), "Count", "Sum", "Average", "Share"])?;
        let shares = view::Shares::new(self);
        let overall = self.group_by.is_none().then(|| ("All rows", self.overall()));
        let groups = self.groups.iter().map(|group| (group.key.as_str(), group.figures));
        for (key, figures) in groups.chain(self.blank_group.map(|blank| ("", blank))).chain(overall) {
            let share = shares.of(&figures).map(|share| format!("{share:.6}"));
            csv.serialize((inert(key), figures.count, figures.sum, figures.average(), share))?;
        }
        Ok(csv.into_inner()?)
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text.into() }
}
