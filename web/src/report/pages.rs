//! The upload page, and the report on its job's page.

use std::sync::Arc;

use askama::Template;
use axum::{
    Router,
    response::{Redirect, Response},
    routing::post,
};
use reportq_report::Report;
use reportq_shared::{
    job::{Job, State},
    store::{Filter, Page},
};

use super::{
    KIND,
    again::{self, Again},
    read_option,
};
use crate::{
    App, Error,
    pages::{assets, frame::Frame, live::Visit, show},
    upload,
};

const RECENT: usize = 8;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/reports", post(upload))
        .route("/reports/sample", post(sample))
        .route("/jobs/{id}/again", post(again::submit))
}

#[derive(Template)]
#[template(path = "report/upload.html")]
struct Upload {
    frame: Frame,
    recent: Arc<Page>,
    max_upload: u64,
}

pub async fn home(visit: Visit) -> Result<Response, Error> {
    visit.live((), render).await
}

async fn render(visit: Visit, (): ()) -> Result<String, Error> {
    let reports = Filter { kind: Some(KIND.into()), ..Filter::default() };
    let (frame, recent) = tokio::try_join!(visit.frame(), visit.list(reports, RECENT, None))?;
    Ok(Upload { frame, recent, max_upload: visit.app.settings.web.max_upload }.to_string())
}

/// `1,250 rows · Amount by Region`
fn gist(job: &Job) -> Option<String> {
    let result = job.result.as_ref()?;
    let rows = show::plural(&result["rows"].as_i64()?, "row");
    Some(match (result["measure"].as_str(), result["group_by"].as_str()) {
        (Some(measure), Some(group)) => format!("{rows} · {measure} by {group}"),
        (Some(measure), None) => format!("{rows} · {measure}"),
        (None, Some(group)) => format!("{rows} by {group}"),
        (None, None) => rows,
    })
}

async fn upload(visit: Visit, form: upload::Multipart) -> Result<Redirect, Error> {
    upload::job(&visit.app, &visit.user, KIND, form, read_option, None).await.map(open)
}

async fn sample(visit: Visit) -> Result<Redirect, Error> {
    super::sample(&visit.app, &visit.user).await.map(open)
}

pub fn open(job: Job) -> Redirect {
    Redirect::to(&format!("/jobs/{}", job.id))
}

#[derive(Template)]
#[template(path = "report/view.html")]
struct View<'a> {
    id: &'a str,
    /// The report as HTML, or why it cannot be shown.
    body: Option<Result<String, Error>>,
    again: Option<Again>,
}

/// What the page of a finished report job shows first.
pub async fn view(visit: &Visit, job: &Job) -> Option<String> {
    if job.kind != KIND || !job.state.is_finished() {
        return None;
    }
    let report = if job.state == State::Succeeded { Some(read(&visit.app, job).await) } else { None };
    let again = Again::new(job, report.as_ref().and_then(|report| report.as_ref().ok()));
    let again = visit.user.require_submit().is_ok().then_some(again);
    Some(View { id: &job.id, body: report.map(|report| Ok(report?.body_html())), again }.to_string())
}

async fn read(app: &App, job: &Job) -> Result<Report, Error> {
    let damaged = || Error::not_found("The report's file is missing or damaged.");
    let files = &app.services.files;
    let json = files.read(&files.path_of(job, "report.json").ok_or_else(damaged)?).await?;
    // It holds every group, so it can be large.
    let parsed = tokio::task::spawn_blocking(move || serde_json::from_slice(&json).ok()).await;
    parsed.ok().flatten().ok_or_else(damaged)
}
