//! The schedules of the configuration file.

use axum::{
    Json,
    extract::{Path, State},
};

use super::{
    Shared,
    jobs::{Accepted, Idempotency},
};
use crate::{
    Error,
    auth::User,
    schedules::{self, Schedule},
};

/// List the schedules
#[utoipa::path(get, path = "/api/schedules", tag = "schedules", responses((status = 200, description = "By name", body = [Schedule])))]
pub async fn list_schedules(State(app): Shared, user: User) -> Result<Json<Vec<Schedule>>, Error> {
    schedules::list(&app, &user).await.map(Json)
}

/// Submit a schedule's job now
#[utoipa::path(post, path = "/api/schedules/{name}/run", tag = "schedules", params(("name" = String, Path), Idempotency), responses(Accepted))]
pub async fn run_schedule(
    State(app): Shared,
    user: User,
    Path(name): Path<String>,
    Idempotency { key }: Idempotency,
) -> Result<Accepted, Error> {
    schedules::run_now(&app, &user, &name, key.as_deref()).await.map(Accepted)
}
