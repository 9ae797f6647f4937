//! Reading jobs: one, or a page of those that match a filter.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::search;
use crate::{
    Time,
    db::{Sql, sql},
    job::{Attempt, Job, Outcome, State, WaitsFor},
    store::{Result, Store},
};

const JOB: &str =
    "SELECT seq, id, kind, queue, state, params, progress, created_at, due_at, finished_at, error, error_data,
        cause, result, owner, owner_name, group_name, parent, waits_for, attempt, worker, started_at,
        (SELECT logs.text FROM logs WHERE job = seq AND logs.attempt = jobs.attempt) AS log FROM jobs";

/// Every field that is set must match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    pub state: Option<State>,
    pub kind: Option<String>,
    /// Text in the kind, the file's name, the params or the error, or the start of the id, in any case.
    pub q: Option<String>,
    pub cause: Option<String>,
    pub owner: Option<String>,
    pub queue: Option<String>,
    /// The id of the job whose children they are.
    pub parent: Option<String>,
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
    queue: String,
    group_name: String,
    parent: Option<String>,
    owner_name: Option<String>,
    waits_for: Option<WaitsFor>,
    error_data: Option<String>,
    /// Of the latest attempt.
    log: Option<String>,
}

#[derive(Deserialize)]
struct EndedAttempt {
    job: i64,
    number: i64,
    worker: String,
    started_at: Time,
    finished_at: Time,
    outcome: Outcome,
    error: Option<String>,
    log: Option<String>,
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
        let jobs = self.jobs_by_seq(&seqs).await?;
        Ok(Page { jobs, next_cursor: seqs.last().filter(|_| more).map(i64::to_string) })
    }

    /// The `limit` jobs that failed last, the latest first.
    pub async fn latest_failures(&self, limit: usize) -> Result<Vec<Job>> {
        let query = sql("SELECT seq FROM jobs WHERE cause IS NOT NULL ORDER BY finished_at DESC LIMIT $1");
        let mut jobs = self.jobs_by_seq(&query.bind(limit).column(&self.db.searcher).await?).await?;
        jobs.sort_by_key(|job| Reverse(job.finished_at));
        Ok(jobs)
    }

    /// Newest first.
    pub(crate) async fn jobs_by_seq(&self, seqs: &[i64]) -> Result<Vec<Job>> {
        self.load(sql(format!("{JOB} WHERE seq {{in numbers}} ORDER BY seq DESC")).list(seqs)).await
    }

    /// Whether one of `owner`'s jobs reads this file.
    pub async fn owns_input(&self, owner: &str, input: &str) -> Result<bool> {
        let query = sql("SELECT seq FROM jobs WHERE input = $1 AND owner = $2 LIMIT 1").bind(input).bind(owner);
        query.exists(&self.db.reader).await
    }

    /// Those of `ids` that are in one of `states`, oldest first.
    pub(crate) async fn seqs_of(&self, ids: &[String], states: &[State]) -> Result<Vec<i64>> {
        #[derive(Deserialize)]
        struct Found {
            seq: i64,
            state: State,
        }
        let ids = ids.iter().filter(|id| crate::job::is_name(id));
        let query = sql("SELECT seq, state FROM jobs WHERE id {in texts} ORDER BY seq");
        let found: Vec<Found> = query.list(ids).all(&self.db.reader).await?;
        Ok(found.into_iter().filter(|job| states.contains(&job.state)).map(|job| job.seq).collect())
    }

    /// All that match `filter` and are in one of `states`, oldest first.
    pub(crate) async fn seqs_in(&self, filter: &Filter, states: &[State]) -> Result<Vec<i64>> {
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
        let mut parts = HashSet::from([filter.clone()]);
        let has_own_index = filter.cause.is_some() || filter.owner.is_some() || filter.parent.is_some();
        if !has_own_index && (filter.kind.is_some() || filter.state.is_some() || filter.queue.is_some()) {
            let pairs = self.counts().await?.into_iter().filter(|count| {
                filter.kind.as_ref().is_none_or(|wanted| *wanted == count.kind)
                    && filter.state.is_none_or(|wanted| wanted == count.state)
                    && filter.queue.as_ref().is_none_or(|wanted| *wanted == count.queue)
            });
            parts = pairs.map(|it| Filter { kind: Some(it.kind), state: Some(it.state), ..filter.clone() }).collect();
        }
        let pool = if filter.q.is_some() || limit > 1000 { &self.db.searcher } else { &self.db.reader };
        let mut seqs = Vec::new();
        for part in parts {
            let query = part.narrow(sql("SELECT seq FROM jobs WHERE seq < $1").bind(before));
            seqs.extend(query.push(" ORDER BY seq DESC LIMIT ?", limit).column::<i64>(pool).await?);
        }
        seqs.sort_unstable_by(|a, b| b.cmp(a));
        seqs.truncate(limit);
        Ok(seqs)
    }

    async fn load(&self, query: Sql) -> Result<Vec<Job>> {
        let rows: Vec<Row> = query.all(&self.db.reader).await?;
        let with_history = rows.iter().filter(|row| row.attempt > i64::from(row.holds_latest_attempt()));
        let mut attempts = self.ended_attempts(with_history.map(|row| row.seq).collect()).await?;
        let mut jobs = Vec::new();
        for row in rows {
            let ended = attempts.remove(&row.seq).unwrap_or_default();
            jobs.push(row.into_job(ended));
        }
        Ok(jobs)
    }

    async fn ended_attempts(&self, jobs: Vec<i64>) -> Result<HashMap<i64, Vec<Attempt>>> {
        let mut attempts: HashMap<i64, Vec<Attempt>> = HashMap::new();
        if jobs.is_empty() {
            return Ok(attempts);
        }
        let ended =
            sql("SELECT attempts.job AS job, number, worker, started_at, finished_at, outcome, error, logs.text AS log
             FROM attempts LEFT JOIN logs ON logs.job = attempts.job AND logs.attempt = number
             WHERE attempts.job {in numbers} ORDER BY attempts.job, number");
        for row in ended.list(jobs).all(&self.db.reader).await? {
            let EndedAttempt { job, number, worker, started_at, finished_at, outcome, error, log } = row;
            let (finished_at, outcome, log) = (Some(finished_at), Some(outcome), log.unwrap_or_default());
            attempts.entry(job).or_default().push(Attempt {
                number,
                worker,
                started_at,
                finished_at,
                outcome,
                error,
                log,
            });
        }
        Ok(attempts)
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
            ("queue", self.queue.as_deref()),
            ("parent", self.parent.as_deref()),
        ];
        for (column, value) in equal {
            if let Some(value) = value {
                query = query.push(&format!(" AND {column} = ?"), value);
            }
        }
        match &self.q {
            Some(text) => search::narrow(query, text),
            None => query,
        }
    }
}

