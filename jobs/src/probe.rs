//! A job for demos, canaries and benchmarks.

use std::time::Duration;

use reportq_core::files::FileError;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{Context, Job, JobError};

const STEP: Duration = Duration::from_millis(100);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Probe {
    sleep_ms: u64,
    /// How many attempts fail, counted over the job's whole life.
    fail_attempts: u64,
    /// A file to read. The probe then saves its size too, which tries the file store both ways.
    input: Option<String>,
    file_name: Option<String>,
}

impl Job for Probe {
    const KIND: &str = "probe";

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        let (began, length) = (Instant::now(), Duration::from_millis(self.sleep_ms));
        while began.elapsed() < length {
            context.progress.report(began.elapsed().div_duration_f64(length));
            sleep(STEP.min(length.saturating_sub(began.elapsed()))).await;
        }
        if context.attempt as u64 <= self.fail_attempts {
            return Err(JobError::Passing(format!("The probe failed on purpose, on attempt {}.", context.attempt)));
        }
        let Some(input) = &self.input else { return Ok(json!({ "attempt": context.attempt })) };
        let file = context.state.files.local(input).await?;
        let size = file.path.metadata().map_err(FileError::from)?.len();
        let name = self.file_name.as_ref().unwrap_or(input);
        context.save("size.txt", format!("{name}: {size} bytes\n").into()).await?;
        Ok(json!({ "attempt": context.attempt, "files": ["size.txt"] }))
    }
}
