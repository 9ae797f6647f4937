//! Faults that people have met with Azure queues and SQLite job stores. Each comment gives the symptom.

use std::time::Duration;

use futures::future::join_all;
use reportq_shared::{
    job::{Outcome::*, State},
    maintenance::poison::sync,
    message::MAX_JSON,
    queue::{MAX_TEXT, QueueError, Receipt},
    store::{Accepted, Counts, NewJob},
};
use reportq_testkit::{
    Stack, free_port, on_every_stack,
    proxy::{Call, Exchange, Fault},
    until,
};
use serde_json::json;

use crate::{
    rig::{Rig, SHORT_LEASE, holds, outcomes, read_all, receipt, take_all},
    vandal::Service,
};

on_every_stack!(
    a_job_that_outlasts_many_leases_runs_once,
    hiding_a_message_leaves_its_text_alone,
    plain_json_runs_and_other_text_is_poisoned_with_its_reason,
    a_job_that_kills_its_process_is_poisoned_and_its_neighbours_are_not,
    the_size_limit_is_met_before_a_job_is_made,
);
#[cfg(unix)]
on_every_stack!(a_job_that_is_stopped_again_and_again_is_never_poisoned);

const PROBE: &str = r#"{"kind":"probe"}"#;

fn template(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../deploy/{name}.bicep", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Waits until the proxy has been asked for `call` this many times, and returns the last.
async fn nth(rig: &Rig, call: Call, times: usize) -> Exchange {
    until(&format!("{call:?} number {times}"), async || rig.proxy().seen(call).into_iter().nth(times - 1)).await
}

async fn answered(rig: &Rig, call: Call, statuses: &[u16]) {
    until("the answers", async || (rig.proxy().statuses(call).len() >= statuses.len()).then_some(())).await;
    assert_eq!(rig.proxy().statuses(call), statuses);
}

fn never_expires(put: &Exchange) -> bool {
    put.answer.contains("<ExpirationTime>Fri, 31 Dec 9999")
}

/// A long job succeeds and then runs again.
async fn a_job_that_outlasts_many_leases_runs_once(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE);
    let _workers = [rig.worker(), rig.worker()];
    rig.ran_once(&rig.send(r#"{"kind":"probe","params":{"sleep_ms":9000}}"#).await).await;
    if let Some(proxy) = &rig.queue_proxy {
        assert!(proxy.statuses(Call::Update).len() >= 3);
        answered(&rig, Call::Delete, &[204]).await;
    }
}

/// Finished work is occasionally repeated.
#[tokio::test]
async fn a_renewal_in_flight_is_waited_for_before_the_delete() {
    let Some(rig) = Rig::new(Stack::Azurite).await else { return };
    rig.proxy().inject(Call::Update, Fault::HoldAnswer, 1);
    let (_web, _worker) = (rig.web().await, rig.test_worker());
    let gated = rig.gated().await;
    let renewal = nth(&rig, Call::Update, 1).await;
    gated.open();
    let job = rig.job(&gated.id).await;
    let saved = rig.services.files.result_path(job.seq, &job.id, 1, "attempt.txt");
    until("the job to end", async || rig.services.files.read(&saved).await.ok()).await;
    tokio::time::sleep(Duration::from_millis(300)).await;

    rig.proxy().heal();
    rig.ran_once(&gated.id).await;
    answered(&rig, Call::Delete, &[204]).await;
    assert_ne!(receipt(&nth(&rig, Call::Delete, 1).await.url), receipt(&renewal.url));
}

/// A late delete sometimes works and sometimes gives 404.
#[tokio::test]
async fn a_late_delete_is_harmless_whatever_it_is_answered() {
    let Some(mut rig) = Rig::new(Stack::Azurite).await else { return };
    // Its one slot is taken while it deletes, so the worker cannot be the second receiver itself.
    rig.set("REPORTQ_LEASE", SHORT_LEASE).set("REPORTQ_CONCURRENCY", 1);
    let (mut worker, queue, proxy) = (rig.worker(), &*rig.services.queues.default.work, rig.proxy());
    for status in [204, 400, 404] {
        let earlier = proxy.seen(Call::Delete).len();
        proxy.inject(Call::Delete, Fault::HoldRequest, 1);
        let id = rig.send(PROBE).await;
        nth(&rig, Call::Delete, earlier + 1).await;
        until("the lease to lapse", async || queue.peek().await.unwrap().pop()).await;
        match status {
            400 => _ = read_all(queue).await,
            404 => queue.delete(&take_all(queue).await[0].receipt).await.unwrap(),
            _ => {}
        }
        proxy.heal();
        assert_eq!(until("the answer", async || proxy.seen(Call::Delete)[earlier].status).await, status);
        rig.ran_once(&id).await;
    }
    assert_eq!(worker.status(), None);
    assert!(!worker.log().contains("cannot delete"), "{}", worker.log());
}

/// Deleting an existing message raises 404 and crashes the caller.
#[tokio::test]
async fn a_delete_whose_answer_is_lost_is_counted_and_passed_over() {
    let Some(mut rig) = Rig::new(Stack::Azurite).await else { return };
    let metrics = format!("127.0.0.1:{}", free_port());
    rig.set("REPORTQ_METRICS_LISTEN", &metrics);
    rig.proxy().inject(Call::Delete, Fault::DropAnswer, 1);
    rig.proxy().inject(Call::Delete, Fault::FailAfter(404, "MessageNotFound"), 1);
    let _worker = rig.worker();
    for _ in 0..3 {
        rig.ran_once(&rig.send(PROBE).await).await;
    }
    let page = rig.http.get(format!("http://{metrics}/metrics")).send().await.unwrap().text().await.unwrap();
    assert!(page.contains(r#"operation="delete",result="stale"} 1"#), "{page}");
}

/// One send yields several messages with the same content.
#[tokio::test]
async fn a_put_that_is_stored_but_answers_500_gives_one_result() {
    let Some(rig) = Rig::new(Stack::Azurite).await else { return };
    rig.proxy().inject(Call::Put, Fault::FailAfter(500, "OperationTimedOut"), 1);
    rig.proxy().inject(Call::Put, Fault::DropAnswer, 1);
    let _web = rig.web().await;
    let id = rig.submit("probe", json!({})).await;
    holds(&*rig.services.queues.default.work, 3).await;

    let _workers = [rig.worker(), rig.worker()];
    rig.ran_once(&id).await;
    assert_eq!(rig.jobs().await.len(), 1);
}

/// Changing the visibility also replaces the text.
async fn hiding_a_message_leaves_its_text_alone(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let queue = rig.services().await.queues.default.work;
    rig.send(PROBE).await;
    let renewed = queue.hide(&take_all(&*queue).await[0].receipt, Duration::from_secs(60)).await.unwrap();
    queue.hide(&renewed, Duration::ZERO).await.unwrap();

    assert_eq!(take_all(&*queue).await[0].text, PROBE);
    if let Some(proxy) = &rig.queue_proxy {
        assert_eq!(proxy.seen(Call::Update).iter().map(|update| update.request_bytes).collect::<Vec<_>>(), [0, 0]);
    }
}

/// A message is poisoned unrun, and the log blames the retry limit.
async fn plain_json_runs_and_other_text_is_poisoned_with_its_reason(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_CONCURRENCY", 8);
    let bad = [("<order id=\"7\"/> & é", "neither Base64 nor JSON"), ("/w==", "UTF-8"), ("e30=", "`kind`")];
    let plain = rig.send(PROBE).await;
    let poisoned = join_all(bad.map(|(text, _)| rig.send(text))).await;
    let base64 = rig.send("eyJraW5kIjoicHJvYmUifQ==").await;

    let _worker = rig.worker();
    for id in [plain, base64] {
        rig.ran_once(&id).await;
    }
    for (id, (_, reason)) in poisoned.iter().zip(bad) {
        let job = rig.ends(id, State::Failed).await;
        assert_eq!(outcomes(&job), [Failed]);
        assert!(job.error.as_ref().is_some_and(|error| error.contains(reason) && error.contains("Base64")), "{job:#?}");
    }
    rig.poison_holds(&bad.map(|(text, _)| text)).await;
}

/// Poison messages vanish after a week.
#[tokio::test]
async fn a_poison_message_never_expires() {
    let Some(rig) = Rig::new(Stack::Azurite).await else { return };
    let _worker = rig.worker();
    rig.let_expire("reports-poison", "gone before it is seen").await;
    let theirs = "<QueueMessage><MessageText>from another app</MessageText></QueueMessage>";
    assert_eq!(rig.on_azurite(reqwest::Method::POST, "reports-poison/messages", theirs).await, 201);
    assert_eq!(sync(&rig.services).await.unwrap().imported, 1);
    rig.send("no message at all").await;

    answered(&rig, Call::PoisonPut, &[201, 201]).await;
    assert!(rig.proxy().seen(Call::PoisonPut).iter().all(never_expires), "{:?}", rig.proxy().seen(Call::PoisonPut));
    rig.poison_holds(&["from another app", "no message at all"]).await;
}

/// Waiting work disappears with no signal.
#[tokio::test]
async fn a_job_outlives_a_message_that_expires() {
    let Some(rig) = Rig::new(Stack::Azurite).await else { return };
    let mut web = rig.web().await;
    let id = rig.submit("probe", json!({})).await;
    answered(&rig, Call::Put, &[201]).await;
    assert!(never_expires(&nth(&rig, Call::Put, 1).await));

    // A tool puts the message back with a time to live.
    web.kill();
    rig.clear_queue().await;
    rig.let_expire("reports", &rig.text_of(&id).await).await;
    let (_web, _worker) = (rig.web().await, rig.worker());
    rig.ran_once(&id).await;
}

/// A job that takes the host down is retried endlessly.
async fn a_job_that_kills_its_process_is_poisoned_and_its_neighbours_are_not(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_LEASE", "2s").set("REPORTQ_MAX_ATTEMPTS", 3).set("REPORTQ_CONCURRENCY", 4);
    let killer = r#"{"id":"killer","kind":"harmful","params":"end_the_process"}"#;
    let slow = r#"{"kind":"probe","params":{"sleep_ms":700}}"#;
    let neighbours = [rig.send(slow).await, rig.send(slow).await];
    rig.send(killer).await;

    let mut worker = rig.test_worker();
    until("every job to finish", async || {
        if worker.status().is_some() {
            worker = rig.test_worker();
        }
        (rig.jobs().await.iter().filter(|job| job.state.is_finished()).count() == 3).then_some(())
    })
    .await;
    assert_eq!(outcomes(&rig.ends("killer", State::Failed).await), [Lost; 3]);
    for id in &neighbours {
        assert_eq!(outcomes(&rig.ends(id, State::Succeeded).await)[0], Lost);
    }
    rig.poison_holds(&[killer]).await;
    rig.drained().await;
}

/// Healthy jobs land in the poison queue on scale-in.
#[cfg(unix)]
async fn a_job_that_is_stopped_again_and_again_is_never_poisoned(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    // With this lease, the job runs again only if its worker gives the message back.
    rig.set("REPORTQ_MAX_ATTEMPTS", 2).set("REPORTQ_STOP_GRACE", "100ms").set("REPORTQ_LEASE", "1h");
    let id = rig.send(r#"{"kind":"probe","params":{"sleep_ms":4000,"fail_attempts":4}}"#).await;
    for attempt in 1..=3 {
        let mut worker = rig.worker();
        rig.running(&id, attempt).await;
        worker.signal("TERM");
        assert_eq!(worker.ended().await.code(), Some(0));
    }
    // Both of its tries are left.
    let _worker = rig.worker();
    let job = rig.ends(&id, State::Succeeded).await;
    assert_eq!(outcomes(&job), [Interrupted, Interrupted, Interrupted, Failed, Succeeded]);
}

/// Enqueueing fails with 413 in production.
async fn the_size_limit_is_met_before_a_job_is_made(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let job = |length| NewJob { kind: "echo".into(), params: json!("x".repeat(length)), ..NewJob::default() };
    let refused_size = async |length| match rig.services.store.accept(job(length)).await.unwrap() {
        Accepted::TooLarge(size) => size.0,
        accepted => panic!("{accepted:?}"),
    };
    let longest = MAX_JSON - (refused_size(MAX_JSON).await - MAX_JSON);
    assert_eq!(refused_size(longest + 1).await, 49_153);
    assert!(rig.jobs().await.is_empty());

    let id = rig.accept(job(longest)).await;
    assert_eq!(rig.text_of(&id).await.len(), MAX_TEXT);
    let (_web, _worker) = (rig.web().await, rig.test_worker());
    rig.ran_once(&id).await;
    assert!(matches!(rig.services.queues.default.work.send("x".repeat(MAX_TEXT + 1)).await, Err(QueueError::TooLarge)));
}

/// The count says 1 for hours while nothing can be read.
#[tokio::test]
async fn a_count_of_expired_messages_misleads_nothing() {
    let Some(rig) = Rig::new(Stack::Azurite).await else { return };
    let _web = rig.web().await;
    tokio::join!(rig.let_expire("reports", PROBE), rig.let_expire("reports-poison", PROBE));
    for queue in [&rig.services.queues.default.work, &rig.services.queues.default.poison] {
        assert_eq!(queue.depth().await.unwrap(), 1);
    }
    assert_eq!(rig.get("/api/stats").await["jobs"], json!(Counts::default()));
    assert_eq!(sync(&rig.services).await.unwrap().imported, 0);
}

/// With the documented roles, jobs succeed but a failed one raises an authorisation error.
#[tokio::test]
async fn a_role_that_may_not_update_is_named_and_the_worker_stays_up() {
    let Some(mut rig) = Rig::new(Stack::Azurite).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE);
    rig.proxy().inject(Call::Update, Fault::Refuse(403, "AuthorizationPermissionMismatch"), usize::MAX);
    let worker = rig.worker();
    let id = rig.send(r#"{"kind":"probe","params":{"fail_attempts":1}}"#).await;

    worker.logs("refused access: cannot update a message").await;
    assert_eq!(outcomes(&rig.ends(&id, State::Succeeded).await), [Failed, Succeeded]);
    rig.drained().await;
}

#[test]
fn the_template_grants_a_role_that_may_update() {
    let storage = template("storage");
    assert!(storage.contains("queueContributor = '974c5e8b-45b9-4653-ba55-5f855dd0fb88'"));
    assert!(storage.contains("{ queue: queue, principal: workerPrincipal, role: queueContributor }"));
}

/// The only worker is removed mid-job, every time.
#[test]
fn the_scaler_counts_hidden_messages_too() {
    assert!(template("main").lines().any(|line| line.trim().starts_with("queueLengthStrategy: 'all'")));
}

/// Every emulator call fails after an SDK upgrade.
#[tokio::test]
async fn the_api_version_is_one_that_stock_azurite_accepts() {
    let Some(rig) = Rig::new(Stack::Azurite).await else { return };
    let url =
        format!("http://127.0.0.1:{}/devstoreaccount1/reports/messages", rig.azurite.as_ref().unwrap().queue_port);
    let too_new = rig.http.get(url).header("x-ms-version", "2026-04-06").send().await.unwrap();
    assert!(too_new.text().await.unwrap().contains("InvalidHeaderValue"), "the emulator's check is off");

    let (_web, _worker) = (rig.web().await, rig.worker());
    rig.ran_once(&rig.submit("probe", json!({})).await).await;
    for call in [Call::Put, Call::Get, Call::Delete] {
        assert_eq!(nth(&rig, call, 1).await.version, "2025-11-05");
    }
}

/// The new Rust SDK cannot reach a default Azurite.
#[tokio::test]
async fn an_account_key_signs_every_operation_and_any_receipt() {
    let Some(rig) = Rig::new(Stack::Azurite).await else { return };
    let queue = rig.services().await.queues.default.work;
    let sent = queue.send(PROBE.into()).await.unwrap();
    assert_eq!((queue.depth().await.unwrap(), queue.peek().await.unwrap().len()), (1, 1));
    assert!(queue.neighbours().await.unwrap().contains(&("reports".into(), 1)));

    // A wrong signature would be answered 403, before the receipt is looked at.
    let odd = Receipt { token: "Ag+AA/b==".into(), ..sent.receipt };
    rig.proxy().inject(Call::Delete, Fault::StaleAsNotFound, 1);
    assert!(matches!(queue.hide(&odd, Duration::ZERO).await, Err(QueueError::Stale)));
    assert!(matches!(queue.delete(&odd).await, Err(QueueError::Stale)));
    for (call, status) in [(Call::Update, 400), (Call::Delete, 404)] {
        let exchange = nth(&rig, call, 1).await;
        assert_eq!((receipt(&exchange.url), exchange.status), (odd.token.clone(), Some(status)));
    }

    let hidden = queue.hide(&take_all(&*queue).await[0].receipt, Duration::ZERO).await.unwrap();
    queue.delete(&hidden).await.unwrap();
    rig.drained().await;
}

/// SQLite reports a locked database despite WAL, and a worker dies.
#[tokio::test]
async fn a_busy_sqlite_is_waited_for_and_fails_no_job() {
    let mut rig = Rig::new(Stack::Embedded).await.unwrap();
    rig.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_CONCURRENCY", 8);
    let (_web, mut workers) = (rig.web().await, [rig.test_worker(), rig.test_worker(), rig.test_worker()]);
    for id in join_all((0..300).map(|_| rig.submit("probe", json!({})))).await {
        rig.ran_once(&id).await;
    }
    assert!(!workers.iter().any(|worker| worker.log().contains("locked")));

    // A lock that outlasts the busy time-out.
    let gated = rig.gated().await;
    rig.running(&gated.id, 1).await;
    let lock = rig.take_down(Service::Database).await;
    gated.open();
    let refused = || workers.iter().any(|worker| worker.log().contains("cannot record the outcome yet"));
    until("a write to be refused", async || refused().then_some(())).await;
    rig.bring_back(lock).await;
    rig.ran_once(&gated.id).await;
    assert!(workers.iter_mut().all(|worker| worker.status().is_none()));
}
