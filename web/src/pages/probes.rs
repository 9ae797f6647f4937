//! The form that submits probes, so that progress, retries, children and the poison queue can be seen at once.

use axum::{Form, response::Redirect};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{live::Visit, show};
use crate::{Error, submit};

const MOST: usize = 100;

pub struct Probe {
    pub key: &'static str,
    pub label: &'static str,
    pub effect: &'static str,
    params: &'static [(&'static str, u64)],
}

pub const PROBES: [Probe; 5] = [
    Probe { key: "slow", label: "Slow", effect: "Runs for 15 seconds.", params: &[("sleep_ms", 15_000)] },
    Probe {
        key: "flaky",
        label: "Flaky",
        effect: "Fails twice, then succeeds.",
        params: &[("sleep_ms", 500), ("fail_attempts", 2)],
    },
    Probe {
        key: "failing",
        label: "Always failing",
        effect: "Retries, then lands in the poison queue.",
        params: &[("fail_attempts", 1_000_000)],
    },
    Probe {
        key: "later",
        label: "Deferred",
        effect: "Puts itself off for 10 seconds.",
        params: &[("later_ms", 10_000)],
    },
    Probe {
        key: "parent",
        label: "Parent",
        effect: "Submits 3 children and waits for them.",
        params: &[("children", 3)],
    },
];

#[derive(Deserialize)]
pub struct Order {
    probe: String,
    count: usize,
    #[serde(default)]
    log: String,
}

pub async fn submit(visit: Visit, Form(order): Form<Order>) -> Result<Redirect, Error> {
    let probe = PROBES.iter().find(|probe| probe.key == order.probe).filter(|_| (1..=MOST).contains(&order.count));
    let probe =
        probe.ok_or_else(|| Error::invalid(format!("Choose a kind of probe, and from 1 to {MOST} of them.")))?;
    let mut params: Map<_, _> = probe.params.iter().map(|&(name, value)| (name.to_owned(), value.into())).collect();
    if !order.log.is_empty() {
        params.insert("log".into(), order.log.into());
    }
    let params = Value::Object(params);
    let keys: Vec<_> = (0..order.count).map(|index| visit.form_key().map(|key| format!("{key} {index}"))).collect();
    let submits = keys
        .iter()
        .map(|key| submit::job(&visit.app, &visit.user, submit::Submit::new("probe", params.clone()), key.as_deref()));
    Ok(match &futures::future::try_join_all(submits).await?[..] {
        [job] => Redirect::to(&format!("/jobs/{}", job.id)),
        jobs => visit.done("/jobs?kind=probe", format!("Submitted {}.", show::plural(&(jobs.len() as i64), "probe"))),
    })
}
