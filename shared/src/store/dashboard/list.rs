//! Reading jobs: one, or a page of those that match a filter.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::store::{Result, Store, actions::each};
use crate::{
    Time,
    db::{Sql, sql},
    job::{Attempt, Job, State},
};

/// Finds the running jobs through the index on kind and state.
pub(in crate::store) const RUNNING: &str =
    "kind IN (SELECT kind FROM counts WHERE state = 'running') AND state = 'running'";

const JOB: &str =
    "SELECT seq, id, kind, state, params, progress, created_at, due_at, finished_at, error, cause, result,
                          owner, attempt, worker, started_at FROM jobs";

/// Every field that is set must match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    pub state: Option<State>,
    pub kind: Option<String>,
    /// Text in the id, the params (which hold the file's name), the error or an outside message, in any case.
    pub q: Option<String>,
    pub cause: Option<String>,
    pub owner: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page {
    /// Newest first.
    pub jobs: Vec<Job>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(serde::Deserialize)]
struct Row {
    seq: i64,
    id: String,
    kind: String,
    state: State,
    params: String,
    progress: i64,
    created_at: Time,
    due_at: Time,
    finished_at: Option<Time>,
    error: Option<String>,
    cause: Option<String>,
    result: Option<String>,
    owner: Option<String>,
    attempt: i64,
    worker: Option<String>,
    started_at: Option<Time>,
}

impl Store {
    pub async fn job(&self, id: &str) -> Result<Option<Job>> {
        Ok(self.load(sql(format!("{JOB} WHERE id = $1")).bind(id)).await?.pop())
    }

    /// `cursor` is an earlier page's `next_cursor`, as a number.
    pub async fn list(&self, filter: &Filter, limit: usize, cursor: Option<i64>) -> Result<Page> {
        let mut seqs = self.seqs(filter, limit + 1, cursor.unwrap_or(i64::MAX)).await?;
        let more = seqs.len() > limit;
        seqs.truncate(limit);
        let jobs = self.load(each(&format!("{JOB} WHERE seq {{in}} ORDER BY seq DESC"), &seqs)).await?;
        Ok(Page { jobs, next_cursor: seqs.last().filter(|_| more).map(i64::to_string) })
    }

    /// Whether one of `owner`'s jobs reads this file.
    pub async fn owns_input(&self, owner: &str, input: &str) -> Result<bool> {
        let query = sql("SELECT seq FROM jobs WHERE input = $1 AND owner = $2 LIMIT 1").bind(input).bind(owner);
        Ok(query.first::<(i64,)>(&self.db.reader).await?.is_some())
    }

    pub(in crate::store) async fn seqs_of(&self, ids: &[String]) -> Result<Vec<i64>> {
        let ids = ids.iter().filter(|id| crate::job::is_name(id)).map(|id| (id,));
        self.numbers(sql("SELECT seq FROM jobs WHERE id IN (SELECT id FROM batch)").batch("id TEXT", ids)).await
    }

    /// All that match `filter` and are in one of `states`, oldest first.
    pub(in crate::store) async fn seqs_in(&self, filter: &Filter, states: &[State]) -> Result<Vec<i64>> {
        let mut seqs = Vec::new();
        for &state in states.iter().filter(|&&state| filter.state.is_none_or(|wanted| wanted == state)) {
            seqs.extend(
                self.seqs(&Filter { state: Some(state), ..filter.clone() }, i64::MAX as usize, i64::MAX).await?,
            );
        }
        seqs.sort_unstable();
        Ok(seqs)
    }

