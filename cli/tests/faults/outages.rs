//! A service is down, or the queue loses its messages.

use std::time::Duration;

use futures::future::join_all;
use reportq_shared::{
    job::{Job, Outcome::*, State},
    maintenance::sweep,
};
use reportq_testkit::{
    Stack, TABLE, form, on_every_stack,
    proxy::{Call, Fault},
    until,
};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::{
    rig::{Rig, SHORT_LEASE, holds, outcomes, receipt, take_all},
    vandal::Service,
};

on_every_stack!(
    with_the_queue_down_web_accepts_and_the_jobs_run_later,
    with_the_database_down_web_refuses_and_nothing_is_poisoned,
    with_the_file_store_down_web_refuses_and_nothing_is_poisoned,
    a_cleared_queue_loses_nothing,
    a_vanished_message_is_noticed_in_a_queue_that_is_never_empty,
);

async fn is_told_to_come_back(request: RequestBuilder) {
    let response = request.timeout(Duration::from_secs(60)).send().await.unwrap();
    assert_eq!(response.status(), 503);
    assert!(response.headers().contains_key("retry-after"));
}

/// The job succeeded, and the outage cost it no attempt.
async fn is_unharmed(rig: &Rig, id: &str) {
    let job = rig.ends(id, State::Succeeded).await;
    assert!(outcomes(&job).iter().all(|outcome| matches!(outcome, Interrupted | Succeeded)), "{job:#?}");
}

async fn with_the_queue_down_web_accepts_and_the_jobs_run_later(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let (mut web, worker) = (rig.web().await, rig.worker());
    worker.logs("worker started").await;
    let outage = rig.take_down(Service::Queue).await;
    let mut ids = vec![rig.probe(json!({})).await, rig.upload().await];
    web.logs("wait in the outbox").await;

    // The debt outlives web. A web can also start while Azure's queue is down.
    web.kill();
    if stack != Stack::Embedded {
        let _web = rig.web().await;
        ids.push(rig.probe(json!({})).await);
    }
    rig.bring_back(outage).await;
    let web = rig.web().await;
    for id in &ids {
        rig.ends(id, State::Succeeded).await;
    }
    assert!(!web.log().contains("vanished"));
}

async fn with_the_database_down_web_refuses_and_nothing_is_poisoned(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_LEASE", SHORT_LEASE).set("REPORTQ_CONCURRENCY", 4);
    let (_web, mut worker) = (rig.web().await, rig.test_worker());
    let (ends_meanwhile, outlasts) = (rig.gated().await, rig.gated().await);
    for gated in [&ends_meanwhile, &outlasts] {
        rig.running(&gated.id, 1).await;
    }

    let outage = rig.take_down(Service::Database).await;
    ends_meanwhile.open();
    let arrives_meanwhile = rig.send(r#"{"kind":"probe"}"#).await;
    tokio::join!(
        is_told_to_come_back(rig.submitting(json!({ "kind": "probe" }))),
        is_told_to_come_back(rig.uploading(form(TABLE)))
    );
    worker.logs("not receiving").await;
    rig.bring_back(outage).await;

    outlasts.open();
    for id in [&ends_meanwhile.id, &outlasts.id, &arrives_meanwhile] {
        is_unharmed(&rig, id).await;
    }
    rig.drained().await;
    assert_eq!(rig.jobs().await.len(), 3, "a refused submit made a job");
    assert_eq!(worker.status(), None);
}

async fn with_the_file_store_down_web_refuses_and_nothing_is_poisoned(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_MAX_ATTEMPTS", 1);
    let _web = rig.web().await;
    let reads = rig.upload().await;
    rig.services.store.set_paused(None, true, "a test").await.unwrap();
    let worker = rig.test_worker();
    worker.logs("worker started").await;
    let is_interrupted = |job: &Job| outcomes(job).contains(&Interrupted);

    let outage = rig.take_down(Service::Files).await;
    rig.services.store.set_paused(None, false, "a test").await.unwrap();
    is_told_to_come_back(rig.uploading(form(TABLE))).await;
    rig.job_where(&reads, "to be interrupted", is_interrupted).await;
    worker.logs("not receiving").await;
    rig.bring_back(outage).await;
    is_unharmed(&rig, &reads).await;

    let writes = rig.gated().await;
    rig.running(&writes.id, 1).await;
    let outage = rig.take_down(Service::Files).await;
    writes.open();
    rig.job_where(&writes.id, "to be interrupted", is_interrupted).await;
    rig.bring_back(outage).await;
    is_unharmed(&rig, &writes.id).await;
    assert_eq!(rig.jobs().await.len(), 2, "a refused upload made a job");
}

/// A limit of 0 on the size of files fails every write, those to the log included, as a full disk does.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn with_the_disk_full_web_refuses_and_nothing_is_poisoned() {
    use reportq_testkit::{Process, tools};

    let Some(prlimit) = tools::program(&["prlimit"]) else { return };
    let mut rig = Rig::new(Stack::Embedded).await.unwrap();
    rig.set("REPORTQ_MAX_ATTEMPTS", 1);
    let start = |role| {
        let script = r#"trap "" XFSZ; exec "$0" "$1""#;
        Process::start(rig.program("sh").args(["-c", script]).arg(tools::binaries().join("reportq")).arg(role))
    };
    let mut processes = [start("web"), start("worker")];
    processes[0].listening_on(rig.port).await;
    let limit = |processes: &[Process], size: &str| {
        for process in processes {
            let flags = [format!("--pid={}", process.id()), format!("--fsize={size}:")];
            assert!(std::process::Command::new(&prlimit).args(flags).status().unwrap().success());
        }
    };
    let under_way = rig.probe(json!({ "sleep_ms": 2000 })).await;
    rig.running(&under_way, 1).await;

    limit(&processes, "0");
    let waiting = rig.send(r#"{"kind":"probe"}"#).await;
    is_told_to_come_back(rig.submitting(json!({ "kind": "probe" }))).await;
    is_told_to_come_back(rig.uploading(form(TABLE))).await;
    tokio::time::sleep(Duration::from_secs(3)).await;
    limit(&processes, "unlimited");

    for id in [under_way, waiting, rig.upload().await] {
        is_unharmed(&rig, &id).await;
    }
    assert_eq!(rig.jobs().await.len(), 3, "a refused submit made a job");
    assert_eq!(processes.each_mut().map(Process::status), [None, None]);
}

async fn a_cleared_queue_loses_nothing(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE).set("REPORTQ_CONCURRENCY", 1);
    let (_web, mut worker) = (rig.web().await, rig.test_worker());
    let under_way = rig.gated().await;
    rig.running(&under_way.id, 1).await;
    worker.kill();
    let waiting = join_all((0..10).map(|_| rig.submit("probe", json!({})))).await;
    holds(&*rig.services.queues.default.work, 11).await;

    rig.clear_queue().await;
    until("messages, with no worker there", async || rig.services.queues.default.work.peek().await.unwrap().pop())
        .await;
    under_way.open();
    let _worker = rig.test_worker();
    assert_eq!(outcomes(&rig.ends(&under_way.id, State::Succeeded).await), [Lost, Succeeded]);
    for id in &waiting {
        rig.ran_once(id).await;
    }
}

