//! The web process: pages, the JSON API, and the chores that keep the queue in step with the rows.

use std::process::ExitCode;

use anyhow::Context;
use reportq_jobs::Registry;
use reportq_shared::{Services, Settings, host, poison, relay, retention, sweep, telemetry};
use tokio_util::sync::CancellationToken;

/// The whole process, for the kinds in `registry`.
pub fn main(settings: Settings, registry: Registry) -> ExitCode {
    telemetry::main("reportq-web", settings, |settings, services, stop| run(settings, services, registry, stop))
}

/// Serves until `stop` is cancelled.
pub async fn run(
    settings: Settings,
    services: Services,
    _registry: Registry,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let address = settings.web.listen;
    let listener = tokio::net::TcpListener::bind(address).await;
    let listener =
        listener.with_context(|| format!("cannot listen on {address}; set REPORTQ_LISTEN to a free address"))?;

    tokio::spawn(relay::run(services.clone(), format!("{} {}", host(), listener.local_addr()?)));
    tokio::spawn(poison::run(services.clone()));
    tokio::spawn(sweep::run(services.clone(), settings.worker.lease));
    tokio::spawn(retention::run(services.clone(), settings.retention.clone()));

    let routes = axum::Router::new().route("/healthz", axum::routing::get(async || "ok"));
    Ok(axum::serve(listener, routes).with_graceful_shutdown(stop.cancelled_owned()).await?)
}
