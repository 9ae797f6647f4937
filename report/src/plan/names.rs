//! What a column's name says about it, in English and the commonest words of other European languages.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    /// The word for the figure itself: "amount".
    Amount,
    Money,
    Quantity,
    /// Money that is rarely the main figure: "tax".
    Minor,
    /// A number whose sum means nothing: "rate".
    Level,
    Id,
    /// A thing that a bare number identifies: "invoice".
    Thing,
    /// A part of a date: "year".
    Period,
    Date,
    /// A date that is rarely the main one: "due".
    SideDate,
    /// A kind of thing: "category".
    Category,
    /// Who or where: "supplier".
    Party,
    /// Free text: "comment".
    Prose,
    Currency,
}

const WORDS: [(Sense, &str); 14] = [
    (
        Sense::Amount,
        "amount amt total revenue sales turnover spend spent betrag summe umsatz montant importe importo bedrag belopp beløb kwota částka сумма 金额 金額",
    ),
    (
        Sense::Money,
        "cost value valor valeur wert net netto gross brutto paid payment profit income expense expenditure spending salary pay wage earning debit withdrawal out budget kosten ventas ventes vendite charge donation funding fare subtotal sum $ £ € usd eur gbp",
    ),
    (
        Sense::Quantity,
        "quantity qty unit count hours minutes duration population pop volume weight mass distance precipitation rainfall visit view click session case death vote sold stock menge anzahl quantité cantidad aantal kwh",
    ),
    (Sense::Minor, "price preis prix precio prezzo prijs tax vat mwst fee discount shipping tip credit deposit other"),
    (
        Sense::Level,
        "rate ratio percent percentage pct % share avg average mean median min max temp temperature age score rating balance saldo solde cumulative running speed height length depth width humidity pressure margin error bias level",
    ),
    (
        Sense::Id,
        "id no nr num number nummer numero número numéro # code zip zipcode postal postcode plz cp phone telephone tel mobile fax ref reference key sku ean upc isbn iban index idx rank version fips centre center konto blz lat latitude lon lng long longitude uuid ssn",
    ),
    (
        Sense::Thing,
        "order invoice account transaction ticket receipt voucher cheque check row line serial card po user employee bestellung rechnung",
    ),
    (Sense::Period, "year yr fy jahr année año anno jaar month monat mois mes quarter week weekday hour"),
    (
        Sense::Date,
        "date datum fecha data dato day tag buchungstag timestamp datetime time created opened posted period dt дата 日期 日付",
    ),
    (
        Sense::SideDate,
        "due end birth dob updated modified expiry expires ship shipped delivery closed resolved last valuta wertstellung",
    ),
    (
        Sense::Category,
        "category type region department dept team segment class group species division channel branch weather kategorie filiale abteilung catégorie région categoria categoría región categorie",
    ),
    (
        Sense::Party,
        "supplier vendor payee merchant customer client product item country state city store shop area status priority project grade brand name fund location origin kunde lieferant produkt artikel land stadt produit pays ville cliente producto",
    ),
    (
        Sense::Prose,
        "comment note remark description details memo narrative address street email url message text verwendungszweck bemerkung beschreibung libellé",
    ),
    (Sense::Currency, "currency ccy währung waehrung devise moneda divisa"),
];

/// German and Dutch join these to the end of other words.
const ENDINGS: [&str; 8] = ["betrag", "summe", "umsatz", "kosten", "preis", "nummer", "datum", "bedrag"];

static SENSES: LazyLock<HashMap<&str, Sense>> = LazyLock::new(|| {
    WORDS.iter().flat_map(|&(sense, words)| words.split(' ').map(move |word| (word, sense))).collect()
});

/// The sense of each word of a name.
pub struct Name {
    senses: Vec<Option<Sense>>,
    /// The name starts with a year, as in tables with a column for each.
    pub year: Option<u16>,
}

impl Name {
    pub fn new(name: &str) -> Self {
        let mut spaced = String::new();
        let mut previous = ' ';
        for letter in name.chars().take(100) {
            match letter {
                '#' | '%' | '$' | '£' | '€' => spaced.extend([' ', letter, ' ']),
                _ if !letter.is_alphabetic() => spaced.push(' '),
                _ if letter.is_uppercase() && previous.is_lowercase() => spaced.extend([' ', letter]),
                _ => spaced.push(letter),
            }
            previous = letter;
        }
        let spaced = spaced.to_lowercase();
        let words: Vec<&str> = spaced.split_whitespace().collect();
        let sense = |(at, word): (usize, &&str)| {
            let forms = [Some(*word), word.strip_suffix('s'), ENDINGS.into_iter().find(|end| word.ends_with(end))];
            let sense = forms.into_iter().flatten().find_map(|form| SENSES.get(form)).copied();
            // "Number of polls" and "num_orders" count things, and so do "Orders" and "Days".
            let counts = ["number", "num", "no", "#"].contains(word)
                && words.get(at + 1).is_some_and(|next| *next == "of" || next.ends_with('s'));
            let plural =
                word.ends_with('s') && (matches!(sense, Some(Sense::Thing | Sense::Period)) || *word == "days");
            if counts || plural { Some(Sense::Quantity) } else { sense }
        };
        let year = name
            .split_whitespace()
            .next()
            .and_then(|word| word.parse().ok())
            .filter(|year| (1900..=2100).contains(year));
        Self { senses: words.iter().enumerate().map(sense).collect(), year }
    }

    pub fn has(&self, sense: Sense) -> bool {
        self.senses.contains(&Some(sense))
    }

    pub fn ends_with(&self, sense: Sense) -> bool {
        self.senses.last() == Some(&Some(sense))
    }

    /// It reads like the name of a column: short, and mostly well-known words.
    pub fn is_known(&self) -> bool {
        !self.senses.is_empty() && self.senses.iter().flatten().count() * 2 >= self.senses.len()
    }

    pub fn is_summable(&self) -> bool {
        [Sense::Amount, Sense::Money, Sense::Quantity, Sense::Minor].into_iter().any(|sense| self.has(sense))
            && !self.is_id()
    }

    /// "Cost code" is an id, and "Invoice amount" is not.
    pub fn is_id(&self) -> bool {
        let mut telling = self.senses.iter().flatten().filter(|sense| {
            matches!(sense, Sense::Id | Sense::Amount | Sense::Money | Sense::Quantity | Sense::Minor | Sense::Level)
        });
        telling.next_back() == Some(&Sense::Id)
    }
}
