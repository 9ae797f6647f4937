//! The system as a whole: figures, workers, queues and the poison queue.

use std::time::Duration;

use axum::{
    Json,
    extract::{Query, State},
    http::StatusCode,
};
use reportq_shared::{
    Time,
    maintenance::poison::Synced,
    queue::{QueueError, Received},
    store::{Activity, PoisonGroup, Stats, Worker},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Shared, jobs::Message};
use crate::{Error, auth::User, commands};

/// Count jobs by state
#[utoipa::path(get, path = "/api/stats", tag = "queue", responses((status = 200, description = "As of now", body = Stats)))]
pub async fn get_stats(State(app): Shared, user: User) -> Result<Json<Stats>, Error> {
    user.require_viewer()?;
    Ok(Json(app.services.store.stats().await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Span {
    /// How far back to go.
    #[param(minimum = 1, maximum = 1440, default = 60)]
    minutes: Option<u64>,
}

/// Read throughput, failures and waiting time, in 60 steps
#[utoipa::path(get, path = "/api/activity", tag = "queue", params(Span), responses((status = 200, description = "Oldest first", body = [Activity])))]
pub async fn get_activity(
    State(app): Shared,
    user: User,
    Query(span): Query<Span>,
) -> Result<Json<Vec<Activity>>, Error> {
    user.require_viewer()?;
    let minutes = Some(span.minutes.unwrap_or(60)).filter(|minutes| (1..=1440).contains(minutes));
    let minutes = minutes.ok_or_else(|| Error::invalid("minutes must be from 1 to 1440."))?;
    Ok(Json(app.services.store.activity(Duration::from_mins(minutes) / 60, 60).await?))
}

/// List the workers
#[utoipa::path(get, path = "/api/workers", tag = "queue", responses((status = 200, description = "Newest first", body = [Worker])))]
pub async fn list_workers(State(app): Shared, user: User) -> Result<Json<Vec<Worker>>, Error> {
    user.require_viewer()?;
    Ok(Json(app.services.store.workers().await?))
}

/// Stop jobs from starting
///
/// Submits are still accepted, and running jobs finish.
#[utoipa::path(post, path = "/api/workers/pause", tag = "queue", responses((status = 204, description = "Paused")))]
pub async fn pause(State(app): Shared, user: User) -> Result<StatusCode, Error> {
    commands::set_paused(&app, &user, None, true).await.map(|()| StatusCode::NO_CONTENT)
}

/// Let jobs start again
#[utoipa::path(post, path = "/api/workers/resume", tag = "queue", responses((status = 204, description = "Resumed")))]
pub async fn resume(State(app): Shared, user: User) -> Result<StatusCode, Error> {
    commands::set_paused(&app, &user, None, false).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct Queues {
    /// The account's queues. Null when our identity may not list them.
    queues: Option<Vec<Depth>>,
    /// Up to 32 visible messages of the work queue. A running job's is hidden.
    front: Vec<Peeked>,
}

#[derive(Serialize, ToSchema)]
struct Depth {
    name: String,
    /// Approximate, hidden messages included.
    depth: u64,
}

#[derive(Serialize, ToSchema)]
struct Peeked {
    inserted_at: Time,
    dequeues: i64,
    message: Message,
}

/// Look at the queues themselves
#[utoipa::path(get, path = "/api/queues", tag = "queue", responses((status = 200, description = "The queues", body = Queues)))]
pub async fn list_queues(State(app): Shared, user: User) -> Result<Json<Queues>, Error> {
    user.require_viewer()?;
    let (queues, front) =
        tokio::join!(app.services.queues.default.work.neighbours(), app.services.queues.default.work.peek());
    let queues = if let Err(QueueError::Denied(_)) = queues { None } else { Some(queues?) };
    let peeked = |Received { inserted_at, dequeues, text, .. }| Peeked { inserted_at, dequeues, message: text.into() };
    Ok(Json(Queues {
        queues: queues.map(|queues| queues.into_iter().map(|(name, depth)| Depth { name, depth }).collect()),
        front: front?.into_iter().map(peeked).collect(),
    }))
}

/// List the 500 largest groups of failed jobs with one cause
#[utoipa::path(get, path = "/api/poison", tag = "queue", responses((status = 200, description = "Largest first", body = [PoisonGroup])))]
pub async fn list_poison(State(app): Shared, user: User) -> Result<Json<Vec<PoisonGroup>>, Error> {
    user.require_viewer()?;
    Ok(Json(app.services.store.poison_groups(500).await?))
}

/// Read the whole poison queue, and import what other tools put there
#[utoipa::path(post, path = "/api/poison/sync", tag = "queue", responses((status = 200, description = "Done", body = Synced)))]
pub async fn sync_poison(State(app): Shared, user: User) -> Result<Json<Synced>, Error> {
    commands::sync_poison(&app, &user).await.map(Json)
}
