//! What a user may choose in place of the report's own choices.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::value::{DateOrder, Mark};
use crate::{PeriodUnit, Span, Summary, limits};

/// As `group_by`, `measure` or `date`, asks for a report without one. A column of this name takes precedence.
pub const NONE: &str = "none";

/// As `sheet`, asks for the sheets that share a header as one table. No sheet can have this name.
pub const ALL_SHEETS: &str = "*";

/// The longest title, in characters.
const TITLE: usize = 200;

/// Overrides for a report. Whatever is unset or empty is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The columns to break the rows down by, or `none`.
    #[serde(with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    #[schema(schema_with = one_or_many::group_by)]
    pub group_by: Vec<String>,
    /// The column to sum, `Qty * Price`, `Actual - Budget`, or `none` to count rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<String>,
    /// The main figure: `sum`, `average` or `median`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^(sum|average|median)?$")]
    pub summary: Option<String>,
    /// The column that dates each row, or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// The period to compare: `2026-10`, `2026-Q3` or `2026`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^((1[7-9]|2[01])[0-9]{2}(-(0[1-9]|1[0-2]|Q[1-4]))?)?$")]
    pub period: Option<String>,
    /// Which rows count: each is `Column=Value` or `Column!=Value`.
    #[serde(rename = "where", with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    #[schema(schema_with = one_or_many::conditions)]
    pub conditions: Vec<String>,
    /// The report's heading, and the name of its downloads.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 200)]
    pub title: Option<String>,
    /// What to do with total rows: `keep`, `suspected` or `continue`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^(keep|suspected|continue)?$")]
    pub totals: Option<String>,
    /// A column of ids, for each of which the measure counts once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub once_per: Option<String>,
    /// `add` sums amounts whatever their currency.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^(add)?$")]
    pub currencies: Option<String>,
    /// `keep` leaves a blank cell blank, where it would take the label on the first row of its group.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^(keep)?$")]
    pub blanks: Option<String>,
    /// The name of a workbook's sheet, or `*` for all that share a header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// An encoding label such as `utf-8` or `windows-1252`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^(utf-8|utf-16(le|be)?|windows-125[0-8]|iso-8859-[1-9]|shift_jis|euc-(jp|kr)|gbk|big5)?$")]
    pub encoding: Option<String>,
    /// One character, or `comma`, `semicolon`, `tab`, `pipe`, `space` or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = r"^([\x01-\x09\x0b\x0c\x0e-!#-/:-@\[-`{-\x7f]|comma|semicolon|tab|pipe|space|none)?$")]
    pub separator: Option<String>,
    /// The line that holds the column names, counted from 1; 0 says that there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_line: Option<u64>,
    /// The decimal mark: `point` or `comma`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^(point|comma)?$")]
    pub decimal: Option<String>,
    /// The order of day, month and year: `dmy`, `mdy` or `ymd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(pattern = "^(dmy|mdy|ymd)?$")]
    pub date_order: Option<String>,
}

/// An option that may repeat is a string when it stands once, and else a list.
mod one_or_many {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::json;
    use utoipa::openapi::{RefOr, Schema};

    use crate::limits;

    pub fn group_by() -> RefOr<Schema> {
        schema("The columns to break the rows down by, or `none`.", "", limits::BREAKDOWNS)
    }

    pub fn conditions() -> RefOr<Schema> {
        schema("Which rows count: each is `Column=Value` or `Column!=Value`.", "=|^$", limits::CONDITIONS)
    }

    fn schema(description: &str, pattern: &str, most: usize) -> RefOr<Schema> {
        let one = json!({ "type": "string", "pattern": pattern });
        let any = json!([one, { "type": "array", "items": one, "maxItems": most }, { "type": "null" }]);
        serde_json::from_value(json!({ "description": description, "oneOf": any })).expect("it is a schema")
    }

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Given {
        One(Option<String>),
        Many(Vec<String>),
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
        Ok(match Given::deserialize(deserializer)? {
            Given::One(value) => Vec::from_iter(value.filter(|value| !value.trim().is_empty())),
            Given::Many(values) => values,
        })
    }

    pub fn serialize<S: Serializer>(values: &[String], serializer: S) -> Result<S::Ok, S::Error> {
        match values {
            [one] => one.serialize(serializer),
            many => many.serialize(serializer),
        }
    }
}

/// What becomes of rows that are worked out from others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TotalRows {
    /// Those that are proven are left out, with whatever follows a grand total.
    Proven,
    /// Every row is data.
    Keep,
    /// The suspected ones are left out too.
    Suspected,
    /// Ordinary rows below a grand total are data.
    Continue,
}

/// The separator of a one-column file: a byte that UTF-8 never holds.
pub(crate) const NO_SEPARATOR: u8 = 0xFF;

