//! Claiming a job, and renewing its lease.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{finish, logs, outside};
use crate::{
    Time,
    db::{Batcher, Db, sql},
    store::{Delivery, Ending, Result, Store, Ticket},
};

/// After this many lost attempts in a row, a job runs alone in its worker.
pub const CRASHES_BEFORE_ALONE: i64 = 2;

/// The outcomes of a stream of short jobs share a commit this often, and leave the database to claims in between.
const BETWEEN_OUTCOMES: Duration = Duration::from_millis(8);

/// A job that this worker may run.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Claim {
    pub seq: i64,
    pub id: String,
    /// This attempt's number, which is also the fence: every later write must show it.
    pub attempt: i64,
    /// Since the job was submitted or replayed, this one included.
    pub attempts_charged: i64,
    /// Attempts in a row that were given back.
    pub interruptions: i64,
    /// Whether it holds a place within its kind's limits.
    pub admitted: bool,
    pub due_at: Time,
    pub started_at: Time,
    /// The message as an outside producer sent it.
    pub text: Option<String>,
}

/// The job store as one worker uses it. Concurrent calls share a statement, and each still reads as if it were alone.
pub struct Claimant {
    pub(super) leases: Leases,
    claims: Batcher<Ticket, Option<Claim>>,
    renewals: Batcher<Renewal, bool>,
    endings: Batcher<Arc<Ending>, bool>,
    pub(super) adoptions: Batcher<Delivery, bool>,
    pub(super) logs: Batcher<logs::Row, ()>,
}

/// Who takes leases, and for how long.
#[derive(Clone)]
pub(super) struct Leases {
    pub db: Db,
    pub worker: String,
    pub length: Duration,
}

#[derive(Serialize)]
struct Renewal {
    id: String,
    seq: i64,
    attempt: i64,
    progress: u32,
}

/// An attempt that a write found to still hold its job.
#[derive(PartialEq, Eq, Hash, Deserialize)]
pub(super) struct Fence {
    pub seq: i64,
    pub attempt: i64,
}

impl Store {
    pub fn claimant(&self, worker: &str, lease: Duration) -> Claimant {
        let leases = Leases { db: self.db.clone(), worker: worker.to_owned(), length: lease };
        Claimant {
            claims: Batcher::new(leases.clone(), |leases, batch| Box::pin(leases.take(batch, CRASHES_BEFORE_ALONE))),
            renewals: Batcher::new(leases.clone(), |leases, batch| Box::pin(leases.extend(batch))),
            endings: Batcher::with_pause(BETWEEN_OUTCOMES, leases.clone(), |leases, batch| {
                Box::pin(finish::commit(leases, batch))
            }),
            adoptions: Batcher::new(self.db.clone(), |db, batch| Box::pin(outside::adopt(db, batch))),
            logs: Batcher::new(self.db.clone(), |db, batch| Box::pin(logs::write(db, batch))),
            leases,
        }
    }
}

impl Claimant {
    /// Takes the lease, charges an attempt and raises the fence. On `None`, [`Store::refusal`] says why.
    pub async fn claim(&self, ticket: &Ticket) -> Result<Option<Claim>> {
        self.claims.write(ticket.clone()).await
    }

    /// Extends the lease and records progress, in thousandths. False: the job is no longer this attempt's.
    pub async fn renew(&self, claim: &Claim, progress: u32) -> Result<bool> {
        self.renewals.write(Renewal { id: claim.id.clone(), seq: claim.seq, attempt: claim.attempt, progress }).await
    }

    /// Records how an attempt ended. False: the job is no longer this attempt's, and nothing was written.
    pub async fn finish(&self, ending: Arc<Ending>) -> Result<bool> {
        self.endings.write(ending).await
    }
}

impl Leases {
    /// The compare-and-set, for jobs with fewer than `crashes` lost attempts in a row.
    ///
    /// `state || ''` hides the index of due jobs from the planner, which after a burst would scan the whole backlog.
    pub(super) async fn take(&self, tickets: &[Ticket], crashes: i64) -> Result<Vec<Option<Claim>>> {
        let update = sql("WITH {locked batch: id TEXT, kind TEXT, params TEXT, limited BOOLEAN}
             UPDATE jobs SET state = 'running', attempt = attempt + 1, attempts_charged = attempts_charged + 1,
                             worker = $2, started_at = {now}, lease_until = {now} + $3, progress = 0,
                             send_at = NULL, resends = 0
             FROM batch
             WHERE jobs.id = batch.id AND jobs.kind || '' = batch.kind AND jobs.params = batch.params
               AND state || '' = 'queued' AND due_at <= {now} AND waits_for IS NULL
               AND (admitted = 1 OR NOT batch.limited) AND consecutive_crashes < $4
               AND (SELECT paused FROM control) = 0 AND queue NOT IN (SELECT queue FROM paused_queues)
             RETURNING seq, jobs.id AS id, attempt, attempts_charged, interruptions, admitted, due_at, started_at, text");
        // Of two messages with one id only the first may claim, or it could be given a claim that the second won.
        let mut ids = HashSet::with_capacity(tickets.len());
        let firsts = tickets.iter().filter(|ticket| ids.insert(&ticket.id));
        let update = update.batch(firsts).bind(&*self.worker).bind(self.length).bind(crashes);
        let claims: Vec<Claim> = update.all(&self.db.unsynced).await?;
        let mut claims: HashMap<String, Claim> = claims.into_iter().map(|claim| (claim.id.clone(), claim)).collect();
        Ok(tickets.iter().map(|ticket| claims.remove(&ticket.id)).collect())
    }

    async fn extend(&self, renewals: &[Renewal]) -> Result<Vec<bool>> {
        let update = sql("WITH {locked batch: id TEXT, seq BIGINT, attempt BIGINT, progress BIGINT}
             UPDATE jobs SET lease_until = {now} + $2, progress = batch.progress FROM batch
             WHERE jobs.seq = batch.seq AND jobs.attempt = batch.attempt AND state || '' = 'running'
             RETURNING jobs.seq AS seq, jobs.attempt AS attempt");
        let renewed: Vec<Fence> = update.batch(renewals).bind(self.length).all(&self.db.unsynced).await?;
        let renewed: HashSet<Fence> = renewed.into_iter().collect();
        Ok(renewals.iter().map(|&Renewal { seq, attempt, .. }| renewed.contains(&Fence { seq, attempt })).collect())
    }
}
