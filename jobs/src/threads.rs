//! The threads for CPU work.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::{sync::Semaphore, task::AbortHandle};

/// How long work may go on after its job has ended, before it counts as stuck.
const TIME_TO_STOP: Duration = Duration::from_secs(5);

pub struct Threads {
    limit: usize,
    /// Bounds the memory that CPU work takes, however many slots the worker has.
    places: Semaphore,
    /// Work whose job has ended, and when it did. A thread cannot be killed.
    abandoned: Mutex<Vec<(AbortHandle, Instant)>>,
}

impl Default for Threads {
    fn default() -> Self {
        let limit = 4 * std::thread::available_parallelism().map_or(1, usize::from);
        Self { limit, places: Semaphore::new(limit), abandoned: Mutex::default() }
    }
}

impl Threads {
    /// The place belongs to the job and not to the thread, so work that never stops keeps no other job waiting.
    pub(crate) async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let _place = self.places.acquire().await;
        let thread = tokio::task::spawn_blocking(work);
        let _watch = Watch { threads: self, thread: thread.abort_handle() };
        thread.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    /// Whether so much work has ignored its stop signal that only a new process gets the cores back.
    pub fn are_stuck(&self) -> bool {
        let mut abandoned = self.abandoned();
        abandoned.retain(|(thread, _)| !thread.is_finished());
        abandoned.iter().filter(|(_, since)| since.elapsed() > TIME_TO_STOP).count() >= self.limit
    }

    fn abandoned(&self) -> MutexGuard<'_, Vec<(AbortHandle, Instant)>> {
        self.abandoned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Notes work that is still going when its job's future is dropped.
struct Watch<'a> {
    threads: &'a Threads,
    thread: AbortHandle,
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if !self.thread.is_finished() {
            self.threads.abandoned().push((self.thread.clone(), Instant::now()));
        }
    }
}
