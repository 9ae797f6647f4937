//! What an adopter relies on: the first command, the compose demo, the tutorial, the settings page and stored data.

mod alerts;
mod compose;
mod copy_files;
mod report;
mod settings_page;
mod stored_data;
mod traces;
mod tutorial;
#[cfg(unix)]
mod up;
mod word_count;

use std::path::{Path, PathBuf};

// The tutorial's file takes these from `crate`, as it does in `jobs/src`.
use reportq_jobs::{Context, Job, JobError};

/// A path from the top of the repository.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}
