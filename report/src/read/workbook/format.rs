//! What a cell's number format says that its number is.

use std::collections::HashMap;

use crate::value::number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// `unit` is the currency, as in [`crate::value::Number`].
    Number {
        unit: u8,
    },
    Date,
    /// `h:mm`: a time of day, or a short duration.
    Time,
    /// `[h]:mm`
    Elapsed,
}

const PLAIN: Format = Format::Number { unit: 0 };

/// The format of each of a workbook's cell styles.
#[derive(Default)]
pub struct Styles(Vec<Format>);

impl Styles {
    /// `ids` has each style's format id, and `custom` the formats that the workbook spells out.
    pub fn new(ids: &[u32], custom: &HashMap<u32, Format>) -> Self {
        Self(ids.iter().map(|&id| custom.get(&id).copied().unwrap_or_else(|| Format::built_in(id))).collect())
    }

    #[inline]
    pub fn format(&self, style: usize) -> Format {
        self.0.get(style).copied().unwrap_or(PLAIN)
    }
}

impl Format {
    /// The built-in currency formats show the reader's own currency, so they name none.
    fn built_in(id: u32) -> Self {
        match id {
            18..=21 | 32 | 33 | 45 | 47 => Self::Time,
            14..=17 | 22 | 27..=36 | 50..=58 => Self::Date,
            46 => Self::Elapsed,
            _ => PLAIN,
        }
    }

    /// Reads a format code such as `d/m/yy` or `#,##0.00 [$€-407];[Red]…`, up to its first semicolon.
    pub fn of(code: &str) -> Self {
        // What is shown as it stands, and what stands for digits or for the parts of a date.
        let (mut literal, mut pattern) = (String::new(), String::new());
        let mut chars = code.chars();
        while let Some(char) = chars.next() {
            match char {
                ';' => break,
                '"' => literal.extend(chars.by_ref().take_while(|&char| char != '"')),
                '\\' => literal.extend(chars.next()),
                // Space as wide as the next character, and padding with it.
                '_' | '*' => drop(chars.next()),
                '[' => {
                    let inside: String = chars.by_ref().take_while(|&char| char != ']').collect();
                    if let Some(currency_and_locale) = inside.strip_prefix('$') {
                        literal.extend(currency_and_locale.split('-').next());
                    } else if !inside.is_empty() && inside.chars().all(|char| "hmsHMS".contains(char)) {
                        return Self::Elapsed;
                    }
                }
                _ => {
                    pattern.push(char.to_ascii_lowercase());
                    literal.extend(Some(char).filter(|char| !"#0?.,%".contains(*char)));
                }
            }
        }
        let has = |letters: &str| pattern.contains(|char| letters.contains(char));
        if pattern.contains("general") || has("#0?") && !pattern.contains("s.0") {
            let symbol = literal.trim_matches(|char: char| char.is_whitespace() || "()+-".contains(char));
            Self::Number { unit: number::currency(symbol).unwrap_or(0) }
        } else if has("hs") && !has("dy") {
            Self::Time
        } else if has("dmyeb") || pattern.contains("aaa") {
            Self::Date
        } else {
            PLAIN
        }
    }
}
