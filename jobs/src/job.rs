//! The `Job` trait.

use std::time::Duration;

use reportq_core::files::FileError;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Context, Policy, State, Time};

/// What `utoipa::PartialSchema::schema` returns.
pub type Schema = utoipa::openapi::RefOr<utoipa::openapi::Schema>;

/// A kind of job. The type itself is the job's `params`.
///
/// Delivery is at least once, so whatever `run` does outside [`Context::save`] must bear repeating.
pub trait Job: DeserializeOwned + Send + 'static {
    /// The name in messages and rows, which outlives any renaming of the type.
    const KIND: &str;

    /// Its queue, tries, time-out, retention and limits, and who may submit it. The configuration file overrides it.
    fn policy() -> Policy {
        Policy::default()
    }

    /// How `/openapi.json` describes its params: `Some(Self::schema())` for a type that derives `utoipa::ToSchema`.
    fn params_schema() -> Option<Schema> {
        None
    }

    /// Runs once in each worker that serves its queue, to put what its jobs share into `state`. An error stops the start.
    fn start(_state: &mut State) -> impl Future<Output = anyhow::Result<()>> + Send {
        async { Ok(()) }
    }

    /// Web calls this before it accepts a job, and the worker before it runs one.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    /// Returns the job's result. On a cancel, a time-out, a lost lease or a shutdown the future is dropped.
    fn run(self, context: &Context) -> impl Future<Output = Result<Value, JobError>> + Send;
}

/// The text is shown to whoever submitted the job.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum JobError {
    /// Another try may work: retried with back-off, and poisoned in the end.
    #[error("{0}")]
    Passing(String),
    /// No try will work: poisoned at once.
    #[error("{0}")]
    Permanent(String),
    /// ReportQ's own storage failed: given back at no charge.
    #[error("{0}")]
    Outage(String),
    /// The submitter's to mend, and permanent. `data` becomes the job's `error_data`, for programs and pages.
    #[error("{message}")]
    Invalid { message: String, data: Value },
    /// Not now: it runs again after this long, at no charge and holding no slot.
    #[error("The job has deferred itself.")]
    Later(Duration),
    /// What [`Context::children`] gives while a child is unfinished.
    #[error("The job waits for its children.")]
    AwaitingChildren,
}

impl JobError {
    /// Defers the job to a given time.
    pub fn until(time: Time) -> Self {
        Self::Later(time.since(Time::now()))
    }
}

impl From<FileError> for JobError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Unavailable(_) => Self::Outage(error.to_string()),
            FileError::NotFound(_) | FileError::BadPath(_) => Self::Permanent(error.to_string()),
        }
    }
}
