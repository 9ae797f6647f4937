//! The web process: pages, the JSON API, and the chores that keep the queue in step with the rows.
//!
//! A request runs through `server` and `edge` to a handler in `api` or `pages`, which asks `auth` who is calling.

mod api;
mod auth;
mod edge;
mod error;
mod pages;
mod report;
mod server;
mod snapshots;
mod submit;
mod upload;

use std::{process::ExitCode, sync::Arc};

use anyhow::Context;
use axum::Router;
use error::Error;
use reportq_jobs::Registry;
use reportq_shared::{Services, Settings, host, poison, process, relay, retention, sweep};
use tokio_util::sync::CancellationToken;

/// What every handler shares.
pub struct App {
    services: Services,
    settings: Settings,
    registry: Registry,
    /// Cancelled when the process is asked to stop. Event streams end on it.
    stop: CancellationToken,
    pages: pages::State,
    gate: auth::Gate,
    backlog: submit::Backlog,
}

/// The whole process, for the kinds in `registry`.
pub fn main(settings: Settings, registry: Registry) -> ExitCode {
    process::main("reportq-web", settings, |settings, services, stop| run(settings, services, registry, stop))
}

/// Serves until `stop` is cancelled.
pub async fn run(
    mut settings: Settings,
    services: Services,
    registry: Registry,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let gate = auth::Gate::new(&settings, &services.store).await?;
    let address = settings.web.listen;
    let listener = tokio::net::TcpListener::bind(address).await;
    let listener =
        listener.with_context(|| format!("cannot listen on {address}; set REPORTQ_LISTEN to a free address"))?;
    settings.web.listen = listener.local_addr()?;

    tokio::spawn(relay::run(services.clone(), format!("{} {}", host(), settings.web.listen)));
    tokio::spawn(poison::run(services.clone()));
    tokio::spawn(sweep::run(services.clone(), settings.worker.lease));
    tokio::spawn(retention::run(services.clone(), settings.retention.clone()));

    let pages = pages::State::new(&services);
    let app = Arc::new(App { services, settings, registry, stop, pages, gate, backlog: Default::default() });
    let routes = edge::same_site_only(routes().with_state(app.clone()), &app.settings.web.url())?;
    auth::announce(&app);
    server::serve(listener, routes, app).await;
    Ok(())
}

/// Every route. A handler without an `auth::User` is public.
pub fn routes() -> Router<Arc<App>> {
    api::routes().merge(auth::routes()).merge(pages::routes())
}
