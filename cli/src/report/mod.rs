//! Reports, as a plug-in: a kind of job, with its API, its pages and its commands.

mod again;
mod api;
mod field;
mod job;
mod local;
mod pages;
mod submit;

use axum::routing::{get, post};
use bytes::Bytes;
use reportq_report::{Options, SAMPLE};
use reportq_shared::job::Job;
use reportq_web::{App, Error, auth::User, upload::Upload};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::ReportQ;

const KIND: &str = <job::Report as reportq_jobs::Job>::KIND;

pub fn plug_into(app: ReportQ) -> ReportQ {
    app.kind::<job::Report>()
        .api(api::routes())
        .page("Reports", "/", get(pages::home))
        .uploads(api::uploads().route("/reports", post(pages::upload)))
        .route("/reports/sample", post(pages::sample))
        .route("/jobs/{id}/again", post(again::submit))
        .view::<job::Report>(|visit, job| Box::pin(pages::view(visit, job)))
        .asset(&pages::STYLE)
        .asset(&pages::FORM_STYLE)
        .asset(&pages::SCRIPT)
        .command("report", local::run)
        .client_command("submit", submit::run)
}

/// Each option is checked as it arrives, so that a bad one before the file spares sending the file.
fn read_option(name: &str, text: Option<String>) -> Result<Value, String> {
    let line = text.as_ref().and_then(|text| text.trim().parse::<u64>().ok()).filter(|_| name == "header_line");
    let value = line.map_or(text.into(), Value::from);
    Options::deserialize(json!({ name: value })).map_err(|error| error.to_string())?.validate().map(|()| value)
}

/// A report of invented sales.
async fn sample(app: &App, user: &User, key: Option<&str>) -> Result<Job, Error> {
    let mut upload = Upload::begin(app, user, KIND, key).await?;
    let stored = upload.store("sample.csv", futures::stream::iter([Ok(Bytes::from(SAMPLE))])).await;
    upload.finish(stored).await
}
