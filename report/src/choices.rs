//! Reads the real names back out of an error's text, which is all that a failed job keeps.

use crate::Error;

/// What the file has, in place of the name that was asked for.
#[derive(Debug, PartialEq)]
pub enum Choices {
    Columns(Vec<String>),
    Sheets(Vec<String>),
}

impl Error {
    /// The names that the text of an [`Error::UnknownColumn`] or [`Error::UnknownSheet`] lists.
    pub fn choices_in(text: &str) -> Option<Choices> {
        let names = |lead| {
            let list = text.split_once(lead)?.1.strip_suffix("”.")?;
            Some(list.split("”, “").map(String::from).collect())
        };
        names("”. The columns are: “")
            .map(Choices::Columns)
            .or_else(|| names("”. The sheets are: “").map(Choices::Sheets))
    }
}
