//! Accepting a job, from a page or from the API.

use std::{
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::Duration,
};

use axum::http::StatusCode;
use reportq_shared::{
    Time, digest,
    job::{Job, input_of},
    runtime::telemetry,
    store::{Accepted, NewJob},
};
use serde_json::{Value, json};

use crate::{App, Error, auth::User, upload};

/// How deeply `params` may nest.
const MAX_DEPTH: usize = 32;

/// Begins the idempotency key of a page's form, as no header can. The Back button brings a form up again to send
/// something else, so with other content such a key makes another job.
pub(crate) const FORM_KEY: &str = "form\n";

/// Returns once the job's row is on disk. A repeated `idempotency` key returns the job that it first made.
pub async fn job(
    app: &App,
    user: &User,
    kind: &str,
    params: Value,
    run_at: Option<Time>,
    idempotency: Option<&str>,
) -> Result<Job, Error> {
    user.require_submit()?;
    if let (Some(owner), Some(input)) = (user.uploader(), input_of(&params))
        && !app.services.store.owns_input(owner, input).await?
    {
        return Err(Error::forbidden("The input must be a file that you uploaded."));
    }
    app.backlog.require_room(app).await?;
    let idempotency = idempotency.map(|key| (key.to_owned(), digest(json!([kind, params, run_at]).to_string())));
    accept(app, user, NewJob { kind: kind.to_owned(), params, run_at, idempotency, ..NewJob::default() }).await
}

/// A new job on an `earlier` one's file. Whoever asks for it, it belongs to the file's owner, who can then see it.
pub async fn again(
    app: &App,
    user: &User,
    earlier: &Job,
    mut params: Value,
    key: Option<String>,
) -> Result<Job, Error> {
    if !user.may_rerun(earlier) {
        return Err(Error::forbidden("Only its submitter or an operator may run a job again."));
    }
    for name in upload::FILE_PARAMS {
        if let Some(value) = earlier.params.get(name) {
            params[name] = value.clone();
        }
    }
    app.backlog.require_room(app).await?;
    let idempotency = key.map(|key| (key, digest(params.to_string())));
    let (kind, owner) = (earlier.kind.clone(), earlier.owner.clone());
    accept(app, user, NewJob { kind, params, owner, idempotency, ..NewJob::default() }).await
}

/// For a caller that has checked the user's role, their right to the input, and the backlog.
pub async fn accept(app: &App, user: &User, new: NewJob) -> Result<Job, Error> {
    if !new.params.is_object() {
        return Err(Error::invalid("params must be a JSON object."));
    }
    if depth(&new.params) > MAX_DEPTH {
        return Err(too_deep());
    }
    app.registry.validate(&new.kind, &new.params).map_err(Error::invalid)?;
    let idempotency = new
        .idempotency
        .map(|(key, content)| if key.starts_with(FORM_KEY) { (key + &content, content) } else { (key, content) });
    let new = NewJob {
        idempotency,
        owner_name: user.subject.is_some().then(|| user.name.clone()),
        owner: new.owner.or(user.subject.clone()),
        traceparent: telemetry::traceparent(),
        ..new
    };
    let job = match app.services.store.accept(new).await? {
        Accepted::New(job) => {
            app.backlog.queued.fetch_add(1, Relaxed);
            job
        }
        Accepted::Repeated(job) => job,
        Accepted::KeyReused => {
            return Err(Error::new(StatusCode::CONFLICT, "This Idempotency-Key was used before, with other content."));
        }
        Accepted::TooLarge(why) => return Err(Error::too_large(format!("The params are too large: {why}."))),
    };
    tracing::Span::current().record("job.id", job.id.as_str());
    Ok(job)
}

pub fn too_deep() -> Error {
    Error::invalid(format!("The JSON nests deeper than the limit of {MAX_DEPTH} levels."))
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The number of queued jobs: the database's count of a moment ago, and what this process has accepted since.
#[derive(Default)]
pub struct Backlog {
    queued: AtomicI64,
    counted_at: AtomicI64,
}

impl Backlog {
    const FRESH: Duration = Duration::from_millis(250);

    pub async fn require_room(&self, app: &App) -> Result<(), Error> {
        let (now, then) = (Time::now().0, self.counted_at.load(Relaxed));
        let stale = Duration::from_millis(now.abs_diff(then)) > Self::FRESH;
        if stale && self.counted_at.compare_exchange(then, now, Relaxed, Relaxed).is_ok() {
            self.recount(app).await?;
        }
        let limit = app.settings.max_backlog;
        if self.queued.load(Relaxed) < limit {
            return Ok(());
        }
        let detail = format!("The backlog is at its limit of {limit} queued jobs (REPORTQ_MAX_BACKLOG).");
        Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, detail))
    }

    pub async fn recount(&self, app: &App) -> Result<(), Error> {
        self.queued.store(app.services.store.stats().await?.jobs.queued, Relaxed);
        Ok(())
    }
}
