//! For a kind's own tests.

use std::sync::Arc;

use reportq_core::files::{Files, Place};
use tempfile::TempDir;

use crate::{Context, State};

impl Context {
    /// A job's first attempt, and the folder that is its file store until it is dropped.
    pub fn for_test() -> (Self, TempDir) {
        let folder = TempDir::new().expect("a temporary folder");
        let files = Files::new(Place::Folder(folder.path().into()), "test").expect("a file store");
        let state = Arc::new(State::new(files));
        (Self { state, id: "test".into(), seq: 1, attempt: 1, progress: Arc::default() }, folder)
    }
}
