//! One column: what its cells could be under any shape, and their figures under this one.

use super::counter::{Counter, LABEL, text_key};
use super::median::Reservoir;
use crate::format::clip;
use crate::read::{Batch, Row};
use crate::shape::{DaySpan, FEW, Found, Kind, Profile, Role, Shape};
use crate::value::{Day, Decimal, Mark, Value};

/// Different texts, and numbers or dates, that are counted exactly. The columns share them equally.
const EXACT_TEXTS: usize = 400_000;
const EXACT_VALUES: usize = 100_000;
/// Values of which a median is exact. Ten number columns have as many each, and more share theirs.
const EXACT_MEDIAN: usize = 100_000;

/// What a column hands on to the later stages, with an entry for each row. Those that nobody needs stay empty.
#[derive(Default)]
pub struct Cells {
    pub numbers: Vec<Option<Decimal>>,
    pub days: Vec<Option<Day>>,
    /// The groups, by their ids in the column's counter.
    pub ids: Vec<u32>,
    /// The values, as the counter tells them apart.
    pub keys: Vec<Option<u64>>,
}

/// What the later stages need of a column.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub values: bool,
    pub keys: bool,
    /// The groups that it may have, and the bytes of their names.
    pub groups: Option<(usize, usize)>,
}

pub struct ColumnTally {
    index: usize,
    kind: Kind,
    pub needs: Needs,
    /// It is the measure or the date, so a row without a value is worth a note.
    chosen: bool,
    from_1904: bool,
    /// All but `distinct`, `few` and `range`, which [`Self::profile`] adds.
    profile: Profile,
    pub misfits: Found,
    pub absent: Found,
    pub counter: Counter,
    /// The ends of the numbers, whatever the kind.
    pub low: (f64, Decimal),
    pub high: (f64, Decimal),
    /// `None` for a column that is not worth summing, and once the sum overflows.
    pub sum: Option<Decimal>,
    pub values: Option<Reservoir<f64>>,
    /// The ends of a date column.
    pub days: DaySpan,
}

impl ColumnTally {
    pub fn new(shape: &Shape, index: usize, needs: Needs, chosen: bool) -> Self {
        let (kind, role, columns) = (shape.kinds[index], shape.roles[index], shape.kinds.len());
        let exact = if kind == Kind::Text { EXACT_TEXTS } else { EXACT_VALUES } / columns.max(4);
        let measures = shape.roles.iter().filter(|&&role| role != Role::Label).count();
        let is_measure = kind.is_numeric() && (role != Role::Label || chosen);
        Self {
            index,
            kind,
            needs,
            chosen,
            from_1904: false,
            profile: Profile::default(),
            misfits: Found::default(),
            absent: Found::default(),
            counter: Counter::new(needs.groups.map_or(exact, |most| most.0), needs.groups.map(|most| most.1)),
            low: (f64::INFINITY, Decimal::default()),
            high: (f64::NEG_INFINITY, Decimal::default()),
            sum: is_measure.then(Decimal::default),
            values: is_measure.then(|| Reservoir::new(EXACT_MEDIAN * 10 / measures.max(10))),
            days: DaySpan::default(),
        }
    }

    pub fn profile(&self) -> Profile {
        let few = self.counter.dictionary().filter(|known| self.kind == Kind::Text && known.ids().len() <= FEW);
        let few = few.into_iter().flat_map(|known| known.ids().map(|id| known.label(id)));
        Profile {
            distinct: self.counter.distinct(),
            few: few.filter(|label| label.len() < LABEL).map(|label| String::from_utf8_lossy(label).into()).collect(),
            range: (self.low.0 <= self.high.0).then_some((self.low.0, self.high.0)),
            ..self.profile.clone()
        }
    }

    pub fn add(&mut self, batch: &Batch, rows: &[Row], cells: &mut Cells) {
        cells.numbers.clear();
        cells.days.clear();
        cells.keys.clear();
        self.from_1904 = batch.from_1904;
        // The same call several times, so that each kind gets a loop without the others' code.
        match self.kind {
            Kind::Text => self.add_as(Kind::Text, batch, rows, cells),
            kind @ Kind::Number(_) => self.add_as(kind, batch, rows, cells),
            kind @ Kind::Date { .. } => self.add_as(kind, batch, rows, cells),
            Kind::Duration => rows.iter().for_each(|&row| self.add_any(batch, row, batch.cell(row, self.index), cells)),
        }
        let index = self.index;
        if self.kind != Kind::Text && self.needs.groups.is_some() {
            cells.keys.clear();
            cells.keys.extend(
                rows.iter().map(|&row| Some(batch.cell(row, index)).filter(|cell| !cell.is_empty()).map(text_key)),
            );
        }
        // A short loop of its own lets the look-ups overlap; in a large table each waits for memory.
        let by_text = self.is_counted_as_text();
        let text = |at: usize| if by_text { batch.cell(rows[at], index) } else { &[] };
        self.counter.add(&cells.keys, &mut cells.ids, text, |at| rows[at].line);
    }

