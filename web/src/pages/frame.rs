//! What surrounds every signed-in page: the navigation, the warnings, and word of what was just done.

use std::sync::Arc;

use reportq_shared::{job::Action, store::Stats};

use super::{live::Visit, show};
use crate::{App, Error, auth::User};

pub struct Frame {
    pub app: Arc<App>,
    pub user: User,
    pub stats: Arc<Stats>,
    pub notice: Option<String>,
    pub submits: bool,
    pub views: bool,
    pub operates: bool,
    section: String,
}

impl Visit {
    pub async fn frame(&self) -> Result<Frame, Error> {
        let Self { app, user, .. } = self;
        Ok(Frame {
            app: app.clone(),
            user: user.clone(),
            stats: app.pages.stats.get((), self.streaming, app.services.store.stats()).await?,
            notice: self.hints.done.as_deref().and_then(notice),
            submits: user.require_submit().is_ok(),
            views: user.require_viewer().is_ok(),
            operates: user.require_operator().is_ok(),
            section: self.uri.path().split('/').nth(1).unwrap_or_default().into(),
        })
    }
}

impl Frame {
    /// The value of `aria-current` for a link to `/<section>`.
    pub fn current(&self, section: &str) -> &'static str {
        if self.section == section { "page" } else { "false" }
    }

    pub fn needs_worker(&self) -> bool {
        self.stats.workers == 0 && (self.stats.oldest_due_seconds.is_some() || self.stats.jobs.running > 0)
    }
}

/// `done` is a word and numbers, as in `replay.3`, so that a link cannot put a text of its own on a page.
fn notice(done: &str) -> Option<String> {
    let mut parts = done.split('.');
    let word = parts.next()?;
    let numbers: Vec<i64> = parts.map(|number| number.parse().ok()).collect::<Option<_>>()?;
    Some(match (word, &numbers[..]) {
        ("unselected", []) => "Nothing was done: select at least one job first.".into(),
        ("submit", [jobs]) => format!("Submitted {}.", show::plural(jobs, "probe")),
        ("sync", [imported, removed, restored]) => {
            format!("Synced with the poison queue: {imported} imported, {removed} removed, {restored} restored.")
        }
        (action, [jobs]) => {
            let action: Action = action.parse().ok()?;
            match jobs {
                0 => {
                    format!("Nothing changed: only a {} job can be {}.", action.states_in_words(), show::past(&action))
                }
                _ => format!("{} {}.", show::plural(jobs, "job"), show::past(&action)),
            }
        }
        _ => return None,
    })
}
