//! Old jobs, orphaned files, and "Delete now".

use std::time::Duration;

use clap::Parser;
use futures::{future::join_all, stream};
use reportq_shared::{
    Time,
    files::FileError,
    job::{Action, Job, State, input_of},
    maintenance::retention::{expire, remove_orphans},
    store::NewJob,
};
use reportq_testkit::{Stack, TABLE, on_every_stack, until};
use reqwest::Method;
use serde_json::json;

use crate::rig::{Rig, holds};

on_every_stack!(
    finished_jobs_expire_with_their_files_and_others_stay,
    only_old_files_of_ours_that_no_job_names_are_orphans,
    delete_now_removes_a_job_its_files_and_its_poison_copy,
);

const DAY: Duration = Duration::from_secs(24 * 3600);

/// The paths of a job's input and results.
fn paths(rig: &Rig, job: &Job) -> Vec<String> {
    let results = job.files().into_iter().map(|name| rig.services.files.path_of(job, name).unwrap());
    results.chain(input_of(&job.params).map(String::from)).collect()
}

/// How many of `paths` exist.
async fn present(rig: &Rig, paths: &[String]) -> usize {
    let reads = join_all(paths.iter().map(|path| rig.services.files.read(path))).await;
    reads.into_iter().filter(|read| !matches!(read, Err(FileError::NotFound(_)))).map(Result::unwrap).count()
}

/// A job that is no probe, on an upload of its own, once it has ended in `state`.
async fn copy_of(rig: &Rig, content: &'static str, state: State) -> Job {
    let input = rig.services.files.upload(stream::iter([Ok::<_, FileError>(content.into())])).await.unwrap();
    rig.ends(&rig.submit("copier", json!({ "input": input })).await, state).await
}

async fn ids(rig: &Rig) -> Vec<String> {
    rig.jobs().await.into_iter().rev().map(|job| job.id).collect()
}

#[test]
fn by_default_probes_are_kept_7_days_and_reports_400() {
    let keep = reportq::Settings::parse_from(["web"]);
    assert_eq!((keep.keep_probes, keep.shared.retention.keep_reports), (7 * DAY, 400 * DAY));
}

async fn finished_jobs_expire_with_their_files_and_others_stay(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_KEEP_PROBES", "1s");
    let (mut web, _worker) = (rig.web().await, rig.test_worker());
    let theirs = ["uploads/theirs.csv".to_owned()];
    rig.services.files.put(&theirs[0], TABLE.into()).await.unwrap();
    let copied = copy_of(&rig, TABLE, State::Succeeded).await;
    let of_theirs = rig.ends(&rig.submit("copier", json!({ "input": theirs[0] })).await, State::Succeeded).await;
    let poisoned = copy_of(&rig, "", State::Failed).await;
    let run_at = Some(Time::now() + DAY);
    let waiting = rig.accept(NewJob { kind: "probe".into(), params: json!({}), run_at, ..NewJob::default() }).await;
    rig.probe(json!({})).await;

    let kept = [&copied.id, &of_theirs.id, &poisoned.id, &waiting].map(String::clone);
    until("the probe to expire", async || (ids(&rig).await == kept).then_some(())).await;
    assert_eq!(present(&rig, &paths(&rig, &copied)).await, 2);

    web.kill();
    rig.set("REPORTQ_KEEP_REPORTS", "1s");
    let _web = rig.web().await;
    let files = [paths(&rig, &copied), paths(&rig, &of_theirs)].concat();
    until("the jobs' files to go", async || (present(&rig, &files).await == 1).then_some(())).await;
    assert_eq!(ids(&rig).await, kept[2..]);
    assert_eq!(present(&rig, &theirs).await, 1);
    assert_eq!(present(&rig, &paths(&rig, &poisoned)).await, 1);
}

#[tokio::test]
async fn old_jobs_expire_behind_any_number_that_finished_late() {
    let rig = Rig::new(Stack::Embedded).await.unwrap();
    let all = join_all((0..1200).map(|_| rig.submit("probe", json!({})))).await;
    rig.act(Action::Cancel, &all[600..]).await;
    let between = std::time::Instant::now();
    tokio::time::sleep(Duration::from_secs(2)).await;
    rig.act(Action::Cancel, &all[..600]).await;

    let keep = between.elapsed() - Duration::from_millis(10);
    expire(&rig.services, keep).await.unwrap();
    assert_eq!(rig.services.store.stats().await.unwrap().jobs.cancelled, 600);
    assert!(rig.services.store.job(&all[599]).await.unwrap().is_some());
}

async fn only_old_files_of_ours_that_no_job_names_are_orphans(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let (_web, _worker, files) = (rig.web().await, rig.test_worker(), &rig.services.files);
    let copied = copy_of(&rig, TABLE, State::Succeeded).await;
    let mut kept = paths(&rig, &copied);
    let deleted = rig.ends(&rig.probe(json!({})).await, State::Succeeded).await;
    rig.act(Action::Delete, std::slice::from_ref(&deleted.id)).await;
    let orphans = [
        format!("{}0", input_of(&copied.params).unwrap()),
        files.result_path(copied.seq, &copied.id, 7, "copy"),
        files.result_path(deleted.seq, &deleted.id, 1, "copy"),
    ];
    let theirs = ["uploads/theirs.csv".to_owned(), "_reportq/another-deployment/uploads/0a1b".to_owned()];
    for path in orphans.iter().chain(&theirs) {
        files.put(path, TABLE.into()).await.unwrap();
    }
    kept.extend(theirs);

    remove_orphans(&rig.services, DAY).await.unwrap();
    assert_eq!(present(&rig, &orphans).await, 3);
    until("the orphans to go", async || {
        remove_orphans(&rig.services, Duration::ZERO).await.unwrap();
        (present(&rig, &orphans).await == 0).then_some(())
    })
    .await;
    assert_eq!(present(&rig, &kept).await, kept.len());
}

async fn delete_now_removes_a_job_its_files_and_its_poison_copy(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let (_web, _worker) = (rig.web().await, rig.test_worker());
    let delete =
        async |id: &str| rig.request(Method::DELETE, &format!("/api/jobs/{id}")).send().await.unwrap().status();
    let copied = copy_of(&rig, TABLE, State::Succeeded).await;
    let again = rig.ends(&rig.submit("copier", copied.params.clone()).await, State::Succeeded).await;
    let poisoned = copy_of(&rig, "", State::Failed).await;
    holds(&*rig.services.queues.default.poison, 1).await;
    let duplicate = rig.text_of(&copied.id).await;

    // The upload stays for as long as another job reads it.
    for (job, files_left) in [(&copied, 1), (&again, 0), (&poisoned, 0)] {
        assert!(delete(&job.id).await.is_success());
        assert_eq!(present(&rig, &paths(&rig, job)).await, files_left);
    }
    holds(&*rig.services.queues.default.poison, 0).await;
    rig.send(&duplicate).await;
    rig.drained().await;
    assert_eq!(ids(&rig).await, [""; 0], "a duplicate message brought a deleted job back");
}
