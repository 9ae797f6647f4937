//! The system as a whole: figures, workers, queues and the poison queue.

use std::time::Duration;

use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use reportq_shared::{
    Time,
    maintenance::poison::Synced,
    policy::DEFAULT_QUEUE,
    queue::{QueueError, Received},
    store::{Activity, PoisonGroup, QueueStats, Stats, Worker},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Shared, jobs::Message};
use crate::{App, Error, auth::User, commands};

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

/// Stop jobs from starting, in every queue
///
/// Submits are still accepted, and running jobs finish.
#[utoipa::path(post, path = "/api/workers/pause", tag = "queue", responses((status = 204, description = "Paused")))]
pub async fn pause(State(app): Shared, user: User) -> Result<StatusCode, Error> {
    commands::set_paused(&app, &user, None, true).await.map(|()| StatusCode::NO_CONTENT)
}

/// Let jobs start again, in every queue
#[utoipa::path(post, path = "/api/workers/resume", tag = "queue", responses((status = 204, description = "Resumed")))]
pub async fn resume(State(app): Shared, user: User) -> Result<StatusCode, Error> {
    commands::set_paused(&app, &user, None, false).await.map(|()| StatusCode::NO_CONTENT)
}

/// Stop one queue's jobs from starting
#[utoipa::path(post, path = "/api/queues/{name}/pause", tag = "queue", params(("name" = String, Path, example = "default")), responses((status = 204, description = "Paused")))]
pub async fn pause_queue(State(app): Shared, user: User, Path(name): Path<String>) -> Result<StatusCode, Error> {
    commands::set_paused(&app, &user, Some(&name), true).await.map(|()| StatusCode::NO_CONTENT)
}

/// Let one queue's jobs start again
#[utoipa::path(post, path = "/api/queues/{name}/resume", tag = "queue", params(("name" = String, Path, example = "default")), responses((status = 204, description = "Resumed")))]
pub async fn resume_queue(State(app): Shared, user: User, Path(name): Path<String>) -> Result<StatusCode, Error> {
    commands::set_paused(&app, &user, Some(&name), false).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct OurQueue {
    #[serde(flatten)]
    pub stats: QueueStats,
    /// Its name in the storage account.
    pub storage_name: String,
    /// Approximate, hidden messages included. Null when the queue does not say.
    pub depth: Option<u64>,
    pub poison_depth: Option<u64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// The queue whose `front` is wanted.
    #[param(default = "default")]
    queue: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Queues {
    /// Those that this deployment uses.
    ours: Vec<OurQueue>,
    /// The account's queues. Null when our identity may not list them.
    queues: Option<Vec<Depth>>,
    /// Up to 32 visible messages of one work queue. A running job's is hidden.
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
#[utoipa::path(get, path = "/api/queues", tag = "queue", params(Which), responses((status = 200, description = "The queues", body = Queues)))]
pub async fn list_queues(State(app): Shared, user: User, Query(which): Query<Which>) -> Result<Json<Queues>, Error> {
    user.require_viewer()?;
    let work = &app.queue(which.queue.as_deref().unwrap_or(DEFAULT_QUEUE))?.work;
    let (ours, queues, front) = tokio::join!(our_queues(&app), work.neighbours(), work.peek());
    let queues = if let Err(QueueError::Denied(_)) = queues { None } else { Some(queues?) };
    let peeked = |Received { inserted_at, dequeues, text, .. }| Peeked { inserted_at, dequeues, message: text.into() };
    Ok(Json(Queues {
        ours: ours?,
        queues: queues.map(|queues| queues.into_iter().map(|(name, depth)| Depth { name, depth }).collect()),
        front: front?.into_iter().map(peeked).collect(),
    }))
}

async fn our_queues(app: &App) -> Result<Vec<OurQueue>, Error> {
    // A queue that the configuration no longer has may still have jobs, but cannot be asked.
    let describe = async |stats: QueueStats| {
        let queue = app.services.queues.get(&stats.name)?;
        let (depth, poison_depth) = tokio::join!(queue.work.depth(), queue.poison.depth());
        Some(OurQueue {
            stats,
            storage_name: queue.work.name().into(),
            depth: depth.ok(),
            poison_depth: poison_depth.ok(),
        })
    };
    let queues = app.services.store.stats().await?.queues.into_iter().map(describe);
    Ok(futures::future::join_all(queues).await.into_iter().flatten().collect())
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
