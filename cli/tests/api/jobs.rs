//! Submitting, reading and acting on jobs.

use std::time::Duration;

use reportq_shared::Time;
use reportq_testkit::{Stack, on_every_stack, until};

use super::*;

on_every_stack!(a_probe_is_accepted_followed_and_deleted, failed_jobs_are_grouped_replayed_and_discarded);

async fn a_probe_is_accepted_followed_and_deleted(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let _web = app.web().await;
    let keyed = |job| app.submitting(job).header("Idempotency-Key", "order 7");
    let response = expect(keyed(probe()), 202).await;
    let path = header(&response, "location").to_owned();
    let id = response.json::<Value>().await.unwrap()["id"].as_str().unwrap().to_owned();
    assert_eq!(path, format!("/api/jobs/{id}"));
    for repeat in futures::future::join_all((0..8).map(|_| accepted(keyed(probe())))).await {
        assert_eq!(repeat, id);
    }
    refused(keyed(json!({ "kind": "probe", "params": { "sleep_ms": 1 } })), 409, "Idempotency-Key").await;
    assert_eq!(app.get("/api/stats").await["jobs"]["queued"], 1);

    let result = || app.request(Method::GET, &format!("{path}/result"));
    assert_eq!(header(&expect(result(), 202).await, "retry-after"), "1");
    refused(app.request(Method::DELETE, &path), 409, "queued").await;
    assert!(app.get(&format!("{path}/message")).await["decoded"].as_str().unwrap().contains(&id));
    until("the message to show on the queue", async || app.get("/api/queues").await["front"].get(0).cloned()).await;

    let _worker = app.worker();
    assert_eq!(app.job_in(&id, "succeeded").await["attempts"][0]["outcome"], "succeeded");
    assert_eq!(header(&expect(result(), 303).await, "location"), path);
    refused(app.request(Method::POST, &format!("{path}/cancel")), 409, "succeeded").await;
    for odd in ["/api/jobs?q=%00", "/api/jobs?kind=%00", "/api/jobs?q=%25%27(%5C"] {
        assert_eq!(app.get(odd).await["jobs"], json!([]), "{odd}");
    }
    expect(app.request(Method::DELETE, &path), 204).await;
    refused(app.request(Method::GET, &path), 404, "no such job").await;
    assert_eq!(app.get("/api/actions").await[0]["action"], format!("delete {id}"));
}

async fn failed_jobs_are_grouped_replayed_and_discarded(stack: Stack) {
    let Some(mut app) = App::new(stack).await else { return };
    app.set("REPORTQ_MAX_ATTEMPTS", 1);
    let _running = (app.web().await, app.worker());
    let mut ids = Vec::new();
    for _ in 0..4 {
        ids.push(app.probe(json!({ "fail_attempts": 1 })).await);
    }
    for id in &ids {
        app.job_in(id, "failed").await;
    }
    refused(app.request(Method::GET, &format!("/api/jobs/{}/result", ids[0])), 409, "on purpose").await;
    let groups = app.get("/api/poison").await;
    assert_eq!(groups[0]["count"], 4);

    assert_eq!(app.post(&format!("/api/jobs/{}/replay", ids[0])).await, 200);
    assert_eq!(app.job_in(&ids[0], "succeeded").await["attempts"].as_array().unwrap().len(), 2);
    assert_eq!(app.post(&format!("/api/jobs/{}/replay", ids[0])).await, 409);
    assert_eq!(app.post(&format!("/api/jobs/{}/discard", ids[1])).await, 200);
    app.job_in(&ids[1], "cancelled").await;
    let actions = app.get(&format!("/api/jobs/{}/actions", ids[1])).await;
    assert_eq!((&actions[0]["action"], &actions[0]["who"]), (&json!("discard"), &json!("operator")));

    let order = |jobs| app.request(Method::POST, "/api/actions").json(&json!({ "action": "replay", "jobs": jobs }));
    refused(order(json!({ "matching": { "cuase": "x" } })), 422, "cuase").await;
    let done = expect(order(json!({ "matching": { "cause": groups[0]["cause"] } })), 200).await;
    assert_eq!(done.json::<Value>().await.unwrap()["changed"], 2);
    app.job_in(&ids[3], "succeeded").await;
}

