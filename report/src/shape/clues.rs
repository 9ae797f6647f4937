//! What sets a row apart from ordinary data, its numbers aside. Clues only add weight to a sum that agrees.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use hashbrown::HashMap;

use super::{Kind, Role, Shape, Study};
use crate::read::{Batch, Row};
use crate::value::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Label {
    #[default]
    None,
    /// "VAT 20%" or "Net profit": a line that often follows a total.
    Sequel,
    /// "Total Q1" or "All areas", but also "Total Fitness".
    Loose,
    /// "Opening balance", "Carried forward" or "Average": no sum, and no data either.
    Remark,
    /// "Total" or "Grand total", and nothing else.
    Total,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Clues {
    pub label: Label,
    /// It lacks much of what says what a row is about.
    pub sparse: bool,
    /// It lacks all of that.
    pub bare: bool,
    pub dated: bool,
    /// Nothing at all is written where the measure belongs.
    pub no_amount: bool,
    /// A blank row or a heading stands above it.
    pub after_gap: bool,
}

impl Clues {
    pub fn stands_out(self) -> bool {
        self.sparse || self.label >= Label::Loose
    }

    /// It looks like a total to anyone, whatever its numbers.
    pub fn claims_total(self) -> bool {
        match self.label {
            Label::Total => self.sparse || !self.dated,
            Label::Loose => self.sparse && !self.dated,
            _ => false,
        }
    }
}

const TOTALS: &str = "total totals subtotal subtotals grandtotal totale totali totaal subtotaal eindtotaal totalt totaux totales sum \
    summe summa suma somme gesamt gesamtsumme gesamtbetrag gesamtergebnis ergebnis insgesamt zwischensumme endsumme razem celkem \
    yhteensä összesen toplam итого всего 合计 合計 小计 小計 总计 総計 합계";
/// Words that may stand beside those in a label that says nothing else.
const COMPANIONS: &str = "grand sub sous overall general général generale geral genel";
const BALANCES: &str =
    "balance saldo solde kontostand anfangssaldo endsaldo beginsaldo eindsaldo carried brought übertrag average mean";
/// The same for a balance.
const MOMENTS: &str = "opening closing starting beginning ending previous initial final forward b c f as of at on alter neuer inicial \
    anterior iniziale finale précédent";
const SEQUELS: &str = "vat tax mwst ust tva iva btw gst moms shipping discount net netto gross brutto profit loss margin result \
    ebit ebitda surplus gewinn résultat";

/// Finds a part of one of those words, which spares most cells the look-up.
static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = [TOTALS, BALANCES, SEQUELS, "all overall"].into_iter().flat_map(|list| list.split(' '));
    let stems = words.flat_map(|word| match word.chars().next().filter(|first| !first.is_ascii() && word.len() > 8) {
        Some(first) => [word[first.len_utf8()..].to_string(), word.to_uppercase()],
        None => [word.to_string(), word.to_uppercase()],
    });
    AhoCorasick::builder().ascii_case_insensitive(true).build(stems).expect("the stems are few")
});

/// What a cell says of its row. A lone "Balance" or "Average" counts only in a `sparse` one.
pub fn label(cell: &[u8], sparse: bool) -> Label {
    static LISTS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let lists = [TOTALS, COMPANIONS, BALANCES, MOMENTS, SEQUELS];
        lists.into_iter().flat_map(|list| list.split(' ').map(move |word| (word, list))).collect()
    });
    if cell.len() > 100 || !STEMS.is_match(cell) {
        return Label::None;
    }
    let text = String::from_utf8_lossy(cell).to_lowercase();
    let words: Vec<&str> = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let lists: Vec<Option<&str>> = words.iter().map(|word| LISTS.get(*word).copied()).collect();
    let has = |list| lists.contains(&Some(list));
    let only = |a, b| lists.iter().all(|&list| list == Some(a) || list == Some(b));
    match () {
        () if has(TOTALS) && only(TOTALS, COMPANIONS) && !text.contains(char::is_numeric) => Label::Total,
        () if has(BALANCES) && only(BALANCES, MOMENTS) && (sparse || words.len() > 1 || text.len() > 9) => {
            Label::Remark
        }
        () if has(TOTALS) || (matches!(words.first(), Some(&"all" | &"overall")) && words.len() <= 3) => Label::Loose,
        () if has(SEQUELS) || has(BALANCES) => Label::Sequel,
        () => Label::None,
    }
}

/// Reads the clues of rows under one shape.
pub struct Detector {
    /// The columns that say what a row is about, which a total leaves blank.
    descriptive: Vec<(usize, Kind)>,
    dates: Vec<usize>,
    measured: Vec<usize>,
    /// The columns that say "total" on most rows, as "Population, total" does, and so set none apart.
    mute: Vec<usize>,
}

impl Detector {
    pub fn new(study: &Study, shape: &Shape) -> Self {
        let describes = |&at: &usize| {
            study.layout.usually_filled[at] && shape.roles[at] == Role::Label && shape.kinds[at] != Kind::Duration
        };
        let descriptive: Vec<_> = (0..shape.kinds.len()).filter(describes).map(|at| (at, shape.kinds[at])).collect();
        let dates =
            descriptive.iter().filter(|(_, kind)| matches!(kind, Kind::Date { .. })).map(|&(at, _)| at).collect();
        let is_mute = |&at: &usize| {
            let cells = study.first_cells(at, 30);
            let labelled = cells.clone().filter(|cell| label(cell, false) >= Label::Loose).count();
            labelled > 2 && labelled * 4 > cells.count() * 3
        };
        Self {
            descriptive,
            dates,
            measured: shape.measured(),
            mute: (0..shape.kinds.len().min(30)).filter(is_mute).collect(),
        }
    }

    /// Whether a row that has only one such column can look unlike the others.
    pub fn tells_rows_apart(&self) -> bool {
        self.descriptive.len() > 1
    }

    /// The clues but for the label, which takes longer.
    pub fn glance(&self, batch: &Batch, row: Row) -> Clues {
        let says_nothing = |&&(column, kind): &&(usize, Kind)| match batch.cell(row, column) {
            b"" | b"-" => true,
            // A word in place of a date or a number may be "total" in any language.
            cell => kind != Kind::Text && !cell[0].is_ascii_digit() && Value::of(cell) == Value::Text,
        };
        let blanks = self.descriptive.iter().filter(says_nothing).count();
        let dated = self.dates.iter().any(|&column| batch.value(row, column).is_typed());
        let sparse = blanks > 0 && (blanks * 2 >= self.descriptive.len() || (!dated && !self.dates.is_empty()));
        Clues { sparse, bare: sparse && blanks == self.descriptive.len(), dated, ..Clues::default() }
    }

    pub fn examine(&self, batch: &Batch, row: Row) -> Clues {
        let clues = self.glance(batch, row);
        let words = batch
            .filled(row)
            .take(12)
            .filter(|(at, cell)| !cell.iter().all(|&byte| byte <= b'9') && !self.mute.contains(at));
        // A full row has its label in front. Further right, "total" is more likely a word in a comment.
        let words = words.take(if clues.sparse { 12 } else { 4 });
        Clues {
            label: words.map(|(_, cell)| label(cell, clues.sparse)).max().unwrap_or_default(),
            no_amount: self.measured.iter().all(|&at| batch.cell(row, at).is_empty()),
            ..clues
        }
    }
}
