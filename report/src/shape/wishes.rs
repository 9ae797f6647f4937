//! The options that name columns, matched to the table's own.

use super::{Formula, Key, Layout};
use crate::options::{NONE, fold, given, position};
use crate::{Error, Options};

/// Names the currency in the measure's cells, in a table that has no column of this name.
pub const CURRENCY: &str = "Currency";

/// What the user asked for in one role.
#[derive(Clone, Debug, PartialEq)]
pub enum Wish<T> {
    Any,
    None,
    This(T),
}

pub struct Wishes {
    pub groups: Wish<Vec<Key>>,
    pub measure: Wish<Formula>,
    pub date: Wish<usize>,
    pub once_per: Option<usize>,
    /// A row must meet them all.
    pub conditions: Vec<Condition>,
}

/// A row's value must be one of `values`, or none of them.
pub struct Condition {
    pub key: Key,
    pub equal: bool,
    pub values: Vec<String>,
}

impl Wishes {
    pub fn new(layout: &Layout, options: &Options) -> Result<Self, Error> {
        let mut groups = Vec::new();
        let names = || options.group_by.iter().filter(|name| !name.trim().is_empty());
        for name in names() {
            if let Wish::This(key) = wish(layout, Some(name), key)?
                && !groups.contains(&key)
            {
                groups.push(key);
            }
        }
        let once_per = given(&options.once_per).map(|name| column(layout, name).ok_or_else(|| unknown(layout, name)));
        Ok(Self {
            groups: if names().next().is_none() { Wish::Any } else { Wish::This(groups) },
            measure: wish(layout, given(&options.measure), formula)?,
            date: wish(layout, given(&options.date), column)?,
            once_per: once_per.transpose()?,
            conditions: conditions(layout, &options.conditions)?,
        })
    }

    pub fn names_groups(&self) -> bool {
        self.groups != Wish::Any
    }

    pub fn names_measure(&self) -> bool {
        self.measure != Wish::Any
    }

    pub fn groups_by(&self, column: usize) -> bool {
        matches!(&self.groups, Wish::This(keys) if keys.contains(&Key::Column(column)))
    }

    pub fn measures(&self, column: usize) -> bool {
        matches!(&self.measure, Wish::This(formula) if formula.columns().contains(&column))
    }

    pub fn filters_by(&self, key: Key) -> bool {
        self.conditions.iter().any(|condition| condition.key == key)
    }

    /// Whether the filter leaves only one value of `key`.
    pub fn pins(&self, key: Key) -> bool {
        self.conditions.iter().any(|condition| condition.key == key && condition.equal && condition.values.len() == 1)
    }
}

fn wish<T>(layout: &Layout, name: Option<&str>, find: fn(&Layout, &str) -> Option<T>) -> Result<Wish<T>, Error> {
    let Some(name) = name else { return Ok(Wish::Any) };
    match find(layout, name) {
        Some(found) => Ok(Wish::This(found)),
        None if fold(name) == NONE => Ok(Wish::None),
        None => Err(unknown(layout, name)),
    }
}

fn column(layout: &Layout, name: &str) -> Option<usize> {
    position(&layout.names, name).or_else(|| position(&layout.aliases, name))
}

fn key(layout: &Layout, name: &str) -> Option<Key> {
    column(layout, name).map(Key::Column).or((fold(name) == fold(CURRENCY)).then_some(Key::Currency))
}

/// A column, or two with `*` or `-` between them. A name may hold either sign, so every one is tried.
fn formula(layout: &Layout, text: &str) -> Option<Formula> {
    let two_columns = |(at, sign): (usize, &str)| {
        let (left, right) = (column(layout, &text[..at])?, column(layout, &text[at + sign.len()..])?);
        Some(if matches!(sign, "*" | "×") { Formula::Product(left, right) } else { Formula::Difference(left, right) })
    };
    column(layout, text).map(Formula::Column).or_else(|| text.match_indices(['*', '×', '-', '−']).find_map(two_columns))
}

/// Conditions of one kind on one column become one, so that `Region=East` and `Region=West` keep both.
fn conditions(layout: &Layout, texts: &[String]) -> Result<Vec<Condition>, Error> {
    let mut conditions: Vec<Condition> = Vec::new();
    for text in texts.iter().filter(|text| !text.is_empty()) {
        let split_at = |(at, _)| {
            let (name, value): (&str, _) = (&text[..at], text[at + 1..].trim().to_string());
            let (name, equal) = name.strip_suffix('!').map_or((name, true), |name| (name, false));
            Some((key(layout, name)?, equal, value))
        };
        let Some((key, equal, value)) = text.match_indices('=').find_map(split_at) else {
            return Err(unknown(layout, text.split('=').next().unwrap_or_default().trim_end_matches('!').trim()));
        };
        match conditions.iter_mut().find(|other| (other.key, other.equal) == (key, equal)) {
            Some(other) => other.values.push(value),
            None => conditions.push(Condition { key, equal, values: vec![value] }),
        }
    }
    Ok(conditions)
}

pub fn unknown(layout: &Layout, name: &str) -> Error {
    let real = (0..layout.names.len()).filter(|&at| layout.usually_filled[at] || !layout.header[at].is_empty());
    Error::UnknownColumn { name: name.into(), columns: real.map(|at| layout.names[at].clone()).collect() }
}
