//! Accepting a job, from a page or from the API.

use axum::http::StatusCode;
use reportq_jobs::Registry;
use reportq_shared::{
    Time, digest,
    job::{Job, input_of},
    runtime::telemetry,
    store::{Accepted, NewJob},
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{App, Error, auth::User, upload};

/// How deeply `params` may nest.
const MAX_DEPTH: usize = 32;

/// Begins the idempotency key of a page's form, as no header can. The Back button brings a form up again to send
/// something else, so with other content such a key makes another job.
pub(crate) const FORM_KEY: &str = "form\n";

/// Begins the name of a kind whose jobs only ReportQ itself makes.
const OWN_KIND: &str = "reportq-";

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Submit {
    pub kind: String,
    /// What the kind takes.
    #[serde(default = "no_params")]
    #[schema(value_type = Object)]
    pub params: Value,
    /// The job does not start before this time.
    pub run_at: Option<Time>,
    /// Groups take turns within a limited kind. Without one, the group is the submitter.
    #[schema(min_length = 1, max_length = 255, pattern = r"^[^\x00]*$")]
    pub group: Option<String>,
}

fn no_params() -> Value {
    json!({})
}

impl Submit {
    pub fn new(kind: &str, params: Value) -> Self {
        Self { kind: kind.into(), params, run_at: None, group: None }
    }

    /// Tells a repeat from other content under the same key. Without a group it is what stored jobs already have.
    fn fingerprint(&self) -> String {
        let content = json!([self.kind, self.params, self.run_at]).to_string();
        digest(content + self.group.as_deref().unwrap_or_default())
    }
}

/// Returns once the job's row is on disk. A repeated `idempotency` key returns the job that it first made.
pub async fn job(app: &App, user: &User, submit: Submit, idempotency: Option<&str>) -> Result<Job, Error> {
    require_offered(&app.registry, &submit.kind).map_err(Error::invalid)?;
    user.require_kind(app, &submit.kind)?;
    if let (Some(owner), Some(input)) = (user.uploader(), input_of(&submit.params))
        && !app.services.store.owns_input(owner, input).await?
    {
        return Err(Error::forbidden("The input must be a file that you uploaded."));
    }
    if submit.group.as_ref().is_some_and(|group| !(1..=255).contains(&group.chars().count()) || group.contains('\0')) {
        return Err(Error::invalid("A group is 1 to 255 characters, and none is NUL."));
    }
    app.backlog.require_room(app).await?;
    let idempotency = idempotency.map(|key| (key.to_owned(), submit.fingerprint()));
    let Submit { kind, params, run_at, group } = submit;
    accept(app, user, NewJob { kind, params, run_at, group, idempotency, ..NewJob::default() }).await
}

/// The kinds that can be submitted.
pub(crate) fn offered(registry: &Registry) -> Vec<&'static str> {
    registry.kinds().into_iter().filter(|kind| !kind.starts_with(OWN_KIND)).collect()
}

pub(crate) fn require_offered(registry: &Registry, kind: &str) -> Result<(), String> {
    if registry.has(kind) && !kind.starts_with(OWN_KIND) {
        return Ok(());
    }
    Err(format!("Unknown job kind \"{kind}\". The kinds are: {}.", offered(registry).join(", ")))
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
    user.require_kind(app, &earlier.kind)?;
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
pub(crate) async fn accept(app: &App, user: &User, new: NewJob) -> Result<Job, Error> {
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
    let (owner, owner_name) = (new.owner.or(user.subject.clone()), Some(user.name.clone()));
    let new = NewJob { idempotency, owner, owner_name, traceparent: telemetry::traceparent(), ..new };
    let job = match app.services.store.accept(new).await? {
        Accepted::New(job) => {
            app.backlog.add_one();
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
