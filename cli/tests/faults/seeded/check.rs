//! What must hold once the faults stop, as the HTTP API and the two queues show it.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use reportq_shared::{
    job::{Job, Outcome, State},
    message,
    store::{Counts, Page},
};
use reportq_testkit::until;
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::load::{Ledger, Order, Upload};
use crate::rig::{Rig, holds, outcomes, read_all};

/// Jobs are stuck when the counts stay the same for this long.
const STUCK: Duration = Duration::from_secs(45);

/// `parked` messages are the test's own. Returns the run in figures.
pub async fn check(rig: &Rig, ledger: &Ledger, parked: u64) -> String {
    settle(rig).await;
    // A duplicate message can still replay a failed job, so the rows are final only once the queue is empty.
    holds(&*rig.services.queues.default.work, parked).await;
    settle(rig).await;

    let jobs = all_jobs(rig).await;
    let accepted: HashMap<String, Order> = ledger.0.borrow().iter().cloned().collect();
    assert_eq!(jobs.len(), accepted.len(), "the jobs that exist are not the jobs that were accepted");
    for job in &jobs {
        let order = *accepted.get(&job.id).unwrap_or_else(|| panic!("a job that was never accepted: {job:#?}"));
        check_job(rig, job, order).await;
    }
    check_poison(rig, &jobs).await;

    let mut attempts = BTreeMap::new();
    for outcome in jobs.iter().flat_map(outcomes) {
        *attempts.entry(outcome.as_str()).or_insert(0) += 1;
    }
    let failed = jobs.iter().filter(|job| job.state == State::Failed).count();
    format!("{} jobs, {failed} of them rightly poisoned; attempts: {attempts:?}", jobs.len())
}

async fn get<T: DeserializeOwned>(rig: &Rig, path: &str) -> T {
    until(path, async || rig.request(Method::GET, path).send().await.ok()?.error_for_status().ok()?.json().await.ok())
        .await
}

async fn settle(rig: &Rig) {
    let (mut last, mut changed) = (Counts::default(), Instant::now());
    loop {
        let counts: Counts = serde_json::from_value(get::<Value>(rig, "/api/stats").await["jobs"].take()).unwrap();
        if counts.queued + counts.running == 0 {
            return;
        }
        if counts != last {
            (last, changed) = (counts, Instant::now());
        }
        assert!(changed.elapsed() < STUCK, "jobs are stuck: {last:?}");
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

async fn check_job(rig: &Rig, job: &Job, order: Order) {
    assert_eq!(job.state, order.final_state(), "the wrong final state: {job:#?}");
    let in_order = job.attempts.iter().zip(1..).all(|(attempt, number)| attempt.number == number);
    assert!(in_order && outcomes(job).len() == job.attempts.len(), "an attempt is missing or open: {job:#?}");
    let successes = outcomes(job).into_iter().filter(|outcome| *outcome == Outcome::Succeeded).count();
    assert_eq!(successes, usize::from(job.state == State::Succeeded), "the wrong number of successes: {job:#?}");

    // A probe says which attempt made its result.
    let result = job.result.clone().unwrap_or_default();
    match order {
        Order::Probe { .. } => assert_eq!(result["attempt"], job.attempts.len(), "a stale attempt's result: {job:#?}"),
        Order::Upload(Upload { makes: Some((name, text)), .. }) => {
            assert!(rig.download(&job.id, name).await.contains(text), "a wrong file: {job:#?}");
        }
        Order::HopelessProbe | Order::Upload(_) => {}
    }
}

async fn check_poison(rig: &Rig, jobs: &[Job]) {
    let mut failed: Vec<&str> = jobs.iter().filter(|job| job.state == State::Failed).map(|job| &*job.id).collect();
    failed.sort_unstable();
    let poison = &*rig.services.queues.default.poison;
    until("the poison queue to hold one message for each failed job", async || {
        holds(poison, failed.len() as u64).await;
        let id_in = |text: &str| message::decode(text).unwrap().id.unwrap();
        let mut ids: Vec<String> = read_all(poison).await.iter().map(|message| id_in(&message.text)).collect();
        ids.sort_unstable();
        (ids == failed).then_some(())
    })
    .await;
}
