//! Recovering from a worker that died, and from a message that vanished.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::finish::end_attempts;
use crate::{
    Time,
    db::sql,
    store::{Claim, Claimant, Ending, Result, Store, Ticket},
};

/// A job whose message should have reached a worker by now.
#[derive(Serialize, Deserialize)]
pub struct Overdue {
    id: String,
    attempt: i64,
}

impl Claimant {
    /// Ends an attempt whose lease has lapsed. False when its worker has renewed or ended it since.
    pub async fn record_lost(&self, ending: Arc<Ending>) -> Result<bool> {
        let mut tx = self.leases.db.begin().await?;
        let lapsed = sql("SELECT 1 FROM jobs WHERE seq = $1 AND attempt = $2 AND lease_until <= {now} {for update}");
        let lapsed = lapsed.bind(ending.seq).bind(ending.attempt).exists(&mut tx).await?;
        let recorded = lapsed && end_attempts(&mut tx, &[ending], &self.leases.worker).await?[0];
        tx.commit().await?;
        Ok(recorded)
    }

    /// Takes or extends a lease on a queued job while this worker empties its slots for it, so that no other does the
    /// same. False when another has that lease, or the job is no longer queued.
    pub async fn reserve(&self, id: &str, is_renewal: bool) -> Result<bool> {
        let update = sql("UPDATE jobs SET worker = $2, lease_until = {now} + $3
             WHERE id = $1 AND state || '' = 'queued' AND waits_for IS NULL
               AND CASE WHEN $4 = 1 THEN worker = $2 ELSE COALESCE(lease_until, 0) <= {now} END");
        let update = update.bind(id).bind(&*self.leases.worker).bind(self.leases.length).bind(is_renewal);
        Ok(update.run(&self.leases.db.unsynced).await? == 1)
    }

    /// A claim for a worker that has emptied its slots.
    pub async fn claim_alone(&self, ticket: &Ticket) -> Result<Option<Claim>> {
        Ok(self.leases.take(std::slice::from_ref(ticket), i64::MAX).await?.remove(0))
    }
}

impl Store {
    /// Notes that the message of a queued job comes back after `wait`, if the job was submitted and so has a kind that
    /// some release knows. False for any other job.
    pub async fn await_newer_worker(&self, id: &str, why: &str, wait: Duration) -> Result<bool> {
        let update = sql("UPDATE jobs SET error = $2, sent_at = {now} + $3
                          WHERE id = $1 AND state || '' = 'queued' AND waits_for IS NULL AND text IS NULL");
        Ok(update.bind(id).bind(why).bind(wait).run(&self.db.unsynced).await? == 1)
    }

    /// Jobs of `queue` that could be claimed, or whose lease had lapsed, at `before`, and had a message by then.
    ///
    /// Each message that was sent again in vain makes its job wait longer for the next.
    pub(crate) async fn overdue(&self, queue: &str, before: Time, limit: usize) -> Result<Vec<Overdue>> {
        let query = sql("SELECT id, attempt FROM (
                 SELECT id, attempt, send_at, sent_at, resends, lease_until FROM jobs
                 WHERE queue = $1 AND state = 'queued' AND waits_for IS NULL AND due_at < $2
                 UNION ALL
                 SELECT id, attempt, send_at, sent_at, resends, lease_until FROM jobs
                 WHERE kind IN (SELECT kind FROM counts WHERE queue = $1) AND state = 'running' AND queue = $1) AS unfinished
             WHERE send_at IS NULL AND COALESCE(lease_until, 0) < $2 AND COALESCE(sent_at, 0) + resends * resends * 1000 < $2
             LIMIT $3");
        query.bind(queue).bind(before).bind(limit).all(&self.db.reader).await
    }

    /// Puts `overdue` jobs back in the outbox.
    pub(crate) async fn resend(&self, jobs: &[Overdue]) -> Result<u64> {
        let update = sql("WITH {locked batch: id TEXT, attempt BIGINT}
             UPDATE jobs SET send_at = {now}, resends = resends + 1 FROM batch
             WHERE jobs.id = batch.id AND jobs.attempt = batch.attempt AND finished_at IS NULL AND waits_for IS NULL");
        update.batch(jobs).run(&self.db.unsynced).await
    }

    /// Moves up to `limit` unfinished jobs out of a queue that no live worker serves, and owes them new messages.
    pub(crate) async fn move_jobs(&self, kind: &str, from: &str, to: &str, limit: usize) -> Result<u64> {
        let update = sql("UPDATE jobs SET queue = $3, resends = resends + 1,
                             send_at = CASE WHEN waits_for IS NULL THEN due_at ELSE send_at END
             WHERE seq IN (SELECT seq FROM jobs WHERE kind = $1 AND state IN ('queued', 'running') AND queue = $2
                           {in lock order} LIMIT $4 {for update})
               AND NOT EXISTS (SELECT 1 FROM consumers JOIN workers ON name = consumers.worker
                               WHERE consumers.queue = $2 AND seen_at > {now} - $5)");
        update
            .bind(kind)
            .bind(from)
            .bind(to)
            .bind(limit)
            .bind(crate::store::heartbeat::SILENCE)
            .run(&self.db.writer)
            .await
    }
}
