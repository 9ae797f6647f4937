//! An action that waits for a person's "Yes". Its jobs are recorded when the question is asked, so it stops at those.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::actions::Target;
use crate::{
    Time,
    db::{Tx, sql},
    job::{Action, Job},
    new_id,
    store::{Result, Store},
};

/// How long a question can be answered.
const TERM: Duration = Duration::from_hours(1);
/// How many jobs a question names.
const NAMED: usize = 10;

pub struct Confirmation {
    pub action: Action,
    /// What [`Store::ask_to_confirm`] was given.
    pub origin: String,
    pub count: i64,
    pub newest: Vec<Job>,
    /// For a delete: some of the other jobs that read the same files, which therefore stay.
    pub sharing: Vec<Job>,
    /// How many jobs it changed, once it has been carried out.
    pub changed: Option<i64>,
}

fn seqs(json: &str) -> Vec<i64> {
    serde_json::from_str(json).unwrap_or_default()
}

impl Store {
    /// Records the jobs that `action` would change now, and returns the confirmation's id. `None` when there are none.
    pub async fn ask_to_confirm(&self, action: Action, target: &Target, origin: &str) -> Result<Option<String>> {
        let jobs = self.jobs_for(action, target).await?;
        if jobs.is_empty() {
            return Ok(None);
        }
        let sharing = if action == Action::Delete { self.sharing_inputs(&jobs).await? } else { Vec::new() };
        let (id, newest) = (new_id(), &jobs[jobs.len().saturating_sub(NAMED)..]);
        let mut tx = self.db.begin().await?;
        sql("INSERT INTO confirmations (id, action, origin, asked_at, count, newest, sharing)
             VALUES ($1, $2, $3, {now}, $4, $5, $6)")
        .bind(id.as_str())
        .bind(action.as_str())
        .bind(origin)
        .bind(jobs.len())
        .bind(json!(newest).to_string())
        .bind(json!(sharing).to_string())
        .run(&mut tx)
        .await?;
        sql("INSERT INTO confirmation_jobs (jobs, id) VALUES ($1, $2)")
            .list(&jobs)
            .bind(id.as_str())
            .run(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(Some(id))
    }

    /// `None` once its term is over.
    pub async fn confirmation(&self, id: &str) -> Result<Option<Confirmation>> {
        #[derive(Deserialize)]
        struct Row {
            action: Action,
            origin: String,
            count: i64,
            newest: String,
            sharing: String,
            changed: Option<i64>,
        }
        let query = sql("SELECT action, origin, count, newest, sharing,
                                CASE WHEN id NOT IN (SELECT id FROM confirmation_jobs) THEN changed END AS changed
                         FROM confirmations WHERE id = $1 AND asked_at > {now} - $2");
        let row = query.bind(id).bind(TERM).first(&self.db.reader).await?;
        let Some(Row { action, origin, count, newest, sharing, changed }) = row else { return Ok(None) };
        let (newest, sharing) = (self.jobs_by_seq(&seqs(&newest)).await?, self.jobs_by_seq(&seqs(&sharing)).await?);
        Ok(Some(Confirmation { action, origin, count, newest, sharing, changed }))
    }

    /// Its jobs, or none once it has been carried out.
    pub(super) async fn confirmed_jobs(&self, id: &str, action: Action) -> Result<Vec<i64>> {
        let query =
            sql("SELECT jobs FROM confirmations JOIN confirmation_jobs USING (id) WHERE id = $1 AND action = $2");
        let jobs: Option<String> = query.bind(id).bind(action.as_str()).value(&self.db.searcher).await?;
        Ok(seqs(&jobs.unwrap_or_default()))
    }

    pub(super) async fn asked_at(&self, id: &str) -> Result<Option<Time>> {
        sql("SELECT asked_at FROM confirmations WHERE id = $1").bind(id).value(&self.db.reader).await
    }

    pub(crate) async fn forget_old_confirmations(&self) -> Result<()> {
        sql("DELETE FROM confirmations WHERE asked_at < {now} - $1").bind(2 * TERM).run(&self.db.writer).await?;
        sql("DELETE FROM confirmation_jobs WHERE id NOT IN (SELECT id FROM confirmations)")
            .run(&self.db.writer)
            .await?;
        Ok(())
    }

    /// A few jobs that are not among `jobs`, which are sorted, and read a file that one of those does.
    async fn sharing_inputs(&self, jobs: &[i64]) -> Result<Vec<i64>> {
        let mut others = Vec::new();
        for some in jobs.chunks(10_000) {
            let query = sql("SELECT seq FROM jobs WHERE input IN (SELECT input FROM jobs WHERE seq {in numbers})");
            let readers: Vec<i64> = query.list(some).column(&self.db.searcher).await?;
            others.extend(readers.into_iter().filter(|seq| jobs.binary_search(seq).is_err()));
            if others.len() >= NAMED {
                break;
            }
        }
        others.truncate(NAMED);
        Ok(others)
    }
}

/// Counts a step in its own transaction, so that two requests that say "Yes" at once arrive at one total.
pub(super) async fn count_step(tx: &mut Tx, id: &str, changed: usize, is_last: bool) -> Result<()> {
    sql("UPDATE confirmations SET changed = changed + $2 WHERE id = $1").bind(id).bind(changed).run(&mut *tx).await?;
    if is_last {
        sql("DELETE FROM confirmation_jobs WHERE id = $1").bind(id).run(tx).await?;
    }
    Ok(())
}
