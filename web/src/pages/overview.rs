//! `/dashboard`: is anything wrong, and why?

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::{extract::Query, response::Response};
use reportq_shared::{
    job::State,
    store::{Activity, PoisonGroup},
};
use serde::Deserialize;

use super::{assets, chart::Chart, frame::Frame, live::Visit, probes::PROBES, show};
use crate::Error;

/// A span of time that the charts can cover.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Range {
    key: &'static str,
    label: &'static str,
    step: Duration,
    steps: u32,
}

const RANGES: [Range; 3] = [
    Range { key: "10m", label: "10 minutes", step: Duration::from_secs(10), steps: 60 },
    Range { key: "1h", label: "1 hour", step: Duration::from_secs(60), steps: 60 },
    Range { key: "24h", label: "24 hours", step: Duration::from_secs(1800), steps: 48 },
];

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    range: String,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    once: String,
    range: Range,
    counts: Vec<(State, i64)>,
    oldest_due: Option<String>,
    charts: [Chart; 4],
    groups: Arc<Vec<PoisonGroup>>,
}

pub async fn page(visit: Visit, Query(choice): Query<Choice>) -> Result<Response, Error> {
    visit.user.require_viewer()?;
    visit.live(RANGES.into_iter().find(|range| range.key == choice.range).unwrap_or(RANGES[0]), render).await
}

async fn render(visit: Visit, range: Range) -> Result<String, Error> {
    let app = &visit.app;
    let activity = app.reads.activity.get(range, visit.streaming, app.services.store.activity(range.step, range.steps));
    let frame = visit.frame().await?;
    let (steps, groups) = tokio::try_join!(activity, visit.groups(&frame))?;
    let count = |number| show::count(&number);
    let charts = [
        Chart::new("Jobs succeeded", "succeeded", &steps, |steps| steps.iter().map(|step| step.succeeded).sum(), count),
        Chart::new("Attempts failed", "failed", &steps, |steps| steps.iter().map(|step| step.failed).sum(), count),
        Chart::new("Attempts lost", "lost", &steps, |steps| steps.iter().map(|step| step.lost).sum(), count),
        Chart::new("Average wait", "running", &steps, average_wait, |ms| show::span(Duration::from_millis(ms as u64))),
    ];
    let counts = State::ALL.iter().map(|&state| (state, frame.stats.jobs.of(state))).collect();
    let oldest_due = frame.stats.oldest_due_seconds.as_ref().map(show::seconds);
    Ok(Overview { frame, once: visit.once, range, counts, oldest_due, charts, groups }.to_string())
}

fn average_wait(steps: &[Activity]) -> i64 {
    let started: i64 = steps.iter().map(|step| step.started).sum();
    steps.iter().map(|step| step.waited_ms).sum::<i64>().max(0) / started.max(1)
}
