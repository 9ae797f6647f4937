//! The database's clock, on which every lease and delay is measured.

use std::time::Duration;

use serde::Deserialize;

use super::{Result, Store};
use crate::{Time, db::sql};

/// A smaller step back only makes jobs wait that much longer.
const TOLERANCE: Duration = Duration::from_secs(1);

/// A job that is due later than this after the last reading was asked to run at that time, which stays as it is.
const BETWEEN_READINGS: Duration = Duration::from_secs(10);

impl Store {
    pub async fn now(&self) -> Result<Time> {
        Ok(sql("SELECT {now}").value(&self.db.reader).await?.unwrap_or_default())
    }

    /// Records the time. If the clock was set back, every deadline moves back with it, and the step is returned.
    pub(crate) async fn follow_clock(&self) -> Result<Option<Duration>> {
        #[derive(Deserialize)]
        struct Reading {
            seen_at: Time,
            now: Time,
        }
        let record = sql("UPDATE clock SET seen_at = {now} WHERE seen_at <= {now} + $1").bind(TOLERANCE);
        if record.run(&self.db.unsynced).await? == 1 {
            return Ok(None);
        }
        let mut tx = self.db.begin().await?;
        let reading = sql("SELECT seen_at, {now} AS now FROM clock {for update}").first(&mut tx).await?;
        let Some(Reading { seen_at, now }) = reading.filter(|it: &Reading| it.seen_at > it.now + TOLERANCE) else {
            return Ok(None);
        };
        let step = seen_at.since(now);
        let jobs = sql("UPDATE jobs SET
                due_at      = CASE WHEN due_at > $1 THEN due_at - $2 ELSE due_at END,
                send_at     = CASE WHEN send_at > $1 THEN send_at - $2 ELSE send_at END,
                sent_at     = CASE WHEN sent_at > $1 THEN sent_at - $2 ELSE sent_at END,
                lease_until = CASE WHEN lease_until > $1 THEN lease_until - $2 ELSE lease_until END
            WHERE seq IN (SELECT seq FROM jobs WHERE kind IN (SELECT kind FROM counts) AND state IN ('queued', 'running')
                            AND (attempt > 0 OR due_at <= $3) {in lock order} {for update})");
        jobs.bind(now).bind(step).bind(seen_at + BETWEEN_READINGS).run(&mut tx).await?;
        for others in [
            sql("UPDATE poison_copies SET pending_at = pending_at - $2
                 WHERE seq IN (SELECT seq FROM poison_copies WHERE pending_at > $1 ORDER BY seq {for update})"),
            sql("UPDATE leaders SET until = until - $2 WHERE until > $1"),
            sql("UPDATE workers SET seen_at = seen_at - $2 WHERE seen_at > $1"),
            sql("UPDATE consumers SET passed_at = passed_at - $2 WHERE passed_at > $1"),
            sql("UPDATE clock SET seen_at = seen_at - $2 WHERE seen_at > $1"),
        ] {
            others.bind(now).bind(step).run(&mut tx).await?;
        }
        tx.commit().await?;
        Ok(Some(step))
    }
}
