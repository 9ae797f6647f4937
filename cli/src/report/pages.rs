//! The upload page, and the report on its job's page.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::Query,
    response::{Redirect, Response},
};
use reportq_report::{Alternative, Options, Report};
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

use serde::Deserialize;

use super::{
    KIND,
    again::{self, Again},
    read_option,
};

const RECENT: usize = 8;

pub static STYLE: Asset = Asset::stylesheet("report.css", reportq_report::CSS);
pub static FORM_STYLE: Asset = Asset::stylesheet("report-form.css", include_str!("assets/again.css"));
pub static SCRIPT: Asset = Asset::script("report.js", include_str!("assets/upload.js"));

#[derive(Template)]
#[template(path = "upload.html")]
struct Upload<'a> {
    frame: &'a Frame,
    once: &'a str,
    recent: Arc<Page>,
    max_upload: u64,
    like: Option<Like>,
}

#[derive(Deserialize)]
pub struct Home {
    /// The job whose report is wanted again, from a new file.
    like: Option<String>,
}

/// An earlier report's heading, and the options that give the same report.
#[derive(Clone)]
struct Like {
    heading: String,
    options: Options,
}

impl Like {
    fn new(job: &Job, report: &Report) -> Self {
        // The new file has its own latest period.
        let mut options = Options { period: None, ..again::options_of(job) };
        // Another month's rows might suggest other breakdowns.
        let is_column = |name: &String| report.columns.iter().any(|column| column.name == *name);
        if options.group_by.is_empty() && report.value.is_some() {
            options.group_by =
                report.breakdowns.iter().map(|breakdown| breakdown.column.clone()).filter(is_column).collect();
        }
        Self { heading: report.heading().into(), options }
    }

    /// The options that have no field on the page.
    fn hidden(&self) -> Vec<(String, String)> {
        Options { title: None, ..self.options.clone() }.pairs()
    }
}

pub async fn home(visit: Visit, Query(home): Query<Home>) -> Result<Response, Error> {
    let like = match home.like {
        Some(id) => {
            let job = visit.user.job(&visit.app, &id).await?;
            Some(Like::new(&job, &read(&visit.app, &job).await?))
        }
        None => None,
    };
    visit.live(like, render).await
}

async fn render(visit: Visit, like: Option<Like>) -> Result<String, Error> {
    let reports = Filter { kind: Some(KIND.into()), ..Filter::default() };
    let (frame, recent) = tokio::try_join!(visit.frame(), visit.list(reports, RECENT, None))?;
    let html = Upload { frame: &frame, once: &visit.once, recent, max_upload: visit.app.settings.max_upload, like }
        .to_string();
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
    /// The report and its HTML, or why it cannot be shown.
    shown: Option<Result<(&'a Report, String), &'a Error>>,
    again: Option<Again>,
    /// The buttons that turn off what was proven.
    ways_back: String,
    may_submit: bool,
}

/// A button for each of some other readings.
#[derive(Template)]
#[template(path = "readings.html")]
struct Readings<'a> {
    id: &'a str,
    once: &'a str,
    doubt: bool,
    readings: Vec<&'a Alternative>,
}

/// What the page of a finished report job shows first.
pub async fn view(visit: &Visit, job: &Job) -> Option<String> {
    if !job.state.is_finished() {
        return None;
    }
    let read = if job.state == State::Succeeded { Some(read(&visit.app, job).await) } else { None };
    let (id, once, report) = (&job.id, &visit.once, read.as_ref().and_then(|report| report.as_ref().ok()));
    let may_rerun = visit.user.may_rerun(job);
    let buttons = |doubt: bool| {
        let readings = report.iter().flat_map(|report| &report.alternatives);
        // Without a warning to stand under, a doubt joins the others.
        let has_warning = report.is_some_and(|report| !report.warnings.is_empty());
        let readings = readings.filter(|reading| may_rerun && (reading.doubt && has_warning) == doubt).collect();
        Readings { id, once, doubt, readings }.to_string()
    };
    let shown = read.as_ref().map(|read| read.as_ref().map(|report| (report, report.body_html_with(&buttons(true)))));
    let (again, may_submit) = (Again::new(job, report).filter(|_| may_rerun), visit.user.require_submit().is_ok());
    Some(View { id, once, shown, again, ways_back: buttons(false), may_submit }.to_string())
}

async fn read(app: &App, job: &Job) -> Result<Report, Error> {
    let damaged = || Error::not_found("The report's file is missing or damaged.");
    let files = &app.services.files;
    let json = files.read(&files.path_of(job, "report.json").ok_or_else(damaged)?).await?;
    // It holds every group, so it can be large.
    let parsed = tokio::task::spawn_blocking(move || serde_json::from_slice(&json).ok()).await;
    parsed.ok().flatten().ok_or_else(damaged)
}
