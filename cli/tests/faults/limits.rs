//! `at_once` and `per_second`, over two webs and three workers. How close the rate comes is for `bench/limits.py`.

use std::time::Duration;

use futures::future::join_all;
use reportq_shared::{
    Time,
    job::{Action, Attempt, Job, Outcome::*, State, WaitsFor},
};
use reportq_testkit::{Process, Stack, on_every_stack};
use serde_json::json;

use crate::{
    rig::{Rig, count, endless, holds, outcomes},
    webs::Webs,
};

on_every_stack!(
    at_once_holds_for_retries_deferrals_and_outside_messages,
    per_second_holds_for_them_too_and_across_a_change_of_leader,
    groups_take_turns_and_a_held_job_is_not_overdue,
    a_limit_that_is_set_or_lifted_applies_to_the_backlog,
);

fn three_workers(rig: &mut Rig) -> [Process; 3] {
    rig.set("REPORTQ_CONCURRENCY", 8);
    [rig.worker(), rig.worker(), rig.worker()]
}

/// Sixteen jobs, which make 28 attempts.
async fn submit_a_mix(rig: &Rig, webs: &Webs, sleep_ms: u64) {
    for _ in 0..4 {
        webs.probe(json!({ "sleep_ms": sleep_ms })).await;
        webs.probe(json!({ "sleep_ms": sleep_ms, "fail_attempts": 1 })).await;
        webs.probe(json!({ "sleep_ms": sleep_ms, "later_ms": 1 })).await;
        rig.send(&json!({ "kind": "probe", "params": { "sleep_ms": sleep_ms, "fail_attempts": 1 } }).to_string()).await;
    }
}

async fn all_succeeded(rig: &Rig, wanted: usize) -> Vec<Job> {
    rig.jobs_where("every job to succeed", |jobs| count(jobs, State::Succeeded) == wanted).await
}

/// The most attempts that ran at one moment.
pub fn most_at_once<'a>(attempts: impl Iterator<Item = &'a Attempt>) -> i32 {
    let mut changes: Vec<_> = attempts.flat_map(|it| [(it.started_at, 1), (it.finished_at.unwrap(), -1)]).collect();
    changes.sort_unstable();
    let running = changes.iter().scan(0, |running, (_, change)| {
        *running += change;
        Some(*running)
    });
    running.max().unwrap_or(0)
}

fn attempts(jobs: &[Job]) -> impl Iterator<Item = &Attempt> {
    jobs.iter().flat_map(|job| &job.attempts)
}

async fn at_once_holds_for_retries_deferrals_and_outside_messages(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.configure("[kinds.probe]\nat_once = 3");
    let (webs, _workers) = (rig.two_webs().await, three_workers(&mut rig));
    submit_a_mix(&rig, &webs, 200).await;

    let jobs = all_succeeded(&rig, 16).await;
    assert_eq!(attempts(&jobs).count(), 28);
    assert!(most_at_once(attempts(&jobs)) <= 3, "{jobs:#?}");
    rig.drained().await;
}

async fn per_second_holds_for_them_too_and_across_a_change_of_leader(stack: Stack) {
    const RATE: f64 = 5.0;
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.configure(&format!("[kinds.probe]\nper_second = {RATE}"));
    let (mut webs, _workers) = (rig.two_webs().await, three_workers(&mut rig));
    submit_a_mix(&rig, &webs, 0).await;
    rig.jobs_where("some attempts", |jobs| attempts(jobs).count() >= 10).await;
    webs.processes[0].kill();

    let jobs = all_succeeded(&rig, 16).await;
    let mut starts: Vec<Time> = attempts(&jobs).map(|attempt| attempt.started_at).collect();
    starts.sort_unstable();
    // Jobs that are on their way to a worker may start together, and a late round catches up.
    let burst = 3.0 + RATE * (rig.services.queues.default.work.backend().pickup.as_secs_f64() + 0.2);
    for (first, from) in starts.iter().enumerate() {
        for (more, to) in starts[first..].iter().enumerate() {
            assert!(more as f64 + 1.0 <= burst + RATE * to.since(*from).as_secs_f64(), "{starts:#?}");
        }
    }
}

