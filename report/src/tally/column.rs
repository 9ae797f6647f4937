//! One column: what its cells could be under any shape, and their figures under this one.

use super::counter::{Counter, LABEL, Written, text_key};
use super::median::Reservoir;
use crate::format::clip;
use crate::read::{Batch, Row};
use crate::shape::{DaySpan, FEW, Found, Kind, Profile, Role, Seen, Shape};
use crate::value::{DateOrder, Day, Decimal, Mark, Value, date};

/// Different texts, and numbers or dates, that are counted exactly. The columns share them equally.
const EXACT_TEXTS: usize = 400_000;
const EXACT_VALUES: usize = 100_000;
/// Values of which a median is exact. Ten number columns have as many each, and more share theirs.
const EXACT_MEDIAN: usize = 100_000;

/// What a column hands on to the later stages, with an entry for each row. Only those of its kind are filled.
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
    /// Its [`Cells`].
    pub cells: bool,
    /// The groups that it may have, and the bytes of their names.
    pub groups: Option<(usize, usize)>,
}

pub struct ColumnTally {
    index: usize,
    kind: Kind,
    pub needs: Needs,
    /// It is the measure or the date, so a row without a value is worth a note.
    chosen: bool,
    /// All but what [`Self::profile`] takes from `counter` and `extent`.
    profile: Profile,
    pub misfits: Found,
    pub absent: Found,
    pub counter: Counter,
    /// By the counter's id, whether a text can be nothing else.
    only_text: Vec<bool>,
    /// Of the numbers, whatever the kind.
    pub extent: Extent,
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
            profile: Profile::default(),
            misfits: Found::default(),
            absent: Found::default(),
            counter: Counter::new(needs.groups.map_or(exact, |most| most.0), needs.groups.map(|most| most.1)),
            only_text: Vec::new(),
            extent: Extent::EMPTY,
            sum: is_measure.then(Decimal::default),
            values: is_measure.then(|| Reservoir::new(EXACT_MEDIAN * 10 / measures.max(10))),
            days: DaySpan::default(),
        }
    }

    pub fn profile(&self) -> Profile {
        let few = self.counter.dictionary().filter(|known| self.kind == Kind::Text && known.ids().len() <= FEW);
        let few = few.into_iter().flat_map(|known| known.ids().map(|id| known.label(id)));
        let Extent { low, high, scale, sum } = self.extent;
        Profile {
            distinct: self.counter.distinct(),
            few: few.filter(|label| label.len() < LABEL).map(|label| String::from_utf8_lossy(label).into()).collect(),
            range: (low.0 <= high.0).then_some((low.0, high.0)),
            scale,
            sum,
            ..self.profile.clone()
        }
    }

    /// Each step is a short loop of its own, so that the processor works on several rows at once.
    pub fn add(&mut self, batch: &Batch, rows: &[Row], cells: &mut Cells) {
        let index = self.index;
        cells.keys.resize(rows.len(), None);
        match self.kind {
            Kind::Text => self.hash_texts(batch, rows, &mut cells.keys),
            Kind::Number(_) | Kind::Duration => {
                self.read_numbers(batch, rows, &mut cells.numbers);
                self.add_numbers(&cells.numbers, &mut cells.keys);
            }
            Kind::Date { order, numbers } => {
                self.read_days(order, numbers, batch, rows, &mut cells.days);
                self.add_days(&cells.days, &mut cells.keys);
            }
        }
        let by_text = self.is_counted_as_text();
        if by_text && self.kind != Kind::Text {
            cells.keys.iter_mut().zip(rows).for_each(|(key, &row)| *key = key_of(batch.cell(row, index)));
        }
        self.counter.add(&cells.keys, &mut cells.ids, Written { batch, rows, column: by_text.then_some(index) });
        if self.kind == Kind::Text {
            self.read_texts(batch, rows, &cells.ids);
        }
    }

    /// Groups are told apart as they are written, whatever their kind.
    pub fn is_counted_as_text(&self) -> bool {
        self.kind == Kind::Text || self.needs.groups.is_some()
    }

    #[inline(never)]
    fn hash_texts(&mut self, batch: &Batch, rows: &[Row], keys: &mut [Option<u64>]) {
        let (index, mut bytes, mut longest) = (self.index, 0, 0);
        for (key, &row) in keys.iter_mut().zip(rows) {
            let cell = batch.cell(row, index);
            (*key, bytes, longest) = (key_of(cell), bytes + cell.len(), longest.max(cell.len()));
        }
        self.profile.bytes += bytes as u64;
        self.profile.longest = self.profile.longest.max(longest as u64);
    }

    /// Notes what else the cells of a text column could be. One that was only text before is not parsed again.
    #[inline(never)]
    fn read_texts(&mut self, batch: &Batch, rows: &[Row], ids: &[u32]) {
        self.only_text.resize(self.counter.dictionary().map_or(0, |known| known.ids().end as usize), false);
        let mut texts = 0;
        for (at, &row) in rows.iter().enumerate() {
            let id = ids.get(at).map(|&id| id as usize);
            if id.is_some_and(|id| self.only_text[id]) {
                texts += 1;
                continue;
            }
            let value = self.observe(batch, row);
            self.stray_number(value);
            if let Some(id) = id {
                self.only_text[id] = value == Value::Text;
            }
        }
        self.profile.seen.texts += texts;
    }

    #[inline(never)]
    fn read_numbers(&mut self, batch: &Batch, rows: &[Row], numbers: &mut Vec<Option<Decimal>>) {
        let kind = self.kind;
        numbers.resize(rows.len(), None);
        let mut at = 0;
        while at < rows.len() {
            let (seen, rest) = (&mut self.profile.seen, (&rows[at..], &mut numbers[at..]));
            at += match kind {
                Kind::Number(Mark::Point) => read_plain(Mark::Point, batch, self.index, rest, seen),
                Kind::Number(Mark::Comma) => read_plain(Mark::Comma, batch, self.index, rest, seen),
                _ => 0,
            };
            if let Some(&row) = rows.get(at) {
                numbers[at] = self.read_any(batch, row, |_, value| kind.number(value));
                at += 1;
            }
        }
    }

    #[inline(never)]
    fn add_numbers(&mut self, numbers: &[Option<Decimal>], keys: &mut [Option<u64>]) {
        let (mut extent, mut count) = (self.extent, 0);
        for (key, number) in keys.iter_mut().zip(numbers) {
            let Some(exact) = number else {
                *key = None;
                continue;
            };
            let float = extent.add(*exact);
            (*key, count) = (Some(float.to_bits()), count + 1);
            if let Some(values) = &mut self.values {
                values.add(|| float);
                self.sum.take_if(|sum| !sum.add_in_place(exact));
            }
        }
        self.extent = extent;
        self.profile.values += count;
    }

    /// With `serials`, a number may stand for a date.
    #[inline(never)]
    fn read_days(&mut self, order: DateOrder, serials: bool, batch: &Batch, rows: &[Row], days: &mut Vec<Option<Day>>) {
        let index = self.index;
        days.resize(rows.len(), None);
        for (day, &row) in days.iter_mut().zip(rows) {
            if let Some(dates) = date::common(batch.cell(row, index))
                && dates[order as usize].is_some()
            {
                self.profile.seen.date(dates);
                *day = dates[order as usize];
            } else {
                *day = self.read_any(batch, row, |column, value| match value {
                    Value::Date(dates) => dates[order as usize],
                    _ => Day::from_number(column.stray_number(value).filter(|_| serials)?, batch.from_1904),
                });
            }
        }
    }

    fn add_days(&mut self, days: &[Option<Day>], keys: &mut [Option<u64>]) {
        let mut span = self.days;
        for (key, day) in keys.iter_mut().zip(days) {
            *key = day.inspect(|&day| span.add(day)).map(|day| day.0.get().into());
        }
        (self.days, self.profile.values) = (span, span.count);
    }

    /// Reads a cell in any spelling, and notes it if `read` finds no value of the column's kind in it.
    #[inline(never)]
    fn read_any<T>(&mut self, batch: &Batch, row: Row, read: impl Fn(&mut Self, Value) -> Option<T>) -> Option<T> {
        let value = self.observe(batch, row);
        let found = read(self, value);
        let text = || clip(batch.cell(row, self.index), 60);
        match value {
            _ if found.is_some() => {}
            Value::Blank | Value::Missing if self.chosen => self.absent.note(row.line, text),
            Value::Blank | Value::Missing => {}
            _ => self.misfits.note(row.line, text),
        }
        found
    }

    /// What a cell could be, which counts towards the column's next kind.
    #[inline(always)]
    fn observe(&mut self, batch: &Batch, row: Row) -> Value {
        let (cell, value) = batch.cell_and_value(row, self.index);
        self.profile.seen.add(value, row.line, cell);
        value
    }

    /// A number in a column of texts or dates, which may yet turn out to be one of numbers.
    #[inline(always)]
    fn stray_number(&mut self, value: Value) -> Option<f64> {
        Kind::Number(Mark::Point).number(value).map(|exact| self.extent.add(exact))
    }
}

