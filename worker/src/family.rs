//! A running job's way to its children.

use std::sync::Arc;

use futures::{FutureExt, future::BoxFuture};
use reportq_jobs::{Family, JobError};
use reportq_shared::{
    job::Child,
    store::{Claim, DbError},
};
use serde_json::Value;

use crate::Worker;

pub struct StoredFamily {
    pub worker: Arc<Worker>,
    pub parent: Arc<Claim>,
}

impl Family for StoredFamily {
    fn submit<'a>(&'a self, key: &'a str, kind: &'a str, params: Value) -> BoxFuture<'a, Result<String, JobError>> {
        async move {
            // A child of a kind that nobody has registered would wait for ever.
            self.worker.registry.knows(kind).map_err(JobError::Permanent)?;
            let submitted = self.worker.services.store.submit_child(&self.parent, key, kind, params).await;
            submitted.map_err(job_error)?.map_err(|why| JobError::Permanent(format!("A child is too large: {why}.")))
        }
        .boxed()
    }

    fn children(&self) -> BoxFuture<'_, Result<Vec<Child>, JobError>> {
        async { self.worker.services.store.children(&self.parent.id).await.map_err(job_error) }.boxed()
    }
}

fn job_error(error: DbError) -> JobError {
    match error {
        DbError::Rejected(_) => JobError::Permanent(error.to_string()),
        _ => JobError::Outage(error.to_string()),
    }
}
