//! What a worker says of itself every few seconds.

use std::time::Duration;

use serde::Serialize;

use super::{Result, Store};
use crate::{Time, db::sql};

/// A worker that is silent for this long is shown as gone.
pub(super) const SILENCE: Duration = Duration::from_secs(6);

pub struct Heartbeat<'a> {
    pub name: &'a str,
    pub consumers: Vec<Consumer<'a>>,
    pub starts: Starts,
}

impl Heartbeat<'_> {
    pub const EVERY: Duration = Duration::from_secs(2);
}

/// One queue that the worker serves.
#[derive(Serialize)]
pub struct Consumer<'a> {
    pub queue: &'a str,
    /// Of the queue that it really reads, which a wrong setting may make another than web's.
    pub address: String,
    pub slots: u32,
    /// It has seen the queue hand out everything that was sent before this time, on the database's clock.
    pub passed_at: i64,
}

/// Attempts begun since the last heartbeat. Those that end are counted with their outcomes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Starts {
    pub count: i64,
    pub waited_ms: i64,
}

impl Store {
    pub async fn heartbeat(&self, beat: Heartbeat<'_>) -> Result<()> {
        let slots: i64 = beat.consumers.iter().map(|consumer| i64::from(consumer.slots)).sum();
        let mut tx = self.db.unsynced.begin().await?;
        let worker = sql("INSERT INTO workers (name, host, version, slots, started_at, seen_at)
                          VALUES ($1, $2, $3, $4, {now}, {now}) ON CONFLICT (name) DO UPDATE SET seen_at = {now}, slots = $4");
        worker.bind(beat.name).bind(crate::host()).bind(env!("CARGO_PKG_VERSION")).bind(slots).run(&mut tx).await?;
        let consumers = sql("WITH {batch: queue TEXT, address TEXT, slots BIGINT, passed_at BIGINT}
             INSERT INTO consumers (worker, queue, address, slots, passed_at)
             SELECT $2, queue, address, slots, passed_at FROM batch WHERE true
             ON CONFLICT (worker, queue) DO UPDATE SET passed_at = excluded.passed_at");
        consumers.batch(&beat.consumers).bind(beat.name).run(&mut tx).await?;
        if beat.starts.count > 0 {
            let starts = sql("INSERT INTO activity (at, worker, started, waited_ms, succeeded, failed)
                 VALUES ({now} / 1000 * 1000, $1, $2, $3, 0, 0) ON CONFLICT (at, worker)
                 DO UPDATE SET started = activity.started + $2, waited_ms = activity.waited_ms + $3");
            starts.bind(beat.name).bind(beat.starts.count).bind(beat.starts.waited_ms).run(&mut tx).await?;
        }
        tx.commit().await
    }

    /// A worker that stops cleanly leaves the list. One that dies stays on it, as not alive, for an hour.
    pub async fn sign_off(&self, worker: &str) -> Result<()> {
        sql("DELETE FROM workers WHERE name = $1").bind(worker).run(&self.db.writer).await.map(drop)
    }

    /// The latest `passed_at` of any worker that reads the queue at `address`.
    pub(crate) async fn passed_at(&self, address: &str) -> Result<Time> {
        let latest = sql("SELECT COALESCE(MAX(passed_at), 0) FROM consumers WHERE address = $1 AND passed_at <= {now}");
        Ok(latest.bind(address).value(&self.db.reader).await?.unwrap_or_default())
    }
}
