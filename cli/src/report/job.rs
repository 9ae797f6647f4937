//! Makes the report of a table in the file store.

use std::sync::Arc;

use futures::future::try_join_all;
use reportq_jobs::{Context, Job, JobError, Schema};
use reportq_report::{Download, Error, Input, Options, Summary, limits};
use reportq_shared::files::{check_path, further_input};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::api::with_options;

/// Bytes of downloads that may wait for the next, to be saved with it.
const HELD_BYTES: usize = 1 << 20;

#[derive(Deserialize, ToSchema)]
pub struct Report {
    /// A relative path in the file store, such as an earlier job's `input`.
    #[schema(pattern = r"^(?!(.*/)?\.\.?(/|$))(?![^/]*[:|](/|$))[^/\\\x00-\x1f\x7f]+(/[^/\\\x00-\x1f\x7f]+)*/?$")]
    input: String,
    /// What the report calls the file.
    file_name: Option<String>,
    /// What it calls the files that were uploaded with that one.
    #[serde(default)]
    #[schema(max_items = 99)]
    more_files: Vec<String>,
    /// Parsed apart, because serde cannot refuse unknown fields in a flattened struct.
    #[serde(flatten)]
    #[schema(ignore)]
    options: Map<String, Value>,
}

/// The `error_data` of a job whose file or options were refused.
#[derive(Default, Serialize, Deserialize)]
pub struct Refusal {
    /// No options could give a report of this file.
    pub needs_another_file: bool,
    /// What the file has, in place of a name that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheets: Option<Vec<String>>,
}

fn job_error(error: Error) -> JobError {
    let (message, refusal) =
        (error.to_string(), Refusal { needs_another_file: !error.depends_on_options(), ..Refusal::default() });
    let refusal = match error {
        Error::Io(_) => return JobError::Outage(message),
        Error::Stopped | Error::Output(_) => return JobError::Permanent(message),
        Error::UnknownColumn { columns, .. } => Refusal { columns: Some(columns), ..refusal },
        Error::UnknownSheet { sheets, .. } => Refusal { sheets: Some(sheets), ..refusal },
        _ => refusal,
    };
    JobError::Invalid { message, data: json!(refusal) }
}

/// Small downloads are saved together, so that they wait for the disk once. A large one goes before the next is made.
async fn save_downloads(context: &Context, report: &Arc<reportq_report::Report>) -> Result<(), JobError> {
    let (mut saves, mut held) = (Vec::new(), 0);
    for download in Download::ALL {
        let report = Arc::clone(report);
        let bytes = context.compute(move |_| report.download(download)).await.map_err(job_error)?;
        held += bytes.len();
        saves.push(context.save(download.name(), bytes));
        if held > HELD_BYTES {
            try_join_all(std::mem::take(&mut saves)).await?;
            held = 0;
        }
    }
    try_join_all(saves).await.map(drop)
}

impl Report {
    fn options(&self) -> Result<Options, String> {
        let options =
            Options::deserialize(&self.options).map_err(|error| format!("Bad params for a report job: {error}."))?;
        options.validate().map(|()| options)
    }
}

impl Job for Report {
    const KIND: &str = "report";

    fn params_schema() -> Option<Schema> {
        Some(with_options::<Self>())
    }

    fn validate(&self) -> Result<(), String> {
        if self.more_files.len() >= limits::FILES {
            return Err(format!("A report takes up to {} files.", limits::FILES));
        }
        check_path(&self.input).map_err(|error| error.to_string())?;
        self.options().map(drop)
    }

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        let options = self.options().map_err(JobError::Permanent)?;
        let name = self.file_name.unwrap_or_else(|| self.input.rsplit('/').next().unwrap_or_default().to_owned());
        let mut tables = vec![(context.state.files.local(&self.input).await?, name)];
        for (index, name) in self.more_files.into_iter().enumerate() {
            tables.push((context.state.files.local(&further_input(&self.input, index)).await?, name));
        }
        let made = context.compute(move |progress| {
            let inputs: Vec<_> = tables.iter().map(|(table, name)| Input { path: &table.path, name }).collect();
            reportq_report::make_of(&inputs, &options, &|done| progress.report(done))
        });
        let report = Arc::new(made.await.map_err(job_error)?);
        save_downloads(context, &report).await?;
        let names = Download::ALL.map(Download::name);
        let mut result = json!({
            "rows": report.rows,
            "total": report.total,
            "group_by": report.group_by,
            "measure": report.measure,
            "date": report.date,
            "files": names,
        });
        if report.summary != Summary::Sum {
            result[report.summary.name()] = json!(report.value);
        }
        if report.title.is_some() {
            result["saved_as"] = names.iter().map(|&name| (name, report.download_name(name))).collect();
        }
        Ok(result)
    }
}
