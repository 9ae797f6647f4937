//! Removing rows, and finding out which files no row names.

use std::time::Duration;

use crate::store::{Result, Store, actions::each};
use crate::{
    Time,
    db::{Tx, sql},
    job::State,
};

/// How long a deleted job's id is remembered, so that a message still on the queue cannot bring the job back.
const REMEMBERED: Duration = Duration::from_secs(30 * 24 * 3600);

/// A job whose row is gone and whose files are still to go.
#[derive(Debug, serde::Deserialize)]
pub struct Removed {
    pub seq: i64,
    pub id: String,
    pub kind: String,
    pub input: Option<String>,
}

pub(in crate::store) async fn remove(tx: &mut Tx, jobs: &[i64]) -> Result<Vec<Removed>> {
    let bury = "INSERT INTO tombstones (name, until) SELECT id, {now} + $2 FROM jobs WHERE seq {in}
                ON CONFLICT (name) DO UPDATE SET until = excluded.until";
    each(bury, jobs).bind(REMEMBERED).run(&mut *tx).await?;
    each("DELETE FROM attempts WHERE job {in}", jobs).run(&mut *tx).await?;
    each("DELETE FROM actions WHERE job {in}", jobs).run(&mut *tx).await?;
    each("DELETE FROM jobs WHERE seq {in} RETURNING seq, id, kind, input", jobs).all(tx).await
}

impl Store {
    /// Looks at the next jobs of `kind` in `state`, a final one, and removes those that reached it over `keep` ago.
    ///
    /// It starts `after` a job's `seq`, and returns where to go on, if anywhere.
    pub(crate) async fn expire(
        &self,
        kind: &str,
        state: State,
        keep: Duration,
        after: i64,
    ) -> Result<(Vec<Removed>, Option<i64>)> {
        let limit = self.clock(keep).await?;
        let next = sql("SELECT seq, created_at, finished_at FROM jobs WHERE kind = $1 AND state = $2 AND seq > $3
                        ORDER BY seq LIMIT 500");
        let rows: Vec<(i64, Time, Time)> =
            next.bind(kind).bind(state.as_str()).bind(after).all(&self.db.reader).await?;
        // Jobs are created in the order of `seq`, so the search can end once they are too young.
        let go_on = rows.last().filter(|(_, created_at, _)| *created_at < limit).map(|(seq, ..)| *seq);
        let old: Vec<i64> =
            rows.iter().filter(|(.., finished_at)| *finished_at < limit).map(|(seq, ..)| *seq).collect();
        if old.is_empty() {
            return Ok((Vec::new(), go_on));
        }
        let mut tx = self.db.begin().await?;
        let removed = remove(&mut tx, &old).await?;
        tx.commit().await?;
        Ok((removed, go_on))
    }

    /// Forgets old tombstones, chart data and dead workers.
    pub(crate) async fn tidy(&self) -> Result<()> {
        for statement in [
            "DELETE FROM tombstones WHERE until < {now}",
            "DELETE FROM activity WHERE at < {now} - 86400000",
            "DELETE FROM workers WHERE seen_at < {now} - 3600000",
        ] {
            sql(statement).run(&self.db.writer).await?;
        }
        Ok(())
    }

    pub(crate) async fn names_input(&self, input: &str) -> Result<bool> {
        Ok(!self.numbers(sql("SELECT seq FROM jobs WHERE input = $1 LIMIT 1").bind(input)).await?.is_empty())
    }

    /// Whether `attempt` is the job's latest, whose files are the ones that count.
    pub(crate) async fn names_attempt(&self, job: i64, attempt: i64) -> Result<bool> {
        let query = sql("SELECT seq FROM jobs WHERE seq = $1 AND attempt = $2").bind(job).bind(attempt);
        Ok(!self.numbers(query).await?.is_empty())
    }
}
