//! A job for demos, canaries and benchmarks.

use std::time::Duration;

use futures::future::try_join_all;
use reportq_core::files::FileError;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use utoipa::{PartialSchema, ToSchema};

use crate::{Context, Job, JobError, Policy, Role, Schema};

const STEP: Duration = Duration::from_millis(100);
const MOST_CHILDREN: u64 = 10_000;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Probe {
    #[serde(skip_serializing_if = "is_zero")]
    sleep_ms: u64,
    /// How many attempts fail, counted over the job's whole life.
    #[serde(skip_serializing_if = "is_zero")]
    fail_attempts: u64,
    /// The first attempt defers the job for this long.
    #[serde(skip_serializing_if = "is_zero")]
    later_ms: u64,
    /// It submits this many probes, and succeeds when they have ended.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(maximum = 10_000)]
    children: u64,
    /// A line to log.
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<String>,
    /// A file in the file store to read. The probe then saves its size too, which tries the store both ways.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_name: Option<String>,
}

impl Job for Probe {
    const KIND: &str = "probe";

    /// A probe can hold a slot for as long as it likes.
    fn policy() -> Policy {
        Policy { submit: Some(Role::Operator), ..Policy::default() }
    }

    fn params_schema() -> Option<Schema> {
        Some(Self::schema())
    }

    fn validate(&self) -> Result<(), String> {
        if self.children > MOST_CHILDREN {
            Err(format!("A probe has at most {MOST_CHILDREN} children."))
        } else {
            Ok(())
        }
    }

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        if let Some(line) = &self.log {
            context.log(line);
        }
        if self.later_ms > 0 && context.attempt == 1 {
            return Err(JobError::Later(Duration::from_millis(self.later_ms)));
        }
        let (began, length) = (Instant::now(), Duration::from_millis(self.sleep_ms));
        while began.elapsed() < length {
            context.progress.report(began.elapsed().div_duration_f64(length));
            sleep(STEP.min(length.saturating_sub(began.elapsed()))).await;
        }
        if context.attempt as u64 - u64::from(self.later_ms > 0) <= self.fail_attempts {
            return Err(JobError::Passing(format!("The probe failed on purpose, on attempt {}.", context.attempt)));
        }
        let mut result = json!({ "attempt": context.attempt });
        if self.children > 0 {
            let submit = async |number: u64| context.submit(&number.to_string(), &Self::default()).await;
            try_join_all((1..=self.children).map(submit)).await?;
            result["children"] = context.children().await?.len().into();
        }
        if let Some(input) = &self.input {
            let file = context.state.files.local(input).await?;
            let size = file.path.metadata().map_err(FileError::from)?.len();
            let name = self.file_name.as_ref().unwrap_or(input);
            context.save("size.txt", format!("{name}: {size} bytes\n").into()).await?;
            result["files"] = json!(["size.txt"]);
        }
        Ok(result)
    }
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