async fn a_vanished_message_is_noticed_in_a_queue_that_is_never_empty(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE);
    let (_web, queue) = (rig.web().await, &*rig.services.queues.default.work);
    let vanishes = rig.submit("probe", json!({})).await;
    holds(queue, 1).await;
    // Age is no evidence: behind a backlog, or with no worker, every job is old.
    tokio::time::sleep(Duration::from_millis(1500)).await;
    assert_eq!(sweep::once(&rig.services, Duration::ZERO).await.unwrap(), 0);

    take_all(queue).await;
    let _worker = rig.worker();
    assert_eq!(outcomes(&rig.ends(&vanishes, State::Succeeded).await), [Succeeded]);
}

#[tokio::test]
async fn a_deleted_queue_loses_nothing() {
    let Some(mut rig) = Rig::new(Stack::Azurite).await else { return };
    rig.set("REPORTQ_MAX_ATTEMPTS", 1);
    let _web = rig.web().await;
    let (good, bad) = (rig.submit("probe", json!({})).await, rig.submit("probe", json!({ "fail_attempts": 1 })).await);
    holds(&*rig.services.queues.default.work, 2).await;

    for queue in ["reports", "reports-poison"] {
        assert_eq!(rig.on_azurite(Method::DELETE, queue, "").await, 204);
    }
    let _worker = rig.worker();
    rig.ran_once(&good).await;
    rig.poison_holds(&[rig.text_of(&bad).await]).await;
}

#[tokio::test]
async fn a_renewal_delayed_past_the_lease_does_not_run_the_job_again() {
    let Some(mut rig) = Rig::new(Stack::Azurite).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE);
    rig.proxy().inject(Call::Update, Fault::HoldRequest, usize::MAX);
    let (_web, _worker) = (rig.web().await, rig.test_worker());
    let gated = rig.gated().await;
    until("the message to be handed out again", async || {
        let receipts: Vec<_> = rig.proxy().seen(Call::Update).into_iter().map(|update| receipt(&update.url)).collect();
        receipts.iter().any(|receipt| *receipt != receipts[0]).then_some(())
    })
    .await;

    rig.proxy().heal();
    gated.open();
    rig.ran_once(&gated.id).await;
}
