//! `/metrics` and `/healthz`, on an address of their own.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use metrics::{describe_counter, describe_gauge, describe_histogram, gauge};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::net::TcpListener;

use crate::{job::State, store::Store};

const SECONDS: [f64; 12] = [0.001, 0.005, 0.025, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0, 1800.0, 7200.0];

pub struct Metrics {
    listener: TcpListener,
    recorded: PrometheusHandle,
}

pub async fn listen(address: Option<SocketAddr>) -> Result<Option<Metrics>> {
    let Some(address) = address else { return Ok(None) };
    let listener = TcpListener::bind(address).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {address}; set REPORTQ_METRICS_LISTEN to a free address"))?;
    let recorded = PrometheusBuilder::new().set_buckets(&SECONDS)?.install_recorder()?;
    describe_gauge!("reportq_jobs", "Stored jobs, by state");
    describe_gauge!("reportq_oldest_due_seconds", "How long the oldest job that could run now has waited");
    describe_gauge!("reportq_workers", "Workers that are alive");
    describe_gauge!("reportq_paused", "1 while the queue is paused");
    describe_gauge!("reportq_database_up", "0 when the other gauges could not be read, and so are stale");
    describe_histogram!("reportq_waiting_seconds", "From a job falling due to its attempt starting");
    describe_histogram!("reportq_running_seconds", "The length of an attempt");
    describe_counter!("reportq_attempts_total", "Attempts that ended, by outcome");
    describe_counter!("reportq_queue_requests_total", "Requests to the queue, by operation and result");
    Ok(Some(Metrics { listener, recorded }))
}

impl Metrics {
    pub async fn serve(self, store: Store) {
        let recorded = self.recorded.clone();
        let scrape = async move || {
            read_gauges(&store).await;
            ([(CONTENT_TYPE, "text/plain; version=0.0.4")], recorded.render())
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

async fn read_gauges(store: &Store) {
    let stats = store.stats().await;
    gauge!("reportq_database_up").set(u8::from(stats.is_ok()));
    let Ok(stats) = stats else { return };
    for &state in State::ALL {
        gauge!("reportq_jobs", "state" => state.as_str()).set(stats.jobs.of(state) as f64);
    }
    gauge!("reportq_oldest_due_seconds").set(stats.oldest_due_seconds.unwrap_or(0.0));
    gauge!("reportq_workers").set(stats.workers as f64);
    gauge!("reportq_paused").set(u8::from(stats.paused));
}
