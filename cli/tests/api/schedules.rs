//! Schedules, on real webs. `shared/src/schedule.rs` tests the calendar.

use std::time::Duration;

use reportq_shared::{Time, digest};
use reportq_testkit::{Stack, on_every_stack, until};

use super::*;

on_every_stack!(two_webs_submit_each_tick_once_though_one_dies);

const EVERY_SECOND: &str = "[schedules.beat]\nkind = 'probe'\ncron = '* * * * * *'\n";

/// The second of each job's tick, in order. A tick decides its job's id.
async fn ticks(app: &App) -> Vec<i64> {
    let now = Time::now().0 / 1000;
    let tick_of =
        |job: &Value| (now - 300..now + 60).find(|second| job["id"] == digest(format!("schedule beat {second}000")));
    let jobs = app.get("/api/jobs?limit=500").await;
    let mut ticks: Vec<i64> = jobs["jobs"].as_array().unwrap().iter().map(|job| tick_of(job).unwrap()).collect();
    ticks.sort();
    ticks
}

async fn at_least(app: &App, count: usize) -> Vec<i64> {
    until("more ticks", async || Some(ticks(app).await).filter(|ticks| ticks.len() >= count)).await
}

async fn two_webs_submit_each_tick_once_though_one_dies(stack: Stack) {
    let Some(mut app) = App::new(stack).await else { return };
    app.configure(EVERY_SECOND);
    let ((mut first, _), _second, _worker) = (another_web(&app).await, app.web().await, app.worker());
    let before = at_least(&app, 3).await.len();
    first.kill();
    let ticks = at_least(&app, before + 3).await;
    assert!(ticks.windows(2).all(|pair| pair[1] == pair[0] + 1), "{ticks:?}");
    let last = &app.get("/api/schedules").await[0]["last_job"];
    assert_eq!(app.job_in(last["id"].as_str().unwrap(), "succeeded").await["owner_name"], "schedule beat");
}

#[tokio::test]
async fn after_web_was_down_only_the_latest_tick_runs_and_a_deleted_one_stays_deleted() {
    let mut app = App::embedded().await;
    let mut web = app.configure(EVERY_SECOND).web().await;
    let deleted = at_least(&app, 1).await[0];
    let id = digest(format!("schedule beat {deleted}000"));
    app.post(&format!("/api/jobs/{id}/cancel")).await;
    expect(app.request(Method::DELETE, &format!("/api/jobs/{id}")), 204).await;
    web.kill();
    let down = Time::now().0 / 1000;
    tokio::time::sleep(Duration::from_secs(3)).await;

    let _web = app.web().await;
    let ticks = until("a new tick", async || Some(ticks(&app).await).filter(|all| all.last() > Some(&down))).await;
    assert!(![deleted, down + 1, down + 2].iter().any(|tick| ticks.contains(tick)), "{ticks:?}");
}

#[tokio::test]
async fn a_tick_is_submitted_while_the_last_run_goes_on_and_at_once_makes_it_wait() {
    let mut app = App::embedded().await;
    app.configure(&format!("{EVERY_SECOND}params = {{ sleep_ms = 600000 }}\n[kinds.probe]\nat_once = 1"));
    let _running = (app.web().await, app.worker());
    at_least(&app, 3).await;
    let running = async || Some(app.get("/api/stats").await["jobs"]["running"].clone()).filter(|count| *count != 0);
    assert_eq!(until("the first run", running).await, 1);
}

#[tokio::test]
async fn the_page_the_api_and_the_command_list_a_schedule_and_run_it_now() {
    let mut app = App::embedded().await;
    app.configure(
        "[schedules.leap]\nkind = 'probe'\nparams = { sleep_ms = 7 }\ncron = '0 2 29 2 *'\nzone = 'Europe/Berlin'",
    );
    let _web = app.web().await;
    let listed = app.get("/api/schedules").await;
    assert!(listed[0]["next_at"].as_str().unwrap().ends_with("-02-29T01:00:00.000Z"), "{listed}");
    assert_eq!(listed[0]["last_job"], Value::Null);

    let job = run_json(&app, "schedules run leap", 0);
    assert_eq!(job["params"], json!({ "sleep_ms": 7 }));
    assert!(run(&app, "schedules", 0).0.contains("queued"));
    let page = expect(app.request(Method::GET, "/schedules"), 200).await.text().await.unwrap();
    assert!(page.contains("Run now") && page.contains(job["id"].as_str().unwrap()), "{page}");
    expect(app.request(Method::POST, "/schedules/leap/run"), 303).await;
    assert_eq!(stored_jobs(&app).await, 2);
    assert_eq!(app.get("/api/actions").await[0]["action"], "run schedule leap");
    refused(app.request(Method::POST, "/api/schedules/other/run"), 404, "no such schedule").await;
}

#[tokio::test]
async fn a_mistake_in_a_schedule_stops_the_start_with_its_line() {
    let mut app = App::embedded().await;
    for (lines, words) in [
        ("kind = 'prob'\ncron = '@daily'", "line 2: there is no kind"),
        ("kind = 'probe'\ncron = 'nightly'", "line 3: \"nightly\" is not a cron expression"),
        ("kind = 'probe'\ncron = '@daily'\nzone = 'Berlin'", "line 4: \"Berlin\" is not a time zone"),
        ("kind = 'probe'\ncron = '@daily'\ntimezone = 'UTC'", "line 4: unknown field"),
        ("kind = 'probe'\ncron = '@daily'\nparams = { sleep = 1 }", "line 1: Bad params for a probe job"),
    ] {
        app.configure(&format!("[schedules.nightly]\n{lines}"));
        let error = run(&app, "web", 1).1;
        assert!(error.contains(words), "{error}");
        assert!(run(&app, "doctor", 1).0.contains(words));
    }
}