const SEPARATORS: [(&str, u8); 6] =
    [("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("pipe", b'|'), ("space", b' '), ("none", NO_SEPARATOR)];

/// The options that name no column, parsed.
pub(crate) struct Overrides {
    pub encoding: Option<&'static Encoding>,
    pub separator: Option<u8>,
    pub mark: Option<Mark>,
    pub order: Option<DateOrder>,
    pub summary: Option<Summary>,
    pub period: Option<Span>,
    pub totals: TotalRows,
    pub add_currencies: bool,
    pub keep_blanks: bool,
}

impl Options {
    /// Checks what can be checked without the file.
    pub fn validate(&self) -> Result<(), String> {
        self.overrides().map(drop)
    }

    /// Each option that is set, as a form or a command line holds it. One that repeats stands several times.
    pub fn pairs(&self) -> Vec<(String, String)> {
        let Ok(Value::Object(options)) = serde_json::to_value(self) else { return Vec::new() };
        let each = options.into_iter().flat_map(|(name, value)| {
            let values = value.as_array().cloned().unwrap_or(vec![value]);
            values.into_iter().map(move |value| (name.clone(), value.as_str().map_or(value.to_string(), Into::into)))
        });
        each.collect()
    }

    /// The reverse of [`Self::pairs`]. An empty value leaves its option unset.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (String, String)>) -> Result<Self, String> {
        let mut options = json!({ "group_by": [], "where": [] });
        for (name, text) in pairs {
            match (&mut options[&name], text.trim().parse::<u64>()) {
                _ if text.is_empty() => {}
                (Value::Array(values), _) => values.push(text.into()),
                (option, Ok(line)) if name == "header_line" => *option = line.into(),
                (option, _) => *option = text.into(),
            }
        }
        let options = Self::deserialize(options).map_err(|error| error.to_string())?;
        options.validate().map(|()| options)
    }

    /// The options for another sheet: those that name this one's columns or lines do not hold there.
    pub fn for_sheet(&self, sheet: &str) -> Self {
        let Self { summary, title, totals, currencies, blanks, decimal, date_order, .. } = self.clone();
        Self {
            summary,
            title,
            totals,
            currencies,
            blanks,
            decimal,
            date_order,
            sheet: Some(sheet.into()),
            ..Self::default()
        }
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
        if let Some(condition) =
            self.conditions.iter().find(|condition| !condition.is_empty() && !condition.contains('='))
        {
            return Err(format!("where must be Column=Value or Column!=Value, not “{condition}”"));
        } else if self.group_by.len() > limits::BREAKDOWNS {
            return Err(format!("group_by may name up to {} columns", limits::BREAKDOWNS));
        } else if self.conditions.len() > limits::CONDITIONS {
            return Err(format!("where may stand up to {} times", limits::CONDITIONS));
        } else if self.title.as_ref().is_some_and(|title| title.chars().count() > TITLE) {
            return Err(format!("title may have up to {TITLE} characters"));
        }
        let switch = |name: &str, value: &Option<String>, on: &str| {
            parse(name, value, on, |word| same_name(on, word).then_some(())).map(|given| given.is_some())
        };
        let totals =
            [("keep", TotalRows::Keep), ("suspected", TotalRows::Suspected), ("continue", TotalRows::Continue)];
        Ok(Overrides {
            summary: parse("summary", &self.summary, "sum, average or median", |word| {
                Summary::ALL.into_iter().find(|summary| same_name(summary.name(), word))
            })?,
            period: parse("period", &self.period, "a month, a quarter or a year: 2026-10, 2026-Q3 or 2026", period)?,
            totals: parse("totals", &self.totals, "keep, suspected or continue", |word| {
                totals.into_iter().find(|(name, _)| same_name(name, word)).map(|(_, totals)| totals)
            })?
            .unwrap_or(TotalRows::Proven),
            add_currencies: switch("currencies", &self.currencies, "add")?,
            keep_blanks: switch("blanks", &self.blanks, "keep")?,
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

fn period(text: &str) -> Option<Span> {
    let text = text.trim().to_uppercase();
    let (year, rest) = text.split_once('-').unwrap_or((&text, ""));
    let (unit, month) = match rest.strip_prefix('Q') {
        Some(quarter) => (PeriodUnit::Quarter, quarter.parse::<i8>().ok()?.checked_mul(3)?.checked_sub(2)?),
        None if rest.is_empty() => (PeriodUnit::Year, 1),
        None => (PeriodUnit::Month, rest.parse().ok()?),
    };
    let year = year.parse().ok().filter(|number| year.len() == 4 && (1..2200).contains(number))?;
    Some(Span { unit, start: jiff::civil::Date::new(year, month, 1).ok()? })
}

/// An option's value, unless it is unset or empty.
pub(crate) fn given(option: &Option<String>) -> Option<&str> {
    option.as_deref().filter(|value| !value.trim().is_empty())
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
