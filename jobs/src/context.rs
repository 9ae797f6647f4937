//! What a running job is given.

use std::{
    any::{Any, TypeId, type_name},
    collections::HashMap,
    sync::Arc,
};

use futures::future::BoxFuture;
use reportq_core::{files::Files, job::Child};
use serde::Serialize;
use serde_json::Value;

use crate::{Job, JobError, Progress, threads::Threads};

/// What all the jobs in one worker share.
///
/// An HTTP client or a connection pool belongs here: as a field, or put in by a kind's [`crate::Job::start`].
pub struct State {
    pub files: Files,
    pub threads: Threads,
    own: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl State {
    pub fn new(files: Files) -> Self {
        Self { files, threads: Threads::default(), own: HashMap::new() }
    }

    /// Keeps one value of each type.
    pub fn insert<T: Any + Send + Sync>(&mut self, value: T) {
        self.own.insert(TypeId::of::<T>(), Box::new(value));
    }

    /// Fails in a worker where no start-up step has inserted one.
    pub fn get<T: Any>(&self) -> Result<&T, JobError> {
        let value = self.own.get(&TypeId::of::<T>()).and_then(|value| value.downcast_ref());
        value.ok_or_else(|| JobError::Passing(format!("This worker has no {}.", type_name::<T>())))
    }
}

pub struct Context {
    pub state: Arc<State>,
    pub id: String,
    /// The job's row number, which keeps its files apart from those of any other.
    pub seq: i64,
    /// Counted from 1, over the job's whole life.
    pub attempt: i64,
    /// The attempts charged since the job was submitted or last replayed, this one included.
    pub tries: i64,
    pub progress: Arc<Progress>,
    pub family: Box<dyn Family>,
}

/// How a job reaches its children. The worker does it through the job store.
pub trait Family: Send + Sync {
    fn submit<'a>(&'a self, key: &'a str, kind: &'a str, params: Value) -> BoxFuture<'a, Result<String, JobError>>;

    fn children(&self) -> BoxFuture<'_, Result<Vec<Child>, JobError>>;
}

impl Context {
    /// Stores a file durably, under this attempt. List its name in the result's `files` to offer it for download.
    pub async fn save(&self, name: &str, bytes: Vec<u8>) -> Result<(), JobError> {
        let files = &self.state.files;
        self.progress.note_file();
        Ok(files.put(&files.result_path(self.seq, &self.id, self.attempt, name), bytes).await?)
    }

    /// Runs CPU work off the async threads. A thread cannot be dropped, so `work` must heed [`Progress::report`].
    pub async fn compute<T: Send + 'static>(&self, work: impl FnOnce(&Progress) -> T + Send + 'static) -> T {
        let progress = self.progress.clone();
        self.state.threads.run(move || work(&progress)).await
    }

    /// Adds a line to this attempt's log, which the job's page shows.
    pub fn log(&self, line: impl std::fmt::Display) {
        self.progress.log(line);
    }

    /// Submits a child and returns its id. Each `key` makes one child, however often this job runs.
    pub async fn submit<J: Job + Serialize>(&self, key: &str, child: &J) -> Result<String, JobError> {
        child.validate().map_err(JobError::Permanent)?;
        let params = serde_json::to_value(child).map_err(|error| JobError::Permanent(error.to_string()))?;
        self.family.submit(key, J::KIND, params).await
    }

    /// This job's children, once all have ended. Until then it gives an error for `?` to pass on: the job then frees
    /// its slot at no charge, and runs again from the start when they have.
    pub async fn children(&self) -> Result<Vec<Child>, JobError> {
        let children = self.family.children().await?;
        if children.iter().all(|child| child.state.is_finished()) {
            Ok(children)
        } else {
            Err(JobError::AwaitingChildren)
        }
    }
}
