//! `/metrics` and `/healthz`, on an address of their own, and what a worker counts for them.

use std::{
    net::SocketAddr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use anyhow::{Context, Result};
use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use metrics::{counter, describe_counter, describe_histogram, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::net::TcpListener;

use super::gauges;
use crate::{
    Services,
    config::Config,
    store::{Delivery, Ending, Next},
};

const SECONDS: [f64; 12] = [0.001, 0.005, 0.025, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0, 1800.0, 7200.0];

/// Outside producers can make up any number of kinds, and each label is a series for good.
const UNKNOWN_KIND: &str = "unknown";

/// While nothing is served, an attempt need not make its labels.
static SERVED: AtomicBool = AtomicBool::new(false);

pub(crate) struct Metrics {
    listener: TcpListener,
    recorded: PrometheusHandle,
}

pub(crate) async fn listen(address: Option<SocketAddr>) -> Result<Option<Metrics>> {
    let Some(address) = address else { return Ok(None) };
    let listener = TcpListener::bind(address).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {address}; set REPORTQ_METRICS_LISTEN to a free address"))?;
    let recorded = PrometheusBuilder::new().set_buckets(&SECONDS)?.install_recorder()?;
    SERVED.store(true, Relaxed);
    describe_histogram!("reportq_waiting_seconds", "From a job falling due to its attempt starting");
    describe_histogram!("reportq_running_seconds", "The length of an attempt");
    describe_counter!("reportq_attempts_total", "Attempts that ended, by outcome");
    describe_counter!("reportq_poisoned_total", "Jobs that failed for good");
    describe_counter!("reportq_queue_requests_total", "Requests to the queue, by operation and result");
    Ok(Some(Metrics { listener, recorded }))
}

impl Metrics {
    pub async fn serve(self, services: Services) {
        // Prometheus sees no rise in a series that has only just appeared.
        for (kind, queue) in expected_labels(&services.config) {
            counter!("reportq_poisoned_total", "kind" => kind.to_owned(), "queue" => queue.to_owned()).increment(0);
        }
        let recorded = self.recorded.clone();
        let scrape = async move || {
            ([(CONTENT_TYPE, "text/plain; version=0.0.4")], gauges::read(&services).await + &recorded.render())
        };
        let routes = Router::new().route("/metrics", get(scrape)).route("/healthz", get(async || "ok"));
        // Histograms keep each sample until this folds it into its bucket.
        let upkeep = async {
            loop {
                tokio::time::sleep(Duration::from_secs(5)).await;
                self.recorded.run_upkeep();
            }
        };
        tokio::select! { _ = axum::serve(self.listener, routes) => {}, () = upkeep => {} }
    }
}

pub fn attempt_started(config: &Config, delivery: &Delivery, waited: Duration) {
    if let Some(labels) = labels(config, delivery) {
        histogram!("reportq_waiting_seconds", &labels).record(waited);
    }
}

pub fn attempt_ended(config: &Config, delivery: &Delivery, ending: &Ending) {
    let Some(mut labels) = labels(config, delivery) else { return };
    if let Some(length) = ending.ran {
        histogram!("reportq_running_seconds", &labels).record(length);
    }
    if let Next::Poison(_) = ending.next {
        counter!("reportq_poisoned_total", &labels).increment(1);
    }
    labels.push(("outcome", ending.outcome.as_str().into()));
    counter!("reportq_attempts_total", &labels).increment(1);
}

fn labels(config: &Config, delivery: &Delivery) -> Option<Vec<(&'static str, String)>> {
    let kind = || kind_label(config, &delivery.ticket.kind).to_owned();
    SERVED.load(Relaxed).then(|| vec![("kind", kind()), ("queue", delivery.queue.to_string())])
}

pub(super) fn kind_label<'a>(config: &Config, kind: &'a str) -> &'a str {
    if config.kinds.contains_key(kind) { kind } else { UNKNOWN_KIND }
}

/// Each kind with its own queue, and the unknown kind with every queue that producers send to.
pub(super) fn expected_labels(config: &Config) -> impl Iterator<Item = (&str, &str)> {
    let known = config.kinds.iter().map(|(kind, policy)| (kind.as_str(), policy.queue()));
    let open_to_producers = config.queues.iter().filter(|(_, queue)| !queue.on_demand);
    known.chain(open_to_producers.map(|(queue, _)| (UNKNOWN_KIND, queue.as_str())))
}
