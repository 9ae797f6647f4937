//! A form does its work once, and only its sender is told.

use reportq_testkit::{App, Browser, TABLE, form};
use reqwest::Method;
use serde_json::json;

async fn stored(app: &App) -> usize {
    app.get("/api/jobs").await["jobs"].as_array().unwrap().len()
}

#[tokio::test]
async fn a_double_click_on_a_slow_line_counts_once() {
    let mut app = App::embedded().await;
    let Some(_ingress) = app.ingress().await else { return };
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.double_press("Try the sample").await;
    browser.find(".report").await;
    let first = browser.client.current_url().await.unwrap();
    browser.double_press("Run again").await;
    browser.find(&format!("#heading form:not([action='{}'])", first.path())).await;
    browser.press("Overview").await;
    browser.double_press("Send").await;
    browser.sees("Attempt 1 is running").await;
    assert_eq!(stored(&app).await, 3);

    browser.press("Cancel").await;
    browser.double_press("Yes, cancel").await;
    browser.sees("1 job cancelled.").await;
}

#[tokio::test]
async fn with_no_script_a_form_that_arrives_twice_makes_its_jobs_once() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let action = async |page: &str, path: &str| {
        let page = app.request(Method::GET, page).send().await.unwrap().text().await.unwrap();
        page.split('"').find(|value| value.starts_with(&format!("{path}?once="))).unwrap().to_owned()
    };
    let (probes, upload) = (action("/dashboard", "/probes").await, action("/", "/reports").await);
    for _ in 0..2 {
        app.request(Method::POST, &probes).form(&[("probe", "slow"), ("count", "3")]).send().await.unwrap();
        app.request(Method::POST, &upload).multipart(form(TABLE)).send().await.unwrap();
    }
    assert_eq!(stored(&app).await, 4);
    // As after the Back button.
    app.request(Method::POST, &upload).multipart(form("Another\n1\n")).send().await.unwrap();
    assert_eq!(stored(&app).await, 5);
}

#[tokio::test]
async fn a_link_cannot_say_that_something_was_done() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    app.probe(json!({})).await;
    browser.open(&app.url("/jobs?done=delete.500")).await;
    assert!(!browser.sees("Queued 1").await.contains("deleted"));
}
