//! What a kind declares, and what a running job can do.

use std::time::Duration;

use reportq_shared::job::{Action, Job, Outcome::*, State, WaitsFor};
use reportq_testkit::{Stack, on_every_stack, until};
use serde_json::json;

use crate::{
    kinds::SENDER,
    rig::{Rig, SHORT_LEASE, outcomes},
};

on_every_stack!(
    a_kind_declares_its_policy_and_the_file_overrides_it,
    a_job_defers_itself_at_no_charge_and_holds_no_slot,
    children_are_submitted_once_though_their_parent_dies,
);

fn logs(job: &Job) -> Vec<&str> {
    job.attempts.iter().map(|attempt| attempt.log.trim_end()).collect()
}

async fn a_kind_declares_its_policy_and_the_file_overrides_it(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set(SENDER, "us@example.com").set("REPORTQ_MAX_ATTEMPTS", 9).set("REPORTQ_LEASE", SHORT_LEASE);
    let mail = |params| json!({ "kind": "mail", "params": params });
    let (mut webs, worker) = (rig.two_webs().await, rig.test_worker());
    let sent = rig.ends(&webs.submit(mail(json!({}))).await, State::Succeeded).await;
    assert_eq!((&*sent.queue, logs(&sent)), ("mail", vec!["try 1"]));
    assert_eq!(sent.result, Some(json!({ "from": "us@example.com" })));
    let bounced = rig.ends(&webs.submit(mail(json!({ "bounces": true }))).await, State::Failed).await;
    assert_eq!(logs(&bounced), ["try 1", "try 2"]);
    let other = rig.ends(&webs.submit(json!({ "kind": "echo" })).await, State::Succeeded).await;
    webs.kill();
    drop(worker);

    rig.configure("[kinds.mail]\nqueue = 'default'\ntries = 3\ntimeout = '300ms'\nkeep = '1s'");
    let (webs, _worker) = (rig.two_webs().await, rig.test_worker());
    rig.act(Action::Replay, std::slice::from_ref(&bounced.id)).await;
    assert_eq!(logs(&rig.ends(&bounced.id, State::Failed).await), ["try 1", "try 2", "try 1", "try 2", "try 3"]);
    let hung = rig.ends(&webs.submit(mail(json!({ "hangs": true }))).await, State::Failed).await;
    assert_eq!((&*hung.queue, outcomes(&hung)), ("default", vec![Failed; 3]));
    assert!(hung.error.unwrap().contains("timed out after 300ms"));
    let has_expired = async || rig.services.store.job(&sent.id).await.unwrap().is_none();
    until("the mail to expire", async || has_expired().await.then_some(())).await;
    rig.job(&other.id).await;
}

#[tokio::test]
async fn a_start_up_step_that_fails_stops_only_a_worker_that_serves_its_kind() {
    let mut rig = Rig::new(Stack::Embedded).await.unwrap();
    rig.set(SENDER, "nobody");
    let webs = rig.two_webs().await;
    let (mail, other) = (webs.submit(json!({ "kind": "mail" })).await, webs.probe(json!({})).await);
    let mut worker = rig.test_worker();
    assert!(!worker.ended().await.success());
    assert!(worker.log().contains("the kind mail cannot start: MAIL_SENDER is no address"), "{}", worker.log());

    rig.set("REPORTQ_QUEUES", "default");
    let _worker = rig.test_worker();
    rig.ran_once(&other).await;
    assert_eq!(rig.job(&mail).await.attempts.len(), 0);
}

async fn a_job_defers_itself_at_no_charge_and_holds_no_slot(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_CONCURRENCY", 1).set("REPORTQ_MAX_ATTEMPTS", 2);
    let (webs, _worker) = (rig.two_webs().await, rig.worker());
    let for_an_hour = webs.probe(json!({ "later_ms": 3_600_000 })).await;
    let waiting = rig.job_where(&for_an_hour, "to defer itself", |job| outcomes(job) == [Deferred]).await;
    assert!(waiting.run_at.unwrap().since(waiting.attempts[0].started_at) >= Duration::from_hours(1));
    assert_eq!((waiting.state, waiting.error), (State::Queued, None));

    let job = rig.ends(&webs.probe(json!({ "later_ms": 1500, "fail_attempts": 1 })).await, State::Succeeded).await;
    assert_eq!(outcomes(&job), [Deferred, Failed, Succeeded]);
    assert!(job.attempts[1].started_at.since(job.attempts[0].started_at) >= Duration::from_millis(1500));
}

async fn children_are_submitted_once_though_their_parent_dies(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    // With one slot, the children can only run while their parent holds none.
    rig.set("REPORTQ_CONCURRENCY", 1).set("REPORTQ_LEASE", SHORT_LEASE);
    rig.configure("[queues.slow]\n[kinds.echo]\nqueue = 'slow'").set("REPORTQ_QUEUES", "default");
    let (_webs, mut worker) = (rig.two_webs().await, rig.test_worker());
    let parent = rig.gated_as("parent").await;
    rig.job_where(&parent.id, "to show its log", |job| logs(job) == ["submitted"]).await;
    worker.kill();
    parent.open();

    let _worker = rig.test_worker();
    rig.job_where(&parent.id, "to wait for its children", |job| job.waits_for == Some(WaitsFor::Children)).await;
    rig.drained().await;
    rig.set("REPORTQ_QUEUES", "slow");
    let _for_the_last_child = rig.test_worker();
    let job = rig.ends(&parent.id, State::Succeeded).await;
    assert_eq!((outcomes(&job), logs(&job)), (vec![Lost, Deferred, Succeeded], vec!["submitted"; 3]));
    assert_eq!(job.result, Some(json!([["succeeded", "hello", null], ["failed", null, "On purpose."]])));
    let jobs = rig.jobs().await;
    let children = jobs.iter().filter(|child| child.parent.as_ref() == Some(&parent.id));
    assert_eq!((jobs.len(), children.map(|child| child.attempts.len()).collect::<Vec<_>>()), (3, vec![1, 1]));
}

#[tokio::test]
async fn a_parent_may_have_thousands_of_children_within_a_limit_that_it_shares() {
    let Some(mut rig) = Rig::new(Stack::Postgres).await else { return };
    rig.configure("[kinds.probe]\nat_once = 500").set("REPORTQ_CONCURRENCY", 256);
    let (_web, _worker) = (rig.web().await, rig.worker());
    let job = rig.ends(&rig.probe(json!({ "children": 3000 })).await, State::Succeeded).await;
    assert_eq!(outcomes(&job), [Deferred, Succeeded]);
    assert_eq!(rig.get("/api/stats").await["jobs"]["succeeded"], 3001);
}
