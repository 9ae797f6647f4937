//! The jobs of a run, and the record of which were accepted.

use std::{cell::RefCell, time::Duration};

use fastrand::Rng;
use futures::StreamExt;
use reportq_shared::{
    job::{Job, State},
    new_id,
};
use reportq_testkit::{TOKEN, form, until};
use serde_json::json;

use super::webhook::Webhook;
use crate::rig::Rig;

/// A job with a file.
#[derive(Debug, PartialEq)]
pub struct Upload {
    pub route: &'static str,
    pub content: &'static str,
    /// A file that it makes, and text in that. `None` for a job that must fail.
    pub makes: Option<(&'static str, &'static str)>,
}

pub const UPLOADS: &[Upload] = &[
    Upload { route: "/api/uploads/probe", content: "five!", makes: Some(("size.txt", ": 5 bytes")) },
    super::report::MADE,
    super::report::REFUSED,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Probe {
        sleep_ms: u64,
        fail_attempts: u64,
    },
    HopelessProbe,
    DeferringProbe {
        later_ms: u64,
    },
    ProbeWithChildren(usize),
    /// With a token that has a webhook.
    AnnouncedProbe,
    Upload(&'static Upload),
}

impl Order {
    pub fn draw(rng: &mut Rng) -> Self {
        match rng.u32(..200) {
            0 => Self::HopelessProbe,
            1..7 => Self::Upload(&UPLOADS[rng.usize(..UPLOADS.len())]),
            7..15 => Self::Probe { sleep_ms: 0, fail_attempts: rng.u64(1..=2) },
            15..35 => Self::Probe { sleep_ms: rng.u64(..300), fail_attempts: 0 },
            35..40 => Self::DeferringProbe { later_ms: rng.u64(1..500) },
            40..44 => Self::ProbeWithChildren(rng.usize(1..=3)),
            44..50 => Self::AnnouncedProbe,
            _ => Self::Probe { sleep_ms: 0, fail_attempts: 0 },
        }
    }

    pub fn final_state(self) -> State {
        match self {
            Self::HopelessProbe | Self::Upload(Upload { makes: None, .. }) => State::Failed,
            _ => State::Succeeded,
        }
    }
}

pub struct Ledger {
    /// Each job that a web accepted, by its id.
    pub jobs: RefCell<Vec<(String, Order)>>,
    pub webhook: Webhook,
    /// The ports of the webs.
    webs: [u16; 2],
}

impl Ledger {
    pub async fn new(rig: &Rig, webs: [u16; 2]) -> Self {
        Self { jobs: RefCell::default(), webhook: Webhook::start(rig).await, webs }
    }

    /// Tries one web or the other until one accepts. The key makes a try whose answer was lost harmless.
    pub async fn submit(&self, rig: &Rig, order: Order) -> String {
        let (key, token) = (new_id(), if order == Order::AnnouncedProbe { &self.webhook.token } else { TOKEN });
        let post = |path| {
            rig.http.post(format!("http://127.0.0.1:{}{path}", self.webs[fastrand::usize(..2)])).bearer_auth(token)
        };
        let probe = |params| post("/api/jobs").json(&json!({ "kind": "probe", "params": params }));
        let job: Job = until("web to accept a job", async || {
            let request = match order {
                Order::Probe { sleep_ms, fail_attempts } => {
                    probe(json!({ "sleep_ms": sleep_ms, "fail_attempts": fail_attempts }))
                }
                Order::HopelessProbe => probe(json!({ "fail_attempts": u32::MAX })),
                Order::DeferringProbe { later_ms } => probe(json!({ "later_ms": later_ms })),
                Order::ProbeWithChildren(children) => probe(json!({ "children": children })),
                Order::AnnouncedProbe => probe(json!({})),
                Order::Upload(upload) => post(upload.route).multipart(form(upload.content)),
            };
            let response =
                request.header("idempotency-key", &key).timeout(Duration::from_secs(20)).send().await.ok()?;
            if response.status() == 503 {
                return None;
            }
            assert!(response.status().is_success(), "{}: {:?}", response.status(), response.text().await);
            response.json().await.ok()
        })
        .await;
        self.jobs.borrow_mut().push((job.id.clone(), order));
        job.id
    }

    pub async fn submit_all(&self, rig: &Rig, orders: Vec<Order>) {
        let submit = async |order| _ = self.submit(rig, order).await;
        futures::stream::iter(orders).for_each_concurrent(16, submit).await;
    }

    /// The ids of the latest jobs that `wanted` picks.
    pub fn latest(&self, count: usize, wanted: impl Fn(Order) -> bool) -> Vec<String> {
        let jobs = self.jobs.borrow();
        jobs.iter().rev().filter(|(_, order)| wanted(*order)).take(count).map(|(id, _)| id.clone()).collect()
    }
}
