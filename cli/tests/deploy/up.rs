//! `reportq` with no command, which is what `cargo run` starts.

use reportq_testkit::{App, Process, until};
use serde_json::json;

async fn up(app: &App) -> Process {
    let up = Process::start(&mut app.command(&[]));
    up.logs("ReportQ is ready").await;
    up
}

/// The name of the worker that runs a new job.
async fn worker(app: &App) -> String {
    let job = app.job_in(&app.probe(json!({})).await, "succeeded").await;
    job["attempts"].as_array().unwrap().last().unwrap()["worker"].as_str().unwrap().into()
}

/// Waits until web has let go of its port, and the worker `name` has signed off.
async fn both_end(app: &App, name: &str) {
    until("web to end", async || app.http.get(app.url("/healthz")).send().await.err()).await;
    let store = app.services().await.store;
    let is_gone = async || store.workers().await.unwrap().iter().all(|worker| worker.name != name).then_some(());
    until("the worker to sign off", is_gone).await;
}

#[tokio::test]
async fn a_worker_that_dies_is_replaced_and_ctrl_c_stops_both() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_LEASE", "2s");
    let mut up = up(&app).await;
    let first = worker(&app).await;
    let process = first.rsplit('-').nth(1).expect("a worker's name holds its process id");
    assert!(std::process::Command::new("sh").args(["-c", "kill -KILL $0", process]).status().unwrap().success());
    up.logs("starting another").await;
    let second = worker(&app).await;
    assert_ne!(first, second);

    up.signal("INT");
    assert_eq!(up.ended().await.code(), Some(0));
    both_end(&app, &second).await;
}

#[tokio::test]
async fn killing_it_leaves_no_process_behind() {
    let app = App::embedded().await;
    let mut up = up(&app).await;
    let name = worker(&app).await;
    up.kill();
    both_end(&app, &name).await;
}

#[tokio::test]
async fn a_port_that_is_taken_ends_it_with_the_setting_to_change() {
    let app = App::embedded().await;
    let _taken = std::net::TcpListener::bind(("127.0.0.1", app.port)).unwrap();
    let mut up = Process::start(&mut app.command(&["up"]));
    assert_eq!(up.ended().await.code(), Some(1));
    assert!(up.log().contains("set REPORTQ_LISTEN"), "{}", up.log());
}
