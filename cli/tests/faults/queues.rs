//! Named queues.

use futures::future::join_all;
use reportq_shared::job::{Action, State};
use reportq_testkit::{Stack, on_every_stack, until};
use serde_json::json;

use crate::rig::{Rig, count, endless, holds};

on_every_stack!(
    a_queue_has_its_own_slots_poison_queue_and_pause,
    a_worker_serves_only_the_queues_that_it_is_given,
    several_existing_queues_are_taken_over_at_once,
    the_jobs_of_a_queue_that_is_removed_move_to_their_kinds,
);

/// Probes go to `mail`, and every other kind to the default queue.
const MAIL: &str = "[queues.mail]\nslots = 2\n[kinds.probe]\nqueue = 'mail'\ntries = 1";

async fn a_queue_has_its_own_slots_poison_queue_and_pause(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    let mail = rig.queue("mail", "reports-mail").await;
    rig.configure(MAIL).set("REPORTQ_CONCURRENCY", 1);
    let (webs, _worker) = (rig.two_webs().await, rig.test_worker());

    // The default queue is full, and has a backlog.
    let gated = rig.gated().await;
    rig.running(&gated.id, 1).await;
    let behind = webs.submit(json!({ "kind": "echo" })).await;
    holds(&*rig.services.queues.default.work, 2).await;
    let poisoned = rig.ends(&webs.probe(json!({ "fail_attempts": 1 })).await, State::Failed).await;
    assert_eq!(poisoned.queue, "mail");
    holds(&*mail.poison, 1).await;
    holds(&*rig.services.queues.default.poison, 0).await;

    let long = join_all((0..3).map(|_| webs.probe(endless()))).await;
    let jobs = rig.jobs_where("full slots", |jobs| count(jobs, State::Running) >= 3).await;
    assert_eq!(jobs.iter().filter(|job| job.queue == "mail" && job.state == State::Running).count(), 2);

    rig.services.store.set_paused(Some("mail"), true, "a test").await.unwrap();
    rig.act(Action::Cancel, &long).await;
    rig.act(Action::Replay, std::slice::from_ref(&poisoned.id)).await;
    let held = webs.probe(json!({})).await;
    gated.open();
    rig.ends(&behind, State::Succeeded).await;
    holds(&*mail.poison, 0).await;
    for id in [&poisoned.id, &held] {
        assert_eq!(rig.job(id).await.state, State::Queued);
    }
    rig.services.store.set_paused(Some("mail"), false, "a test").await.unwrap();
    for id in [&poisoned.id, &held] {
        rig.ends(id, State::Succeeded).await;
    }
}

/// Or the scaler, which counts messages, would keep workers that have nothing to do.
#[tokio::test]
async fn a_paused_queue_on_azure_empties_into_the_outbox_and_runs_on_resume() {
    let Some(rig) = Rig::new(Stack::Scaled).await else { return };
    let webs = rig.two_webs().await;
    let mut ids = join_all((0..10).map(|_| webs.probe(json!({})))).await;
    ids.push(rig.send(r#"{"kind":"probe"}"#).await);
    holds(&*rig.services.queues.default.work, 11).await;
    assert_eq!(rig.post("/api/workers/pause").await, 204);

    let _worker = rig.worker();
    ids.push(webs.probe(json!({})).await);
    rig.drained().await;
    assert_eq!(count(&rig.jobs().await, State::Queued), 12);
    assert_eq!(rig.post("/api/workers/resume").await, 204);
    for id in &ids {
        rig.ran_once(id).await;
    }
}

async fn a_worker_serves_only_the_queues_that_it_is_given(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.configure(MAIL);
    let webs = rig.two_webs().await;
    let mut misspelt = rig.set("REPORTQ_QUEUES", "male").worker();
    assert!(!misspelt.ended().await.success());
    assert!(misspelt.log().contains("REPORTQ_QUEUES names \"male\", and the queues are: default, mail"));

    let other = webs.submit(json!({ "kind": "echo" })).await;
    holds(&*rig.services.queues.default.work, 1).await;
    rig.set("REPORTQ_QUEUES", "mail");
    let _for_mail = rig.test_worker();
    rig.ends(&webs.probe(json!({ "sleep_ms": 300 })).await, State::Succeeded).await;
    assert_eq!(rig.job(&other).await.state, State::Queued);
    rig.set("REPORTQ_QUEUES", "default");
    let _for_the_rest = rig.test_worker();
    rig.ran_once(&other).await;
}

async fn several_existing_queues_are_taken_over_at_once(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    let (orders, refunds) = (rig.queue("a", "orders").await, rig.queue("b", "refunds").await);
    let order = orders.work.send(r#"{"order":7}"#.into()).await.unwrap().receipt.message_id;
    let refund = refunds.work.send(r#"{"error":"No such order."}"#.into()).await.unwrap().receipt.message_id;

    rig.configure(
        "[queues.a]\nname = 'orders'\ndefault_kind = 'echo'\n[queues.b]\nname = 'refunds'\ndefault_kind = 'failing'",
    );
    let (_webs, _worker) = (rig.two_webs().await, rig.test_worker());
    let job = rig.ends(&order, State::Succeeded).await;
    assert_eq!((&*job.queue, job.result), ("a", Some(json!({ "order": 7 }))));
    assert_eq!(rig.ends(&refund, State::Failed).await.error.unwrap(), "No such order.");
    let copy = until("the poison copy", async || refunds.poison.peek().await.unwrap().pop()).await;
    assert_eq!((refunds.poison.name(), &*copy.text), ("refunds-poison", r#"{"error":"No such order."}"#));

    rig.act(Action::Replay, std::slice::from_ref(&refund)).await;
    let job = rig.ends(&refund, State::Failed).await;
    assert_eq!((&*job.queue, job.attempts.len(), job.error.as_deref()), ("b", 2, Some("No such order.")));
}

async fn the_jobs_of_a_queue_that_is_removed_move_to_their_kinds(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.configure(MAIL).set("REPORTQ_LEASE", "2s");
    let (mut webs, mut worker) = (rig.two_webs().await, rig.worker());
    let failed = rig.ends(&webs.probe(json!({ "fail_attempts": 1 })).await, State::Failed).await.id;
    let under_way = webs.probe(json!({ "sleep_ms": 1000 })).await;
    rig.running(&under_way, 1).await;
    worker.kill();
    let waiting = webs.probe(json!({})).await;
    webs.kill();

    rig.configure("");
    let (_webs, _worker) = (rig.two_webs().await, rig.worker());
    rig.act(Action::Replay, std::slice::from_ref(&failed)).await;
    for id in [waiting, under_way, failed] {
        assert_eq!(rig.ends(&id, State::Succeeded).await.queue, "default");
    }
}
