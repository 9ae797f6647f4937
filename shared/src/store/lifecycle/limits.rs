//! The line in which a limited kind's jobs wait, and their admission from it.
//!
//! A job is in line while it waits for `limit` and has no `send_at`. Once admitted, it holds a place until its attempt ends.

use serde::Deserialize;

use super::outbox::{HEAD_START, Pending};
use crate::{
    db::sql,
    store::{Result, Standing, Store},
};

#[derive(Deserialize)]
pub struct InLine {
    pub group_name: String,
    pub seq: i64,
}

/// A kind's jobs that hold a place.
#[derive(Default, Deserialize)]
pub struct Admitted {
    pub in_all: usize,
    pub not_started: usize,
}

impl Store {
    /// Puts jobs that have fallen due in line, in place of sending their messages.
    pub(crate) async fn join_line(&self, jobs: &[Pending]) -> Result<()> {
        let update = sql("WITH {locked batch: id TEXT, attempt BIGINT}
             UPDATE jobs SET waits_for = 'limit', send_at = NULL FROM batch
             WHERE jobs.id = batch.id AND jobs.attempt = batch.attempt AND state || '' = 'queued' AND admitted = 0");
        update.batch(jobs.iter().map(Pending::debt)).run(&self.db.unsynced).await.map(drop)
    }

    /// The same for a job whose message reached a worker without being admitted, as when its limit is new.
    pub async fn send_to_line(&self, job: &Standing) -> Result<()> {
        let update = sql("UPDATE jobs SET waits_for = 'limit', send_at = NULL, lease_until = NULL
                          WHERE seq = $1 AND attempt = $2 AND state = 'queued' AND admitted = 0");
        update.bind(job.seq).bind(job.attempt).run(&self.db.writer).await.map(drop)
    }

    /// The kinds that have a job in line. Each step of the search is one look into the index.
    pub(crate) async fn kinds_in_line(&self) -> Result<Vec<String>> {
        let query = sql("WITH RECURSIVE found (kind) AS (
                 SELECT MIN(kind) FROM jobs WHERE waits_for = 'limit' AND send_at IS NULL
                 UNION ALL
                 SELECT (SELECT MIN(kind) FROM jobs WHERE waits_for = 'limit' AND send_at IS NULL AND kind > found.kind)
                 FROM found WHERE kind IS NOT NULL)
             SELECT kind FROM found WHERE kind IS NOT NULL");
        query.column(&self.db.reader).await
    }

    /// The first job of each of up to `limit` groups, in the order of their names, from the name `from` on.
    pub(crate) async fn heads_of_groups(&self, kind: &str, from: &str, limit: usize) -> Result<Vec<InLine>> {
        let query = sql("WITH RECURSIVE found (name, n) AS (
                 SELECT MIN(group_name), 1 FROM jobs
                 WHERE waits_for = 'limit' AND send_at IS NULL AND kind = $1 AND group_name >= $2
                 UNION ALL
                 SELECT (SELECT MIN(group_name) FROM jobs
                         WHERE waits_for = 'limit' AND send_at IS NULL AND kind = $1 AND group_name > found.name), n + 1
                 FROM found WHERE name IS NOT NULL AND n < $3)
             SELECT name AS group_name, (SELECT seq FROM jobs
                        WHERE waits_for = 'limit' AND send_at IS NULL AND kind = $1 AND group_name >= found.name
                        ORDER BY group_name, seq LIMIT 1) AS seq
             FROM found WHERE name IS NOT NULL ORDER BY n");
        query.bind(kind).bind(from).bind(limit).all(&self.db.reader).await
    }

    /// Up to `limit` jobs that stand behind `job` in its group.
    pub(crate) async fn behind(&self, kind: &str, job: &InLine, limit: usize) -> Result<Vec<InLine>> {
        let query = sql("SELECT group_name, seq FROM jobs
             WHERE waits_for = 'limit' AND send_at IS NULL AND kind = $1 AND (group_name, seq) > ($2, $3)
             ORDER BY group_name, seq LIMIT $4");
        let query = query.bind(kind).bind(&*job.group_name).bind(job.seq).bind(limit);
        let next: Vec<InLine> = query.all(&self.db.reader).await?;
        Ok(next.into_iter().take_while(|next| next.group_name == job.group_name).collect())
    }

    pub(crate) async fn admitted(&self, kind: &str) -> Result<Admitted> {
        let query = sql("SELECT COUNT(*) AS in_all, COUNT(CASE WHEN state = 'queued' THEN 1 END) AS not_started
                         FROM jobs WHERE admitted = 1 AND kind = $1");
        Ok(query.bind(kind).first(&self.db.reader).await?.unwrap_or_default())
    }

    /// Takes jobs out of the line. A `leader` that has been replaced admits none.
    pub(crate) async fn admit(&self, jobs: &[InLine], leader: &str) -> Result<Vec<Pending>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let update = sql("UPDATE jobs SET waits_for = NULL, admitted = 1, due_at = {now}, send_at = {now} + $2
             WHERE seq IN (SELECT seq FROM jobs WHERE seq {in numbers} {in lock order} {for update})
               AND waits_for || '' = 'limit' AND send_at IS NULL
               AND EXISTS (SELECT 1 FROM leaders WHERE holder = $3 AND until > {now})
             RETURNING id, kind, queue, params, traceparent, attempt, resends, admitted");
        update.list(jobs.iter().map(|job| job.seq)).bind(HEAD_START).bind(leader).all(&self.db.unsynced).await
    }
}
