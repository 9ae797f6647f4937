//! Which currency each amount is in.

use super::Role;
use crate::shape::names::Sense;
use crate::shape::{Evidence, Key, Kind, Shape, Study};
use crate::value::number;

/// What tells the measure's currencies apart, where there are several.
pub fn currency(study: &Study, shape: &Shape, evidence: &Evidence) -> Option<Key> {
    let measured = shape.measured();
    let signs =
        measured.iter().flat_map(|&at| evidence.columns[at].seen.units()).filter(|&unit| number::is_currency(unit));
    let mut signs = signs.map(currency_name);
    match signs.next() {
        _ if study.overrides.add_currencies => None,
        Some(first) if signs.any(|other| other != first) => Some(Key::Currency),
        _ => currency_column(study, shape, evidence).filter(|&at| evidence.columns[at].distinct > 1).map(Key::Column),
    }
}

/// One name for a currency's sign and its code.
pub fn currency_name(unit: u8) -> &'static str {
    match number::unit_name(unit) {
        "USD" | "US$" => "$",
        "EUR" => "€",
        "GBP" => "£",
        "JPY" | "￥" | "円" => "¥",
        "INR" => "₹",
        "kr." | "Kr" => "kr",
        name => name,
    }
}

/// The column that names the measure's currency: the nearest, unless the names say that it belongs to another amount.
pub fn currency_column(study: &Study, shape: &Shape, evidence: &Evidence) -> Option<usize> {
    let &measured = shape.measured().last()?;
    let name = &study.names[measured];
    let names_its_own =
        name.words.iter().any(|word| word.len() == 3 && number::currency(&word.to_uppercase()).is_some());
    let is_converted = names_its_own || name.says("$ £ € base home converted reporting functional");
    let is_no_money = shape.kinds[measured] == Kind::Duration || (name.has(Sense::Quantity) && !name.is_money());
    let is_no_money = (is_no_money || shape.roles[measured] == Role::Level) && shape.measured().len() == 1;
    let holds_currencies = |&at: &usize| {
        let (own, few) = (&study.names[at], &evidence.columns[at].few);
        let known = few.iter().filter(|value| number::currency(&value.to_uppercase()).is_some()).count();
        let looks = known * 2 > few.len() && few.iter().all(|value| value.chars().count() <= 4);
        shape.kinds[at] == Kind::Text
            && !few.is_empty()
            && (looks || own.ends_with(Sense::Currency) || (own.has(Sense::Currency) && own.is_id()))
            && (!own.is_foreign() || name.is_foreign())
    };
    let columns = (0..shape.kinds.len()).filter(holds_currencies);
    columns.min_by_key(|&at| (at.abs_diff(measured), at < measured)).filter(|_| !is_converted && !is_no_money)
}
