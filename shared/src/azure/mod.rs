//! Azure Queue Storage and Blob Storage.
//!
//! `account` reads the settings. `queue` and `blob` each drive a library, and both libraries send through one `link`,
//! which signs in with a `credential` and turns every refusal into a `failure` that says what to change.

mod account;
mod blob;
mod credential;
mod entra;
mod failure;
mod link;
mod queue;
mod trial;

pub use account::Account;
pub use blob::Container;
pub use failure::{Cause, Failure};
pub use queue::{AzureQueue, QueueService};
pub use trial::Operation;
