//! Attempts that end in unusual ways, and what they are charged.

use std::time::Duration;

use futures::future::join_all;
use reportq_shared::job::{Action, Job, Outcome::*, State};
use reportq_testkit::{Process, Stack, on_every_stack, on_sqlite};
use reqwest::Method;
use serde_json::json;

use crate::rig::{Rig, SHORT_LEASE, count, endless, outcomes};

on_every_stack!(
    one_worker_waits_to_run_a_job_alone_and_a_cancel_frees_it,
    a_kind_that_only_web_has_waits_for_a_newer_worker,
    an_outcome_that_the_database_refuses_fails_its_job,
);

async fn one_worker_waits_to_run_a_job_alone_and_a_cancel_frees_it(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE).set("REPORTQ_CONCURRENCY", 1);
    let (web, mut victim) = (rig.web().await, rig.worker());
    let unlucky = rig.probe(endless()).await;
    rig.running(&unlucky, 1).await;
    victim.kill();
    victim = rig.worker();
    rig.running(&unlucky, 2).await;

    // Three workers each get a long job and a free slot.
    rig.set("REPORTQ_CONCURRENCY", 2);
    let workers = [rig.worker(), rig.worker(), rig.worker()];
    join_all((0..6).map(|_| rig.probe(endless()))).await;
    let running = async |wanted| rig.jobs_where("jobs to start", |jobs| count(jobs, State::Running) == wanted).await;
    let jobs = running(7).await;
    let cancel = async |id: &str| assert_eq!(rig.post(&format!("/api/jobs/{id}/cancel")).await, 200);
    for worker in &workers {
        cancel(&jobs.iter().find(|job| runs_on(job, worker)).unwrap().id).await;
    }
    victim.kill();
    rig.job_where(&unlucky, "to be lost twice", |job| outcomes(job) == [Lost, Lost]).await;
    // Long enough for the sweep to miss its message, were that possible.
    tokio::time::sleep(Duration::from_secs(14)).await;
    assert!(!web.log().contains("vanished"), "{}", web.log());

    join_all((0..3).map(|_| rig.probe(endless()))).await;
    running(5).await;
    cancel(&unlucky).await;
    running(6).await;
}

fn runs_on(job: &Job, worker: &Process) -> bool {
    job.attempts.last().is_some_and(|attempt| attempt.worker.contains(&format!("-{}-", worker.id())))
}

async fn a_kind_that_only_web_has_waits_for_a_newer_worker(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_LEASE", SHORT_LEASE);
    let (webs, old) = (rig.two_webs().await, rig.worker());
    let id = webs.submit(json!({ "kind": "echo", "params": {} })).await;
    let job = rig.job_where(&id, "to reach a worker", |job| job.error.is_some()).await;
    assert_eq!((job.state, job.attempts.len()), (State::Queued, 0));
    assert!(job.error.unwrap().contains("waits for a worker that has the kind"));
    rig.ends(&webs.probe(json!({})).await, State::Succeeded).await;

    drop(old);
    let _new = rig.test_worker();
    rig.ran_once(&id).await;
}

async fn an_outcome_that_the_database_refuses_fails_its_job(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let _web = rig.web().await;
    if let Some(postgres) = &rig.postgres {
        postgres.psql("SET search_path = reportq, public; ALTER TABLE jobs ADD CHECK (result NOT LIKE '%2%')");
    } else {
        let rule = "CREATE TRIGGER picky BEFORE UPDATE ON jobs WHEN new.result LIKE '%2%'
                    BEGIN SELECT RAISE(ABORT, 'not that'); END";
        on_sqlite(&rig.data_dir().join("jobs.db"), rule).await;
    }
    // A probe's result holds the number of its attempt.
    let (refused, neighbour) = (rig.probe(json!({ "fail_attempts": 1 })).await, rig.probe(json!({})).await);
    let _worker = rig.worker();

    let job = rig.ends(&refused, State::Failed).await;
    assert!(job.error.as_ref().unwrap().contains("The database refused the job's outcome"), "{job:#?}");
    rig.ran_once(&neighbour).await;
    rig.poison_holds(&[rig.text_of(&refused).await]).await;
}

#[tokio::test]
async fn a_result_over_the_limit_fails_its_job_at_once() {
    let rig = Rig::new(Stack::Embedded).await.unwrap();
    let _worker = rig.test_worker();
    let job = rig.ends(&rig.send(r#"{"kind":"harmful","params":"return_two_megabytes"}"#).await, State::Failed).await;
    assert_eq!((outcomes(&job), &job.result), (vec![Failed], &None));
    assert!(job.error.unwrap().contains("over the limit of 1048576"));
}

#[tokio::test]
async fn cpu_work_that_never_reports_starves_no_job_and_ends_its_worker() {
    let mut rig = Rig::new(Stack::Embedded).await.unwrap();
    let threads = 4 * std::thread::available_parallelism().unwrap().get();
    rig.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_JOB_TIMEOUT", "1s").set("REPORTQ_CONCURRENCY", threads);
    let mut worker = rig.test_worker();
    for id in join_all((0..threads).map(|_| rig.send(r#"{"kind":"harmful","params":"compute_for_ever"}"#))).await {
        assert!(rig.ends(&id, State::Failed).await.error.unwrap().contains("timed out"));
    }
    rig.ran_once(&rig.send(r#"{"kind":"echo"}"#).await).await;

    assert!(!worker.ended().await.success());
    assert!(worker.log().contains("CPU work that ignores Progress::report"), "{}", worker.log());
}

#[tokio::test]
async fn a_job_that_blames_storage_that_works_is_poisoned_in_the_end_and_a_replay_starts_afresh() {
    let mut rig = Rig::new(Stack::Embedded).await.unwrap();
    rig.set("REPORTQ_RETRY_DELAY", "1ms").set("REPORTQ_MAX_ATTEMPTS", 1);
    let (_web, _worker) = (rig.web().await, rig.test_worker());
    let id = rig.send(r#"{"kind":"harmful","params":"blame_the_storage"}"#).await;
    let one_life = [&[Interrupted; 10][..], &[Failed]].concat();
    assert_eq!(outcomes(&rig.ends(&id, State::Failed).await), one_life);

    rig.act(Action::Replay, std::slice::from_ref(&id)).await;
    assert_eq!(outcomes(&rig.ends(&id, State::Failed).await), one_life.repeat(2));
}

#[tokio::test]
async fn each_status_is_a_cause_that_is_replayed_by_itself() {
    let rig = Rig::new(Stack::Embedded).await.unwrap();
    let (_web, _worker) = (rig.web().await, rig.test_worker());
    let mut jobs = Vec::new();
    for (order, status) in [(7, 401), (8, 401), (9, 403), (10, 404)] {
        let error = format!("For order {order} the server answered {status}.");
        jobs.push(rig.ends(&rig.submit("failing", json!({ "error": error })).await, State::Failed).await);
    }
    assert_eq!(rig.get("/api/poison").await.as_array().unwrap().len(), 3);

    let order = json!({ "action": "replay", "jobs": { "matching": { "cause": jobs[0].cause } } });
    let answer = rig.request(Method::POST, "/api/actions").json(&order).send().await.unwrap();
    assert_eq!(answer.text().await.unwrap(), r#"{"changed":2}"#);
}
