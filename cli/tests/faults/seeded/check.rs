//! What must hold once the faults stop, as the HTTP API and the queues show it.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use reportq_shared::{
    Time, digest,
    job::{Job, Outcome, State},
    message,
    queue::{Queue, QueuePair},
    store::{Counts, Page},
};
use reportq_testkit::{on_sqlite, until};
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    fleet::{REPORTS_AT_ONCE, last_tick},
    load::{Ledger, Order, Upload},
};
use crate::{
    limits::most_at_once,
    rig::{Rig, holds, outcomes, read_all},
};

/// Jobs are stuck when no fewer are unfinished after this long.
const STUCK: Duration = Duration::from_secs(45);

const NOTICE: &str = "reportq-webhook";

/// `parked` messages on each of `queues` are the test's own. Returns the run in figures.
pub async fn check(rig: &Rig, ledger: &Ledger, queues: &[QueuePair], parked: u64) -> String {
    let last_tick = last_tick(rig).await;
    settle(rig).await;
    // A duplicate message can still replay a failed job, so the rows are final only once the queues are empty.
    for queue in queues {
        holds(&*queue.work, parked).await;
    }
    settle(rig).await;

    let (ticks, jobs): (Vec<Job>, Vec<Job>) = all_jobs(rig).await.into_iter().partition(is_tick);
    check_ticks(&ticks, last_tick);
    let accepted: HashMap<String, Order> = ledger.jobs.borrow().iter().cloned().collect();
    let (mut submitted, mut children, mut notices) = (0, HashMap::<&str, usize>::new(), HashMap::<&str, usize>::new());
    for job in &jobs {
        let order = if let Some(parent) = &job.parent {
            *children.entry(parent).or_default() += 1;
            Order::Probe { sleep_ms: 0, fail_attempts: 0 }
        } else if job.kind == NOTICE {
            *notices.entry(job.params["job"].as_str().unwrap()).or_default() += 1;
            check_attempts(job, State::Succeeded);
            continue;
        } else {
            submitted += 1;
            *accepted.get(&job.id).unwrap_or_else(|| panic!("a job that was never accepted: {job:#?}"))
        };
        check_job(rig, job, order).await;
    }
    assert_eq!(submitted, accepted.len(), "a job that was accepted does not exist");
    for (id, order) in &accepted {
        let wanted = if let Order::ProbeWithChildren(children) = order { *children } else { 0 };
        assert_eq!(children.get(&**id).copied().unwrap_or(0), wanted, "the children of {id}");
        let is_announced = *order == Order::AnnouncedProbe;
        assert_eq!(notices.get(&**id).copied().unwrap_or(0), usize::from(is_announced), "the notices of {id}");
        assert_eq!(ledger.webhook.has_heard_of(id), is_announced, "what the webhook heard of {id}");
    }
    let reports = jobs.iter().filter(|job| job.kind == "report").flat_map(|job| &job.attempts);
    assert!(most_at_once(reports) <= REPORTS_AT_ONCE, "reports ran beyond their limit");
    for queue in queues {
        check_poison(rig, queue, &jobs).await;
    }

    let mut attempts = BTreeMap::new();
    for outcome in jobs.iter().flat_map(outcomes) {
        *attempts.entry(outcome.as_str()).or_insert(0) += 1;
    }
    let failed = jobs.iter().filter(|job| job.state == State::Failed).count();
    let (children, notices, ticks) = (children.values().sum::<usize>(), notices.len(), ticks.len());
    format!(
        "{submitted} jobs, {failed} of them rightly poisoned, {children} children, {notices} notices and {ticks} ticks; \
         attempts: {attempts:?}"
    )
}

async fn get<T: DeserializeOwned>(rig: &Rig, path: &str) -> T {
    until(path, async || rig.request(Method::GET, path).send().await.ok()?.error_for_status().ok()?.json().await.ok())
        .await
}

