//! Clocks that are wrong, or that jump, and other things that could mislead the sweep.

use std::time::Duration;

use futures::future::join_all;
use reportq_testkit::{App, Clock, Process, Stack, proxy::Call, until};
use serde_json::json;
use tokio::time::sleep;

use crate::rig::{Rig, endless, holds};

const HOUR: i64 = 3600;

/// For long enough that the sweep would act on false evidence: a lease, its margin, a heartbeat and a round.
async fn a_backlog_is_left_alone(rig: &Rig, web: &Process) {
    let queue = &*rig.services.queues.default.work;
    let messages = queue.depth().await.unwrap() + 10;
    join_all((0..10).map(|_| rig.probe(json!({})))).await;
    holds(queue, messages).await;
    sleep(Duration::from_secs(10)).await;
    assert_eq!(queue.depth().await.unwrap(), messages, "{}", web.log());
}

#[tokio::test]
async fn a_worker_whose_clock_is_fast_causes_no_resend() {
    let Some((mut rig, clock)) = Rig::new(Stack::Scaled).await.zip(Clock::new()) else { return };
    let web = rig.set("REPORTQ_LEASE", "1s").web().await;
    clock.set_off_by(300);
    rig.env.extend(clock.env());
    let _worker = rig.set("REPORTQ_LEASE", "1h").set("REPORTQ_CONCURRENCY", 1).worker();
    until("an empty receive", async || rig.proxy().statuses(Call::Get).pop()).await;
    rig.running(&rig.probe(endless()).await, 1).await;
    a_backlog_is_left_alone(&rig, &web).await;
}

#[tokio::test]
async fn a_worker_that_reads_another_queue_causes_no_resend() {
    let Some(mut rig) = Rig::new(Stack::Azurite).await else { return };
    let web = rig.set("REPORTQ_LEASE", "1s").web().await;
    let worker = rig.set("REPORTQ_QUEUE", "another").worker();
    worker.logs("worker started").await;
    a_backlog_is_left_alone(&rig, &web).await;
}

#[tokio::test]
async fn jobs_go_on_when_the_clock_is_set_back() {
    let Some(clock) = Clock::new() else { return };
    let mut app = App::embedded().await;
    app.set("REPORTQ_LEASE", "2s").set("REPORTQ_RETRY_DELAY", "3s").set("REPORTQ_CONCURRENCY", 1);
    app.env.extend(clock.env());
    let (_web, mut worker) = (app.web().await, app.worker());
    let retries = app.probe(json!({ "fail_attempts": 1 })).await;
    let loses_its_worker = app.probe(json!({ "sleep_ms": 1500 })).await;
    app.job_in(&loses_its_worker, "running").await;
    worker.kill();
    let due = app.probe(json!({})).await;

    clock.set_off_by(-HOUR);
    let age = until("an age", async || app.get("/api/stats").await["oldest_due_seconds"].as_f64()).await;
    assert!(age < 60.0, "{age}");
    let _worker = app.worker();
    for id in [due, retries, loses_its_worker] {
        app.job_in(&id, "succeeded").await;
    }
}

#[tokio::test]
async fn jobs_go_on_when_the_clock_of_postgres_is_set_back() {
    let Some(app) = App::new(Stack::Postgres).await else { return };
    let _web = app.web().await;
    let due = app.probe(json!({})).await;
    // What a step back leaves behind: times that were written an hour later than it now is.
    app.postgres.as_ref().unwrap().psql(
        "BEGIN; SET search_path = reportq; UPDATE clock SET seen_at = seen_at + 3600000;
         UPDATE jobs SET due_at = due_at + 3600000, sent_at = sent_at + 3600000; COMMIT",
    );
    let _worker = app.worker();
    app.job_in(&due, "succeeded").await;
}

#[tokio::test]
async fn a_running_job_goes_on_when_a_laptop_wakes() {
    let Some(clock) = Clock::new() else { return };
    let mut app = App::embedded().await;
    app.env.extend(clock.env());
    let processes = [app.web().await, app.worker()];
    let id = app.probe(endless()).await;
    app.job_in(&id, "running").await;
    // Past its first renewal, after which the next is a third of a lease away.
    sleep(Duration::from_millis(500)).await;

    processes.iter().for_each(|process| process.signal("STOP"));
    clock.set_off_by(HOUR);
    processes.iter().for_each(|process| process.signal("CONT"));
    // By the time that this has run, the worker has received the other job's message again.
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
    sleep(Duration::from_secs(9)).await;
    let job = app.job_in(&id, "running").await;
    assert_eq!(job["attempts"].as_array().unwrap().len(), 1, "{job:#}");
}
