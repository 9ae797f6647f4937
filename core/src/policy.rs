//! How a kind of job is run.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The queue of every kind that names no other.
pub const DEFAULT_QUEUE: &str = "default";

/// A kind declares this in code, and the configuration file overrides it. What is `None` follows the settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    pub queue: Option<String>,
    /// Attempts before the job is poisoned, the first included.
    pub tries: Option<u32>,
    /// The limit for one attempt.
    pub timeout: Option<Duration>,
    /// How long a finished job is kept.
    pub keep: Option<Duration>,
    /// The least role that may submit it.
    pub submit: Option<Role>,
    /// How many may run at once, over all workers.
    pub at_once: Option<u32>,
    /// How many may start in a second, over all workers.
    pub per_second: Option<f64>,
    /// Each worker's slots for `queue`, unless the configuration file gives them.
    pub queue_slots: Option<u32>,
    /// No process creates or polls `queue` until it has had a job.
    pub queue_on_demand: bool,
}

impl Policy {
    pub fn queue(&self) -> &str {
        self.queue.as_deref().unwrap_or(DEFAULT_QUEUE)
    }

    /// A limited kind keeps its backlog in the outbox, and the relay admits its jobs within the limits.
    pub fn is_limited(&self) -> bool {
        self.at_once.is_some() || self.per_second.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Submits, and sees their own jobs and files.
    Submitter,
    /// Reads everything.
    Viewer,
    /// Reads everything, submits and acts.
    Operator,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Submitter => "submitter",
            Self::Viewer => "viewer",
            Self::Operator => "operator",
        }
    }
}
