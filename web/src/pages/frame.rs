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

/// Jobs need a worker, and none is alive.
pub struct Shortage<'a> {
    /// Set when other queues have workers.
    pub queue: Option<&'a str>,
    /// False for as long as one may be on its way.
    pub is_overdue: bool,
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
            app.reads.stats.get((), self.streaming, store.stats()),
            app.reads.workers.get((), self.streaming, alive_first),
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

    pub fn shortages(&self) -> Vec<Shortage<'_>> {
        let unserved = self.stats.queues.iter().filter(|queue| queue.workers == 0 && !queue.paused);
        let each = unserved.filter_map(|queue| {
            let waited = queue.oldest_due_seconds.map(Duration::from_secs_f64);
            let is_overdue = queue.jobs.running > 0 || waited? > COLD_START;
            Some(Shortage { queue: Some(&queue.name), is_overdue })
        });
        if self.stats.workers > 0 {
            return each.filter(|_| self.views).collect();
        }
        let worst = each.map(|shortage| shortage.is_overdue).max();
        worst.map(|is_overdue| Shortage { queue: None, is_overdue }).into_iter().collect()
    }

    pub fn is_paused(&self, queue: &str) -> bool {
        self.stats.queues.iter().any(|it| it.name == queue && it.paused)
    }

    /// What pages call all queues together.
    pub fn the_queues(&self) -> &'static str {
        if self.stats.queues.len() > 1 { "every queue" } else { "the queue" }
    }

    /// The job's state, as HTML.
    pub fn pill(&self, job: &Job) -> Safe<String> {
        let (tone, words) = match job.state.as_str() {
            _ if self.has_lost_worker(job) => ("lost", "worker silent"),
            state if job.waits_for.is_some() => (state, "held"),
            state => (state, state),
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
