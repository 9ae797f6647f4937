//! Which workers are alive, from their heartbeats.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::store::{Result, Store, list::RUNNING};
use crate::{Time, db::sql};

/// A worker that is silent for this long is shown as gone.
pub(in crate::store) const SILENCE: Duration = Duration::from_secs(6);

/// Attempts since the last heartbeat.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub started: i64,
    pub waited_ms: i64,
    pub succeeded: i64,
    pub failed: i64,
}

pub struct Heartbeat<'a> {
    pub name: &'a str,
    pub slots: usize,
    /// The worker has seen the queue hand out everything that was inserted before this time.
    pub passed_at: Time,
    pub tally: Tally,
}

impl Heartbeat<'_> {
    pub const EVERY: Duration = Duration::from_secs(2);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Worker {
    pub name: String,
    pub host: String,
    pub version: String,
    pub slots: i64,
    pub started_at: Time,
    pub seen_at: Time,
    pub alive: bool,
    /// The ids of the jobs that it holds.
    pub jobs: Vec<String>,
}

impl Store {
    pub async fn heartbeat(&self, beat: Heartbeat<'_>) -> Result<()> {
        let mut tx = self.db.begin().await?;
        sql("INSERT INTO workers (name, host, version, slots, started_at, seen_at, passed_at)
             VALUES ($1, $2, $3, $4, {now}, {now}, $5) ON CONFLICT (name) DO UPDATE SET seen_at = {now}, passed_at = $5")
        .bind(beat.name)
        .bind(crate::host())
        .bind(env!("CARGO_PKG_VERSION"))
        .bind(beat.slots)
        .bind(beat.passed_at)
        .run(&mut tx)
        .await?;
        if beat.tally != Tally::default() {
            let Tally { started, waited_ms, succeeded, failed } = beat.tally;
            let insert =
                sql("INSERT INTO activity (at, started, waited_ms, succeeded, failed) VALUES ({now}, $1, $2, $3, $4)");
            insert.bind(started).bind(waited_ms).bind(succeeded).bind(failed).run(&mut tx).await?;
        }
        tx.commit().await
    }

    /// A worker that stops cleanly leaves the list. One that dies stays on it, as not alive, for an hour.
    pub async fn sign_off(&self, worker: &str) -> Result<()> {
        sql("DELETE FROM workers WHERE name = $1").bind(worker).run(&self.db.writer).await.map(drop)
    }

    pub async fn workers(&self) -> Result<Vec<Worker>> {
        let list = "SELECT name, host, version, slots, started_at, seen_at FROM workers ORDER BY started_at DESC, name";
        let workers = sql(list).all(&self.db.reader).await?;
        let running = format!("SELECT worker, id FROM jobs WHERE {RUNNING}");
        let running: Vec<(String, String)> = sql(running).all(&self.db.reader).await?;
        let silent_since = self.clock(SILENCE).await?;
        let worker = |(name, host, version, slots, started_at, seen_at)| {
            let jobs = running.iter().filter(|(holder, _)| *holder == name).map(|(_, id)| id.clone()).collect();
            Worker { name, host, version, slots, started_at, seen_at, alive: seen_at > silent_since, jobs }
        };
        Ok(workers.into_iter().map(worker).collect())
    }

    /// The latest `passed_at` of any worker.
    pub(crate) async fn passed_at(&self) -> Result<Time> {
        let latest = self.numbers(sql("SELECT COALESCE(MAX(passed_at), 0) FROM workers")).await?;
        Ok(Time(latest[0]))
    }
}