/// Reads the rows up to the first whose cell is no plain number under `mark`, and returns how many that were.
#[inline(always)]
fn read_plain(
    mark: Mark,
    batch: &Batch,
    column: usize,
    (rows, numbers): (&[Row], &mut [Option<Decimal>]),
    seen: &mut Seen,
) -> usize {
    for (at, (row, exact)) in rows.iter().zip(numbers).enumerate() {
        let Some((cell, number)) = batch.plain_number(*row, column) else { return at };
        let Some(fitting) = number.with(mark) else { return at };
        seen.number(&number, row.line, cell);
        *exact = Some(fitting);
    }
    rows.len()
}

#[inline(always)]
fn key_of(cell: &[u8]) -> Option<u64> {
    (!cell.is_empty()).then(|| text_key(cell))
}

/// The ends of some numbers, as floats and exactly, their most decimal places, and their approximate sum.
#[derive(Clone, Copy)]
pub struct Extent {
    pub low: (f64, Decimal),
    pub high: (f64, Decimal),
    scale: u32,
    sum: f64,
}

impl Extent {
    const EMPTY: Self = Self {
        low: (f64::INFINITY, Decimal::new(0, 0)),
        high: (f64::NEG_INFINITY, Decimal::new(0, 0)),
        scale: 0,
        sum: 0.0,
    };

    /// Returns the number as a float.
    #[inline(always)]
    fn add(&mut self, exact: Decimal) -> f64 {
        let float = exact.to_f64();
        self.sum += float;
        self.scale = self.scale.max(exact.scale());
        // Two long decimals can share a float.
        let is_long = float.abs() > 1e13;
        if float < self.low.0 || (is_long && float == self.low.0 && exact < self.low.1) {
            self.low = (float, exact);
        }
        if float > self.high.0 || (is_long && float == self.high.0 && exact > self.high.1) {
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
        let cells = if column.needs.cells { self.of(column.index) } else { &mut self.spare };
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
