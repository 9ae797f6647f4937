//! The words that every other crate speaks: the job, its message, its policy, time, ids and the file store. No SQL and no Azure.

pub mod files;
pub mod job;
pub mod message;
pub mod policy;
mod time;

pub use time::Time;

/// A random id that sorts by the time it was made.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}

/// 128 bits of SHA-256, as hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(&sha2::Sha256::digest(bytes)[..16])
}
