//! What a name says, in English and the commonest words of other languages. Words settle only what arithmetic cannot.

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
    /// Money for one of something.
    Price,
    /// A judgement or a reading, which is averaged: "rating".
    Score,
    /// Another number whose sum means nothing: "rate".
    Level,
    Balance,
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

const WORDS: [(Sense, &str); 17] = [
    (
        Sense::Amount,
        "amount amt total revenue sales turnover spend spent betrag summe gesamt umsatz montant importe importo totale totaal bedrag omzet belopp beløb beløp summa kwota částka tutar összeg сумма 金额 金額 금액",
    ),
    (
        Sense::Money,
        "cost value valor valeur valore wert wartość net netto gross brutto paid payment profit income expense expenditure spending salary pay wage earning debit withdrawal out budget actual kosten ventas ventes vendite vendas charge donation funding fare subtotal sum $ £ € usd eur gbp",
    ),
    (
        Sense::Quantity,
        "quantity qty unit count hours minutes duration population pop volume weight distance precipitation rainfall visit view click session case death vote sold stock menge anzahl stück stunden dauer quantité qté heures cantidad unidades horas quantità quantidade qtd ore aantal uren antal antall kpl mennyiség počet ks ilość množství adet miktar количество 数量 kwh",
    ),
    (
        Sense::Minor,
        "tax vat mwst ust tva iva btw fee discount rabatt shipping freight tip credit deposit other variance difference diff change",
    ),
    (
        Sense::Price,
        "price preis prix precio prezzo preço prijs pris hinta egységár cena fiyat цена 单价 単価 each per msrp",
    ),
    (
        Sense::Score,
        "score rating satisfaction satisfied nps csat stars temp temperature resolution response latency bewertung zufriedenheit temperatur température puntuación satisfacción calificación valutazione punteggio voto nota tevredenheid cijfer ocena puan оценка",
    ),
    (
        Sense::Level,
        "rate ratio percent percentage pct % share avg average mean median min max age cumulative ytd speed height length depth width mass humidity pressure wind margin error bias level capita expectancy density alter quote anteil prozent taux tasa porcentaje edad",
    ),
    (Sense::Balance, "balance bal saldo solde kontostand running bakiye zůstatek egyenleg остаток 余额 残高"),
    (
        Sense::Id,
        "id no nr num number nummer numero número numéro # code zip zipcode postal postcode plz cp phone telephone tel mobile fax ref reference key sku ean upc isbn iban index idx rank version fips centre center konto blz lat latitude lon lng long longitude uuid ssn",
    ),
    (
        Sense::Thing,
        "order invoice account transaction ticket receipt voucher cheque check row line serial card po user employee respondent bestellung rechnung beleg facture commande factura pedido fattura ordine factuur",
    ),
    (
        Sense::Period,
        "year yr fy jahr année año anno ano jaar år rok month monat mois mes mese mês maand quarter week weekday hour",
    ),
    (
        Sense::Date,
        "date datum fecha data dato day tag buchungstag timestamp datetime time created opened posted period dt tarih дата 日期 日付",
    ),
    (
        Sense::SideDate,
        "due end birth dob updated modified expiry expires ship shipped delivery closed resolved last valuta wertstellung",
    ),
    (
        Sense::Category,
        "category type region department dept team segment class group species division channel branch weather project kategorie filiale abteilung catégorie région categoria categoría región regione regio categorie",
    ),
    (
        Sense::Party,
        "supplier vendor payee merchant customer client product item country state city store shop area status priority grade brand name fund location origin kunde lieferant produkt artikel land stadt produit pays ville cliente producto prodotto klant",
    ),
    (
        Sense::Prose,
        "comment note remark description details memo narrative address street email url message text verwendungszweck bemerkung beschreibung libellé",
    ),
    (Sense::Currency, "currency ccy curr währung waehrung devise moneda moeda divisa waluta měna"),
];

/// The two sides of a statement, as headers or as the marks in a column.
pub const MONEY_IN: &str = "credit credits cr in inflow deposit deposits received receipts lodgement haben gutschrift eingang einzahlung crédit haber abono abonos crédito entrada entradas avere accrediti entrate bij kredit insättning innskudd uznania wpływy alacak приход 入金 收入";
pub const MONEY_OUT: &str = "debit debits dr db out outflow withdrawal withdrawals withdrawn soll belastung lastschrift ausgang auszahlung débit debe cargo cargos débito saída saídas salida dare addebiti uscite af debet uttag uttak obciążenia wydatki borç расход 出金 支出";
pub const REVENUE: &str = "revenue revenues sales income turnover umsatz einnahme einnahmen erlös erlöse recette recettes ventes ingreso ingresos ventas ricavi receita receitas omzet inkomsten";
pub const COST: &str = "cost costs cogs expense expenses expenditure kosten ausgabe ausgaben aufwand dépense dépenses coût coûts gasto gastos coste costo costi custo despesa despesas uitgaven";
pub const BUDGET: &str = "budget budgeted plan planned target quota soll prévu prévision presupuesto previsto preventivo orçamento orçado begroting begroot budżet bütçe план 预算 予算";
pub const ACTUAL: &str = "actual actuals act spent outturn ist réel réalisé real ejecutado consuntivo effettivo realizado werkelijk realisatie utfall wykonanie gerçekleşen факт 实际 実績";
pub const FORECAST: &str = "forecast variance prognose abweichung écart";
pub const DURATION: &str = "duration hours hrs spent worked elapsed length dauer stunden arbeitszeit durée heures duración duração horas durata ore duur uren";
pub const CANCELLED: &str = "cancelled canceled void voided refunded refund returned reversed storniert storno erstattet annulé annulée remboursé remboursée cancelado cancelada anulado anulada reembolsado annullato annullata rimborsato geannuleerd terugbetaald makulerad anulowane iptal отменен отменён";

