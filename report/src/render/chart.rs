//! Chart geometry, in percent, so that the SVG stretches to any width while its text keeps its size.

use super::format;
use crate::{Figures, PeriodUnit, Trend};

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
    pub fn of<'a>(figures: impl Iterator<Item = &'a Figures>) -> Self {
        let sizes = figures.map(|figures| figures.size().to_f64());
        let (low, high) = sizes.fold((0f64, 0f64), |(low, high), size| (low.min(size), high.max(size)));
        Self { low, high: if low == high { 1.0 } else { high } }
    }

    pub fn holds(&self, figures: &Figures) -> bool {
        (self.low..=self.high).contains(&figures.size().to_f64())
    }

    fn at(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low) * 100.0
    }

    pub fn bar(&self, figures: &Figures) -> Bar {
        let size = figures.size().to_f64();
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
    pub title: String,
    /// The label under it, and whether a phone leaves that out.
    pub tick: Option<(String, bool)>,
}

impl TrendChart {
    pub fn new(trend: &Trend) -> Self {
        let data = Scale::of(trend.periods.iter().map(|period| &period.figures));
        let rough = (data.high - data.low) / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let mut step = [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= rough).unwrap_or(10.0) * power;
        if trend.periods.iter().all(|period| period.figures.size().scale() == 0) {
            step = step.max(1.0);
        }
        let (lowest, highest) = ((data.low / step).floor(), (data.high / step).ceil());
        let scale = Scale { low: lowest * step, high: highest * step };
        let line = |n| (100.0 - scale.at(f64::from(n) * step), short(f64::from(n) * step));

        let pitch = 100.0 / trend.periods.len().max(1) as f64;
        let every = trend.periods.len().div_ceil(8).max(1);
        let pattern = match trend.unit {
            PeriodUnit::Day | PeriodUnit::Week => "%-d %b",
            PeriodUnit::Month => "%b %Y",
            PeriodUnit::Year => "%Y",
        };
        let column = |(at, period): (usize, &crate::Period)| {
            let bar = scale.bar(&period.figures);
            let class = match period.figures.count {
                0 => "gap",
                _ if period.partial => "partial",
                _ if bar.negative => "negative",
                _ => "full",
            };
            let remark = period.remark().map(|remark| format!(" ({remark})")).unwrap_or_default();
            let crowded = trend.periods.len() > 4 && at / every % 2 == 1;
            TrendColumn {
                centre: (at as f64 + 0.5) * pitch,
                top: 100.0 - bar.from - bar.length,
                height: bar.length,
                class,
                title: format!("{}: {}{remark}", trend.unit.label(period), format::number(period.figures.size())),
                tick: (at % every == 0).then(|| (period.start.strftime(pattern).to_string(), crowded)),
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