async fn groups_take_turns_and_a_held_job_is_not_overdue(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.configure("[kinds.probe]\nat_once = 1");
    let (webs, _workers) = (rig.two_webs().await, three_workers(&mut rig));
    let in_the_way = webs.probe(endless()).await;
    rig.running(&in_the_way, 1).await;
    let mut last = String::new();
    for (group, jobs) in [("bulk", 50), ("resets", 2), ("welcomes", 3)] {
        for _ in 0..jobs {
            last = webs.submit(json!({ "kind": "probe", "group": group })).await;
        }
    }
    assert_eq!(rig.job(&last).await.waits_for, Some(WaitsFor::Limit));
    assert_eq!(rig.get("/api/stats").await["oldest_due_seconds"], json!(null));
    holds(&*rig.services.queues.default.work, 1).await;

    rig.act(Action::Cancel, &[in_the_way]).await;
    rig.ends(&last, State::Succeeded).await;
    let mut jobs = rig.jobs().await;
    jobs.retain(|job| job.state == State::Succeeded);
    jobs.sort_by_key(|job| job.attempts[0].started_at);
    let turns: Vec<&str> = jobs.iter().take(8).map(|job| job.group.as_deref().unwrap()).collect();
    assert_eq!(turns, ["bulk", "resets", "welcomes", "bulk", "resets", "welcomes", "bulk", "welcomes"]);
}

async fn a_limit_that_is_set_or_lifted_applies_to_the_backlog(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    let mut webs = rig.two_webs().await;
    join_all((0..6).map(|_| webs.probe(json!({ "sleep_ms": 200 })))).await;
    holds(&*rig.services.queues.default.work, 6).await;
    webs.kill();

    rig.configure("[kinds.probe]\nat_once = 2");
    let (mut webs, workers) = (rig.two_webs().await, three_workers(&mut rig));
    assert!(most_at_once(attempts(&all_succeeded(&rig, 6).await)) <= 2);
    drop(workers);
    join_all((0..6).map(|_| webs.probe(endless()))).await;
    webs.kill();

    rig.configure("");
    let (_webs, _worker) = (rig.two_webs().await, rig.worker());
    rig.jobs_where("every job to start", |jobs| count(jobs, State::Running) == 6).await;
}

#[tokio::test]
async fn a_job_from_before_its_limit_survives_the_loss_of_its_worker_and_its_message() {
    let mut rig = Rig::new(Stack::Embedded).await.unwrap();
    rig.set("REPORTQ_LEASE", "2s");
    let processes = [rig.web().await, rig.worker()];
    let id = rig.probe(endless()).await;
    rig.running(&id, 1).await;
    drop(processes);
    rig.clear_queue().await;

    rig.configure("[kinds.probe]\nat_once = 1");
    let _processes = [rig.web().await, rig.worker()];
    assert_eq!(outcomes(&rig.running(&id, 2).await), [Lost]);
}

#[tokio::test]
async fn the_jobs_of_a_worker_that_died_start_again_within_the_rate() {
    let mut rig = Rig::new(Stack::Embedded).await.unwrap();
    rig.configure("[kinds.probe]\nper_second = 4").set("REPORTQ_LEASE", "2s").set("REPORTQ_CONCURRENCY", 12);
    let (_web, worker) = (rig.web().await, rig.worker());
    join_all((0..12).map(|_| rig.probe(endless()))).await;
    rig.jobs_where("every job to start", |jobs| count(jobs, State::Running) == 12).await;
    drop(worker);

    let _worker = rig.worker();
    let jobs = rig.jobs_where("second attempts", |jobs| jobs.iter().all(|job| job.attempts.len() > 1)).await;
    let starts = || jobs.iter().map(|job| job.attempts[1].started_at);
    assert!(starts().max().unwrap().since(starts().min().unwrap()) >= Duration::from_millis(1750), "{jobs:#?}");
}
