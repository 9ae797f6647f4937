//! Refuses submits at `REPORTQ_MAX_BACKLOG`, without a count in the database for each.

use std::{
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::Duration,
};

use axum::http::StatusCode;
use reportq_shared::{Time, job::State};

use crate::{App, Error};

/// The number of queued jobs: the database's count of a moment ago, and what this process has accepted since.
#[derive(Default)]
pub struct Backlog {
    queued: AtomicI64,
    counted_at: AtomicI64,
}

impl Backlog {
    const FRESH: Duration = Duration::from_millis(250);

    /// This far from the limit an older count will do, and a submit after a quiet spell need not wait for a new one.
    const PLENTY: i64 = 1_000_000;
    const FRESH_WITH_PLENTY: Duration = Duration::from_secs(10);

    pub async fn require_room(&self, app: &App) -> Result<(), Error> {
        let (now, then, limit) = (Time::now().0, self.counted_at.load(Relaxed), app.settings.max_backlog);
        let fresh =
            if limit - self.queued.load(Relaxed) > Self::PLENTY { Self::FRESH_WITH_PLENTY } else { Self::FRESH };
        let stale = Duration::from_millis(now.abs_diff(then)) > fresh;
        if stale && self.counted_at.compare_exchange(then, now, Relaxed, Relaxed).is_ok() {
            self.recount(app).await?;
        }
        if self.queued.load(Relaxed) < limit {
            return Ok(());
        }
        let detail = format!("The backlog is at its limit of {limit} queued jobs (REPORTQ_MAX_BACKLOG).");
        Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, detail))
    }

    pub fn add_one(&self) {
        self.queued.fetch_add(1, Relaxed);
    }

    pub async fn recount(&self, app: &App) -> Result<(), Error> {
        let counts = app.services.store.counts().await?;
        self.queued.store(counts.iter().filter(|it| it.state == State::Queued).map(|it| it.jobs).sum(), Relaxed);
        Ok(())
    }
}
