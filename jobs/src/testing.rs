//! For a kind's own tests.

use std::sync::{Arc, Mutex};

use futures::{FutureExt, future::BoxFuture};
use reportq_core::{
    files::{Files, Place},
    job::{self, Child},
};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Context, Family, JobError, State};

impl Context {
    /// A job's first attempt, and the folder that is its file store until it is dropped. Its children never run.
    pub fn for_test() -> (Self, TempDir) {
        let folder = TempDir::new().expect("a temporary folder");
        let files = Files::new(Place::Folder(folder.path().into()), "test").expect("a file store");
        let (state, family) = (Arc::new(State::new(files)), Box::new(Queued::default()));
        (Self { state, id: "test".into(), seq: 1, attempt: 1, tries: 1, progress: Arc::default(), family }, folder)
    }
}

/// Children that stay queued, with their keys for ids.
#[derive(Default)]
struct Queued(Mutex<Vec<Child>>);

impl Family for Queued {
    fn submit<'a>(&'a self, key: &'a str, _: &'a str, _: Value) -> BoxFuture<'a, Result<String, JobError>> {
        let mut children = self.0.lock().expect("no test has panicked");
        if children.iter().all(|child| child.id != key) {
            children.push(Child { id: key.into(), state: job::State::Queued, result: None, error: None });
        }
        std::future::ready(Ok(key.into())).boxed()
    }

    fn children(&self) -> BoxFuture<'_, Result<Vec<Child>, JobError>> {
        std::future::ready(Ok(self.0.lock().expect("no test has panicked").clone())).boxed()
    }
}
