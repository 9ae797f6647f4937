//! PostgreSQL is up, and yet does not answer as it should.

use std::time::{Duration, Instant};

use futures::{StreamExt, future::join_all, stream};
use reportq_shared::{Time, job::State};
use reportq_testkit::{Stack, accepted, until};
use reqwest::Method;
use serde_json::{Value, json};

use crate::rig::Rig;

/// A job that only the leader's relay can send, since it is not due when it is accepted.
fn delayed_probe() -> Value {
    json!({ "kind": "probe", "run_at": Time::now() + Duration::from_secs(1) })
}

#[tokio::test]
async fn web_and_worker_recover_from_connections_that_go_silent() {
    let Some(mut rig) = Rig::new(Stack::Postgres).await else { return };
    let link = rig.link_to_database().unwrap();
    let (_web, _worker) = (rig.web().await, rig.worker());
    // So that every connection that they may have is open.
    join_all((0..50).map(async |_| rig.job_in(&rig.probe(json!({})).await, "succeeded").await)).await;

    link.silence_open_connections();
    let began = Instant::now();
    let submit = async || rig.submitting(delayed_probe()).send().await.ok()?.error_for_status().ok();
    let job: Value = until("web to accept a job", submit).await.json().await.unwrap();
    rig.job_in(job["id"].as_str().unwrap(), "succeeded").await;
    println!("a job had run {:?} after the connections went silent", began.elapsed());
}

#[tokio::test]
async fn a_slow_database_only_slows_the_relay() {
    let Some(mut rig) = Rig::new(Stack::Postgres).await else { return };
    let link = rig.link_to_database().unwrap();
    let (webs, _worker) = (rig.two_webs().await, rig.worker());
    rig.ran_once(&webs.probe(json!({})).await).await;

    link.delay(Duration::from_millis(800));
    let id = webs.submit(json!({ "kind": "probe", "run_at": Time::now() + Duration::from_secs(5) })).await;
    rig.ends(&id, State::Succeeded).await;
}

#[tokio::test]
async fn slow_searches_hold_up_neither_the_relay_nor_other_pages() {
    let Some(mut rig) = Rig::new(Stack::Postgres).await else { return };
    let link = rig.link_to_database().unwrap();
    let (web, _worker) = (rig.web().await, rig.worker());
    rig.job_in(&rig.probe(json!({})).await, "succeeded").await;

    link.withhold("needle");
    let search = async |_| _ = rig.request(Method::GET, "/api/jobs?q=needle").send().await;
    let meanwhile = async {
        rig.job_in(&accepted(rig.submitting(delayed_probe())).await, "succeeded").await;
        rig.get("/api/stats").await;
    };
    tokio::select! {
        () = stream::repeat(()).for_each_concurrent(32, search) => {}
        () = meanwhile => {}
    }
    assert!(!web.log().contains("wait in the outbox"), "{}", web.log());
}

#[tokio::test]
async fn submitting_draining_and_cancelling_at_once_never_deadlock() {
    let Some(mut rig) = Rig::new(Stack::Postgres).await else { return };
    rig.set("REPORTQ_CONCURRENCY", 64);
    let (_web, _workers, postgres) = (rig.web().await, [rig.worker(), rig.worker()], rig.postgres.as_ref().unwrap());
    // A pause at each row makes writes overlap that otherwise seldom would.
    postgres.psql(
        "SET search_path = reportq, public;
         CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.001); RETURN new; END';
         CREATE TRIGGER dawdle BEFORE UPDATE ON jobs FOR EACH ROW EXECUTE FUNCTION dawdle()",
    );
    for round in 0..20 {
        let probe = |number: u64| rig.probe(json!({ "sleep_ms": number % 2 * 150, "fail_attempts": number % 3 / 2 }));
        let ids = join_all((0..40).map(probe)).await;
        if round % 4 == 0 {
            let order = json!({ "action": "cancel", "jobs": { "ids": ids } });
            assert_eq!(rig.request(Method::POST, "/api/actions").json(&order).send().await.unwrap().status(), 200);
        }
    }
    let has_ended = |jobs: &Value| jobs["succeeded"].as_u64().unwrap() + jobs["cancelled"].as_u64().unwrap() == 800;
    until("every job to end", async || has_ended(&rig.get("/api/stats").await["jobs"]).then_some(())).await;
    assert!(!postgres.log().contains("deadlock"), "{}", postgres.log());
}
