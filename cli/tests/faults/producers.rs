//! Messages that other programs send.

use std::time::Duration;

use reportq_shared::{
    Time,
    job::{Action, Outcome::*, State},
};
use reportq_testkit::{
    Stack, on_every_stack,
    proxy::{Call, Fault},
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::rig::{Rig, SHORT_LEASE, count, holds, outcomes, take_all};

on_every_stack!(
    another_apps_own_kind_and_id_are_only_params,
    a_repeated_id_with_other_content_is_poisoned,
    a_message_with_run_at_waits,
);

async fn another_apps_own_kind_and_id_are_only_params(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_DEFAULT_KIND", "echo");
    let (_webs, _worker) = (rig.two_webs().await, rig.test_worker());
    let events = ["placed", "paid", "shipped"].map(|kind| json!({ "kind": kind, "id": "order-7" }));
    for event in &events {
        rig.send(&event.to_string()).await;
    }
    rig.drained().await;
    let results: Vec<Value> = rig.jobs().await.into_iter().map(|job| job.result.unwrap_or_default()).collect();
    assert_eq!(results.len(), 3);
    assert!(events.iter().all(|event| results.contains(event)), "{results:?}");
}

async fn a_repeated_id_with_other_content_is_poisoned(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_CONCURRENCY", 8);
    let _web = rig.web().await;
    let text = |sleep_ms: u64| json!({ "id": "same", "kind": "probe", "params": { "sleep_ms": sleep_ms } }).to_string();
    // They arrive in one receive, each with a true duplicate.
    for sleep_ms in [1, 2, 3, 1, 2, 3] {
        rig.send(&text(sleep_ms)).await;
    }
    let _worker = rig.worker();
    let first = rig.ends("same", State::Succeeded).await.params["sleep_ms"].as_u64().unwrap();
    rig.drained().await;
    let jobs = rig.jobs().await;
    assert_eq!((jobs.len(), count(&jobs, State::Failed)), (3, 2), "{jobs:#?}");
    assert!(jobs.iter().filter_map(|job| job.error.as_ref()).all(|error| error.contains("already names a job")));

    // The id stays taken after its job is deleted.
    rig.act(Action::Delete, &["same".into()]).await;
    rig.send(&text(first)).await;
    rig.send(&text(4)).await;
    rig.drained().await;
    rig.poison_holds(&(1..=4).filter(|other| *other != first).map(text).collect::<Vec<_>>()).await;
}

#[tokio::test]
async fn a_duplicate_is_known_whatever_numbers_it_holds() {
    let rig = Rig::new(Stack::Embedded).await.unwrap();
    let _worker = rig.test_worker();
    // Some of these change in their last bit each time that they are read and written.
    let mut rng = fastrand::Rng::with_seed(1);
    let numbers: Vec<f64> = (0..500).map(|_| rng.f64() * 1e-12).collect();
    let text = json!({ "id": "numbers", "kind": "echo", "params": numbers }).to_string();
    for _ in 0..2 {
        rig.send(&text).await;
        rig.ran_once("numbers").await;
    }
    assert_eq!(rig.jobs().await.len(), 1);
}

async fn a_message_with_run_at_waits(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let (_web, _worker) = (rig.web().await, rig.worker());
    let (soon, far) = (Time::now() + Duration::from_secs(2), Time::now() + Duration::from_hours(30 * 24));
    let send = async |time: Time| rig.send(&json!({ "kind": "probe", "run_at": time }).to_string()).await;
    let (distant, near) = (send(far).await, send(soon).await);

    assert!(rig.ends(&near, State::Succeeded).await.attempts[0].started_at >= soon);
    let job = rig.job(&distant).await;
    assert_eq!((job.state, job.run_at, job.attempts.len()), (State::Queued, Some(far), 0));
}

#[tokio::test]
async fn a_job_without_an_id_that_was_moved_back_stays_deleted() {
    let Some(mut rig) = Rig::new(Stack::Azurite).await else { return };
    rig.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_LEASE", SHORT_LEASE);
    let (_web, _worker, poison) = (rig.web().await, rig.worker(), &*rig.services.queues.default.poison);
    let text = r#"{"kind":"probe","params":{"fail_attempts":2}}"#;
    let id = rig.send(text).await;
    rig.poison_holds(&[text]).await;
    rig.drained().await;

    // The message that is moved back outlives its job.
    rig.proxy().inject(Call::Delete, Fault::Refuse(503, "ServerBusy"), usize::MAX);
    poison.delete(&take_all(poison).await[0].receipt).await.unwrap();
    rig.send(text).await;
    rig.job_where(&id, "to fail again", |job| outcomes(job) == [Failed, Failed]).await;
    assert_eq!(rig.request(Method::DELETE, &format!("/api/jobs/{id}")).send().await.unwrap().status(), 204);
    rig.proxy().heal();

    rig.drained().await;
    assert_eq!(rig.jobs().await.len(), 0);
    holds(poison, 0).await;
}
