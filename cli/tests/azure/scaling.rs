//! Several webs and workers that share only PostgreSQL and a storage account.

use reportq_testkit::{App, Process, Stack, TOKEN, free_port};
use serde_json::json;

/// No process can make a data folder, as in a container with a read-only file system.
async fn scaled() -> Option<App> {
    let mut app = App::new(Stack::Scaled).await?;
    std::fs::write(app.data_dir(), "a file").unwrap();
    app.set("REPORTQ_CONCURRENCY", 8);
    Some(app)
}

#[cfg(unix)]
#[tokio::test]
async fn adding_and_removing_workers_under_load_poisons_nothing() {
    use reportq_testkit::until;

    use crate::support::{accept_probes, succeeded};

    const JOBS: usize = 400;
    let Some(mut app) = scaled().await else { return };
    // One charged attempt would be enough to poison a job, and the grace is shorter than a job.
    app.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_STOP_GRACE", "50ms");
    let (services, _web) = (app.services().await, app.web().await);
    accept_probes(&services, JOBS, json!({ "sleep_ms": 250 })).await;
    let mut workers = vec![app.worker()];
    for done in [10, 60, 120, 200] {
        workers.extend([app.worker(), app.worker()]);
        succeeded(&services, done).await;
        let mut leaving = workers.remove(0);
        leaving.logs("worker started").await;
        leaving.signal("TERM");
        assert!(leaving.ended().await.success());
    }
    succeeded(&services, JOBS).await;
    until("an empty queue", async || services.queues.default.work.is_empty().await.unwrap().then_some(())).await;
    assert_eq!(
        (services.store.stats().await.unwrap().jobs.failed, services.queues.default.poison.depth().await.unwrap()),
        (0, 0)
    );
}

#[tokio::test]
async fn two_webs_need_no_sticky_sessions() {
    let Some(mut app) = scaled().await else { return };
    let (mut first, port) = (app.web().await, free_port());
    let mut second = Process::start(&mut app.command(&["web", &format!("--listen=127.0.0.1:{port}")]));
    second.listening_on(port).await;
    let on_second = |path: &str| app.http.get(format!("http://127.0.0.1:{port}{path}"));

    let sign_in = app.http.post(app.url("/sign-in")).header("origin", app.url("")).form(&[("token", TOKEN)]);
    let signed_in = sign_in.send().await.unwrap();
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert_eq!(on_second("/api/stats").send().await.unwrap().status(), 401);
    assert_eq!(on_second("/api/stats").header("cookie", cookie).send().await.unwrap().status(), 200);

    let (id, _worker) = (app.upload().await, app.worker());
    first.kill();
    app.port = port;
    app.measured(&id).await;
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
}
