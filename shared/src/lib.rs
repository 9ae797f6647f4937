//! What web and worker share: the job and its message, and the three services that they meet in.

mod azure;
mod batch;
mod db;
pub mod doctor;
pub mod maintenance;
pub mod queue;
pub mod redact;
pub mod runtime;
mod services;
pub mod sharing;
pub mod store;

pub use maintenance::{poison, relay, retention, sweep};
pub use reportq_core::{Time, digest, files, job, message, new_id};
pub use runtime::settings::Settings;
pub use services::Services;

/// This machine's name, as the dashboard shows it.
pub fn host() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
