//! What a running job is given.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use reportq_core::files::Files;
use tokio::sync::Semaphore;

use crate::JobError;

/// What all the jobs in one worker share. An HTTP client or a connection pool belongs here.
pub struct State {
    pub files: Files,
    /// Bounds the memory that CPU work takes, however many slots the worker has.
    threads: Arc<Semaphore>,
}

impl State {
    pub fn new(files: Files) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { files, threads: Arc::new(Semaphore::new(4 * cores)) }
    }
}

pub struct Context {
    pub state: Arc<State>,
    pub id: String,
    /// The job's row number, which keeps its files apart from those of any other.
    pub seq: i64,
    /// Counted from 1, over the job's whole life.
    pub attempt: i64,
    pub progress: Arc<Progress>,
}

/// Carries progress out of a job, and the stop signal into it.
#[derive(Default)]
pub struct Progress {
    thousandths: AtomicU32,
    stopped: AtomicBool,
}

impl Progress {
    /// Reports how much is done, from 0 to 1. Returns false when the job should stop.
    pub fn report(&self, done: f64) -> bool {
        self.thousandths.store((done.clamp(0.0, 1.0) * 1000.0) as u32, Relaxed);
        !self.stopped.load(Relaxed)
    }

    pub fn thousandths(&self) -> u32 {
        self.thousandths.load(Relaxed)
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }
}

impl Context {
    /// Stores a file durably, under this attempt. List its name in the result's `files` to offer it for download.
    pub async fn save(&self, name: &str, bytes: Vec<u8>) -> Result<(), JobError> {
        let files = &self.state.files;
        Ok(files.put(&files.result_path(self.seq, &self.id, self.attempt, name), bytes).await?)
    }

    /// Runs CPU work off the async threads. A thread cannot be dropped, so `work` must heed [`Progress::report`].
    pub async fn compute<T: Send + 'static>(&self, work: impl FnOnce(&Progress) -> T + Send + 'static) -> T {
        let thread = self.state.threads.clone().acquire_owned().await;
        let progress = self.progress.clone();
        let done = tokio::task::spawn_blocking(move || {
            let _thread = thread;
            work(&progress)
        });
        done.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}
