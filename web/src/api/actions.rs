//! What operators do to jobs, and the record of it.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use reportq_shared::{
    job::{Action, Job},
    store::{ActionTaken, Target},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Shared,
    jobs::{Id, Matching},
};
use crate::{App, Error, auth::User, commands};

/// Cancel a queued or running job
#[utoipa::path(post, path = "/api/jobs/{id}/cancel", tag = "actions", params(Id), responses((status = 200, description = "The job", body = Job)))]
pub async fn cancel_job(State(app): Shared, user: User, Path(Id { id }): Path<Id>) -> Result<Json<Job>, Error> {
    act(&app, &user, Action::Cancel, &id).await?;
    user.job(&app, &id).await.map(Json)
}

/// Queue a failed job again, with a fresh budget of attempts
#[utoipa::path(post, path = "/api/jobs/{id}/replay", tag = "actions", params(Id), responses((status = 200, description = "The job", body = Job)))]
pub async fn replay_job(State(app): Shared, user: User, Path(Id { id }): Path<Id>) -> Result<Json<Job>, Error> {
    act(&app, &user, Action::Replay, &id).await?;
    user.job(&app, &id).await.map(Json)
}

/// Take a failed job out of the poison queue, as cancelled
#[utoipa::path(post, path = "/api/jobs/{id}/discard", tag = "actions", params(Id), responses((status = 200, description = "The job", body = Job)))]
pub async fn discard_job(State(app): Shared, user: User, Path(Id { id }): Path<Id>) -> Result<Json<Job>, Error> {
    act(&app, &user, Action::Discard, &id).await?;
    user.job(&app, &id).await.map(Json)
}

/// Remove a finished job and its files
#[utoipa::path(delete, path = "/api/jobs/{id}", tag = "actions", params(Id), responses((status = 204, description = "Removed")))]
pub async fn delete_job(State(app): Shared, user: User, Path(Id { id }): Path<Id>) -> Result<StatusCode, Error> {
    act(&app, &user, Action::Delete, &id).await.map(|()| StatusCode::NO_CONTENT)
}

async fn act(app: &App, user: &User, action: Action, id: &str) -> Result<(), Error> {
    if commands::act(app, user, action, &Target::Ids(vec![id.into()])).await? > 0 {
        return Ok(());
    }
    let state = user.job(app, id).await?.state;
    let detail = format!("Cannot {action} a job that is {state}; it must be {}.", action.states_in_words());
    Err(Error::new(StatusCode::CONFLICT, detail))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Order {
    action: Action,
    jobs: Jobs,
}

/// `{"ids": […]}`, or `{"matching": {…}}`, where `{}` matches every job.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Jobs {
    Ids(Vec<String>),
    Matching(Strictly),
}

/// A misspelt field is refused, since ignoring it would widen the action.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Strictly {
    #[serde(flatten)]
    fields: Matching,
}

#[derive(Serialize, ToSchema)]
pub struct Changed {
    changed: usize,
}

/// Act on many jobs
///
/// Those whose state does not allow the action are passed over.
#[utoipa::path(post, path = "/api/actions", tag = "actions", request_body = Order, responses((status = 200, description = "Done", body = Changed)))]
pub async fn act_on_jobs(State(app): Shared, user: User, Json(order): Json<Order>) -> Result<Json<Changed>, Error> {
    let target = match order.jobs {
        Jobs::Ids(ids) => Target::Ids(ids),
        Jobs::Matching(matching) => Target::Matching(matching.fields.filter(&user)?),
    };
    Ok(Json(Changed { changed: commands::act(&app, &user, order.action, &target).await? }))
}

/// List the latest 100 actions on a job
#[utoipa::path(get, path = "/api/jobs/{id}/actions", tag = "actions", params(Id), responses((status = 200, description = "Newest first", body = [ActionTaken])))]
pub async fn job_actions(
    State(app): Shared,
    user: User,
    Path(Id { id }): Path<Id>,
) -> Result<Json<Vec<ActionTaken>>, Error> {
    user.job(&app, &id).await?;
    Ok(Json(app.services.store.actions_taken(Some(&id)).await?))
}

/// List the latest 100 other actions
///
/// Pauses, resumes, syncs, deletions, runs of a schedule, and tokens made or revoked.
#[utoipa::path(get, path = "/api/actions", tag = "actions", responses((status = 200, description = "Newest first", body = [ActionTaken])))]
pub async fn queue_actions(State(app): Shared, user: User) -> Result<Json<Vec<ActionTaken>>, Error> {
    user.require_viewer()?;
    Ok(Json(app.services.store.actions_taken(None).await?))
}