/// German and its neighbours join these to the end of other words.
const ENDINGS: [&str; 11] =
    ["pris", "hinta", "betrag", "summe", "umsatz", "kosten", "preis", "prijs", "nummer", "datum", "bedrag"];

static SENSES: LazyLock<HashMap<&str, Sense>> = LazyLock::new(|| {
    WORDS.iter().flat_map(|&(sense, words)| words.split(' ').map(move |word| (word, sense))).collect()
});

/// The words of a name, and the sense of each.
pub struct Name {
    pub words: Vec<String>,
    senses: Vec<Option<Sense>>,
    /// It is a question, or gives a scale such as `(1-5)`.
    asks: bool,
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
        let words: Vec<String> = spaced.to_lowercase().split_whitespace().map(String::from).collect();
        let sense = |(at, word): (usize, &String)| {
            let word = word.as_str();
            let forms = [Some(word), word.strip_suffix('s'), ENDINGS.into_iter().find(|end| word.ends_with(end))];
            let sense = forms.into_iter().flatten().find_map(|form| SENSES.get(form)).copied();
            // "Number of polls" and "num_orders" count things, and so do "Orders" and "Days".
            let counts = ["number", "num", "no", "#"].contains(&word)
                && words.get(at + 1).is_some_and(|next| next == "of" || next.ends_with('s'));
            let plural = word.ends_with('s')
                && (matches!(sense, Some(Sense::Thing | Sense::Period)) || ["days", "responses"].contains(&word));
            if counts || plural { Some(Sense::Quantity) } else { sense }
        };
        let scales = ["1-5", "1–5", "1-7", "1-10", "1–10", "0-10", "0–10", "1 to 5", "1 to 10", "0 to 10"];
        let asks = name.ends_with('?') || scales.iter().any(|scale| name.contains(scale));
        Self { senses: words.iter().enumerate().map(sense).collect(), words, asks }
    }

    pub fn has(&self, sense: Sense) -> bool {
        self.senses.contains(&Some(sense))
    }

    pub fn ends_with(&self, sense: Sense) -> bool {
        self.senses.last() == Some(&Some(sense))
    }

    /// Whether one of its words is in `list`.
    pub fn says(&self, list: &str) -> bool {
        list.split(' ').any(|word| self.words.iter().any(|own| own == word))
    }

    /// It reads like the name of a column: short, and mostly well-known words.
    pub fn is_known(&self) -> bool {
        !self.senses.is_empty() && self.senses.iter().flatten().count() * 2 >= self.senses.len()
    }

    pub fn is_money(&self) -> bool {
        [Sense::Amount, Sense::Money, Sense::Minor, Sense::Price, Sense::Balance]
            .into_iter()
            .any(|sense| self.has(sense))
    }

    /// It names a number that measures something.
    pub fn is_summable(&self) -> bool {
        (self.is_money() || self.has(Sense::Quantity)) && !self.is_id()
    }

    /// "Price" and "Unit cost", but not "Total price" or "Line price".
    pub fn is_price(&self) -> bool {
        let of_one = self.has(Sense::Price) || (self.is_money() && self.says("unit unitario unitaire hourly"));
        let is_total =
            |word: &String| ["tota", "gesamt", "kokonais", "celk"].iter().any(|start| word.starts_with(start));
        let of_all = self.says("line extended ext") || self.words.iter().any(is_total);
        of_one && (!of_all || self.says("per unit"))
    }

    /// "Amount in EUR" is no money in.
    pub fn has_preposition(&self) -> bool {
        let at = self.words.iter().position(|word| word == "in");
        at.is_some_and(|at| {
            at > 0 && at + 1 < self.words.len() && !["money", "paid", "funds", "cash"].contains(&&*self.words[at - 1])
        })
    }

    /// It is the amount in the currency of the purchase, beside the one that was booked.
    pub fn is_foreign(&self) -> bool {
        let is_foreign =
            |word: &String| ["orig", "foreign", "fremd", "local", "fx"].iter().any(|start| word.starts_with(start));
        self.words.iter().any(is_foreign)
    }

    pub fn is_score(&self) -> bool {
        (self.has(Sense::Score) && !self.says("total count")) || (self.asks && !self.is_summable())
    }

    /// "Cost code" is an id, and "Invoice amount" is not.
    pub fn is_id(&self) -> bool {
        use Sense::{Amount, Balance, Id, Level, Minor, Money, Price, Quantity, Score};
        let tells =
            |sense: &&Sense| matches!(sense, Id | Amount | Money | Quantity | Minor | Price | Score | Level | Balance);
        self.senses.iter().flatten().rfind(tells) == Some(&Id)
    }
}
