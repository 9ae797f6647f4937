//! The pages. Each is a plain document with plain forms; `live` lets a script keep it up to date.

mod actions;
pub mod assets;
mod chart;
mod download;
pub mod frame;
mod job;
mod jobs;
pub mod live;
mod overview;
mod poison;
mod probes;
mod queues;
mod reads;
mod schedules;
pub mod show;
mod timeline;
mod workers;

use std::sync::Arc;

use askama::Template;
use askama_web::WebTemplate;
use axum::{
    Router,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
pub(crate) use reads::Reads;

use crate::{App, plugins::Plugins};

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
