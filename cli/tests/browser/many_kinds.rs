//! Named queues, limits, children, logs and deferring, as the pages show them.

use reportq_testkit::{App, Browser, TABLE, accepted};
use serde_json::json;

use crate::every_page::audit;

async fn configured(config: &str) -> App {
    let mut app = App::embedded().await;
    app.configure(config);
    app
}

#[tokio::test]
async fn a_queue_has_its_own_figures_pause_and_filter() {
    let app = configured("[queues.mail]\nslots = 7\n[kinds.probe]\nqueue = 'mail'").await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Workers").await;
    browser.sees("mail: 0 of 7 slots").await;
    audit(&browser).await;
    browser.press("Queues").await;
    browser.sees("0 of 7 slots").await;
    browser.click("#queue-mail button").await;
    browser.sees("The queue mail is paused").await;
    let (probe, report) = (app.probe(json!({})).await, app.report("sales.csv", TABLE, &[]).await);
    app.job_in(&report, "succeeded").await;
    browser.sees("Queued\n1").await;
    audit(&browser).await;

    browser.press("Jobs").await;
    browser.find("select[name=queue]").await.select_by_label("mail").await.unwrap();
    browser.press("Search").await;
    browser.find("[name=queue] [selected]").await;
    assert!(!browser.sees(&probe).await.contains(&report));
    audit(&browser).await;
    browser.open(&app.url(&format!("/jobs/{probe}"))).await;
    browser.sees("Waiting while its queue is paused").await;
    browser.press("Resume mail").await;
    app.job_in(&probe, "succeeded").await;
}

#[tokio::test]
async fn a_queue_that_no_worker_serves_is_named() {
    let mut app = configured("[queues.mail]\n[kinds.probe]\nqueue = 'mail'").await;
    app.set("REPORTQ_QUEUES", "default");
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    app.probe(json!({})).await;
    browser.sees("Waiting for a worker to start on the queue mail").await;
}

#[tokio::test]
async fn a_held_job_says_why_it_waits() {
    let app = configured("[kinds.probe]\nat_once = 1").await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    app.job_in(&app.probe(json!({ "sleep_ms": 600_000 })).await, "running").await;
    let held = accepted(app.submitting(json!({ "kind": "probe", "group": "acme" }))).await;
    browser.press("Jobs").await;
    browser.sees("Held").await;
    browser.open(&app.url(&format!("/jobs/{held}"))).await;
    assert!(browser.sees("At most 1 runs at once").await.contains("Group\nacme"));
    audit(&browser).await;
}

#[tokio::test]
async fn the_probe_form_shows_children_logs_and_deferring() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Overview").await;
    browser.click("[value=parent]").await;
    browser.fill("[name=log]", "<b>hello</b>").await;
    browser.press("Send").await;
    browser.sees("Finished").await;
    browser.find("#children li:nth-child(3) .succeeded").await;
    assert_eq!(browser.find(".timeline pre").await.text().await.unwrap(), "<b>hello</b>");
    audit(&browser).await;
    let parent = browser.client.current_url().await.unwrap();
    browser.click("#children li a").await;
    browser.click(&format!(".facts a[href='{}']", parent.path())).await;
    browser.press("All its children").await;
    browser.sees("Only the children of").await;
    assert_eq!(browser.eval("document.querySelectorAll('#jobs tbody tr').length").await, 3);

    browser.press("Overview").await;
    browser.click("[value=later]").await;
    browser.press("Send").await;
    assert!(browser.sees("Attempt 1 deferred").await.contains("Deferred: goes on"));
    audit(&browser).await;
}
