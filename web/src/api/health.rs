//! What a load balancer asks.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use axum::{extract::State, http::StatusCode};
use futures::future::try_join_all;
use tokio::{sync::Mutex, time::timeout};

use super::Shared;
use crate::Error;

const PATIENCE: Duration = Duration::from_secs(2);

/// Anyone may ask, and a check writes, so callers share an answer for this long.
const FRESH: Duration = Duration::from_millis(250);

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "health", security(()), responses((status = 200, description = "Alive", body = str)))]
pub async fn healthz() -> &'static str {
    "ok"
}

/// Whether the database, the queue and the file store answer
///
/// The `detail` of a 503 names those that do not.
#[utoipa::path(get, path = "/readyz", tag = "health", security(()), responses((status = 200, description = "Ready", body = str)))]
pub async fn readyz(State(app): Shared) -> Result<&'static str, Error> {
    static LATEST: Mutex<Option<(Instant, Vec<&str>)>> = Mutex::const_new(None);
    let mut latest = LATEST.lock().await;
    latest.take_if(|(at, _)| at.elapsed() > FRESH);
    let (_, down) = match &mut *latest {
        Some(latest) => latest,
        None => {
            let services = &app.services;
            let queues = services.queues.iter().filter(|queue| !services.config.queues[&queue.name].on_demand);
            let checks = tokio::join!(
                if_down("database", services.store.check()),
                if_down("queue", try_join_all(queues.map(|queue| queue.work.depth()))),
                if_down("file store", services.files.check()),
            );
            latest.insert((Instant::now(), <[_; 3]>::from(checks).into_iter().flatten().collect()))
        }
    };
    match down[..] {
        [] => Ok("ok"),
        _ => Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, format!("Unavailable: {}.", down.join(", ")))),
    }
}

async fn if_down<T, E: Display>(
    service: &'static str,
    check: impl Future<Output = Result<T, E>>,
) -> Option<&'static str> {
    match timeout(PATIENCE, check).await {
        Ok(Ok(_)) => return None,
        Ok(Err(error)) => tracing::warn!("not ready: {error}"),
        Err(_) => tracing::warn!("not ready: the {service} did not answer within {PATIENCE:?}"),
    }
    Some(service)
}
