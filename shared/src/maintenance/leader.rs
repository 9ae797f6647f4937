//! The one way to take the lead: a lease on a role, in the database.
//!
//! A leader that freezes may overlap with its successor for a moment, so nothing relies on it for safety alone.

use std::time::Duration;

use tokio::time::sleep;

use crate::store::{Result, Store};

/// Another process takes over this long after the leader's last renewal.
pub const TERM: Duration = Duration::from_secs(3);

pub struct Leader<'a> {
    store: &'a Store,
    role: &'static str,
    pub holder: String,
}

impl<'a> Leader<'a> {
    pub fn new(store: &'a Store, role: &'static str, holder: String) -> Self {
        Self { store, role, holder }
    }

    /// False when another process leads.
    pub async fn elect(&self) -> Result<bool> {
        self.store.lead(self.role, &self.holder, TERM).await
    }

    pub async fn wait_for_election(&self) {
        loop {
            match self.elect().await {
                Ok(true) => return,
                Ok(false) => {}
                Err(error) => tracing::warn!("cannot stand for leader of {}: {error}", self.role),
            }
            sleep(TERM / 6).await;
        }
    }

    /// Runs `work` beside the renewals, so a slow database slows it and never starves it. `None`: another took over.
    pub async fn while_leading<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let replaced = async {
            loop {
                sleep(TERM / 3).await;
                // After an error nobody else can have been elected either, or the next renewal will say so.
                if let Ok(false) = self.elect().await {
                    return;
                }
            }
        };
        tokio::select! { biased; () = replaced => None, done = work => Some(done) }
    }

    pub async fn resign(&self) -> Result<()> {
        self.store.lead(self.role, &self.holder, Duration::ZERO).await.map(drop)
    }
}
