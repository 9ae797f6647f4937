//! What passes between a running job and its worker.

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

/// An attempt's log keeps this many bytes.
const LONGEST_LOG: usize = 32 * 1024;
const LOG_IS_FULL: &str = "\n(The log is cut here, at its limit of 32 KiB.)\n";

/// Carries progress and log lines out of a job, and the stop signal into it.
#[derive(Default)]
pub struct Progress {
    thousandths: AtomicU32,
    stopped: AtomicBool,
    saved_a_file: AtomicBool,
    log: Mutex<String>,
}

impl Progress {
    /// Reports how much is done, from 0 to 1. Returns false when the job should stop.
    pub fn report(&self, done: f64) -> bool {
        self.thousandths.store((done.clamp(0.0, 1.0) * 1000.0) as u32, Relaxed);
        !self.stopped.load(Relaxed)
    }

    /// Adds a line to the attempt's log, which whoever may see the job can read.
    pub fn log(&self, line: impl std::fmt::Display) {
        let (line, mut log) = (format!("{line}\n"), self.text());
        if let Some(room) = LONGEST_LOG.checked_sub(log.len()) {
            log.push_str(&line[..line.floor_char_boundary(room)]);
            if line.len() > room {
                log.push_str(LOG_IS_FULL);
            }
        }
    }

    /// The whole log, if it has grown past `length` bytes.
    pub fn log_beyond(&self, length: usize) -> Option<String> {
        Some(self.text()).filter(|log| log.len() > length).map(|log| log.clone())
    }

    pub fn thousandths(&self) -> u32 {
        self.thousandths.load(Relaxed)
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub fn saved_a_file(&self) -> bool {
        self.saved_a_file.load(Relaxed)
    }

    pub(crate) fn note_file(&self) {
        self.saved_a_file.store(true, Relaxed);
    }

    fn text(&self) -> MutexGuard<'_, String> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn the_log_stops_at_its_limit_and_says_so_once() {
    let progress = Progress::default();
    (0..20_000).for_each(|_| progress.log("né"));
    let log = progress.log_beyond(0).unwrap();
    assert!(log.starts_with("né\nné\n") && log.len() <= LONGEST_LOG + LOG_IS_FULL.len());
    assert!(log.ends_with(LOG_IS_FULL) && log.matches(LOG_IS_FULL).count() == 1);
}
