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

pub(crate) use account::Account;
pub use blob::Container;
pub(crate) use failure::{Cause, Failure};
pub(crate) use queue::AzureQueue;
pub(crate) use trial::Operation;
