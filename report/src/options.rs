//! What a user may choose in place of the report's own choices.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::value::{DateOrder, Mark};

/// As `group_by`, `measure` or `date`, asks for a report without one. A column of this name takes precedence.
pub const NONE: &str = "none";

/// Overrides for a report. Whatever is unset or empty is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The column to break the rows down by, or [`NONE`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_by: Option<String>,
    /// The column to sum, or [`NONE`] to count rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<String>,
    /// The column that dates each row, or [`NONE`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// The name of a workbook's sheet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// An encoding label such as `utf-8` or `windows-1252`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// One character, or `comma`, `semicolon`, `tab`, `pipe`, `space` or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub separator: Option<String>,
    /// The line that holds the column names, counted from 1; 0 says that there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_line: Option<u64>,
    /// The decimal mark: `point` or `comma`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<String>,
    /// The order of day, month and year: `dmy`, `mdy` or `ymd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_order: Option<String>,
}

/// The separator of a one-column file: a byte that UTF-8 never holds.
pub(crate) const NO_SEPARATOR: u8 = 0xFF;

const SEPARATORS: [(&str, u8); 6] =
    [("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("pipe", b'|'), ("space", b' '), ("none", NO_SEPARATOR)];

/// The reading overrides, parsed.
pub(crate) struct Overrides {
    pub encoding: Option<&'static Encoding>,
    pub separator: Option<u8>,
    pub mark: Option<Mark>,
    pub order: Option<DateOrder>,
}

impl Options {
    /// Checks what can be checked without the file.
    pub fn validate(&self) -> Result<(), String> {
        self.overrides().map(drop)
    }

    pub(crate) fn overrides(&self) -> Result<Overrides, String> {
        fn parse<T>(
            name: &str,
            value: &Option<String>,
            expected: &str,
            read: impl Fn(&str) -> Option<T>,
        ) -> Result<Option<T>, String> {
            let value = value.as_deref().filter(|value| !value.is_empty());
            value
                .map(|value| read(value).ok_or_else(|| format!("{name} must be {expected}, not “{value}”")))
                .transpose()
        }
        Ok(Overrides {
            encoding: parse("encoding", &self.encoding, "a label such as utf-8, utf-16 or windows-1252", |label| {
                Encoding::for_label_no_replacement(label.as_bytes())
            })?,
            separator: parse(
                "separator",
                &self.separator,
                "one punctuation character, or comma, semicolon, tab, pipe, space or none",
                separator,
            )?,
            mark: parse("decimal", &self.decimal, "point or comma", |word| {
                Mark::ALL.into_iter().find(|mark| same_name(mark.name(), word))
            })?,
            order: parse("date_order", &self.date_order, "dmy, mdy or ymd", |word| {
                DateOrder::ALL.into_iter().find(|order| same_name(order.name(), word))
            })?,
        })
    }
}

fn separator(word: &str) -> Option<u8> {
    match word.as_bytes() {
        br"\t" => Some(b'\t'),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n\0".contains(&byte) => Some(byte),
        _ => SEPARATORS.iter().find(|(name, _)| same_name(name, word)).map(|&(_, byte)| byte),
    }
}

/// A separator as the `separator` option spells it.
pub(crate) fn separator_name(separator: u8) -> String {
    let named = SEPARATORS.iter().find(|&&(_, byte)| byte == separator);
    named.map_or_else(|| char::from(separator).to_string(), |(name, _)| name.to_string())
}

/// Text without the differences of case, spacing and Unicode form.
pub(crate) fn fold(text: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    if spaced.is_ascii() { spaced } else { spaced.nfkc().collect() }
}

fn same_name(a: &str, b: &str) -> bool {
    fold(a) == fold(b)
}

/// Where `wanted` stands among `names`: as written if it is there, else regardless of case and spacing.
pub fn position(names: &[String], wanted: &str) -> Option<usize> {
    let exact = names.iter().position(|name| name == wanted.trim());
    exact.or_else(|| names.iter().position(|name| same_name(name, wanted)))
}
