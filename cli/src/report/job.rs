//! Makes the report of a table in the file store.

use futures::future::try_join_all;
use reportq_jobs::{Context, Job, JobError};
use reportq_report::{Error, Options};
use reportq_shared::files::check_path;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
pub struct Report {
    /// A path in the file store.
    input: String,
    /// What the report calls the file.
    file_name: Option<String>,
    /// Parsed apart, because serde cannot refuse unknown fields in a flattened struct.
    #[serde(flatten)]
    options: Map<String, Value>,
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

    fn validate(&self) -> Result<(), String> {
        check_path(&self.input).map_err(|error| error.to_string())?;
        self.options().map(drop)
    }

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        let options = self.options().map_err(JobError::Permanent)?;
        let table = context.state.files.local(&self.input).await?;
        let name = self.file_name.unwrap_or_else(|| self.input.rsplit('/').next().unwrap_or_default().to_owned());
        let made = context.compute(move |progress| {
            let report = reportq_report::make(&table.path, &name, &options, &|done| progress.report(done))?;
            report.files().map(|files| (report, files))
        });
        let (report, files) = made.await.map_err(|error| match error {
            Error::Io(_) => JobError::Outage(error.to_string()),
            _ => JobError::Permanent(error.to_string()),
        })?;
        let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
        try_join_all(files.into_iter().map(|(name, bytes)| context.save(name, bytes))).await?;
        Ok(json!({
            "rows": report.rows,
            "total": report.total,
            "group_by": report.group_by,
            "measure": report.measure,
            "date": report.date,
            "files": names,
        }))
    }
}
