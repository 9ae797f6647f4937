//! The web process: pages, the JSON API, and the maintenance tasks that keep the queue in step with the rows.
//!
//! A request runs through `server` and `edge` to a handler in `api` or `pages`, which asks `auth` who is calling.

pub mod api;
pub mod auth;
mod backlog;
mod commands;
mod edge;
mod error;
mod marks;
pub mod pages;
pub mod plugins;
pub mod schedules;
mod server;
mod settings;
mod snapshots;
pub mod submit;
pub mod upload;

use std::{process::ExitCode, sync::Arc};

use anyhow::Context;
use axum::Router;
pub use error::Error;
use plugins::Plugins;
use reportq_jobs::Registry;
use reportq_shared::{Services, host, maintenance, queue::QueuePair, runtime::process};
pub use settings::Settings;
use tokio_util::sync::CancellationToken;

/// What every handler shares.
pub struct App {
    pub services: Services,
    pub settings: Settings,
    shared: reportq_shared::Settings,
    registry: Registry,
    plugins: Plugins,
    /// Cancelled when the process is asked to stop. Event streams end on it.
    stop: CancellationToken,
    reads: pages::Reads,
    marks: Arc<marks::Marks>,
    gate: auth::Gate,
    backlog: backlog::Backlog,
}

impl App {
    pub(crate) fn queue(&self, name: &str) -> Result<&QueuePair, Error> {
        self.services.queues.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.services.queues.iter().map(|queue| queue.name.as_str()).collect();
            Error::not_found(format!("There is no such queue. The queues are: {}.", names.join(", ")))
        })
    }
}

/// The whole process, for the kinds in `registry`.
pub fn main(shared: reportq_shared::Settings, settings: Settings, registry: Registry, plugins: Plugins) -> ExitCode {
    process::main("reportq-web", shared, registry.policies(), |shared, services, stop| {
        run(shared, settings, services, registry, plugins, stop)
    })
}

/// Serves until `stop` is cancelled.
pub async fn run(
    shared: reportq_shared::Settings,
    mut settings: Settings,
    services: Services,
    registry: Registry,
    plugins: Plugins,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let gate = auth::Gate::new(&settings, &shared.storage, &services.store).await?;
    let address = settings.listen;
    let listener = tokio::net::TcpListener::bind(address).await;
    let listener =
        listener.with_context(|| format!("cannot listen on {address}; set REPORTQ_LISTEN to a free address"))?;
    settings.listen = listener.local_addr()?;

    let maintenance =
        maintenance::run_for_web(services.clone(), shared.clone(), format!("{} {}", host(), settings.listen));

    let (reads, backlog) = Default::default();
    let marks = marks::Marks::start(services.store.clone());
    let app = Arc::new(App { services, settings, shared, registry, plugins, stop, reads, marks, gate, backlog });
    schedules::check(&app.services.config, &app.registry)?;
    app.services.store.offer_kinds(&submit::offered(&app.registry)).await?;
    let site = edge::wrap(routes(&app.plugins), &app)?;
    auth::announce(&app);
    tokio::select! {
        () = server::serve(listener, site, app) => Ok(()),
        error = maintenance => Err(error),
    }
}

/// Every route, by the limits on its body. A handler without an `auth::User` is public.
#[derive(Debug)]
pub struct Routes {
    plain: Router<Arc<App>>,
    uploads: Router<Arc<App>>,
}

pub fn routes(plugins: &Plugins) -> Routes {
    let api = api::routes(plugins);
    Routes { plain: api.plain.merge(auth::routes()).merge(pages::routes(plugins)), uploads: api.uploads }
}