impl Row {
    /// An attempt that is running or has succeeded has no row of its own.
    fn holds_latest_attempt(&self) -> bool {
        matches!(self.state, State::Running | State::Succeeded)
    }

    fn into_job(self, mut attempts: Vec<Attempt>) -> Job {
        // The ended attempts were read after the row, and may be ahead of it.
        let latest_is_in_row = self.holds_latest_attempt();
        attempts
            .retain(|attempt| attempt.number < self.attempt || (attempt.number == self.attempt && !latest_is_in_row));
        if let (true, Some(worker), Some(started_at)) = (latest_is_in_row, self.worker, self.started_at) {
            attempts.push(Attempt {
                number: self.attempt,
                worker,
                started_at,
                finished_at: self.finished_at,
                outcome: (self.state == State::Succeeded).then_some(Outcome::Succeeded),
                error: None,
                log: self.log.unwrap_or_default(),
            });
        }
        let parse = |json: String| serde_json::from_str(&json).ok();
        Job {
            seq: self.seq,
            id: self.id,
            kind: self.kind,
            queue: self.queue,
            state: self.state,
            params: parse(self.params).unwrap_or_default(),
            progress: match self.state {
                State::Queued => 0.0,
                State::Succeeded => 1.0,
                _ => self.progress as f64 / 1000.0,
            },
            created_at: self.created_at,
            run_at: (self.state == State::Queued).then_some(self.due_at),
            waits_for: self.waits_for,
            finished_at: self.finished_at,
            error: self.error,
            error_data: self.error_data.and_then(parse),
            cause: self.cause,
            result: self.result.and_then(parse),
            owner: self.owner,
            owner_name: self.owner_name,
            group: Some(self.group_name).filter(|group| !group.is_empty()),
            parent: self.parent,
            attempts,
        }
    }
}
