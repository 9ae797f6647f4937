//! Cancel, replay, discard and delete, each recorded with who did it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::store::{Ending, Fate, Filter, Next, Removed, Result, Store, expiry, finish::end_attempts};
use crate::{
    Time,
    db::{Sql, Tx, sql},
    job::{Action, Outcome, State},
};

/// Jobs per transaction, so that acting on very many leaves room for submits.
const STEP: usize = 250;

/// The jobs that an action applies to. Those in the wrong state are passed over.
#[derive(Clone, Debug)]
pub enum Target {
    Ids(Vec<String>),
    Matching(Filter),
}

/// An action that someone took.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ActionTaken {
    pub action: String,
    pub who: String,
    pub at: Time,
}

impl Store {
    /// Returns how many jobs changed, and the deleted ones, whose files [`crate::Services::act`] removes.
    pub(crate) async fn act(&self, action: Action, target: &Target, who: &str) -> Result<(usize, Vec<Removed>)> {
        let seqs = match target {
            Target::Ids(ids) => self.seqs_of(ids).await?,
            Target::Matching(filter) => self.seqs_in(filter, action.states()).await?,
        };
        let (mut changed, mut removed) = (0, Vec::new());
        for (index, seqs) in seqs.chunks(STEP).enumerate() {
            if index > 0 {
                tokio::time::sleep(std::time::Duration::from_millis(2)).await;
            }
            let mut tx = self.db.begin().await?;
            let rows: Vec<(i64, State, i64)> =
                each("SELECT seq, state, attempt FROM jobs WHERE seq {in} ORDER BY seq {for update}", seqs)
                    .all(&mut tx)
                    .await?;
            let allowed = rows.into_iter().filter(|(_, state, _)| action.states().contains(state));
            let (seqs, running): (Vec<i64>, Vec<_>) =
                allowed.map(|(seq, state, attempt)| (seq, (state == State::Running).then_some((seq, attempt)))).unzip();
            record(&mut tx, &seqs, action.as_str(), who).await?;
            match action {
                Action::Cancel => cancel(&mut tx, &seqs, running.into_iter().flatten()).await?,
                Action::Replay => replay(&mut tx, &seqs, Fate::Remove).await?,
                Action::Discard => discard(&mut tx, &seqs).await?,
                Action::Delete => {
                    discard(&mut tx, &seqs).await?;
                    removed.extend(expiry::remove(&mut tx, &seqs).await?);
                }
            }
            tx.commit().await?;
            changed += seqs.len();
            self.owed.notify_one();
        }
        if action == Action::Delete && changed > 0 {
            let what = match target {
                Target::Ids(ids) if ids.len() == 1 => format!("delete {}", ids[0]),
                _ => format!("delete {changed} jobs"),
            };
            self.record(&what, who).await?;
        }
        Ok((changed, removed))
    }

    /// Records an action that no job's page can show, such as a pause.
    pub async fn record(&self, action: &str, who: &str) -> Result<()> {
        let insert = sql("INSERT INTO actions (action, who, at) VALUES ($1, $2, {now})");
        insert.bind(action).bind(who).run(&self.db.writer).await.map(drop)
    }

    /// The latest 100 actions on a job, or with `None` on the whole queue, newest first.
    pub async fn actions_taken(&self, job_id: Option<&str>) -> Result<Vec<ActionTaken>> {
        let query = match job_id {
            Some(id) => {
                sql("SELECT action, who, at FROM actions WHERE job = (SELECT seq FROM jobs WHERE id = $1)").bind(id)
            }
            None => sql("SELECT action, who, at FROM actions WHERE job IS NULL"),
        };
        query.push(" ORDER BY seq DESC LIMIT ?", 100_i64).all(&self.db.reader).await
    }
}

/// A statement in which `{in}` tests for one of `seqs`.
pub(in crate::store) fn each(statement: &str, seqs: &[i64]) -> Sql {
    sql(statement.replace("{in}", "IN (SELECT chosen FROM batch)"))
        .batch("chosen BIGINT", seqs.iter().map(|seq| (seq,)))
}

pub(in crate::store) async fn record(tx: &mut Tx, jobs: &[i64], action: &str, who: &str) -> Result<()> {
    let insert = each("INSERT INTO actions (job, action, who, at) SELECT chosen, $2, $3, {now} FROM batch", jobs);
    insert.bind(action).bind(who).run(tx).await.map(drop)
}

/// A running job's worker finds out when its next renewal is refused; raising `cancels` makes it renew at once.
async fn cancel(tx: &mut Tx, jobs: &[i64], running: impl Iterator<Item = (i64, i64)>) -> Result<()> {
    let ending = |(seq, attempt)| Ending { seq, attempt, outcome: Outcome::Cancelled, error: None, next: Next::Cancel };
    let endings: Vec<_> = running.map(ending).map(Into::into).collect();
    if !endings.is_empty() {
        end_attempts(tx, &endings).await?;
        sql("UPDATE control SET cancels = cancels + 1").run(&mut *tx).await?;
    }
    let update = "UPDATE jobs SET state = 'cancelled', finished_at = {now}, send_at = NULL WHERE seq {in}";
    each(update, jobs).run(tx).await.map(drop)
}

/// A fresh budget and a new message. The attempts stay, and so does the fence.
pub(in crate::store) async fn replay(tx: &mut Tx, jobs: &[i64], copies: Fate) -> Result<()> {
    let update =
        "UPDATE jobs SET state = 'queued', spent = 0, losses = 0, resends = 0, due_at = {now}, send_at = {now},
                                  finished_at = NULL, error = NULL, cause = NULL WHERE seq {in}";
    each(update, jobs).run(&mut *tx).await?;
    disown_copies(tx, jobs, copies).await
}

async fn discard(tx: &mut Tx, jobs: &[i64]) -> Result<()> {
    let update = "UPDATE jobs SET state = 'cancelled', finished_at = {now}, cause = NULL WHERE seq {in}";
    each(update, jobs).run(&mut *tx).await?;
    disown_copies(tx, jobs, Fate::Remove).await
}

async fn disown_copies(tx: &mut Tx, jobs: &[i64], fate: Fate) -> Result<()> {
    let update = each("UPDATE poison_copies SET fate = $2, tend_at = {now} WHERE job {in} AND fate = 'keep'", jobs);
    update.bind(fate.as_str()).run(tx).await.map(drop)
}
