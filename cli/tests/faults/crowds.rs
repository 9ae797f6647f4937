//! Very many jobs or messages at once.

use std::time::Duration;

use futures::{StreamExt, stream};
use reportq_testkit::{App, on_sqlite, until};
use reqwest::Method;
use serde_json::json;

use crate::restores::files_in;

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_receive_does_not_read_the_retries_that_are_hidden() {
    const HIDDEN_BYTES: u64 = 100_000 * 200;
    let app = App::embedded().await;
    let (_web, worker) = (app.web().await, app.worker());
    let retries = r#"WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
        INSERT INTO "queue:reports" SELECT NULL, 0, (unixepoch() + 3600) * 1000 + n, 1, 1, hex(zeroblob(100)) FROM numbers;
        PRAGMA wal_checkpoint(TRUNCATE)"#;
    on_sqlite(&app.data_dir().join("queue.db"), retries).await;
    let bytes_read = || -> u64 {
        let io = std::fs::read_to_string(format!("/proc/{}/io", worker.id())).unwrap();
        io.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
    };
    app.job_in(&app.probe(json!({})).await, "succeeded").await;

    let before = bytes_read();
    for _ in 0..20 {
        app.job_in(&app.probe(json!({})).await, "succeeded").await;
    }
    let read = bytes_read() - before;
    assert!(read < HIDDEN_BYTES, "twenty jobs read {read} bytes, which is more than one pass over the hidden messages");
}

#[tokio::test]
async fn a_bulk_delete_whose_client_hangs_up_is_finished_and_recorded() {
    let app = App::embedded().await;
    let (_web, _worker) = (app.web().await, app.worker());
    app.measured(&app.upload().await).await;
    stream::iter(0..599).for_each_concurrent(32, async |_| _ = app.probe(json!({})).await).await;
    let succeeded = async |jobs: u64| {
        until("the count", async || (app.get("/api/stats").await["jobs"]["succeeded"] == jobs).then_some(())).await
    };
    succeeded(600).await;
    assert_eq!(files_of_jobs(&app), 2);

    // The lock keeps the delete waiting until its client has gone.
    let lock = on_sqlite(&app.data_dir().join("jobs.db"), "BEGIN IMMEDIATE").await;
    let delete = app.request(Method::POST, "/api/actions").timeout(Duration::from_secs(1));
    let hung_up = delete.json(&json!({ "action": "delete", "jobs": { "matching": {} } })).send().await;
    assert!(hung_up.unwrap_err().is_timeout());
    tokio::time::sleep(Duration::from_millis(200)).await;
    drop(lock);

    succeeded(0).await;
    assert_eq!(app.get("/api/actions").await[0]["action"], "delete 600 jobs");
    until("the files to go", async || (files_of_jobs(&app) == 0).then_some(())).await;
}

fn files_of_jobs(app: &App) -> usize {
    let is_a_jobs = |part: &std::ffi::OsStr| part == "uploads" || part == "results";
    files_in(&app.data_dir().join("files")).iter().filter(|file| file.iter().any(is_a_jobs)).count()
}