async fn settle(rig: &Rig) {
    let (mut fewest, mut since) = (i64::MAX, Instant::now());
    loop {
        let counts: Counts = serde_json::from_value(get::<Value>(rig, "/api/stats").await["jobs"].take()).unwrap();
        match counts.queued + counts.running {
            0 => return,
            unfinished if unfinished < fewest => (fewest, since) = (unfinished, Instant::now()),
            _ if since.elapsed() < STUCK => {}
            _ => panic!("jobs are stuck: {counts:?}: {:#}", get::<Value>(rig, "/api/jobs?state=queued&limit=3").await),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

async fn all_jobs(rig: &Rig) -> Vec<Job> {
    let (mut jobs, mut query) = (Vec::new(), String::new());
    loop {
        let page: Page = get(rig, &format!("/api/jobs?limit=500{query}")).await;
        jobs.extend(page.jobs);
        let Some(cursor) = page.next_cursor else { return jobs };
        query = format!("&cursor={cursor}");
    }
}

fn is_tick(job: &Job) -> bool {
    job.owner_name.as_deref() == Some("schedule pulse")
}

/// Each second up to the `last` has made one job. Later ones may still be under way.
fn check_ticks(ticks: &[Job], last: Time) {
    let by_id: HashMap<&str, &Job> = ticks.iter().map(|job| (&*job.id, job)).collect();
    let job_of = |second: i64| by_id.get(&*digest(format!("schedule pulse {}", last.0 + second * 1000)));
    let up_to_last: Vec<&&Job> = (0..).map_while(|back| job_of(-back)).collect();
    up_to_last.iter().for_each(|job| check_attempts(job, State::Succeeded));
    let later = (1..).map_while(job_of).count();
    assert!(!up_to_last.is_empty() && up_to_last.len() + later == ticks.len(), "a tick is missing or came twice");
}

fn check_attempts(job: &Job, final_state: State) {
    assert_eq!(job.state, final_state, "the wrong final state: {job:#?}");
    let in_order = job.attempts.iter().zip(1..).all(|(attempt, number)| attempt.number == number);
    assert!(in_order && outcomes(job).len() == job.attempts.len(), "an attempt is missing or open: {job:#?}");
    let successes = outcomes(job).into_iter().filter(|outcome| *outcome == Outcome::Succeeded).count();
    assert_eq!(successes, usize::from(job.state == State::Succeeded), "the wrong number of successes: {job:#?}");
}

async fn check_job(rig: &Rig, job: &Job, order: Order) {
    check_attempts(job, order.final_state());
    // A probe says which attempt made its result.
    let result = job.result.clone().unwrap_or_default();
    match order {
        Order::Upload(Upload { makes: Some((name, text)), .. }) => {
            assert!(rig.download(&job.id, name).await.contains(text), "a wrong file: {job:#?}");
        }
        Order::HopelessProbe | Order::Upload(_) => {}
        _ => assert_eq!(result["attempt"], job.attempts.len(), "a stale attempt's result: {job:#?}"),
    }
}

async fn check_poison(rig: &Rig, queue: &QueuePair, jobs: &[Job]) {
    let failed = jobs.iter().filter(|job| job.state == State::Failed && job.queue == queue.name);
    let mut failed: Vec<&str> = failed.map(|job| &*job.id).collect();
    failed.sort_unstable();
    let poison = &*queue.poison;
    until("the poison queue to hold one message for each failed job", async || {
        holds(poison, failed.len() as u64).await;
        let id_in = |text: &str| message::decode(text).unwrap().id.unwrap();
        let mut ids: Vec<String> = texts_in(rig, poison).await.iter().map(|text| id_in(text)).collect();
        ids.sort_unstable();
        (ids == failed).then_some(())
    })
    .await;
}

/// The embedded queue is read as a table: after a clock skew, what its processes show is still hidden by this clock.
async fn texts_in(rig: &Rig, queue: &dyn Queue) -> Vec<String> {
    if queue.backend().on_azure {
        return read_all(queue).await.into_iter().map(|message| message.text).collect();
    }
    let mut file = on_sqlite(&rig.data_dir().join("queue.db"), "SELECT 1").await;
    let query = format!(r#"SELECT text FROM "queue:{}""#, queue.name());
    sqlx::query_scalar(sqlx::AssertSqlSafe(query)).fetch_all(&mut file).await.unwrap()
}
