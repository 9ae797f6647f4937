//! What a cell's text could mean. Each value carries every reading that fits; its column picks one.

pub mod date;
mod decimal;
pub mod number;

pub use date::{DateOrder, Dates, Day};
pub use decimal::Decimal;
pub use number::{Mark, Number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Blank,
    /// `N/A` and the like: missing among numbers and dates, text elsewhere.
    Missing,
    Number(Number),
    Date(Dates),
    Text,
}

impl Value {
    /// Reads a trimmed cell. The common spellings come first, and ordinary words are turned away early.
    #[inline(always)]
    pub fn of(cell: &[u8]) -> Self {
        let Some(first) = cell.first() else { return Self::Blank };
        if first.is_ascii_alphabetic() {
            if cell.len() > 4 && !number::may_start_with_unit(cell) && !date::may_start_with_name(cell) {
                return Self::Text;
            }
        } else if let Some(dates) = date::common(cell) {
            return Self::Date(dates);
        } else if let Some(number) = number::plain(cell) {
            return Self::Number(number);
        }
        Self::spelled_out(cell)
    }

    fn spelled_out(cell: &[u8]) -> Self {
        const MISSING: [&str; 15] =
            ["na", "n/a", "n.a.", "#n/a", "null", "nan", "none", "nil", "-", "--", "–", "—", ".", "..", r"\N"];
        if cell.len() > 64 {
            Self::Text
        } else if cell.len() <= 4 && MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes())) {
            Self::Missing
        } else if let Some(number) = number::parse(cell) {
            Self::Number(number)
        } else {
            date::parse(cell).map_or(Self::Text, Self::Date)
        }
    }

    /// A number or a date.
    pub fn is_typed(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Date(_))
    }
}

/// Splits off the leading bytes that pass `test`.
#[inline]
fn take<'a>(rest: &mut &'a [u8], test: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().position(|byte| !test(byte)).unwrap_or(rest.len()));
    taken
}

/// Drops the first of `options` that `rest` starts with.
#[inline]
fn eat(rest: &mut &[u8], options: &[&str]) -> bool {
    options.iter().find_map(|option| rest.strip_prefix(option.as_bytes())).map(|after| *rest = after).is_some()
}
