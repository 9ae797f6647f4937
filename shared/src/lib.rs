//! What web and worker share: the job and its message, and the three services that they meet in.

mod azure;
mod batch;
mod db;
pub mod doctor;
pub mod files;
pub mod job;
pub mod message;
pub mod poison;
pub mod process;
pub mod queue;
mod redact;
pub mod relay;
pub mod retention;
mod services;
pub mod settings;
mod sharing;
pub mod shutdown;
pub mod store;
pub mod sweep;
pub mod telemetry;
mod time;

pub use services::Services;
pub use settings::Settings;
pub use time::Time;

/// This machine's name, as the dashboard shows it.
pub fn host() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// A random id that sorts by the time it was made.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}

/// 128 bits of SHA-256, as hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(&sha2::Sha256::digest(bytes)[..16])
}
