//! Composes a program of kinds of job, their routes and pages, and their commands.

use std::{process::ExitCode, sync::Arc};

use anyhow::Result;
use axum::routing::MethodRouter;
use clap::Parser;
use reportq_jobs::{Job, Registry};
use reportq_web::{
    App,
    plugins::{Asset, Link, Plugins, View},
};
use utoipa_axum::router::OpenApiRouter;

use crate::{
    Settings,
    client::{self, Api, With},
    commands::{self, OwnCommand},
    webhook,
};

#[must_use]
pub struct ReportQ {
    pub(crate) kinds: Registry,
    pub(crate) commands: Vec<OwnCommand>,
    plugins: Plugins,
}

impl Default for ReportQ {
    fn default() -> Self {
        Self::new()
    }
}

impl ReportQ {
    /// The dashboard, the API, the commands, and the kinds that `jobs/src/lib.rs` lists.
    pub fn new() -> Self {
        Self { kinds: reportq_jobs::registry(), commands: Vec::new(), plugins: Plugins::default() }
            .kind::<webhook::Notice>()
    }

    pub fn kind<J: Job>(mut self) -> Self {
        self.kinds.add::<J>();
        self
    }

    /// A handler that takes a [`reportq_web::auth::User`] is for those who are signed in. Any other is public.
    pub fn route(mut self, path: &str, handler: MethodRouter<Arc<App>>) -> Self {
        self.plugins.routes = self.plugins.routes.route(path, handler);
        self
    }

    /// Routes that `/openapi.json` describes.
    pub fn api(mut self, routes: OpenApiRouter<Arc<App>>) -> Self {
        self.plugins.api = self.plugins.api.merge(routes);
        self
    }

    /// Routes that take a [`reportq_web::upload::Multipart`]. Any other route's body is limited to 256 KiB.
    pub fn uploads(mut self, routes: OpenApiRouter<Arc<App>>) -> Self {
        self.plugins.uploads = self.plugins.uploads.merge(routes);
        self
    }

    /// A route with an entry in the navigation. A page at `/` takes the place of the list of jobs there.
    pub fn page(mut self, label: &'static str, path: &'static str, handler: MethodRouter<Arc<App>>) -> Self {
        self.plugins.links.push(Link { label, path });
        if path == "/" {
            self.plugins.front_page = Some(handler);
            return self;
        }
        self.route(path, handler)
    }

    pub fn asset(mut self, asset: &'static Asset) -> Self {
        self.plugins.assets.push(asset);
        self
    }

    /// What the page of a job of this kind shows first.
    pub fn view<J: Job>(mut self, view: View) -> Self {
        self.plugins.views.insert(J::KIND, view);
        self
    }

    /// A command that needs no server. The doc comment of `A` is its help.
    pub fn command<A: clap::Args + 'static>(mut self, name: &'static str, run: fn(A) -> Result<()>) -> Self {
        self.commands.push(OwnCommand::new(name, move |args| commands::exit(run(args).map(|()| ExitCode::SUCCESS))));
        self
    }

    /// A command that calls the API. It gains `--url`, `--token` and `--json`, and the exit statuses of `jobs`.
    pub fn client_command<A: clap::Args + 'static>(
        mut self,
        name: &'static str,
        run: impl AsyncFnOnce(&Api, A) -> Result<()> + 'static,
    ) -> Self {
        self.commands.push(OwnCommand::new(name, |with: With<A>| client::run(with, run)));
        self
    }

    /// Every route that web would serve.
    pub fn routes(&self) -> reportq_web::Routes {
        reportq_web::routes(&self.plugins)
    }

    /// The `main` of a program with every command: `up`, `web`, `worker`, `doctor` and the rest.
    pub fn run(self) -> ExitCode {
        commands::run(self)
    }

    /// The `main` of a program that is only web.
    pub fn run_web(self) -> ExitCode {
        self.web(Settings::parse())
    }

    /// The `main` of a program that is only a worker.
    pub fn run_worker(self) -> ExitCode {
        self.worker(Settings::parse())
    }

    pub fn web(mut self, settings: Settings) -> ExitCode {
        if let Some(probes) = self.kinds.policy_mut("probe") {
            probes.keep = Some(settings.keep_probes);
        }
        reportq_web::main(settings.shared, settings.web, self.kinds, self.plugins)
    }

    pub fn worker(self, settings: Settings) -> ExitCode {
        reportq_worker::main(settings.shared, settings.worker, self.kinds)
    }
}
