//! Total and subtotal rows: left out when their label and their sum both say so.

use std::ops::Deref;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{ColumnTally, Found};
use crate::plan::{Kind, Plan};
use crate::read::{Batch, Row};
use crate::value::{Mark, Value};

/// Words that name a total, and words that may stand beside them in a label that says nothing else.
const TOTALS: &str = "total totals subtotal subtotals grandtotal totale totali totaal subtotaal totalt totaux totales sum \
    summe summa suma somme gesamt gesamtsumme gesamtbetrag gesamtergebnis insgesamt zwischensumme endsumme razem celkem \
    итого всего 合计 合計 小计 小計 总计 総計 합계";
const COMPANIONS: &str = "grand sub sous overall general général generale geral";
/// Words for other lines that are worked out from the rows. They count only in a row that has little else.
const SUMMARIES: &str = "balance saldo solde average carried brought";

/// Finds parts of all those words in one quick search of a whole batch.
static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let stems = "ota Sum sum Somme esamt azem elkem того сего 合计 合計 小计 小計 总计 総計 합계 alance aldo olde verage arried rought";
    let both_cases = stems.split(' ').flat_map(|stem| [stem.to_string(), stem.to_uppercase()]);
    let stems: std::collections::BTreeSet<_> = both_cases.collect();
    AhoCorasick::builder().match_kind(aho_corasick::MatchKind::LeftmostFirst).build(stems).expect("the stems are few")
});

/// The line and the column of each cell that may name a total.
pub fn labelled_rows(batch: &Batch) -> Vec<(u64, usize)> {
    let (mut span, mut row) = (0, 0);
    let place = |found: aho_corasick::Match| {
        span += batch.spans[span..].iter().position(|&(_, end)| end as usize > found.start())?;
        row += batch.rows[row..].iter().position(|row| (row.first + row.len) as usize > span)?;
        Some((batch.rows[row].line, span - batch.rows[row].first as usize))
    };
    STEMS.find_iter(&batch.bytes).map_while(place).collect()
}

/// How strongly a row claims to be a total.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Claim {
    /// A name and numbers only, as a subtotal that repeats its group's name has. It is pointed out, never left out.
    Bare,
    /// Nothing but numbers or "All areas", in a table that has other columns. It takes this many parts to believe it.
    Unlabelled(u64),
    /// "Total Care" in the only column of text.
    Faint,
    /// "Total" in a row as full as any other.
    Named,
    /// A label in a row that has little else.
    Plain,
}

#[inline]
pub fn claim(batch: &Batch, row: Row, labels: &[(u64, usize)], descriptive: &[usize], kinds: &[Kind]) -> Option<Claim> {
    let says_nothing = |&column: &usize| match batch.cell(row, column) {
        b"" | b"All" | b"Overall" | [b'A', b'l', b'l', b' ', ..] => true,
        // A duration is a figure, though it is not summed.
        [b'0'..=b'9', .., b':', _, _] if kinds[column] == Kind::Text => true,
        // A word in place of a date may be "total" in another language.
        cell => kinds[column] != Kind::Text && !cell[0].is_ascii_digit() && Value::of(cell) == Value::Text,
    };
    if !labels.is_empty() {
        labels.iter().filter_map(|&(_, column)| labelled(batch, row, column, descriptive, kinds)).max()
    } else if descriptive.first().is_some_and(|&first| !batch.cell(row, first).first().is_some_and(u8::is_ascii_digit))
        && descriptive.iter().all(says_nothing)
    {
        Some(Claim::Unlabelled(if descriptive.len() > 1 { 2 } else { 3 }))
    } else {
        let blank = |&column: &usize| batch.cell(row, column).is_empty();
        (descriptive.len() > 1 && descriptive[1..].iter().all(blank)).then_some(Claim::Bare)
    }
}