    /// The newest `limit` that match, below `before`.
    async fn seqs(&self, filter: &Filter, limit: usize, before: i64) -> Result<Vec<i64>> {
        // The index is ordered within each pair of kind and state, so a filter on one of them merges the pairs.
        let mut parts = vec![filter.clone()];
        if filter.kind.is_some() != filter.state.is_some() && filter.cause.is_none() && filter.owner.is_none() {
            let pairs = self.counts_by_kind().await?.into_iter().filter(|(kind, state, _)| {
                filter.kind.as_ref().is_none_or(|wanted| wanted == kind)
                    && filter.state.is_none_or(|wanted| wanted == *state)
            });
            parts = pairs
                .map(|(kind, state, _)| Filter { kind: Some(kind), state: Some(state), ..filter.clone() })
                .collect();
        }
        let mut seqs = Vec::new();
        for part in parts {
            let query = part.narrow(sql("SELECT seq FROM jobs WHERE seq < $1").bind(before));
            seqs.extend(self.numbers(query.push(" ORDER BY seq DESC LIMIT ?", limit)).await?);
        }
        seqs.sort_unstable_by(|a, b| b.cmp(a));
        seqs.truncate(limit);
        Ok(seqs)
    }

    pub(in crate::store) async fn numbers(&self, query: Sql) -> Result<Vec<i64>> {
        Ok(query.all(&self.db.reader).await?.into_iter().map(|(number,)| number).collect())
    }

    async fn load(&self, query: Sql) -> Result<Vec<Job>> {
        let rows: Vec<Row> = query.all(&self.db.reader).await?;
        let seqs: Vec<i64> = rows.iter().map(|row| row.seq).collect();
        let ended = "SELECT job, number, worker, started_at, finished_at, outcome, error FROM attempts
                     WHERE job {in} ORDER BY job, number";
        let mut attempts: HashMap<i64, Vec<Attempt>> = HashMap::new();
        for (job, number, worker, started_at, finished_at, outcome, error) in
            each(ended, &seqs).all(&self.db.reader).await?
        {
            attempts.entry(job).or_default().push(Attempt { number, worker, started_at, finished_at, outcome, error });
        }
        Ok(rows
            .into_iter()
            .map(|row| {
                let attempts = attempts.remove(&row.seq).unwrap_or_default();
                row.into_job(attempts)
            })
            .collect())
    }
}

impl Filter {
    fn narrow(&self, mut query: Sql) -> Sql {
        let state = self.state.map(State::as_str);
        let equal = [
            ("kind", self.kind.as_deref()),
            ("state", state),
            ("cause", self.cause.as_deref()),
            ("owner", self.owner.as_deref()),
        ];
        for (column, value) in equal {
            if let Some(value) = value {
                query = query.push(&format!(" AND {column} = ?"), value);
            }
        }
        let Some(q) = &self.q else { return query };
        let haystack =
            " AND (id || ' ' || params || ' ' || COALESCE(error, '') || ' ' || COALESCE(text, '')) {matches} ?";
        // The params are JSON, where a quote or a backslash is escaped.
        let in_json = serde_json::Value::from(q.as_str()).to_string();
        let spellings = [q.as_str(), &in_json[1..in_json.len() - 1]].map(regex::escape).join("|");
        query.push(haystack, &*format!("(?i){spellings}"))
    }
}

impl Row {
    fn into_job(self, mut attempts: Vec<Attempt>) -> Job {
        let row = self;
        // The attempts were read after the row, so they may be ahead of it.
        let running = row.state == State::Running;
        attempts.retain(|attempt| attempt.number < row.attempt || (attempt.number == row.attempt && !running));
        if let (true, Some(worker), Some(started_at)) = (running, row.worker, row.started_at) {
            attempts.push(Attempt {
                number: row.attempt,
                worker,
                started_at,
                finished_at: None,
                outcome: None,
                error: None,
            });
        }
        Job {
            seq: row.seq,
            id: row.id,
            kind: row.kind,
            state: row.state,
            params: serde_json::from_str(&row.params).unwrap_or_default(),
            progress: match row.state {
                State::Queued => 0.0,
                State::Succeeded => 1.0,
                _ => row.progress as f64 / 1000.0,
            },
            created_at: row.created_at,
            run_at: (row.state == State::Queued).then_some(row.due_at),
            finished_at: row.finished_at,
            error: row.error,
            cause: row.cause,
            result: row.result.and_then(|json| serde_json::from_str(&json).ok()),
            owner: row.owner,
            attempts,
        }
    }
}
