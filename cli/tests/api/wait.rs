//! `?wait=`.

use std::time::{Duration, Instant};

use reportq_testkit::{Stack, on_every_stack};

use super::*;

on_every_stack!(a_request_is_held_until_its_job_ends);

async fn a_request_is_held_until_its_job_ends(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let _web = app.web().await;
    let result = |id: &str, wait: &str| app.request(Method::GET, &format!("/api/jobs/{id}/result?wait={wait}"));
    let (good, doomed) = (app.probe(json!({ "sleep_ms": 300 })).await, app.probe(json!({ "sleep_ms": 600_000 })).await);

    let began = Instant::now();
    expect(result(&good, "400ms"), 202).await;
    assert!(began.elapsed() >= Duration::from_millis(400));
    expect(result(&good, ""), 202).await;
    refused(result(&good, "soon"), 422, "such as 500ms").await;
    refused(result("absent", "10m"), 404, "no such job").await;

    let _worker = app.worker();
    let cancel = async {
        app.job_in(&doomed, "running").await;
        app.post(&format!("/api/jobs/{doomed}/cancel")).await
    };
    let all = async {
        tokio::join!(
            expect(result(&good, "99999999999h"), 303),
            refused(result(&doomed, "10m"), 409, "cancelled"),
            cancel
        )
    };
    tokio::time::timeout(Duration::from_secs(60), all).await.expect("an ending answers those who wait");

    let next = app.probe(json!({ "sleep_ms": 300 })).await;
    assert_eq!(run_json(&app, &format!("jobs wait {next}"), 0)["state"], "succeeded");
    assert!(run(&app, &format!("jobs wait {doomed}"), 1).1.contains("the job is cancelled"));
}
