//! The pages. Each is a plain document with plain forms; `live` lets a script keep it up to date.

mod actions;
pub mod assets;
mod chart;
mod download;
pub mod frame;
mod job;
mod jobs;
pub mod live;
mod marks;
mod overview;
mod poison;
mod probes;
mod queues;
mod schedules;
pub mod show;
mod timeline;
mod workers;

use std::{sync::Arc, time::Duration};

use askama::Template;
use askama_web::WebTemplate;
use axum::{
    Router,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use reportq_shared::{
    Services,
    job::Job,
    store::{ActionTaken, Activity, Filter, Page, PoisonGroup, Stats, Worker},
};

use self::marks::Marks;
use crate::{App, plugins::Plugins, snapshots::Snapshots};

pub fn routes(plugins: &Plugins) -> Router<Arc<App>> {
    Router::new()
        .merge(plugins.routes.clone())
        .route("/", plugins.front_page.clone().unwrap_or(get(jobs::page)))
        .route("/dashboard", get(overview::page))
        .route("/jobs", get(jobs::page).post(actions::ask))
        .route("/jobs/{id}", get(job::page).post(actions::ask))
        .route("/jobs/{id}/files/{name}", get(download::file))
        .route("/poison", get(poison::page).post(actions::ask))
        .route("/confirm/{id}", get(actions::question).post(actions::confirm))
        .route("/poison/sync", post(poison::sync))
        .route("/workers", get(workers::page))
        .route("/workers/pause", post(workers::pause))
        .route("/workers/resume", post(workers::resume))
        .route("/queues", get(queues::page))
        .route("/schedules", get(schedules::page))
        .route("/schedules/{name}/run", post(schedules::run_now))
        .route("/probes", post(probes::submit))
        .route("/assets/{name}", get(assets::serve))
}

/// What open pages share, so that many cost the database about what one does.
pub struct State {
    pub(crate) marks: Arc<Marks>,
    stats: Snapshots<(), Stats>,
    activity: Snapshots<overview::Range, Vec<Activity>>,
    lists: Snapshots<(Filter, usize, Option<i64>), Page>,
    /// By the owner who asks, the job's id and its mark.
    jobs: Snapshots<(Option<String>, String, String), job::Story>,
    /// By the number of failed jobs.
    groups: Snapshots<i64, Vec<PoisonGroup>>,
    /// The same.
    failures: Snapshots<i64, Vec<Job>>,
    texts: Snapshots<String, Option<String>>,
    workers: Snapshots<(), Vec<Worker>>,
    actions: Snapshots<(), Vec<ActionTaken>>,
    front: Snapshots<(), Vec<queues::Front>>,
    neighbours: Snapshots<(), queues::Neighbours>,
}

impl State {
    pub fn new(services: &Services) -> Self {
        Self {
            marks: Marks::start(services.store.clone()),
            stats: Snapshots::new(live::TICK),
            activity: Snapshots::new(live::TICK),
            lists: Snapshots::new(live::TICK),
            jobs: Snapshots::new(live::TICK),
            groups: Snapshots::new(live::TICK),
            failures: Snapshots::new(live::TICK),
            texts: Snapshots::new(Duration::from_secs(60)),
            workers: Snapshots::new(live::TICK),
            actions: Snapshots::new(live::TICK),
            // Azure bills each request.
            front: Snapshots::new(Duration::from_secs(2)),
            neighbours: Snapshots::new(Duration::from_secs(10)),
        }
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    status: StatusCode,
    detail: &'a str,
}

pub fn error_page(status: StatusCode, detail: &str) -> Response {
    // These are axum's words, which are meant for programmers.
    let detail = match detail {
        "Not Found." | "Method Not Allowed." => "There is no page at this address.",
        _ if detail.starts_with("Failed to deserialize query") || detail.starts_with("Invalid URL") => {
            "This address is damaged. If it came as a link, a part may be missing."
        }
        _ => detail,
    };
    (status, ErrorPage { status, detail }).into_response()
}

#[derive(Template, WebTemplate)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    next: &'a str,
    error: Option<&'a str>,
    oidc: bool,
}

pub fn sign_in_page(next: &str, error: Option<&str>, oidc: bool) -> Response {
    SignInPage { next, error, oidc }.into_response()
}
