//! The upload page, and the report on its job's page.

use std::sync::Arc;

use askama::Template;
use axum::response::{Redirect, Response};
use reportq_report::Report;
use reportq_shared::{
    job::{Job, State},
    store::{Filter, Page},
};
use reportq_web::{
    App, Error,
    pages::{frame::Frame, live::Visit, show},
    plugins::{self, Asset},
    upload,
};

use super::{KIND, again::Again, read_option};

const RECENT: usize = 8;

pub static STYLE: Asset = Asset::stylesheet("report.css", reportq_report::CSS);
pub static SCRIPT: Asset = Asset::script("report.js", include_str!("assets/upload.js"));

#[derive(Template)]
#[template(path = "upload.html")]
struct Upload<'a> {
    frame: &'a Frame,
    once: &'a str,
    recent: Arc<Page>,
    max_upload: u64,
}

pub async fn home(visit: Visit) -> Result<Response, Error> {
    visit.live((), render).await
}

async fn render(visit: Visit, (): ()) -> Result<String, Error> {
    let reports = Filter { kind: Some(KIND.into()), ..Filter::default() };
    let (frame, recent) = tokio::try_join!(visit.frame(), visit.list(reports, RECENT, None))?;
    let html =
        Upload { frame: &frame, once: &visit.once, recent, max_upload: visit.app.settings.max_upload }.to_string();
    Ok(plugins::Page { title: "Reports", script: frame.submits.then_some(&SCRIPT), html, frame }.to_string())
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

pub async fn upload(visit: Visit, form: upload::Multipart) -> Result<Redirect, Error> {
    upload::job(&visit.app, &visit.user, KIND, form, read_option, visit.form_key().as_deref()).await.map(open)
}

pub async fn sample(visit: Visit) -> Result<Redirect, Error> {
    super::sample(&visit.app, &visit.user, visit.form_key().as_deref()).await.map(open)
}

pub fn open(job: Job) -> Redirect {
    Redirect::to(&format!("/jobs/{}", job.id))
}

#[derive(Template)]
#[template(path = "view.html")]
struct View<'a> {
    id: &'a str,
    once: &'a str,
    /// The report as HTML, or why it cannot be shown.
    body: Option<Result<String, Error>>,
    again: Option<Again>,
}

/// What the page of a finished report job shows first.
pub async fn view(visit: &Visit, job: &Job) -> Option<String> {
    if !job.state.is_finished() {
        return None;
    }
    let report = if job.state == State::Succeeded { Some(read(&visit.app, job).await) } else { None };
    let again = Again::new(job, report.as_ref().and_then(|report| report.as_ref().ok()));
    let again = visit.user.may_rerun(job).then_some(again);
    Some(View { id: &job.id, once: &visit.once, body: report.map(|report| Ok(report?.body_html())), again }.to_string())
}

async fn read(app: &App, job: &Job) -> Result<Report, Error> {
    let damaged = || Error::not_found("The report's file is missing or damaged.");
    let files = &app.services.files;
    let json = files.read(&files.path_of(job, "report.json").ok_or_else(damaged)?).await?;
    // It holds every group, so it can be large.
    let parsed = tokio::task::spawn_blocking(move || serde_json::from_slice(&json).ok()).await;
    parsed.ok().flatten().ok_or_else(damaged)
}
