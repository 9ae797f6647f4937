//! Finds jobs whose message has vanished (the queue was cleared, deleted or restored) and owes them a new one.
//!
//! Age alone is no evidence, since a long backlog makes every job old.

use std::time::Duration;

use crate::Services;

const EVERY: Duration = Duration::from_secs(2);
const STEP: usize = 1000;

/// Runs for ever.
pub async fn run(services: Services, lease: Duration) {
    loop {
        tokio::time::sleep(EVERY).await;
        match once(&services, lease).await {
            Ok(0) => {}
            Ok(jobs) => tracing::warn!(jobs, "messages have vanished from the queue and are being sent again"),
            Err(error) => tracing::warn!("cannot look for lost messages: {error}"),
        }
    }
}

/// Returns how many jobs are owed a new message.
pub async fn once(services: &Services, lease: Duration) -> anyhow::Result<u64> {
    let Services { store, queue, .. } = services;
    // Read before the depth is: a message that was sent by then, and is not there after, has vanished.
    let a_moment_ago = store.clock(queue.backend().tick).await?;
    if store.overdue(a_moment_ago, 1).await?.is_empty() {
        return Ok(0);
    }
    // An identity that may not read the depth still has the workers' evidence.
    let vanished_before = if queue.is_empty().await.unwrap_or(false) {
        a_moment_ago
    } else {
        // A worker that died between its receive and its claim hides a message for one lease.
        store.passed_at().await? - lease - 2 * EVERY
    };
    let mut owed = 0;
    loop {
        let jobs = store.overdue(vanished_before, STEP).await?;
        if jobs.is_empty() {
            return Ok(owed);
        }
        owed += store.owe_again(&jobs).await?;
        if jobs.len() < STEP {
            return Ok(owed);
        }
    }
}
