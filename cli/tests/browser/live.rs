//! Pages keep up without a reload, and without getting in the way.

use reportq_testkit::{App, Browser, TABLE, until};
use reqwest::Method;
use serde_json::json;

#[tokio::test]
async fn the_overview_asks_for_a_worker_until_one_comes_and_outlives_a_restart() {
    let app = App::embedded().await;
    let mut web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Overview").await;
    browser.sees("Queued\n0").await;
    app.probe(json!({})).await;
    assert!(!browser.sees("Waiting for a worker to start").await.contains("no worker is alive"));
    web.kill();
    browser.sees("Not up to date").await;

    let _running = (app.web().await, app.worker());
    let text = browser.sees("Succeeded\n1").await;
    assert!(!text.contains("Waiting for a worker") && !text.contains("Not up to date"), "{text}");
}

#[tokio::test]
async fn updates_leave_typing_and_a_selection_alone() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Jobs").await;
    browser.fill("[name=q]", "half a wo").await;
    let first = app.probe(json!({})).await;
    browser.sees(&first).await;
    let typing = browser.eval("[document.activeElement.value, document.activeElement.selectionStart]").await;
    assert_eq!(typing, json!(["half a wo", 9]));

    browser.click("tbody [type=checkbox]").await;
    let second = app.probe(json!({})).await;
    assert!(!browser.sees("paused while you select").await.contains(&second));
    assert_eq!(browser.eval("document.querySelector('tbody :checked').value").await, first);
    browser.click("tbody [type=checkbox]").await;
    browser.sees(&second).await;
}

#[tokio::test]
async fn a_job_page_shows_progress_in_local_time_in_more_windows_than_a_host_has_connections() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.probe(json!({ "sleep_ms": 200_000 })).await;
    let first = browser.client.window().await.unwrap();
    browser.devtools("Emulation.setTimezoneOverride", json!({ "timezoneId": "Asia/Kathmandu" })).await;
    for _ in 0..8 {
        browser.open(&app.url(&format!("/jobs/{id}"))).await;
        browser.find("#status progress:not([value='0'])").await;
        let window = browser.client.new_window(false).await.unwrap().handle;
        browser.client.switch_to_window(window).await.unwrap();
    }
    browser.client.switch_to_window(first).await.unwrap();
    let created = app.get(&format!("/api/jobs/{id}")).await["created_at"].as_str().unwrap().parse::<jiff::Timestamp>();
    let local = created.unwrap() + jiff::SignedDuration::from_mins(5 * 60 + 45);
    browser.sees(&local.strftime(":%M:%S").to_string()).await;

    app.post(&format!("/api/jobs/{id}/cancel")).await;
    browser.sees("Cancelled by operator").await;
}

#[tokio::test]
async fn a_page_whose_job_is_deleted_says_so() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_ATTEMPTS", 1);
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.probe(json!({ "fail_attempts": 1 })).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.sees("Moved to the poison queue").await;
    app.request(Method::DELETE, &format!("/api/jobs/{id}")).send().await.unwrap().error_for_status().unwrap();
    browser.sees("There is no such job").await;
}

async fn stops_showing(browser: &Browser, words: &str) {
    until(&format!("{words:?} to go"), async || (!browser.sees("").await.contains(words)).then_some(())).await;
}

#[tokio::test]
async fn a_finished_job_s_page_keeps_its_warnings_true() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.report("sales.csv", TABLE, &[]).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.sees("314.75").await;
    app.post("/api/workers/pause").await;
    browser.sees("is paused").await;
    app.post("/api/workers/resume").await;
    stops_showing(&browser, "is paused").await;
    browser.sees("314.75").await;
    app.request(Method::DELETE, &format!("/api/jobs/{id}")).send().await.unwrap();
    browser.sees("There is no such job").await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_web_that_hangs_does_not_look_live() {
    let app = App::embedded().await;
    let web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Overview").await;
    app.probe(json!({})).await;
    browser.sees("Queued\n1").await;
    web.signal("STOP");
    browser.sees("Not up to date").await;
    web.signal("CONT");
    stops_showing(&browser, "Not up to date").await;
}

#[tokio::test]
async fn dead_workers_show_on_their_jobs_and_leave_room_for_a_live_one() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_LEASE", "10m");
    let (_web, mut first) = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.probe(json!({ "sleep_ms": 600_000 })).await;
    app.job_in(&id, "running").await;
    let listed = async |count: usize| {
        until("the workers", async || (app.get("/api/workers").await.as_array()?.len() == count).then_some(())).await
    };
    let _survivor = app.worker();
    listed(2).await;
    let younger = [(); 4].map(|()| app.worker());
    listed(6).await;
    drop(younger);
    first.kill();

    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.sees("Its worker is not answering").await;
    browser.press("Jobs").await;
    browser.sees("Worker silent").await;
    browser.press("Workers").await;
    assert!(!browser.sees("Not answering").await.contains("Running"));
    browser.press("Overview").await;
    assert!(browser.sees("Not answering").await.contains("slots in use"));
}

#[tokio::test]
async fn the_charts_keep_what_a_killed_worker_finished_and_show_what_it_lost() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_LEASE", "3s").set("REPORTQ_CONCURRENCY", 2);
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let mut worker = app.worker();
    app.job_in(&app.probe(json!({ "sleep_ms": 600_000 })).await, "running").await;
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
    worker.kill();
    let _next = app.worker();
    browser.press("Overview").await;
    for (chart, figure) in [("lost", "1"), ("succeeded", "1")] {
        let shown = async || browser.find(&format!(".chart.{chart} strong")).await.text().await.ok();
        until(chart, async || shown().await.filter(|shown| shown == figure)).await;
    }
}
