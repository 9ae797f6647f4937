//! Cancel, replay, discard and delete, each recorded with who did it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{confirmations, expiry};
use crate::{
    Time,
    db::{Executor, Tx, sql},
    job::{Action, Outcome, State},
    store::{
        Ending, Fate, Filter, Next, Removed, Result, Store,
        lifecycle::{
            finish::{end_attempts, end_idle_jobs},
            poison_copies::disown,
            replay::replay,
        },
    },
};

/// Jobs per transaction, so that acting on very many leaves room for submits.
const STEP: usize = 250;

/// The jobs that an action applies to. Those in the wrong state are passed over.
#[derive(Clone, Debug)]
pub enum Target {
    Ids(Vec<String>),
    Matching(Filter),
    /// Those that a confirmation with this id was asked about, but none that has ended since.
    Confirmed(String),
}

/// An action that someone took.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ActionTaken {
    pub action: String,
    pub who: String,
    pub at: Time,
}

#[derive(Deserialize)]
struct Locked {
    seq: i64,
    id: String,
    state: State,
    attempt: i64,
    finished_at: Option<Time>,
}

/// An action on many jobs, which goes step by step.
pub(crate) struct Acting<'a> {
    store: &'a Store,
    action: Action,
    who: &'a str,
    /// The newest first, so that the oldest leave from the end.
    remaining: Vec<i64>,
    /// The id of the confirmation that it carries out, and when that was asked for.
    confirmation: Option<(String, Time)>,
    /// The row that records a delete. It commits with the first step, and each later one raises its count.
    record: Option<i64>,
    pub changed: usize,
}

impl Store {
    /// Finds the jobs. [`crate::Services::act`] takes the steps.
    pub(crate) async fn begin_action<'a>(
        &'a self,
        action: Action,
        target: &Target,
        who: &'a str,
    ) -> Result<Acting<'a>> {
        let mut remaining = self.jobs_for(action, target).await?;
        remaining.reverse();
        let confirmation = match target {
            Target::Confirmed(id) => self.asked_at(id).await?.map(|asked_at| (id.clone(), asked_at)),
            _ => None,
        };
        Ok(Acting { store: self, action, who, remaining, confirmation, record: None, changed: 0 })
    }

    /// Oldest first.
    pub(super) async fn jobs_for(&self, action: Action, target: &Target) -> Result<Vec<i64>> {
        match target {
            Target::Ids(ids) => self.seqs_of(ids, action.states()).await,
            Target::Matching(filter) => self.seqs_in(filter, action.states()).await,
            Target::Confirmed(id) => self.confirmed_jobs(id, action).await,
        }
    }

    /// Records an action that no job's page can show, such as a sync.
    pub async fn record(&self, action: &str, who: &str) -> Result<()> {
        record_on_all(&self.db.writer, action, who).await.map(drop)
    }

    /// The latest 100 actions on a job, or with `None` on the whole queue, newest first.
    pub async fn actions_taken(&self, job_id: Option<&str>) -> Result<Vec<ActionTaken>> {
        let query = match job_id {
            Some(id) => sql("SELECT action, who, at FROM actions WHERE job = (SELECT seq FROM jobs WHERE id = $1)
                             ORDER BY seq DESC LIMIT 100")
            .bind(id),
            None => sql("SELECT action, who, at FROM actions WHERE job IS NULL ORDER BY seq DESC LIMIT 100"),
        };
        query.all(&self.db.reader).await
    }
}

impl Acting<'_> {
    pub fn is_done(&self) -> bool {
        self.remaining.is_empty()
    }

    /// Commits the action on the next jobs together with its record. Returns the deleted ones, whose files are to go.
    pub async fn step(&mut self) -> Result<Vec<Removed>> {
        let next = self.remaining.split_off(self.remaining.len().saturating_sub(STEP));
        let mut tx = self.store.db.begin().await?;
        let lock = sql(
            "SELECT seq, id, state, attempt, finished_at FROM jobs WHERE seq {in numbers} {in lock order} {for update}",
        );
        let mut jobs: Vec<Locked> = lock.list(next).all(&mut tx).await?;
        jobs.retain(|job| self.action.states().contains(&job.state));
        if let Some((id, asked_at)) = &self.confirmation {
            jobs.retain(|job| job.finished_at.is_none_or(|end| end <= *asked_at));
            confirmations::count_step(&mut tx, id, jobs.len(), self.is_done()).await?;
        }
        let seqs: Vec<i64> = jobs.iter().map(|job| job.seq).collect();
        self.changed += seqs.len();

        let mut removed = Vec::new();
        match self.action {
            Action::Cancel => cancel(&mut tx, &jobs).await?,
            Action::Replay => replay(&mut tx, &seqs, Fate::Remove).await?,
            Action::Discard => {
                end_idle_jobs(&mut tx, &seqs, State::Cancelled).await?;
                disown(&mut tx, &seqs, Fate::Remove).await?;
            }
            Action::Delete => {
                disown(&mut tx, &seqs, Fate::Remove).await?;
                removed = expiry::remove(&mut tx, &seqs).await?;
            }
        }
        match self.action {
            Action::Delete => self.record_delete(&mut tx, &jobs).await?,
            action => record(&mut tx, &seqs, action.as_str(), self.who).await?,
        }
        tx.commit().await?;
        Ok(removed)
    }

    async fn record_delete(&mut self, tx: &mut Tx, jobs: &[Locked]) -> Result<()> {
        let what = match jobs {
            [] => return Ok(()),
            [job] if self.changed == 1 => format!("delete {}", job.id),
            _ => format!("delete {} jobs", self.changed),
        };
        match self.record {
            Some(row) => _ = sql("UPDATE actions SET action = $2 WHERE seq = $1").bind(row).bind(what).run(tx).await?,
            None => self.record = record_on_all(tx, &what, self.who).await?,
        }
        Ok(())
    }
}

/// Records an action on each job's page.
pub async fn record(tx: &mut Tx, jobs: &[i64], action: &str, who: &str) -> Result<()> {
    let insert =
        sql("INSERT INTO actions (job, action, who, at) SELECT seq, $2, $3, {now} FROM jobs WHERE seq {in numbers}");
    insert.list(jobs).bind(action).bind(who).run(tx).await.map(drop)
}

/// Records an action that belongs to no one job, and returns its row.
pub async fn record_on_all(on: impl Into<Executor<'_>>, action: &str, who: &str) -> Result<Option<i64>> {
    sql("INSERT INTO actions (action, who, at) VALUES ($1, $2, {now}) RETURNING seq")
        .bind(action)
        .bind(who)
        .value(on)
        .await
}

/// A running job's worker finds out when its next renewal is refused; raising `cancels` makes it renew at once.
async fn cancel(tx: &mut Tx, jobs: &[Locked]) -> Result<()> {
    let (running, queued): (Vec<_>, Vec<_>) = jobs.iter().partition(|job| job.state == State::Running);
    end_idle_jobs(tx, &queued.iter().map(|job| job.seq).collect::<Vec<_>>(), State::Cancelled).await?;
    if !running.is_empty() {
        let ending = |job: &Locked| Ending::new(job.seq, &job.id, job.attempt, Outcome::Cancelled, Next::Cancel).into();
        end_attempts(tx, &running.into_iter().map(ending).collect::<Vec<_>>(), "operators").await?;
        sql("UPDATE control SET cancels = cancels + 1").run(tx).await?;
    }
    Ok(())
}
