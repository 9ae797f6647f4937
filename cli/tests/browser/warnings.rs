//! The warnings above every page.

use reportq_testkit::{App, Browser, on_sqlite};
use serde_json::json;

#[tokio::test]
async fn a_job_that_no_worker_takes_raises_the_alarm_after_two_minutes() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    app.probe(json!({})).await;
    let database = app.data_dir().join("jobs.db");
    on_sqlite(&database, "UPDATE jobs SET due_at = due_at - 60000").await;
    browser.press("Overview").await;
    browser.sees("Oldest due job\n1 min").await;
    assert!(!browser.sees("Waiting for a worker to start").await.contains("no worker is alive"));

    on_sqlite(&database, "UPDATE jobs SET due_at = due_at - 60000").await;
    let alarm = browser.find("#warnings .failed").await.text().await.unwrap();
    assert!(alarm.starts_with("Jobs are waiting and no worker is alive."), "{alarm}");
}

#[tokio::test]
async fn a_running_job_with_no_worker_left_raises_the_alarm() {
    let app = App::embedded().await;
    let (_web, mut worker) = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    app.job_in(&app.probe(json!({ "sleep_ms": 600_000 })).await, "running").await;
    worker.kill();
    browser.sees("no worker is alive").await;
}

#[tokio::test]
async fn a_database_that_is_behind_its_files_says_so_until_it_adopts_them() {
    let mut app = App::embedded().await;
    let backup = app.home.path().join("backup.db");
    let running = (app.web().await, app.worker());
    on_sqlite(&app.data_dir().join("jobs.db"), &format!("VACUUM INTO '{}'", backup.display())).await;
    app.measured(&app.upload().await).await;
    drop(running);

    app.set("REPORTQ_DATABASE_URL", "sqlite:backup.db");
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.sees("This database is behind its file store").await;
    assert!(app.command(&["doctor", "--adopt"]).output().unwrap().status.success());
    browser.find("#warnings:empty").await;
}
