//! Several people, who sign in through a provider, behind a TLS proxy on a slow line.

use reportq_testkit::{App, Browser, Process, TABLE};
use serde_json::json;

use crate::{every_page::audit, sessions::pick};

async fn deployment() -> Option<(App, [Process; 4])> {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_ATTEMPTS", 1);
    let processes = [app.ingress().await?, app.provider().await?, app.web().await, app.worker()];
    Some((app, processes))
}

async fn take_over(browser: &Browser, login: &str) {
    browser.press("Sign out").await;
    browser.enter_login(login).await;
    browser.find("#page").await;
}

#[tokio::test]
async fn the_main_flows_in_chromium() {
    let Some(browser) = Browser::start().await else { return };
    main_flows(browser).await;
}

#[tokio::test]
async fn the_main_flows_in_firefox() {
    let Some(browser) = Browser::firefox().await else { return };
    main_flows(browser).await;
}

async fn main_flows(browser: Browser) {
    let Some((app, _processes)) = deployment().await else { return };
    browser.open(&app.public_url("/")).await;
    browser.enter_login("sam submitter").await;
    pick(&browser, &app, "sales.csv", TABLE).await;
    assert_eq!(browser.client.get_named_cookie("reportq_session").await.unwrap().secure(), Some(true));
    browser.press("Make the report").await;
    browser.sees("314.75").await;
    let report = browser.client.current_url().await.unwrap();
    browser.eval("location.assign(`${location.pathname}/files/report.xlsx`)").await;
    assert!(browser.saved("report.xlsx").await.starts_with(b"PK"));
    app.post("/api/workers/pause").await;
    browser.sees("is paused").await;

    // The provider asks who the next person is, and what an operator makes of sam's file is sam's to see.
    take_over(&browser, "grace operator").await;
    browser.press("Resume the queue").await;
    browser.sees("resume by grace").await;
    browser.open(report.as_str()).await;
    browser.double_press("Run again").await;
    browser.find(&format!("#heading form:not([action='{}'])", report.path())).await;
    let again = browser.client.current_url().await.unwrap();
    assert_eq!(app.get("/api/jobs").await["jobs"].as_array().unwrap().len(), 2);

    browser.press("Poison").await;
    browser.sees("Nothing has failed").await;
    app.probe(json!({ "fail_attempts": 1 })).await;
    browser.press("Discard group").await;
    browser.press("Yes, discard").await;
    browser.sees("1 job discarded.").await;

    take_over(&browser, "sam submitter").await;
    browser.open(again.as_str()).await;
    assert!(browser.sees("314.75").await.contains("Submitted by grace"));
    browser.client.delete_cookie("reportq_session").await.unwrap();
    browser.press("Run again").await;
    browser.press("Sign in with your account").await;
    browser.sees("“Run again” did not happen").await;
}

#[tokio::test]
async fn tabs_sign_in_side_by_side_and_follow_a_change_of_user() {
    let (Some((app, _processes)), Some(browser)) = (deployment().await, Browser::start().await) else { return };
    let id = app.probe(json!({})).await;
    browser.open(&app.public_url("/jobs")).await;
    browser.press("Sign in with your account").await;
    browser.find("[name=login]").await;
    let first = browser.new_window().await;
    let second = browser.client.window().await.unwrap();
    browser.open(&app.public_url("/workers")).await;
    browser.enter_login("val viewer").await;
    browser.sees("alive").await;
    browser.client.switch_to_window(first.clone()).await.unwrap();
    browser.fill("[name=login]", "val viewer\n").await;
    browser.sees(&id).await;

    browser.client.switch_to_window(second).await.unwrap();
    browser.press("Sign out").await;
    browser.enter_login("bob staff").await;
    browser.sees("bob has no role").await;
    browser.enter_login("sam submitter").await;
    browser.find("#page").await;
    browser.client.switch_to_window(first).await.unwrap();
    assert!(!browser.sees("Operator’s token").await.contains(&id));
}

#[tokio::test]
async fn each_role_is_offered_only_what_it_may_do() {
    let (Some((app, _processes)), Some(browser)) = (deployment().await, Browser::start().await) else { return };
    browser.open(&app.public_url("/jobs")).await;
    browser.enter_login("val viewer").await;
    assert!(!browser.sees("No jobs yet").await.contains("Submit one"));

    take_over(&browser, "sam submitter").await;
    pick(&browser, &app, "scan.pdf", "%PDF-1.7\n").await;
    browser.press("Make the report").await;
    browser.find("#status.failed").await;
    let (page, text) = (browser.client.current_url().await.unwrap(), browser.sees("scan.pdf").await.to_lowercase());
    assert!(!text.contains("poison") && !text.contains("queue"), "{text}");
    audit(&browser).await;
    browser.press("Jobs").await;
    browser.find("#jobs").await;
    audit(&browser).await;

    take_over(&browser, "cy viewer submitter").await;
    for path in [page.path(), "/dashboard", "/jobs", "/poison", "/workers", "/queues", "/schedules"] {
        browser.open(&app.public_url(path)).await;
        let buttons = "[...document.querySelectorAll('#page button:not(.copy)')].map(button => button.innerText)";
        let buttons = browser.eval(&format!("{buttons}.filter(label => label !== 'Search')")).await;
        assert_eq!(buttons, json!([]), "{path}");
        audit(&browser).await;
    }
}
