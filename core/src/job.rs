//! A *job* is the row, a *message* points to it, and an *attempt* is one run.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::Time;

/// Defines an enum that is spelled the same in JSON, SQL, URLs and pages.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(format!("expected one of {}", [$($word),*].join(", "))),
                }
            }
        }
    };
}

words! {
    /// Where a job stands.
    State {
        /// Waiting for a worker, for its time or for a retry.
        Queued = "queued",
        Running = "running",
        Succeeded = "succeeded",
        /// In the poison queue.
        Failed = "failed",
        /// Cancelled, or discarded from the poison queue.
        Cancelled = "cancelled",
    }
}

words! {
    /// How an attempt ended.
    Outcome {
        Succeeded = "succeeded",
        Failed = "failed",
        /// Its worker died or froze.
        Lost = "lost",
        /// Given back at no charge: its worker was stopped, or one of our own services was down.
        Interrupted = "interrupted",
        /// The job put itself off, or waits for its children, at no charge.
        Deferred = "deferred",
        Cancelled = "cancelled",
    }
}

words! {
    /// What holds a queued job back.
    WaitsFor {
        /// Its turn within its kind's `at_once` or `per_second`.
        Limit = "limit",
        /// The end of the jobs that it submitted.
        Children = "children",
    }
}

words! {
    /// What a person can do to a job.
    Action {
        Cancel = "cancel",
        Replay = "replay",
        Discard = "discard",
        /// Removes the job and its files.
        Delete = "delete",
    }
}

impl State {
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl Action {
    /// The states in which the action is allowed.
    pub fn states(self) -> &'static [State] {
        match self {
            Self::Cancel => &[State::Queued, State::Running],
            Self::Replay | Self::Discard => &[State::Failed],
            Self::Delete => &[State::Succeeded, State::Failed, State::Cancelled],
        }
    }

    /// `queued or running`
    pub fn states_in_words(self) -> String {
        self.states().iter().map(|state| state.as_str()).collect::<Vec<_>>().join(" or ")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Job {
    /// The row's number, which only this database knows.
    #[serde(skip)]
    pub seq: i64,
    pub id: String,
    pub kind: String,
    pub queue: String,
    pub state: State,
    pub params: Value,
    /// From 0 to 1.
    pub progress: f64,
    pub created_at: Time,
    /// While queued: when it may start, or when its retry is due.
    pub run_at: Option<Time>,
    pub waits_for: Option<WaitsFor>,
    pub finished_at: Option<Time>,
    /// Why the latest attempt did not succeed.
    pub error: Option<String>,
    /// What came with `error`, when the mistake is the submitter's to mend.
    pub error_data: Option<Value>,
    /// While failed: the poison group that it belongs to.
    pub cause: Option<String>,
    /// What the job returned. Its `files`, if any, name the downloads.
    pub result: Option<Value>,
    /// Who submitted it; null for the operator's token and for outside producers.
    pub owner: Option<String>,
    /// The owner's readable name.
    pub owner_name: Option<String>,
    /// Groups take turns within a limited kind. Unless it was given, it is the owner.
    pub group: Option<String>,
    /// The id of the job that submitted it.
    pub parent: Option<String>,
    /// Oldest first.
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    pub number: i64,
    pub worker: String,
    pub started_at: Time,
    pub finished_at: Option<Time>,
    /// Null while it runs.
    pub outcome: Option<Outcome>,
    pub error: Option<String>,
    /// What the job logged.
    pub log: String,
}

/// A job as its parent sees it.
#[derive(Clone, Debug)]
pub struct Child {
    pub id: String,
    pub state: State,
    pub result: Option<Value>,
    pub error: Option<String>,
}

impl Job {
    /// The names of the files that the job made.
    pub fn files(&self) -> Vec<&str> {
        let names = self.result.as_ref().and_then(|result| result["files"].as_array());
        names.into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// The name under which people save one of its files, if its result gives one in `saved_as`.
    pub fn saved_as(&self, file: &str) -> Option<&str> {
        self.result.as_ref()?["saved_as"][file].as_str()
    }
}

/// The file that a job reads. Whatever the kind, it is `params.input`, if that could be a path.
pub fn input_of(params: &Value) -> Option<&str> {
    params["input"].as_str().filter(|path| path.len() <= 1024 && !path.contains('\0'))
}

/// Whether `text` may be a job's id or kind: 1 to 64 of `A-Z a-z 0-9 _ -`.
pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
