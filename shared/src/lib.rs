//! What web and worker share: the job and its message, and the three services that they meet in.

mod azure;
mod batch;
mod db;
pub mod doctor;
pub mod maintenance;
pub mod process;
pub mod queue;
mod redact;
mod services;
pub mod settings;
mod sharing;
pub mod shutdown;
pub mod store;
pub mod telemetry;

pub use maintenance::{poison, relay, retention, sweep};
pub use reportq_core::{Time, digest, files, job, message, new_id};
pub use services::Services;
pub use settings::Settings;

/// This machine's name, as the dashboard shows it.
pub fn host() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
