//! What surrounds every signed-in page: the navigation, the warnings, and word of what was just done.

use std::{sync::Arc, time::Duration};

use askama::filters::Safe;
use axum::response::Redirect;
use futures::TryFutureExt;
use reportq_shared::{
    digest,
    job::{Job, State},
    store::{Stats, Worker},
};

use super::live::Visit;
use crate::{App, Error, auth::User};

/// The time that a scaler may need to notice the first job and start a worker.
const COLD_START: Duration = Duration::from_mins(2);

const NOTICE: &str = "notice";
const NOTICE_TERM: Duration = Duration::from_mins(1);

pub enum Shortage {
    Starting,
    Overdue,
}

pub struct Frame {
    pub app: Arc<App>,
    pub user: User,
    pub stats: Arc<Stats>,
    /// Those that are alive come first.
    pub workers: Arc<Vec<Worker>>,
    pub notice: Option<String>,
    pub submits: bool,
    pub views: bool,
    pub operates: bool,
    section: String,
}

impl Visit {
    pub async fn frame(&self) -> Result<Frame, Error> {
        let Self { app, user, .. } = self;
        let store = &app.services.store;
        let alive_first = store.workers().map_ok(|mut workers| {
            workers.sort_by_key(|worker| !worker.alive);
            workers
        });
        let (stats, workers) = tokio::try_join!(
            app.pages.stats.get((), self.streaming, store.stats()),
            app.pages.workers.get((), self.streaming, alive_first),
        )?;
        Ok(Frame {
            app: app.clone(),
            user: user.clone(),
            stats,
            workers,
            notice: self.notice(),
            submits: user.require_submit().is_ok(),
            views: user.require_viewer().is_ok(),
            operates: user.require_operator().is_ok(),
            section: self.uri.path().split('/').nth(1).unwrap_or_default().into(),
        })
    }

    /// Leads to `page`, which shows `notice`. That is sealed for this user, so a link cannot tell anyone else anything.
    pub fn done(&self, page: &str, notice: impl Into<String>) -> Redirect {
        let sealed = self.app.gate.seals.seal(NOTICE, &(identity(&self.user), notice.into()), NOTICE_TERM);
        Redirect::to(&format!("{page}{}done={sealed}", if page.contains('?') { '&' } else { '?' }))
    }

    fn notice(&self) -> Option<String> {
        let ((reader, notice), _) = self.app.gate.seals.open::<(String, String)>(NOTICE, self.hints.done.as_ref()?)?;
        (reader == identity(&self.user)).then_some(notice)
    }
}

impl Frame {
    /// The value of `aria-current` for a link to `/<section>`.
    pub fn current(&self, section: &str) -> &'static str {
        if self.section == section { "page" } else { "false" }
    }

    /// Differs between users, and tells nothing of them.
    pub fn identity(&self) -> String {
        identity(&self.user)
    }

    /// Set while jobs need a worker and none is alive.
    pub fn shortage(&self) -> Option<Shortage> {
        let Stats { workers, paused, jobs, oldest_due_seconds, .. } = &*self.stats;
        if *workers > 0 || *paused {
            return None;
        }
        if jobs.running > 0 {
            return Some(Shortage::Overdue);
        }
        let waited = Duration::from_secs_f64((*oldest_due_seconds)?);
        Some(if waited < COLD_START { Shortage::Starting } else { Shortage::Overdue })
    }

    /// The job's state, as HTML.
    pub fn pill(&self, job: &Job) -> Safe<String> {
        let (tone, words) = if self.has_lost_worker(job) {
            ("lost", "worker silent")
        } else {
            (job.state.as_str(), job.state.as_str())
        };
        Safe(format!(r#"<span class="pill {tone}">{}{}</span>"#, words[..1].to_uppercase(), &words[1..]))
    }

    /// Whether the job counts as running only because its lease has not run out yet.
    pub fn has_lost_worker(&self, job: &Job) -> bool {
        let attempt = job.attempts.last().filter(|_| job.state == State::Running);
        attempt.is_some_and(|attempt| self.workers.iter().any(|worker| worker.name == attempt.worker && !worker.alive))
    }
}

fn identity(user: &User) -> String {
    digest(serde_json::json!(user).to_string())
}
