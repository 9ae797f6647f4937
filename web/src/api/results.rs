//! What a job made.

use axum::{
    Json,
    body::Body,
    extract::{Path, Query, State},
    http::{StatusCode, header::*},
    response::{IntoResponse, Redirect, Response},
};
use reportq_shared::job::{self, Job};

use super::{Shared, jobs::Id, wait::Wait};
use crate::{Error, auth::User};

/// A file is made from what users wrote. Opened in a browser, it runs no script, loads nothing and is not our origin.
const SANDBOX: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

/// Wait for a job's result
///
/// A job that failed or was cancelled gives 409, with the reason.
#[utoipa::path(get, path = "/api/jobs/{id}/result", tag = "jobs", params(Id, Wait), responses(
    (status = 202, description = "Not finished", body = Job, headers(("Retry-After" = u32))),
    (status = 303, description = "To the job's JSON file, or to the job when it made none", headers(("Location" = String))),
    (status = 200, description = "What a client that follows the redirect gets", body = Object),
))]
pub async fn get_result(
    State(app): Shared,
    user: User,
    Path(Id { id }): Path<Id>,
    Query(wait): Query<Wait>,
) -> Result<Response, Error> {
    let job = wait.for_job(&app, &user, &id).await?;
    match job.state {
        job::State::Queued | job::State::Running => {
            Ok((StatusCode::ACCEPTED, [(RETRY_AFTER, "1")], Json(job)).into_response())
        }
        job::State::Succeeded => {
            let file = job.files().into_iter().find(|name| name.ends_with(".json"));
            let file = file.map(|name| format!("/files/{name}")).unwrap_or_default();
            Ok(Redirect::to(&format!("/api/jobs/{id}{file}")).into_response())
        }
        job::State::Failed => Err(Error::new(StatusCode::CONFLICT, job.error.unwrap_or_default())),
        job::State::Cancelled => Err(Error::new(StatusCode::CONFLICT, "The job was cancelled, so it has no result.")),
    }
}

/// Download one of the files that a job's `result` lists
#[utoipa::path(
    get, path = "/api/jobs/{id}/files/{name}", tag = "jobs", params(Id, ("name" = String, Path, example = "report.json")),
    responses((status = 200, description = "The file", content_type = "*/*")),
)]
pub async fn get_file(
    State(app): Shared,
    user: User,
    Path((id, name)): Path<(String, String)>,
) -> Result<impl IntoResponse, Error> {
    let (job, files) = (user.job(&app, &id).await?, &app.services.files);
    let missing = || Error::not_found(format!("This {} job has no file \"{name}\".", job.state));
    let (size, content) = files.get(&files.path_of(&job, &name).ok_or_else(missing)?).await?;
    let kind = mime_guess::from_path(&name).first_or_octet_stream();
    let headers = [
        (CONTENT_TYPE, if kind.type_() == "text" { format!("{kind}; charset=utf-8") } else { kind.to_string() }),
        (CONTENT_LENGTH, size.to_string()),
        (CONTENT_SECURITY_POLICY, SANDBOX.into()),
    ];
    let named = job.saved_as(&name).map(|saved| [(CONTENT_DISPOSITION, attachment(saved))]);
    Ok((headers, named, Body::from_stream(content)))
}

/// The `Content-Disposition` of a download that is to be saved under `name`.
pub(crate) fn attachment(name: &str) -> String {
    let Ok(name) = askama::filters::urlencode_strict(name);
    format!("attachment; filename*=UTF-8''{}", name.0)
}
