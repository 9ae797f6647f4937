//! Chart geometry, in percent, so that the SVG stretches to any width while its text keeps its size.

use crate::{Decimal, Period, PeriodUnit, Report, Span, Trend};

/// A range of values that includes zero.
pub struct Scale {
    low: f64,
    high: f64,
}

/// A stretch of the scale, from its low end.
pub struct Bar {
    pub from: f64,
    pub length: f64,
    pub negative: bool,
}

impl Scale {
    pub fn of(sizes: impl Iterator<Item = f64>) -> Self {
        let (low, high) = sizes.fold((0f64, 0f64), |(low, high), size| (low.min(size), high.max(size)));
        Self { low, high: if low == high { 1.0 } else { high } }
    }

    pub fn holds(&self, size: f64) -> bool {
        (self.low..=self.high).contains(&size)
    }

    fn at(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low) * 100.0
    }

    pub fn bar(&self, size: f64) -> Bar {
        let from = self.at(size.min(0.0));
        Bar { from, length: self.at(size.max(0.0)) - from, negative: size < 0.0 }
    }
}

pub struct TrendChart {
    pub columns: Vec<TrendColumn>,
    /// The top and the label of each grid line.
    pub grid: Vec<(f64, String)>,
    /// The width of a bar.
    pub width: f64,
    pub has_partial: bool,
    pub has_gap: bool,
}

pub struct TrendColumn {
    pub centre: f64,
    pub top: f64,
    pub height: f64,
    pub class: &'static str,
    pub quiet: bool,
    pub title: String,
    pub label: String,
    pub figure: String,
    /// The label under it, and whether a phone leaves that out.
    pub tick: Option<(String, bool)>,
}

impl TrendChart {
    pub fn new(report: &Report, trend: &Trend) -> Self {
        let size = |period: &Period| period.figures.size(report.summary);
        let data = Scale::of(trend.periods.iter().filter_map(size).map(Decimal::to_f64));
        let rough = (data.high - data.low) / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let mut step = [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= rough).unwrap_or(10.0) * power;
        if trend.periods.iter().filter_map(size).all(|size| size.scale() == 0) {
            step = step.max(1.0);
        }
        let (lowest, highest) = ((data.low / step).floor(), (data.high / step).ceil());
        let scale = Scale { low: lowest * step, high: highest * step };
        let line = |n| (100.0 - scale.at(f64::from(n) * step), short(f64::from(n) * step));

        let pitch = 100.0 / trend.periods.len().max(1) as f64;
        let every = trend.periods.len().div_ceil(8).max(1);
        let compared = report.comparison.as_ref().map(|comparison| comparison.span());
        let column = |(at, period): (usize, &Period)| {
            let (span, bar) =
                (Span { unit: trend.unit, start: period.start }, scale.bar(size(period).unwrap_or_default().to_f64()));
            let tick =
                if trend.unit < PeriodUnit::Month { period.start.strftime("%-d %b").to_string() } else { span.label() };
            let figure = size(period).map_or("–".into(), |size| report.figure(size));
            let class = match period.figures.count {
                0 => "gap",
                _ if period.partial => "partial",
                _ if bar.negative => "negative",
                _ => "full",
            };
            let remark = period.remark().map(|remark| format!(" ({remark})")).unwrap_or_default();
            // The labels are counted from the end, where the news is.
            let back = trend.periods.len() - 1 - at;
            let crowded = trend.periods.len() > 4 && back / every % 2 == 1;
            TrendColumn {
                centre: (at as f64 + 0.5) * pitch,
                top: 100.0 - bar.from - bar.length,
                height: bar.length,
                class,
                // The period that the sentences speak of stands out.
                quiet: compared.is_some_and(|compared| compared.unit == trend.unit && compared != span),
                title: format!("{}: {figure}{remark}", span.label()),
                label: span.label(),
                figure,
                tick: back.is_multiple_of(every).then_some((tick, crowded)),
            }
        };
        let columns: Vec<_> = trend.periods.iter().enumerate().map(column).collect();
        let has = |class| columns.iter().any(|column| column.class == class);
        Self {
            grid: (lowest as i32..=highest as i32).map(line).collect(),
            width: (pitch * 0.72).min(12.0),
            has_partial: has("partial"),
            has_gap: has("gap"),
            columns,
        }
    }
}

/// `2.5M`
fn short(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    let (unit, suffix) = units.into_iter().find(|(unit, _)| value.abs() >= *unit).unwrap_or((1.0, ""));
    if value.abs() >= 1e15 { format!("{:e}", value as f32) } else { format!("{}{suffix}", (value / unit) as f32 + 0.0) }
}
