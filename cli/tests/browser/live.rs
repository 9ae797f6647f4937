//! Pages keep up without a reload, and without getting in the way.

use reportq_testkit::{App, Browser};
use serde_json::json;

#[tokio::test]
async fn the_overview_asks_for_a_worker_until_one_comes_and_outlives_a_restart() {
    let app = App::embedded().await;
    let mut web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Overview").await;
    browser.sees("Queued\n0").await;
    app.probe(json!({})).await;
    browser.sees("no worker is alive").await;
    web.kill();
    browser.sees("Not up to date").await;

    let _running = (app.web().await, app.worker());
    let text = browser.sees("Succeeded\n1").await;
    assert!(!text.contains("no worker is alive") && !text.contains("Not up to date"), "{text}");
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
    let delete = [("action", "delete"), ("job", &id), ("confirmed", "true")];
    app.request(reqwest::Method::POST, "/jobs").form(&delete).send().await.unwrap().error_for_status().unwrap();
    browser.sees("There is no such job").await;
}
