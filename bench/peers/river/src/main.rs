//! River on PostgreSQL, behind the routes that the benchmarks call. Usage: river-bench serve|work

use std::{env, time::Duration};

use axum::{Json, Router, extract::Path, routing};
use riverqueue::{
    BoxError, Client, FETCH_COOLDOWN_MIN, Job, JobArgs, QueueConfig, WorkContext, WorkOutcome, Workers,
    migrate::PostgresMigrator,
    sqlx::{PgPool, query_scalar},
};
use serde_json::{Value, json};

#[derive(Clone, JobArgs, serde::Serialize, serde::Deserialize)]
#[river(kind = "probe")]
struct Probe {}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let pool = PgPool::connect(&env::var("REPORTQ_DATABASE_URL")?).await?;
    PostgresMigrator::new(pool.clone()).migrate_up().await?;
    if env::args().any(|word| word == "work") { work(pool).await } else { serve(pool).await }
}

/// At River's shortest pause between fetches, where its default would cap the rate.
async fn work(pool: PgPool) -> Result<(), BoxError> {
    let mut workers = Workers::new();
    workers.add_fn(|_: WorkContext, _: Job<Probe>| async { Ok::<_, BoxError>(WorkOutcome::Complete) })?;
    let slots = env::var("REPORTQ_CONCURRENCY")?.parse()?;
    let queue = QueueConfig::new(slots).with_fetch_poll_interval(Duration::from_millis(20));
    let client = Client::builder(pool).fetch_cooldown(FETCH_COOLDOWN_MIN).workers(workers).queue("default", queue);
    Ok(client.build()?.start()?.wait().await?)
}

async fn serve(pool: PgPool) -> Result<(), BoxError> {
    let submitter = Client::builder(pool.clone()).fetch_cooldown(FETCH_COOLDOWN_MIN).build()?;
    let reader = submitter.clone();
    let submit = move |_: Json<Value>| async move {
        Json(json!({ "id": submitter.insert(Probe {}).await.expect("an insert").id() }))
    };
    let job = move |Path(id): Path<i64>| async move {
        let started = reader.jobs().get(id).await.expect("a job").attempted_at;
        Json(json!({ "attempts": started.map(|time| json!({ "started_at": time.to_string() })).as_slice() }))
    };
    let stats = move || async move { Json(json!({ "jobs": { "succeeded": succeeded(&pool).await } })) };
    let routes = Router::new()
        .route("/api/jobs", routing::post(submit))
        .route("/api/jobs/{id}", routing::get(job))
        .route("/api/stats", routing::get(stats));
    let listener = tokio::net::TcpListener::bind(env::var("REPORTQ_LISTEN")?).await?;
    Ok(axum::serve(listener, routes).await?)
}

/// River keeps no counts, and counting at each poll would slow it. While jobs wait, the next one's id says how far it is.
async fn succeeded(pool: &PgPool) -> i64 {
    let next = "SELECT id FROM river_job WHERE queue = 'default' AND state = 'available'
                ORDER BY priority, scheduled_at, id LIMIT 1";
    match query_scalar::<_, i64>(next).fetch_optional(pool).await.expect("a query") {
        Some(id) => id - 1,
        None => {
            let completed = query_scalar("SELECT count(*) FROM river_job WHERE state = 'completed'");
            completed.fetch_one(pool).await.expect("a count")
        }
    }
}