fn labelled(batch: &Batch, row: Row, column: usize, descriptive: &[usize], kinds: &[Kind]) -> Option<Claim> {
    let others = descriptive.iter().filter(|&&other| other != column);
    let blanks = others.clone().filter(|&&other| matches!(batch.cell(row, other), b"" | b"-")).count();
    let dated = others.clone().any(|&other| kinds[other] != Kind::Text && !batch.cell(row, other).is_empty());
    let (others, label) = (others.count(), batch.cell(row, column));
    let misplaced = kinds.get(column).is_some_and(|&kind| kind != Kind::Text);
    let sparse = misplaced || (blanks > 0 && blanks * 2 >= others && !dated);
    // In a full row  only a short label that says nothing else counts.
    let may_be_named = label.len() < 28 && !label.contains(&b',');
    if label.len() > 200 || !(sparse || others == 0 || may_be_named) {
        return None;
    }
    static SENSES: LazyLock<hashbrown::HashMap<&str, &str>> = LazyLock::new(|| {
        [TOTALS, COMPANIONS, SUMMARIES]
            .into_iter()
            .flat_map(|list| list.split(' ').map(move |word| (word, list)))
            .collect()
    });
    let label = String::from_utf8_lossy(label).to_lowercase();
    let lists = label.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let lists = lists.map(|word| SENSES.get(word).copied());
    let has = |list| lists.clone().any(|found| found == Some(list));
    let only = || lists.clone().all(|list| matches!(list, Some(TOTALS | COMPANIONS)));
    match (sparse, others) {
        (true, _) => (has(TOTALS) && (blanks * 2 > others || misplaced || only())
            || has(SUMMARIES) && (blanks == others || misplaced))
            .then_some(Claim::Plain),
        (false, 0) if has(TOTALS) => Some(if only() { Claim::Plain } else { Claim::Faint }),
        (false, 0) => (has(SUMMARIES) && lists.clone().count() < 3).then_some(Claim::Faint),
        (false, _) => (only() && has(TOTALS)).then_some(Claim::Named),
    }
}

/// The running sums at a place where a subtotal's parts may begin.
struct Start {
    rows: u64,
    sums: Vec<f64>,
}

pub struct Totals {
    pub left_out: Found,
    /// Left out on their sum alone.
    pub unlabelled: Found,
    /// Left out because another column adds up, though the measure does not.
    pub differing: Found,
    /// Counted for want of a label, though it adds up.
    pub bare: Found,
    /// Labelled a total, but counted because nothing adds up.
    pub unmatched: Found,
    /// The same for a faint label, and the rows above it: it matters only in the last row.
    faint: Option<(u64, Found)>,
    /// The first unmatched total, if it is the first row: its line and its cell in the first judged column.
    opening: Option<(u64, usize, f64)>,
    /// The number columns that are judged, the measure first.
    judged: Vec<(usize, Mark)>,
    has_measure: bool,
    known_leading: Option<u64>,
    starts: Vec<Start>,
    rows: u64,
}

impl Totals {
    pub fn new(plan: &Plan) -> Self {
        let others = (0..plan.kinds.len()).filter(|&at| plan.measure != Some(at));
        let mark = |at: usize| if let Kind::Number(mark) = plan.kinds[at] { Some((at, mark)) } else { None };
        let judged: Vec<_> = plan.measure.into_iter().chain(others).filter_map(mark).take(100).collect();
        Self {
            left_out: Found::default(),
            unlabelled: Found::default(),
            differing: Found::default(),
            bare: Found::default(),
            unmatched: Found::default(),
            faint: None,
            opening: None,
            starts: vec![Start { rows: 0, sums: vec![0.0; judged.len()] }],
            judged,
            has_measure: plan.measure.is_some(),
            known_leading: plan.leading_total,
            rows: 0,
        }
    }

    /// Counts rows that have been tallied as data.
    pub fn passed(&mut self, rows: usize) {
        self.rows += rows as u64;
    }