#[tokio::test]
async fn a_job_waits_for_its_time_and_can_be_cancelled_before_and_while_it_runs() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let at = |time: Time| accepted(app.submitting(json!({ "kind": "probe", "run_at": time })));
    let soon = Time::now() + Duration::from_millis(700);
    let (delayed, distant) = (at(soon).await, at(soon + Duration::from_hours(30 * 24)).await);
    let started = app.job_in(&delayed, "succeeded").await["attempts"][0]["started_at"].clone();
    assert!(serde_json::from_value::<Time>(started).unwrap() >= soon);

    let slow = app.probe(json!({ "sleep_ms": 600_000 })).await;
    app.job_in(&slow, "running").await;
    for (id, attempts) in [(distant, 0), (slow, 1)] {
        assert_eq!(app.post(&format!("/api/jobs/{id}/cancel")).await, 200);
        assert_eq!(app.job_in(&id, "cancelled").await["attempts"].as_array().unwrap().len(), attempts);
        refused(app.request(Method::GET, &format!("/api/jobs/{id}/result")), 409, "cancelled").await;
    }
}

#[tokio::test]
async fn the_list_pages_newest_first_and_filters() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let named = app.probe(json!({ "file_name": "Ünï Sales.csv" })).await;
    let (older, newer) = (app.probe(json!({})).await, app.probe(json!({})).await);
    let ids = |page: &Value| json!(page["jobs"].as_array().unwrap().iter().map(|job| &job["id"]).collect::<Vec<_>>());

    let first = app.get("/api/jobs?state=&kind=&q=&limit=2&cursor=").await;
    assert_eq!(ids(&first), json!([newer, older]));
    let last = app.get(&format!("/api/jobs?limit=2&cursor={}", first["next_cursor"].as_str().unwrap())).await;
    assert_eq!((ids(&last), &last["next_cursor"]), (json!([named]), &Value::Null));
    assert_eq!(ids(&app.get("/api/jobs?q=üNÏ+sal").await), json!([named]));
    assert_eq!(ids(&app.get("/api/jobs?kind=probe&state=queued").await), json!([newer, older, named]));
    assert_eq!(ids(&app.get("/api/jobs?kind=other").await), json!([]));
    assert_eq!(ids(&app.get("/api/jobs?state=failed").await), json!([]));
}

#[tokio::test]
async fn a_bad_request_gets_a_problem_that_names_the_cause() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let raw = |kind, body| app.request(Method::POST, "/api/jobs").header("content-type", kind).body(body);
    for (request, status, words) in [
        (app.submitting(json!({ "kind": "nope" })), 422, "The kinds are: probe"),
        (app.submitting(json!({ "kind": "probe", "params": { "slep_ms": 1 } })), 422, "slep_ms"),
        (app.submitting(json!({ "kind": "probe", "params": [1] })), 422, "params"),
        (app.submitting(json!({ "kind": "probe", "run_at": "tomorrow" })), 422, "run_at"),
        (app.submitting(json!({ "kind": "probe", "runat": "2030-01-01T00:00:00Z" })), 422, "runat"),
        (app.submitting(probe()).header("Idempotency-Key", "k".repeat(256)), 400, "255"),
        (raw("application/json", "{"), 400, "JSON"),
        (raw("text/plain", "{}"), 415, "application/json"),
        (app.request(Method::GET, "/api/jobs?limit=501"), 422, "500"),
        (app.request(Method::GET, "/api/jobs?state=done"), 400, "succeeded"),
        (app.request(Method::GET, "/api/jobs/%00"), 404, "no such job"),
        (app.request(Method::POST, "/api/jobs/nobody/cancel"), 404, "no such job"),
        (app.request(Method::GET, "/api/nothing"), 404, "Not Found"),
        (app.request(Method::PUT, "/api/jobs"), 405, "Not Allowed"),
    ] {
        refused(request, status, words).await;
    }
    assert_eq!(stored_jobs(&app).await, 0);
}