    /// Groups are told apart as they are written, whatever their kind.
    pub fn is_counted_as_text(&self) -> bool {
        self.kind == Kind::Text || self.needs.groups.is_some()
    }

    #[inline(always)]
    fn add_as(&mut self, kind: Kind, batch: &Batch, rows: &[Row], cells: &mut Cells) {
        let index = self.index;
        for &row in rows {
            let (cell, value) = batch.obvious(row, index);
            // Kept apart, the obvious values never leave the processor's registers.
            match value {
                Some(value) => self.add_value(kind, value, cell, row.line, cells),
                None => self.add_any(batch, row, cell, cells),
            }
        }
    }

    #[inline(never)]
    fn add_any(&mut self, batch: &Batch, row: Row, cell: &[u8], cells: &mut Cells) {
        self.add_value(self.kind, batch.value(row, self.index), cell, row.line, cells);
    }

    #[inline(always)]
    fn add_value(&mut self, kind: Kind, value: Value, cell: &[u8], line: u64, cells: &mut Cells) {
        let (mut amount, mut dates) = (None, [None; 3]);
        let seen = &mut self.profile.seen;
        match value {
            Value::Blank => seen.blanks += 1,
            Value::Missing => seen.missing += 1,
            Value::Text => seen.texts += 1,
            Value::Date(found) => {
                seen.date(found);
                dates = found;
            }
            Value::Duration { seconds, elapsed } => {
                seen.duration(seconds, elapsed);
                amount = kind.number(value).map(|exact| (self.measure(exact), exact));
            }
            Value::Number(number) => {
                seen.number(&number, line, cell);
                let mark = if let Kind::Number(mark) = kind { mark } else { Mark::Point };
                amount = number.with(mark).filter(|_| kind != Kind::Duration).map(|exact| (self.measure(exact), exact));
            }
        }
        let key = match kind {
            Kind::Text => {
                self.profile.bytes += cell.len() as u64;
                self.profile.longest = self.profile.longest.max(cell.len() as u64);
                return cells.keys.push((!cell.is_empty()).then(|| text_key(cell)));
            }
            Kind::Number(_) | Kind::Duration => {
                if self.needs.values {
                    cells.numbers.push(amount.map(|(_, exact)| exact));
                }
                if let Some(((float, exact), values)) = amount.zip(self.values.as_mut()) {
                    values.add(|| float);
                    self.sum = self.sum.and_then(|sum| sum.checked_add(exact));
                }
                amount.map(|(float, _)| float.to_bits())
            }
            Kind::Date { order, numbers } => {
                let serial = amount.filter(|_| numbers).and_then(|(float, _)| Day::from_number(float, self.from_1904));
                let day = serial.or(dates[order as usize]);
                if self.needs.values {
                    cells.days.push(day);
                }
                day.inspect(|&day| self.days.add(day)).map(|day| day.0.get().into())
            }
        };
        cells.keys.push(key);
        match value {
            _ if key.is_some() => self.profile.values += 1,
            Value::Blank | Value::Missing if self.chosen => self.absent.note(line, || clip(cell, 60)),
            Value::Blank | Value::Missing => {}
            _ => self.misfits.note(line, || clip(cell, 60)),
        }
    }

    #[inline(always)]
    fn measure(&mut self, exact: Decimal) -> f64 {
        let float = exact.to_f64();
        self.profile.sum += float;
        if exact.scale() > self.profile.scale {
            self.profile.scale = exact.scale();
        }
        // Two long decimals can share a float.
        if float < self.low.0 || (float.abs() > 1e13 && float == self.low.0 && exact < self.low.1) {
            self.low = (float, exact);
        }
        if float > self.high.0 || (float.abs() > 1e13 && float == self.high.0 && exact > self.high.1) {
            self.high = (float, exact);
        }
        float
    }
}

/// The cells of the columns that later stages need. All other columns take turns with one spare set.
#[derive(Default)]
pub struct Parsed {
    pub columns: Vec<Cells>,
    spare: Cells,
}

impl Parsed {
    pub fn add(&mut self, column: &mut ColumnTally, batch: &Batch, rows: &[Row]) {
        let Needs { values, keys, groups } = column.needs;
        let cells = if values || keys || groups.is_some() { self.of(column.index) } else { &mut self.spare };
        column.add(batch, rows, cells);
    }

    /// Only the numbers of `columns`, for rows that no column has tallied.
    pub fn read_numbers(&mut self, shape: &Shape, columns: &[usize], batch: &Batch, rows: &[Row]) {
        for &column in columns {
            let numbers = &mut self.of(column).numbers;
            numbers.clear();
            numbers.extend(rows.iter().map(|&row| shape.kinds[column].number(batch.value(row, column))));
        }
    }

    fn of(&mut self, column: usize) -> &mut Cells {
        if self.columns.len() <= column {
            self.columns.resize_with(column + 1, Cells::default);
        }
        &mut self.columns[column]
    }

    pub fn numbers(&self, column: usize) -> &[Option<Decimal>] {
        &self.columns[column].numbers
    }
}