    /// Returns whether to leave the row out. `columns` holds every data row above it.
    pub fn judge(
        &mut self,
        batch: &Batch,
        row: Row,
        claim: Claim,
        columns: &[impl Deref<Target = ColumnTally>],
    ) -> bool {
        let number = |&(column, mark): &(usize, Mark)| match batch.value(row, column) {
            Value::Number(number) => number.with(mark),
            _ => None,
        };
        let cells: Vec<_> = self.judged.iter().map(number).collect();
        let sums: Vec<f64> = self.judged.iter().map(|&(column, _)| columns[column].sum).collect();
        let (least_parts, rounded) = match claim {
            Claim::Bare => (2, false),
            Claim::Unlabelled(parts) => (parts, false),
            Claim::Named if self.left_out.count == 0 => (2, true),
            Claim::Faint if self.left_out.count == 0 => (2, true),
            _ => (1, true),
        };
        let adds_up = |at: usize, start: &Start| {
            let (Some(cell), parts) = (cells[at], self.rows - start.rows) else { return false };
            let places = rounded.then(|| (columns[self.judged[at].0].scale, cell.scale()));
            parts >= least_parts
                && (!cell.is_zero() || (at == 0 && claim == Claim::Plain))
                && agrees(cell.to_f64(), sums[at], start.sums[at], parts, places)
        };
        let by_first = || self.starts.iter().rposition(|start| !cells.is_empty() && adds_up(0, start));
        let by_other = || self.starts.iter().rposition(|start| (1..cells.len()).any(|at| adds_up(at, start)));
        let first = by_first();
        let matched = first.or_else(|| (claim >= Claim::Named).then(by_other)?);
        let counts_rows = || batch.filled(row).any(|(_, cell)| cell == self.rows.to_string().as_bytes());
        let nothing_to_add = if cells.is_empty() {
            claim >= Claim::Named && counts_rows()
        } else {
            claim == Claim::Plain && cells.iter().all(Option::is_none)
        };
        let excerpt = || batch.excerpt(row);

        if claim != Claim::Bare && (matched.is_some() || nothing_to_add || self.known_leading == Some(row.line)) {
            let differs = matched.is_some() && first.is_none() && self.has_measure && cells[0].is_some();
            match claim {
                Claim::Unlabelled(_) => self.unlabelled.note(row.line, excerpt),
                _ if differs => self.differing.note(row.line, excerpt),
                _ => self.left_out.note(row.line, excerpt),
            }
            self.starts.truncate(matched.map_or(usize::MAX, |at| at + 1));
            self.start_at(self.rows, sums);
            return true;
        }
        if let (0, Some(Some(cell)), Claim::Plain | Claim::Named) = (self.rows, cells.first(), claim) {
            self.opening = Some((row.line, self.judged[0].0, cell.to_f64()));
        }
        match claim {
            Claim::Unlabelled(_) => {}
            Claim::Faint => {
                let (rows, found) = self.faint.insert((self.rows, Found::default()));
                *rows += 1;
                found.note(row.line, excerpt);
            }
            Claim::Bare | Claim::Named | Claim::Plain => {
                if claim != Claim::Bare {
                    self.unmatched.note(row.line, excerpt);
                } else if matched.is_some() {
                    self.bare.note(row.line, excerpt);
                }
                // The next subtotal's parts begin below this row.
                let with_row = sums.iter().zip(&cells).map(|(sum, cell)| sum + cell.unwrap_or_default().to_f64());
                self.start_at(self.rows + 1, with_row.collect());
            }
        }
        false
    }

    fn start_at(&mut self, rows: u64, sums: Vec<f64>) {
        // The oldest starts belong to the outermost totals and the newest to the innermost; those between can go.
        if self.starts.len() >= 256 {
            self.starts.drain(64..192);
        }
        self.starts.push(Start { rows, sums });
    }

    /// The line of a first row that is the total of all the others.
    pub fn leading_total(&self, columns: &[ColumnTally]) -> Option<u64> {
        let adds_up = |&(_, at, cell): &(u64, usize, f64)| {
            let ColumnTally { sum, scale, .. } = columns[at];
            self.rows > 2 && agrees(cell, sum, cell, self.rows - 1, Some((scale, scale)))
        };
        self.known_leading.or(self.opening.filter(adds_up).map(|(line, ..)| line))
    }

    /// The last row, if its label may name a total that does not add up.
    pub fn doubtful_last(&self) -> Option<&Found> {
        self.faint.as_ref().filter(|(rows, _)| *rows == self.rows).map(|(_, found)| found)
    }
}

/// Whether `cell` is what the running sum gained since `start`. With the decimal places of the parts and of the
/// cell, each may be off by half its last digit, up to a twentieth in all.
fn agrees(cell: f64, sum: f64, start: f64, parts: u64, places: Option<(u32, u32)>) -> bool {
    let half = |places: u32| 0.5 / 10f64.powi(places as i32);
    let rounding =
        places.map_or(0.0, |(of_parts, own)| (parts as f64 * half(of_parts)).max(half(own)).min(cell.abs() / 20.0));
    (sum - start - cell).abs() <= rounding + 1e-9 + 1e-12 * sum.abs().max(start.abs())
}
