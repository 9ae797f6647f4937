//! Submitting and reading jobs.

use axum::{
    Json,
    extract::{FromRequestParts, Path, RawQuery, State, rejection::JsonRejection},
    http::{StatusCode, header::LOCATION, request::Parts},
    response::{IntoResponse, Response},
};
use axum_extra::extract::Query;
use reportq_shared::{
    job::{self, Job},
    message,
    store::{Filter, Page},
};
use serde::{Deserialize, Serialize};
use serde_json::Map;
use utoipa::{IntoParams, ToSchema};

use super::{Shared, wait::Wait};
use crate::{
    Error,
    auth::User,
    edge,
    submit::{self, Submit},
    upload,
};

/// Submit a job
#[utoipa::path(post, path = "/api/jobs", tag = "jobs", params(Idempotency), request_body = Submit, responses(Accepted))]
pub async fn submit_job(
    State(app): Shared,
    user: User,
    Idempotency { key }: Idempotency,
    request: Result<Json<Submit>, JsonRejection>,
) -> Result<Accepted, Error> {
    let Json(mut submit) = request.map_err(|refusal| match refusal.body_text() {
        text if text.contains("recursion limit exceeded") => submit::too_deep(),
        text => Error::new(refusal.status(), text),
    })?;
    // To JSON Schema 500.0 is an integer, and to serde it is not.
    let params = submit.params.as_object_mut().into_iter().flat_map(Map::values_mut);
    for value in params.filter(|value| value.is_f64()) {
        if let Some(whole) = value.as_f64().filter(|n| n.fract() == 0.0 && (0.0..u64::MAX as f64).contains(n)) {
            *value = (whole as u64).into();
        }
    }
    submit::job(&app, &user, submit, key.as_deref()).await.map(Accepted)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[allow(dead_code, reason = "it is only described")]
struct UploadForm {
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: String,
}

/// Submit a job with a file
///
/// The job gets the params `input` and `file_name`. A kind that takes more, as text, gets them as further fields.
#[utoipa::path(
    post, path = "/api/uploads/{kind}", tag = "jobs", params(("kind" = String, Path, example = "probe"), Idempotency),
    request_body(content = UploadForm, content_type = "multipart/form-data"), responses(Accepted),
)]
pub async fn upload_job(
    State(app): Shared,
    user: User,
    Path(kind): Path<String>,
    Idempotency { key }: Idempotency,
    form: upload::Multipart,
) -> Result<Accepted, Error> {
    upload::job(&app, &user, &kind, form, |_, text| Ok(text.into()), key.as_deref()).await.map(Accepted)
}

/// The job is on disk
#[derive(utoipa::IntoResponses)]
#[response(status = 202, headers(("Location" = String, description = "The job's address")))]
pub struct Accepted(pub Job);

impl IntoResponse for Accepted {
    fn into_response(self) -> Response {
        (StatusCode::ACCEPTED, [(LOCATION, ["/api/jobs/", &self.0.id].concat())], Json(self.0)).into_response()
    }
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Idempotency {
    /// The same key with the same content gives the same job. With other content it is refused.
    #[param(rename = "Idempotency-Key", nullable = false, pattern = "^[!-~]([ -~]{0,253}[!-~])?$")]
    pub key: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Idempotency {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Error> {
        let key = edge::text(&request.headers, "idempotency-key");
        if key.is_some_and(|key| !(1..=255).contains(&key.len()) || key.contains('\t')) {
            return Err(Error::new(
                StatusCode::BAD_REQUEST,
                "An Idempotency-Key is 1 to 255 printable ASCII characters.",
            ));
        }
        Ok(Self { key: key.map(str::to_owned) })
    }
}

/// Every field that is set must match.
#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct Matching {
    /// `failed` is the poison queue.
    #[param(inline)]
    pub state: Option<job::State>,
    pub kind: Option<String>,
    pub queue: Option<String>,
    /// The id of the job whose children they are.
    pub parent: Option<String>,
    /// Text in the kind, the file's name, the params or the error, or the start of an id, in any case.
    #[param(max_length = 1000)]
    #[schema(max_length = 1000)]
    pub q: Option<String>,
    /// A poison group.
    pub cause: Option<String>,
}

impl Matching {
    pub fn filter(self, user: &User) -> Result<Filter, Error> {
        let Self { state, kind, queue, parent, q, cause } = self;
        if q.as_ref().is_some_and(|q| q.chars().count() > 1000) {
            return Err(Error::invalid("q is over the limit of 1000 characters."));
        }
        Ok(Filter { state, kind, queue, parent, q, cause, owner: user.owner().map(str::to_owned) })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
    /// The previous page's `next_cursor`.
    cursor: Option<i64>,
}

/// List jobs, newest first
#[utoipa::path(get, path = "/api/jobs", tag = "jobs", params(Matching, Paging), responses((status = 200, description = "One page", body = Page)))]
pub async fn list_jobs(
    State(app): Shared,
    user: User,
    RawQuery(query): RawQuery,
    Query(matching): Query<Matching>,
    Query(Paging { limit, cursor }): Query<Paging>,
) -> Result<Json<Page>, Error> {
    refuse_unknown_filters(&query.unwrap_or_default())?;
    let limit = Some(limit.unwrap_or(50)).filter(|limit| (1..=500).contains(limit));
    let limit = limit.ok_or_else(|| Error::invalid("limit must be from 1 to 500."))?;
    Ok(Json(app.services.store.list(&matching.filter(&user)?, limit, cursor).await?))
}

/// Ignoring a misspelt filter would list the wrong jobs.
fn refuse_unknown_filters(query: &str) -> Result<(), Error> {
    let known = [Matching::into_params(|| None), Paging::into_params(|| None)].concat();
    let known: Vec<&str> = known.iter().map(|parameter| parameter.name.as_str()).collect();
    match url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| !known.contains(&&**name)) {
        Some((name, _)) => Err(Error::invalid(format!("Unknown filter \"{name}\". There are: {}.", known.join(", ")))),
        None => Ok(()),
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Id {
    #[param(pattern = "^[A-Za-z0-9_-]{1,64}$")]
    pub id: String,
}

/// Read a job
#[utoipa::path(get, path = "/api/jobs/{id}", tag = "jobs", params(Id, Wait), responses((status = 200, description = "The job", body = Job)))]
pub async fn get_job(
    State(app): Shared,
    user: User,
    Path(Id { id }): Path<Id>,
    Query(wait): Query<Wait>,
) -> Result<Json<Job>, Error> {
    wait.for_job(&app, &user, &id).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct Message {
    /// As it is on the queue.
    text: String,
    /// With its Base64 undone. Null when it is neither Base64 nor JSON.
    decoded: Option<String>,
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { decoded: message::unwrap(&text).ok(), text }
    }
}

/// Read a job's message
#[utoipa::path(get, path = "/api/jobs/{id}/message", tag = "jobs", params(Id), responses((status = 200, description = "The message", body = Message)))]
pub async fn get_message(State(app): Shared, user: User, Path(Id { id }): Path<Id>) -> Result<Json<Message>, Error> {
    user.job(&app, &id).await?;
    Ok(Json(app.services.store.message_text(&id).await?.unwrap_or_default().into()))
}
