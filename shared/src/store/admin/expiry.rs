//! Removing rows, and finding out which files no row names.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    Time,
    db::{Tx, sql},
    job::State,
    store::{Result, Store, lifecycle::refusal::content},
};

/// How long a deleted job's id is remembered, so that a message still on the queue cannot bring the job back.
pub const REMEMBERED: Duration = Duration::from_secs(30 * 24 * 3600);

/// A job whose row is gone and whose files are still to go.
#[derive(Debug, Deserialize)]
pub struct Removed {
    pub seq: i64,
    pub id: String,
    pub input: Option<String>,
    pub may_have_results: bool,
    kind: String,
    params: String,
    alias: Option<String>,
}

/// The job that a folder of results is named after.
#[derive(PartialEq, Serialize)]
pub struct ResultFolder {
    pub seq: i64,
    pub id: String,
}

pub(super) async fn remove(tx: &mut Tx, jobs: &[i64]) -> Result<Vec<Removed>> {
    #[derive(Serialize)]
    struct Tombstone<'a> {
        name: &'a str,
        content: Option<String>,
    }
    let delete = sql("DELETE FROM jobs
         WHERE seq IN (SELECT seq FROM jobs WHERE seq {in numbers} {in lock order} {for update})
         RETURNING seq, id, input, attempt > 0 AND saved_nothing = 0 AS may_have_results, kind, params, alias");
    let removed: Vec<Removed> = delete.list(jobs).all(&mut *tx).await?;
    sql("DELETE FROM attempts WHERE job {in numbers}").list(jobs).run(&mut *tx).await?;
    sql("DELETE FROM logs WHERE job {in numbers}").list(jobs).run(&mut *tx).await?;
    sql("DELETE FROM actions WHERE job {in numbers}").list(jobs).run(&mut *tx).await?;

    // A message without an id that was moved back goes by the queue's id for it, the alias.
    let mut tombstones = Vec::new();
    for job in &removed {
        tombstones.push(Tombstone { name: &job.id, content: content(&job.kind, &job.params) });
        let alias = job.alias.as_deref().filter(|alias| *alias != job.id);
        tombstones.extend(alias.map(|name| Tombstone { name, content: None }));
    }
    let upsert = sql("WITH {batch: name TEXT, content TEXT}
         INSERT INTO tombstones (name, content, until) SELECT name, MAX(content), {now} + $2 FROM batch GROUP BY name
         ON CONFLICT (name) DO UPDATE SET until = excluded.until, content = excluded.content");
    upsert.batch(tombstones).bind(REMEMBERED).run(tx).await?;
    Ok(removed)
}

impl Store {
    /// Looks at the next jobs of `kind` in `state`, a final one, and removes those that reached it over `keep` ago.
    /// A child stays for as long as its parent may ask for it.
    ///
    /// It starts `after` a job's `seq`, and returns where to go on, if anywhere.
    pub(crate) async fn expire(
        &self,
        kind: &str,
        state: State,
        keep: Duration,
        after: i64,
    ) -> Result<(Vec<Removed>, Option<i64>)> {
        #[derive(Deserialize)]
        struct Row {
            seq: i64,
            created_at: Time,
            finished_at: Time,
            is_needed: bool,
        }
        let limit = self.now().await? - keep;
        let next = sql(
            "SELECT seq, created_at, finished_at, EXISTS (SELECT 1 FROM jobs AS parent WHERE parent.id = jobs.parent
                            AND parent.state || '' IN ('queued', 'running', 'failed')) AS is_needed
                        FROM jobs WHERE kind = $1 AND state = $2 AND seq > $3 ORDER BY seq LIMIT 500",
        );
        let rows: Vec<Row> = next.bind(kind).bind(state.as_str()).bind(after).all(&self.db.reader).await?;
        // Jobs are created in the order of `seq`, so the search can end once they are too young.
        let go_on = rows.last().filter(|last| last.created_at < limit).map(|last| last.seq);
        let old: Vec<i64> =
            rows.iter().filter(|row| row.finished_at < limit && !row.is_needed).map(|row| row.seq).collect();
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
        self.forget_old_confirmations().await?;
        for delete in [
            sql("DELETE FROM tombstones WHERE until < {now}"),
            sql("DELETE FROM activity WHERE at < {now} - 86400000"),
            sql("DELETE FROM workers WHERE seen_at < {now} - 3600000"),
            sql("DELETE FROM consumers WHERE worker NOT IN (SELECT name FROM workers)"),
        ] {
            delete.run(&self.db.unsynced).await?;
        }
        Ok(())
    }

    pub(crate) async fn names_input(&self, input: &str) -> Result<bool> {
        sql("SELECT 1 FROM jobs WHERE input = $1 LIMIT 1").bind(input).exists(&self.db.reader).await
    }

    /// Whether `attempt` is the job's latest, whose files are the ones that count.
    pub(crate) async fn names_attempt(&self, job: &ResultFolder, attempt: i64) -> Result<bool> {
        let query = sql("SELECT 1 FROM jobs WHERE seq = $1 AND id = $2 AND attempt = $3");
        query.bind(job.seq).bind(&*job.id).bind(attempt).exists(&self.db.reader).await
    }

    /// Whether any of these jobs was never this database's: its number is yet to come, or went to another job.
    pub(crate) async fn never_had(&self, jobs: &[ResultFolder]) -> Result<bool> {
        let query = sql("WITH {batch: seq BIGINT, id TEXT}
             SELECT 1 FROM batch WHERE seq > COALESCE({highest seq ever}, 0)
                                    OR id <> (SELECT id FROM jobs WHERE jobs.seq = batch.seq) LIMIT 1");
        query.batch(jobs).exists(&self.db.reader).await
    }
}
