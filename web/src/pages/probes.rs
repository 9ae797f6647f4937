//! The form that submits probes, so that progress, retries and the poison queue can be seen at once.

use axum::{Form, response::Redirect};
use serde::Deserialize;
use serde_json::json;

use super::{live::Visit, show};
use crate::{Error, submit};

const MOST: usize = 100;

pub struct Probe {
    pub key: &'static str,
    pub label: &'static str,
    pub effect: &'static str,
    sleep_ms: u64,
    fail_attempts: u64,
}

pub const PROBES: [Probe; 3] = [
    Probe { key: "slow", label: "Slow", effect: "Runs for 15 seconds.", sleep_ms: 15_000, fail_attempts: 0 },
    Probe { key: "flaky", label: "Flaky", effect: "Fails twice, then succeeds.", sleep_ms: 500, fail_attempts: 2 },
    Probe {
        key: "failing",
        label: "Always failing",
        effect: "Retries, then lands in the poison queue.",
        sleep_ms: 0,
        fail_attempts: 1_000_000,
    },
];

#[derive(Deserialize)]
pub struct Order {
    probe: String,
    count: usize,
}

pub async fn submit(visit: Visit, Form(order): Form<Order>) -> Result<Redirect, Error> {
    let probe = PROBES.iter().find(|probe| probe.key == order.probe).filter(|_| (1..=MOST).contains(&order.count));
    let probe =
        probe.ok_or_else(|| Error::invalid(format!("Choose a kind of probe, and from 1 to {MOST} of them.")))?;
    let params = json!({ "sleep_ms": probe.sleep_ms, "fail_attempts": probe.fail_attempts });
    let keys: Vec<_> = (0..order.count).map(|index| visit.form_key().map(|key| format!("{key} {index}"))).collect();
    let submits =
        keys.iter().map(|key| submit::job(&visit.app, &visit.user, "probe", params.clone(), None, key.as_deref()));
    Ok(match &futures::future::try_join_all(submits).await?[..] {
        [job] => Redirect::to(&format!("/jobs/{}", job.id)),
        jobs => visit.done("/jobs?kind=probe", format!("Submitted {}.", show::plural(&(jobs.len() as i64), "probe"))),
    })
}
