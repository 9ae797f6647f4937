//! Cancelling, delaying, and messages from other producers.

use std::time::Duration;

use reportq_shared::{
    Time,
    job::{Action, Outcome::*, State},
    store::NewJob,
};
use reportq_testkit::{Stack, on_every_stack};
use serde_json::json;

use crate::rig::{Rig, SHORT_LEASE, holds, outcomes};

on_every_stack!(
    a_cancel_stops_a_job_and_frees_its_slot,
    run_at_delays_a_job_by_any_length,
    a_default_kind_takes_over_another_apps_queue,
    an_unknown_kind_or_version_waits_for_a_newer_worker,
);

async fn a_cancel_stops_a_job_and_frees_its_slot(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    // No renewal falls due in this test, so the worker has to hear of the cancel.
    rig.set("REPORTQ_CONCURRENCY", 1).set("REPORTQ_LEASE", "1h");
    let (_web, _worker) = (rig.web().await, rig.test_worker());
    let running = rig.gated().await.id;
    rig.running(&running, 1).await;
    let (queued, next) = (rig.probe(json!({})).await, rig.probe(json!({})).await);
    holds(&*rig.services.queues.default.work, 3).await;

    for id in [&queued, &running] {
        assert_eq!(rig.post(&format!("/api/jobs/{id}/cancel")).await / 100, 2);
    }
    rig.ran_once(&next).await;
    let cancelled = rig.ends(&running, State::Cancelled).await;
    assert_eq!(outcomes(&cancelled), [Cancelled]);
    assert_eq!(outcomes(&rig.ends(&queued, State::Cancelled).await), []);
    let waited = rig.job(&next).await.attempts[0].started_at.since(cancelled.finished_at.unwrap());
    println!("the slot was in use again {waited:?} after the cancel");
}

async fn run_at_delays_a_job_by_any_length(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let (_web, _worker) = (rig.web().await, rig.worker());
    let (soon, far) = (Time::now() + Duration::from_secs(2), Time::now() + Duration::from_hours(30 * 24));
    let probe_at = |time| NewJob { kind: "probe".into(), params: json!({}), run_at: Some(time), ..NewJob::default() };
    let (distant, near) = (rig.accept(probe_at(far)).await, rig.accept(probe_at(soon)).await);

    rig.ran_once(&near).await;
    assert!(rig.job(&near).await.attempts[0].started_at >= soon);

    // Not even a message for it makes a job run early.
    rig.send(&rig.text_of(&distant).await).await;
    rig.ends(&rig.send(r#"{"kind":"probe"}"#).await, State::Succeeded).await;
    let job = rig.job(&distant).await;
    assert_eq!((job.state, job.run_at, job.attempts.len()), (State::Queued, Some(far), 0));
}

async fn a_default_kind_takes_over_another_apps_queue(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_DEFAULT_KIND", "echo");
    let _worker = rig.test_worker();
    for (text, result) in [
        ("eyJvcmRlciI6N30=", json!({ "order": 7 })),
        ("b3JkZXIgNw==", json!("order 7")),
        (r#"{"kind":"probe"}"#, json!({ "attempt": 1 })),
    ] {
        assert_eq!(rig.ends(&rig.send(text).await, State::Succeeded).await.result, Some(result));
    }
}

async fn an_unknown_kind_or_version_waits_for_a_newer_worker(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_MAX_ATTEMPTS", 2).set("REPORTQ_LEASE", SHORT_LEASE);
    let (_web, mut old) = (rig.web().await, rig.worker());
    let texts = [r#"{"kind":"echo","params":1}"#, r#"{"v":2,"kind":"probe"}"#];
    let ids = [rig.send(texts[0]).await, rig.send(texts[1]).await];
    for (id, reason) in ids.iter().zip(["Unknown job kind", "version 2"]) {
        let job = rig.ends(id, State::Failed).await;
        assert_eq!(outcomes(&job), [Failed, Failed]);
        assert!(job.error.unwrap().contains(reason));
    }
    rig.poison_holds(&texts).await;

    old.kill();
    let _new = rig.test_worker();
    rig.act(Action::Replay, &ids[..1]).await;
    assert_eq!(rig.ends(&ids[0], State::Succeeded).await.result, Some(json!(1)));
}
