//! Finds jobs whose message has vanished (the queue was cleared, deleted or restored) and owes them a new one.
//!
//! Age alone is no evidence, since a long backlog makes every job old.

use std::time::Duration;

use anyhow::Result;

use super::Pace;
use crate::{Services, job::State, queue::QueuePair};

const EVERY: Duration = Duration::from_secs(2);
const STEP: usize = 1000;

pub(super) async fn run(services: &Services, lease: Duration) {
    let mut pace = Pace::new("cannot look for lost messages");
    tokio::time::sleep(EVERY).await;
    loop {
        let resent = once(services, lease).await;
        if let Ok(jobs @ 1..) = resent {
            tracing::warn!(jobs, "messages have vanished from the queue and are being sent again");
        }
        pace.rest(resent.map(|_| EVERY)).await;
    }
}

/// Returns how many jobs are owed a new message.
pub async fn once(services: &Services, lease: Duration) -> Result<u64> {
    let mut resent = leave_removed_queues(services).await?;
    for queue in services.queues.iter() {
        resent += sweep(services, queue, lease).await?;
    }
    Ok(resent)
}

async fn sweep(services: &Services, queue: &QueuePair, lease: Duration) -> Result<u64> {
    let store = &services.store;
    // Read before the depth is: a message that was sent by then, and is not there after, has vanished.
    let a_moment_ago = store.now().await? - queue.work.backend().tick;
    if store.overdue(&queue.name, a_moment_ago, 1).await?.is_empty() {
        return Ok(0);
    }
    // An identity that may not read the depth still has the workers' evidence.
    let vanished_before = if queue.work.is_empty().await.unwrap_or(false) {
        a_moment_ago
    } else {
        // A worker that died between its receive and its claim hides a message for one lease.
        store.passed_at(&queue.work.address()).await? - lease - 2 * EVERY
    };
    let mut resent = 0;
    loop {
        let jobs = store.overdue(&queue.name, vanished_before, STEP).await?;
        if !jobs.is_empty() {
            resent += store.resend(&jobs).await?;
        }
        if jobs.len() < STEP {
            return Ok(resent);
        }
    }
}

/// The unfinished jobs of a queue that is no longer configured move to their kind's queue.
async fn leave_removed_queues(services: &Services) -> Result<u64> {
    let Services { store, config, .. } = services;
    let mut moved = 0;
    for count in store.counts().await? {
        if matches!(count.state, State::Queued | State::Running)
            && !config.queues.contains_key(&count.queue)
            && let Some(policy) = config.kinds.get(&count.kind)
        {
            moved += store.move_jobs(&count.kind, &count.queue, policy.queue(), 10 * STEP).await?;
        }
    }
    Ok(moved)
}
