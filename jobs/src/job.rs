//! The `Job` trait, and the registry that finds a kind by its name.

use std::collections::BTreeMap;

use futures::{FutureExt, future::BoxFuture};
use reportq_core::files::FileError;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Context;

/// A kind of job. The type itself is the job's `params`.
///
/// Delivery is at least once, so whatever `run` does outside [`Context::save`] must bear repeating.
pub trait Job: DeserializeOwned + Send + 'static {
    /// The name in messages and rows, which outlives any renaming of the type.
    const KIND: &str;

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
}

impl From<FileError> for JobError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Unavailable(_) => Self::Outage(error.to_string()),
            FileError::NotFound(_) | FileError::BadPath(_) => Self::Permanent(error.to_string()),
        }
    }
}

#[derive(Default)]
pub struct Registry(BTreeMap<&'static str, Kind>);

struct Kind {
    validate: fn(&Value) -> Result<(), String>,
    run: fn(Value, &Context) -> BoxFuture<'_, Result<Value, JobError>>,
}

impl Registry {
    pub fn add<J: Job>(&mut self) {
        let kind = Kind {
            validate: |params| parse::<J>(params).map(drop),
            run: |params, context| {
                async move { parse::<J>(&params).map_err(JobError::Permanent)?.run(context).await }.boxed()
            },
        };
        assert!(self.0.insert(J::KIND, kind).is_none(), "two kinds are called {}", J::KIND);
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.0.keys().copied().collect()
    }

    /// The error lists the kinds that there are.
    pub fn knows(&self, kind: &str) -> Result<(), String> {
        self.find(kind).map(drop)
    }

    pub fn validate(&self, kind: &str, params: &Value) -> Result<(), String> {
        (self.find(kind)?.validate)(params)
    }

    /// An unknown kind is a passing error, because a newer worker that has it may be rolling out.
    pub async fn run(&self, kind: &str, params: Value, context: &Context) -> Result<Value, JobError> {
        (self.find(kind).map_err(JobError::Passing)?.run)(params, context).await
    }

    fn find(&self, kind: &str) -> Result<&Kind, String> {
        self.0
            .get(kind)
            .ok_or_else(|| format!("Unknown job kind \"{kind}\". The kinds are: {}.", self.kinds().join(", ")))
    }
}

fn parse<J: Job>(params: &Value) -> Result<J, String> {
    let job = J::deserialize(params).map_err(|error| format!("Bad params for a {} job: {error}.", J::KIND))?;
    job.validate().map(|()| job)
}
