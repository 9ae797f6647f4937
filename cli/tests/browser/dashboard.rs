//! What an operator sees and does.

use reportq_testkit::{App, Browser};
use serde_json::json;

#[tokio::test]
async fn failures_are_grouped_and_a_discard_asks_first() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_ATTEMPTS", 1);
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let flaky = [app.probe(json!({ "fail_attempts": 1 })).await, app.probe(json!({ "fail_attempts": 1 })).await];
    app.services().await.queues.default.work.send("<img src=x> is no job".into()).await.unwrap();
    browser.press("Overview").await;
    browser.sees("Failed\n3").await;
    browser.press("Poison queue").await;
    browser.sees("3 failed jobs, by cause").await;
    browser.sees("2 jobs\nThe probe failed on purpose").await;
    browser.sees("<img src=x> is no job").await;

    browser.click("#groups li:not(:has(pre)) [value=replay]").await;
    browser.press("Yes, replay").await;
    browser.sees("2 jobs replayed.").await;
    app.job_in(&flaky[0], "succeeded").await;
    browser.press("Discard all").await;
    browser.sees("Discard 1 job?").await;
    browser.press("No, go back").await;
    browser.press("Discard group").await;
    browser.sees("Discard 1 job?").await;
    assert_eq!(app.get("/api/stats").await["jobs"]["failed"], 1);
    browser.press("Yes, discard").await;
    browser.sees("Nothing has failed").await;

    browser.open(&app.url(&format!("/jobs/{}", flaky[1]))).await;
    let text = browser.sees("Attempt 2 succeeded").await;
    let steps = ["Attempt 1 failed", "Moved to the poison queue", "Replayed by operator", "Attempt 2 succeeded"];
    assert!(steps.map(|step| text.find(step).expect(step)).is_sorted(), "{text}");
    assert!(text.contains(&format!(r#"{{"v":1,"id":"{}""#, flaky[1])), "the decoded message: {text}");
    browser.press("Delete").await;
    browser.press("Yes, delete").await;
    assert!(!browser.sees("1 job deleted.").await.contains(&flaky[1]));
}

#[tokio::test]
async fn sync_lists_what_another_tool_poisoned() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    app.services().await.queues.default.poison.send("from elsewhere".into()).await.unwrap();
    browser.press("Poison").await;
    browser.press("Sync").await;
    assert!(browser.sees("1 imported").await.contains("from elsewhere"));
}

#[tokio::test]
async fn the_list_pages_and_searches_and_acts_on_a_selection_or_on_all_that_match() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let oldest = app.probe(json!({})).await;
    for _ in 0..52 {
        app.probe(json!({ "sleep_ms": 7 })).await;
    }
    browser.press("Jobs").await;
    assert!(!browser.sees("Queued 53").await.contains(&oldest));
    browser.press("Cancel").await;
    browser.sees("select at least one job").await;
    browser.press("Older").await;
    browser.sees(&oldest).await;

    browser.fill("[name=q]", "SLEEP_MS\n").await;
    browser.find("[name=q][value=SLEEP_MS]").await;
    browser.click("tbody [type=checkbox]").await;
    browser.press("Cancel").await;
    browser.press("Yes, cancel").await;
    browser.sees("1 job cancelled.").await;
    browser.find("[name=all]").await.select_by_label("All that match").await.unwrap();
    browser.press("Cancel").await;
    browser.press("Yes, cancel").await;
    browser.sees("51 jobs cancelled.").await;
    app.job_in(&oldest, "queued").await;

    browser.open(&app.url("/jobs?state=running")).await;
    browser.sees("No job matches").await;
}

#[tokio::test]
async fn a_paused_job_shows_on_the_queue_and_a_running_one_only_in_the_database() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_CONCURRENCY", 3);
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Workers").await;
    browser.sees("1 worker alive").await;
    browser.press("Pause the queue").await;
    browser.sees("pause by operator").await;
    let id = app.probe(json!({ "sleep_ms": 600_000 })).await;
    browser.press("Queues").await;
    browser.sees(&format!(r#""id":"{id}""#)).await;

    browser.press("Resume the queue").await;
    browser.sees("1 of 3 slots").await;
    assert_eq!(app.get("/api/workers").await[0]["slots"], 3, "a queue that was never used has none");
    browser.sees(&id).await;
    browser.press("Queues").await;
    browser.sees("Messages\n1\nVisible\n0").await;
    browser.sees("Running\n1").await;
}

#[tokio::test]
async fn the_probe_form_shows_retries() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Overview").await;
    browser.click("[value=flaky]").await;
    browser.press("Send").await;
    assert!(browser.sees("Attempt 3 succeeded").await.contains("Attempt 2 failed"));
}

#[tokio::test]
async fn the_list_has_a_way_back_and_an_action_stays_on_its_page() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let mut ids = Vec::new();
    for _ in 0..102 {
        ids.push(app.probe(json!({})).await);
    }
    browser.press("Jobs").await;
    for id in [&ids[2], &ids[0]] {
        browser.press("Older").await;
        browser.sees(id).await;
    }
    browser.click("tbody [type=checkbox]").await;
    browser.press("Cancel").await;
    browser.press("Yes, cancel").await;
    assert!(browser.sees("1 job cancelled.").await.contains(&ids[0]));
    browser.press("Newer").await;
    assert!(!browser.sees(&ids[2]).await.contains(&ids[101]));

    browser.client.set_window_size(360, 800).await.unwrap();
    browser.sees("Submitted ").await;
    browser.open(&app.url("/jobs?cursor=abc")).await;
    browser.sees("The list has no such page").await;
}

#[cfg(unix)]
#[tokio::test]
async fn the_curl_line_works_as_copied() {
    let mut app = App::embedded().await;
    app.env.remove("REPORTQ_TOKEN");
    let web = app.web().await;
    let (Some(browser), Some(_)) = (Browser::start().await, reportq_testkit::tools::program(&["curl"])) else { return };
    web.logs("?code=").await;
    browser.open(web.log().split_whitespace().find(|word| word.contains("?code=")).unwrap()).await;
    browser.press("Queues").await;
    browser.sees("The token is in").await;
    let line = browser.find("#submit pre").await.text().await.unwrap();
    let output = std::process::Command::new("sh").args(["-c", &line]).env("no_proxy", "*").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(r#""state":"queued""#), "{output:?}");
}
