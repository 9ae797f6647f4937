//! What web and worker share: the job and its message, and the three services that they meet in.

pub mod azure;
pub mod config;
mod db;
pub mod maintenance;
pub mod queue;
pub mod redact;
pub mod runtime;
pub mod schedule;
pub mod services;
pub mod sharing;
pub mod store;

pub use reportq_core::{Time, digest, files, job, message, new_id, policy};
pub use runtime::settings::Settings;
pub use services::Services;

/// This machine's name, as the dashboard shows it.
pub fn host() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// When a file or folder was made, which a copy of it does not share. Empty where the file system does not say.
pub(crate) fn created_at(path: &std::path::Path) -> String {
    let created = path.metadata().and_then(|about| about.created()).ok();
    created.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(|time| time.to_string()).unwrap_or_default()
}
