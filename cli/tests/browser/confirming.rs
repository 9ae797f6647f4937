//! An action stops at what the person saw.

use reportq_testkit::{App, Browser, Process, Stack, TABLE, on_every_stack, on_sqlite};
use reqwest::Method;
use serde_json::json;

on_every_stack!(a_search_finds_what_rows_show_and_deleting_stops_there, a_yes_stops_at_the_jobs_that_were_counted);

async fn deployment(stack: Stack) -> Option<(App, [Process; 2], Browser)> {
    let mut app = App::new(stack).await?;
    app.set("REPORTQ_MAX_ATTEMPTS", 1);
    let processes = [app.web().await, app.worker()];
    let browser = Browser::signed_in(&app).await?;
    Some((app, processes, browser))
}

async fn failed_probe(app: &App) -> String {
    let id = app.probe(json!({ "fail_attempts": 9 })).await;
    app.job_in(&id, "failed").await;
    id
}

async fn on_all_that_match(browser: &Browser, action: &str) {
    browser.find("[name=all]").await.select_by_label("All that match").await.unwrap();
    browser.press(action).await;
}

async fn a_search_finds_what_rows_show_and_deleting_stops_there(stack: Stack) {
    let Some((app, _processes, browser)) = deployment(stack).await else { return };
    let (other, wanted) = (app.report("sales.csv", TABLE, &[]).await, app.report("upload-log.csv", TABLE, &[]).await);
    let probe = app.probe(json!({ "sleep_ms": 500, "fail_attempts": 0 })).await;
    for id in [&other, &wanted, &probe] {
        app.job_in(id, "succeeded").await;
    }
    let path = app.get(&format!("/api/jobs/{other}")).await["params"]["input"].as_str().unwrap().to_owned();
    for (q, found) in [
        ("UPLOAD", vec![&wanted]),
        ("sleep_ms: 500", vec![&probe]),
        ("fail_attempts: 0, sleep_ms", vec![&probe]),
        ("probe", vec![&probe]),
        (&other[..24], vec![&other]),
        (&other[..3], vec![]),
        (&other[20..], vec![]),
        (&path[path.len() - 10..], vec![]),
        ("input", vec![]),
        ("file_name", vec![]),
    ] {
        let page = app.get(&format!("/api/jobs?q={q}")).await;
        let ids: Vec<_> = page["jobs"].as_array().unwrap().iter().map(|job| job["id"].as_str().unwrap()).collect();
        assert_eq!(ids, found, "{q}");
    }

    browser.press("Jobs").await;
    browser.sees("fail_attempts: 0, sleep_ms: 500").await;
    // Neither of these has been searched for yet.
    browser.find("[name=kind]").await.select_by_label("report").await.unwrap();
    on_all_that_match(&browser, "Delete").await;
    browser.sees("Delete 2 jobs?").await;
    browser.press("No, go back").await;
    browser.fill("[name=q]", "upload").await;
    on_all_that_match(&browser, "Delete").await;
    assert!(browser.sees("Delete 1 job?").await.contains("upload-log.csv"));
    browser.press("Yes, delete").await;
    browser.sees("1 job deleted.").await;
    assert_eq!(app.get("/api/stats").await["jobs"]["succeeded"], 2);
}

async fn a_yes_stops_at_the_jobs_that_were_counted(stack: Stack) {
    let Some((app, _processes, browser)) = deployment(stack).await else { return };
    let counted = [failed_probe(&app).await, failed_probe(&app).await, failed_probe(&app).await];
    browser.open(&app.url("/poison")).await;
    browser.press("Discard all").await;
    browser.sees("Discard 3 jobs?").await;

    // Meanwhile another job fails, and a second operator replays one, which fails anew.
    let later = failed_probe(&app).await;
    app.post(&format!("/api/jobs/{}/replay", counted[0])).await;
    app.job_in(&counted[0], "failed").await;
    browser.press("Yes, discard").await;
    browser.sees("2 jobs discarded. Passed over: 1 job").await;
    let failed = app.get("/api/jobs?state=failed").await;
    assert_eq!([&failed["jobs"][0]["id"], &failed["jobs"][1]["id"]], [&later, &counted[0]]);
    let newest = browser.eval("[...document.querySelectorAll('#latest li')].map(row => row.id)").await;
    assert_eq!(newest, json!([format!("job-{}", counted[0]), format!("job-{later}")]), "ordered by failure");

    browser.client.back().await.unwrap();
    browser.sees("This has been done").await;
    let again = "fetch(location.href, { method: 'POST' }).then(answer => answer.text())";
    assert!(browser.eval(again).await.as_str().unwrap().contains("2 jobs discarded."));
    assert_eq!(app.get("/api/stats").await["jobs"]["failed"], 2);
}

#[tokio::test]
async fn poison_groups_keep_their_places_and_a_question_names_the_cause() {
    let Some((app, _processes, browser)) = deployment(Stack::Embedded).await else { return };
    app.job_in(&app.report("scan.pdf", "%PDF-1.7\n", &[]).await, "failed").await;
    browser.open(&app.url("/poison")).await;
    browser.sees("1 failed job, by cause").await;
    for _ in 0..2 {
        failed_probe(&app).await;
    }
    browser.sees("3 failed jobs, by cause").await;
    browser.press("Replay group").await;
    browser.sees("Replay 1 job?").await;
    assert!(browser.find("#cause").await.text().await.unwrap().contains("PDF"));
    browser.press("No, go back").await;

    browser.point_at("#latest button").await;
    failed_probe(&app).await;
    assert!(browser.sees("paused while you point").await.contains("3 failed jobs"));
}

#[tokio::test]
async fn a_delete_says_when_the_file_stays() {
    let Some((app, _processes, browser)) = deployment(Stack::Embedded).await else { return };
    let page = app.url(&format!("/jobs/{}", app.report("sales.csv", TABLE, &[]).await));
    browser.open(&page).await;
    browser.press("Run again").await;
    browser.find(&format!("#heading form:not([action$='{}'])", page.rsplit('/').next().unwrap())).await;
    browser.press("Delete").await;
    browser.sees("An uploaded file stays").await;
    crate::every_page::audit(&browser).await;
    browser.press("Yes, delete").await;
    browser.sees("1 job deleted.").await;

    browser.open(&page).await;
    browser.press("Delete").await;
    browser.sees("with its history and its files").await;
}

#[tokio::test]
async fn a_question_cannot_be_answered_after_an_hour() {
    let Some((app, _processes, browser)) = deployment(Stack::Embedded).await else { return };
    let id = failed_probe(&app).await;
    browser.open(&app.url("/poison")).await;
    browser.press("Discard all").await;
    browser.sees("Discard 1 job?").await;
    let (question, database) = (browser.client.current_url().await.unwrap(), app.data_dir().join("jobs.db"));
    on_sqlite(&database, "UPDATE confirmations SET asked_at = asked_at - 50 * 60000").await;
    assert_eq!(app.request(Method::GET, question.path()).send().await.unwrap().status(), 200);

    on_sqlite(&database, "UPDATE confirmations SET asked_at = asked_at - 10 * 60000").await;
    browser.sees("One can be answered for an hour.").await;
    assert_eq!(app.post(question.path()).await, 404);
    app.job_in(&id, "failed").await;
}
