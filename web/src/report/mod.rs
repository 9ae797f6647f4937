//! All that web knows of reports: their part of the API, the upload page, and the report on its job's page.

mod again;
pub mod api;
pub mod pages;

use bytes::Bytes;
use reportq_report::{Options, SAMPLE};
use reportq_shared::job::Job;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{App, Error, auth::User, upload::Upload};

const KIND: &str = "report";

/// Each option is checked as it arrives, so that a bad one before the file spares sending the file.
fn read_option(name: &str, text: Option<String>) -> Result<Value, String> {
    let line = text.as_ref().and_then(|text| text.trim().parse::<u64>().ok()).filter(|_| name == "header_line");
    let value = line.map_or(text.into(), Value::from);
    Options::deserialize(json!({ name: value })).map_err(|error| error.to_string())?.validate().map(|()| value)
}

/// A report of invented sales.
async fn sample(app: &App, user: &User) -> Result<Job, Error> {
    let mut upload = Upload::begin(app, user, KIND, None).await?;
    let stored = upload.store("sample.csv", futures::stream::iter([Ok(Bytes::from(SAMPLE))])).await;
    upload.finish(stored).await
}
