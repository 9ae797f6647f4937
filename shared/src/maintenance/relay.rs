//! Sends the messages that the outbox owes.
//!
//! It sends first and records second: dying between the two sends a message twice, which the claim turns away.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use futures::future::join_all;
use tokio::time::sleep;

use super::Pace;
use crate::{
    Services,
    queue::{QueueError, QueuePair},
    store::{HEAD_START, Pending, Store},
};

/// How soon the leader notices a delayed job falling due, or a row that another process left.
const POLL: Duration = Duration::from_millis(100);

/// Recording a send can wait. Meanwhile an idle worker has the database to itself, and more submits gather.
const BREATH: Duration = Duration::from_millis(10);

/// Every web sends what it has just accepted, at once. What it cannot send in time is left to [`send_pending`].
pub async fn send_newly_accepted(services: Services, queue: QueuePair) {
    let batch = queue.work.backend().batch;
    let mut accepted = services.store.newly_accepted(&queue.name, 4 * batch);
    let mut round = Vec::new();
    while accepted.recv_many(&mut round, batch).await > 0 {
        let is_partly_full = (2..batch).contains(&round.len());
        let in_time = round.drain(..).filter(|(_, accepted_at)| accepted_at.elapsed() < HEAD_START / 2);
        // The leader's relay meets the same error, and logs it.
        let (sent, _) = send(&queue, in_time.map(|(job, _)| job).collect()).await;
        record_soon(&services.store, sent);
        if is_partly_full {
            sleep(BREATH).await;
        }
    }
}

/// The leader sends the rest: delayed jobs, replays, children, and whatever a web that died had accepted.
pub async fn send_pending(services: &Services, queue: &QueuePair) {
    let mut pace = Pace::new("messages wait in the outbox");
    loop {
        pace.rest(pending_round(services, queue).await).await;
    }
}

async fn pending_round(services: &Services, queue: &QueuePair) -> Result<Duration> {
    let Services { store, config, .. } = services;
    let batch = queue.work.backend().batch;
    let pending = store.pending(&queue.name, batch).await?;
    let rest = if pending.len() == batch { Duration::ZERO } else { POLL };

    // A row that SQL inserted knows nothing of its kind's policy.
    let (mut ready, mut limited, mut elsewhere) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for job in pending {
        match config.kinds.get(&job.kind) {
            Some(policy) if job.is_unrouted && policy.queue() != queue.name => {
                elsewhere.entry(policy.queue()).or_default().push(job);
            }
            policy if job.is_held || (policy.is_some_and(|it| it.is_limited()) && !job.admitted) => limited.push(job),
            _ => ready.push(job),
        }
    }
    for (its_queue, jobs) in elsewhere {
        store.reroute(&jobs, its_queue).await?;
    }
    if !limited.is_empty() {
        store.join_line(&limited).await?;
    }
    let (sent, failure) = send(queue, ready).await;
    if !sent.is_empty() {
        store.mark_sent(&sent).await?;
    }
    failure.map_or(Ok(rest), |error| Err(error.into()))
}

/// Returns the jobs whose messages went, and why any other did not.
pub(super) async fn send(queue: &QueuePair, jobs: Vec<Pending>) -> (Vec<Pending>, Option<QueueError>) {
    let results = join_all(jobs.iter().map(|job| queue.work.send(job.text()))).await;
    let sent = jobs.into_iter().zip(&results).filter(|(_, result)| result.is_ok()).map(|(job, _)| job).collect();
    (sent, results.into_iter().find_map(Result::err))
}

/// For jobs that have a head start on the leader's relay.
pub(super) fn record_soon(store: &Store, sent: Vec<Pending>) {
    let store = store.clone();
    tokio::spawn(async move {
        sleep(BREATH).await;
        if !sent.is_empty()
            && let Err(error) = store.mark_sent(&sent).await
        {
            tracing::warn!("messages that were sent will be sent again: {error}");
        }
    });
}
