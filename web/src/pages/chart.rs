//! A bar for each step of time.

use reportq_shared::{Time, store::Activity};

pub struct Chart {
    pub title: &'static str,
    /// Names the bars' colour in the style sheet.
    pub tone: &'static str,
    /// The figure for the whole range.
    pub figure: String,
    pub peak: String,
    /// Each bar's height in percent, and its value in words.
    pub bars: Vec<(i64, String)>,
    pub start: Time,
}

impl Chart {
    /// `measure` gives the value of any run of steps, and `word` spells one.
    pub fn new(
        title: &'static str,
        tone: &'static str,
        steps: &[Activity],
        measure: fn(&[Activity]) -> i64,
        word: fn(i64) -> String,
    ) -> Self {
        let values: Vec<i64> = steps.chunks(1).map(measure).collect();
        let peak = values.iter().copied().max().unwrap_or(0);
        // The least value above zero must still show.
        let height = |value: i64| if value > 0 { (value * 100 / peak).max(3) } else { 0 };
        Self {
            title,
            tone,
            figure: word(measure(steps)),
            peak: word(peak),
            bars: values.iter().map(|&value| (height(value), word(value))).collect(),
            start: steps.first().map(|step| step.at).unwrap_or_default(),
        }
    }
}
