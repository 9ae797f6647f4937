//! What ReportQ needs from a queue, which is what Azure Queue Storage gives.

mod embedded;
mod nudge;
mod pair;

use std::time::Duration;

use async_trait::async_trait;
pub use embedded::{EmbeddedQueue, QueueFile};
pub use pair::{QueuePair, Queues};

use crate::Time;

/// The longest text that a message may hold, in bytes.
pub const MAX_TEXT: usize = 65_536;

pub type Result<T, E = QueueError> = std::result::Result<T, E>;

/// The texts hold no secret, and say what to change where that is known.
#[derive(Clone, Debug, thiserror::Error)]
pub enum QueueError {
    /// The message is gone, or someone else has received it since. It never means that the job is done.
    #[error("the message's receipt is no longer valid")]
    Stale,
    #[error("the message is over the queue's limit of {MAX_TEXT} bytes")]
    TooLarge,
    #[error("the queue refused access: {0}")]
    Denied(String),
    #[error("the queue is unavailable: {0}")]
    Unavailable(String),
}

/// The right to hide or delete one message. It ends when the message is next received or hidden.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub message_id: String,
    pub token: String,
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub receipt: Receipt,
    /// On the queue's clock.
    pub inserted_at: Time,
}

#[derive(Clone, Debug)]
pub struct Received {
    /// From a peek, it holds the id and an empty token.
    pub receipt: Receipt,
    /// On the queue's clock.
    pub inserted_at: Time,
    pub dequeues: i64,
    pub text: String,
}

/// Where back ends differ in ways that callers must allow for.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    /// The most messages that one receive returns.
    pub batch: usize,
    /// The step of the queue's clock.
    pub tick: Duration,
    /// How long a fuller receive is worth waiting for. Each one costs a commit, or on Azure money.
    pub linger: Duration,
    /// How long an idle worker may take to receive a new message.
    pub pickup: Duration,
    /// Whether Azure's own tools can reach it.
    pub on_azure: bool,
}

/// Delivery is at least once. No call retries: each caller knows best whether and when to.
#[async_trait]
pub trait Queue: Send + Sync {
    fn name(&self) -> &str;

    /// Tells it from a queue of the same name in another account. It holds no secret.
    fn address(&self) -> String;

    fn backend(&self) -> Backend;

    /// Adds a message that never expires. After an error it may have been added all the same.
    async fn send(&self, text: String) -> Result<Sent>;

    /// Takes up to `most` visible messages, oldest first, and hides them for at least `hide`. Does not wait.
    async fn receive(&self, most: usize, hide: Duration) -> Result<Vec<Received>>;

    /// Hides a message for at least `hide` from now (zero shows it at once), and returns its new receipt.
    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<Receipt>;

    async fn delete(&self, receipt: &Receipt) -> Result<()>;

    /// Up to 32 visible messages from the front, which stay visible.
    async fn peek(&self) -> Result<Vec<Received>>;

    /// An upper bound on the number of messages, the hidden ones included.
    async fn depth(&self) -> Result<u64>;

    /// True only when there is no message, visible or hidden.
    async fn is_empty(&self) -> Result<bool> {
        Ok(self.depth().await? == 0)
    }

    /// The name and depth of each queue in the account.
    async fn neighbours(&self) -> Result<Vec<(String, u64)>>;

    /// Waits until another receive is worth making, after one that was not full. The last `empty` found nothing.
    async fn idle(&self, empty: u32);
}

/// Counts one request for `/metrics`.
pub(crate) fn counted<T>(operation: &'static str, result: Result<T>) -> Result<T> {
    let outcome = match result {
        Ok(_) => "ok",
        Err(QueueError::Stale) => "stale",
        Err(_) => "error",
    };
    metrics::counter!("reportq_queue_requests_total", "operation" => operation, "result" => outcome).increment(1);
    result
}
