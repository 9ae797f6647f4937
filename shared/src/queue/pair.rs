//! A deployment's queues.

use std::sync::Arc;

use super::Queue;

/// A work queue, and the poison queue for its failures.
#[derive(Clone)]
pub struct QueuePair {
    /// What kinds and rows call it: `default`, or a name such as `mail`.
    pub name: String,
    pub work: Arc<dyn Queue>,
    pub poison: Arc<dyn Queue>,
}

#[derive(Clone)]
pub struct Queues {
    pub default: QueuePair,
    pub named: Arc<[QueuePair]>,
}

impl Queues {
    /// The default queue first.
    pub fn iter(&self) -> impl Iterator<Item = &QueuePair> {
        std::iter::once(&self.default).chain(self.named.iter())
    }

    pub fn get(&self, name: &str) -> Option<&QueuePair> {
        self.iter().find(|queue| queue.name == name)
    }
}
