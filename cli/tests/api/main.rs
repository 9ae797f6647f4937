//! The HTTP API, its defences and its clients, against the real processes.

mod browsers;
mod clients;
mod jobs;
mod limits;
mod openapi;
mod outages;
mod provider;
mod queues;
mod report;
mod roles;
mod schedules;
mod secrets;
mod sql_submit;
mod tokens;
mod uploads;
mod wait;
mod watching;
mod webhooks;

use std::path::Path;

use reportq_testkit::{App, Process, TABLE, accepted, form};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

fn probe() -> Value {
    json!({ "kind": "probe", "params": {} })
}

/// One more web of this deployment, and its address.
async fn another_web(app: &App) -> (Process, String) {
    let web = Process::start(&mut app.command(&["web", "--listen=127.0.0.1:0"]));
    let link = async || web.log().lines().find_map(|line| line.strip_prefix("    http://").map(String::from));
    let url = format!("http://{}", reportq_testkit::until("its address", link).await);
    (web, url)
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

async fn expect(request: RequestBuilder, status: u16) -> Response {
    let response = request.send().await.unwrap();
    if response.status() != status {
        panic!(
            "{} gave {} and not {status}: {}",
            response.url().clone(),
            response.status(),
            response.text().await.unwrap()
        );
    }
    response
}

/// Expects a problem document whose detail holds `words`.
async fn refused(request: RequestBuilder, status: u16, words: &str) {
    let response = expect(request, status).await;
    assert_eq!(header(&response, "content-type"), "application/problem+json");
    assert_eq!(response.headers().contains_key("retry-after"), matches!(status, 429 | 503));
    let problem: Value = response.json().await.unwrap();
    assert_eq!(problem["status"], status);
    assert!(problem["detail"].as_str().unwrap().contains(words), "{problem} lacks {words:?}");
}

/// The files in the embedded file store, those half written included.
fn stored_files(app: &App) -> usize {
    fn count(path: &Path) -> usize {
        let inside = |entries: std::fs::ReadDir| entries.flatten().map(|entry| count(&entry.path())).sum();
        std::fs::read_dir(path).map_or(usize::from(path.is_file()), inside)
    }
    count(&app.data_dir().join("files"))
}

async fn stored_jobs(app: &App) -> usize {
    app.get("/api/jobs").await["jobs"].as_array().unwrap().len()
}

/// Runs `reportq`, expects `status`, and gives its standard output and error.
fn run(app: &App, words: &str, status: i32) -> (String, String) {
    let output = app.command(&words.split(' ').collect::<Vec<_>>()).output().unwrap();
    let (out, error) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_eq!(output.status.code(), Some(status), "reportq {words}: {out}{error}");
    (out, error)
}

fn run_json(app: &App, words: &str, status: i32) -> Value {
    serde_json::from_str(&run(app, &format!("{words} --json"), status).0).unwrap()
}

/// The `name=value` of each cookie that a response sets.
fn cookies(response: &Response) -> Vec<String> {
    let set = response.headers().get_all("set-cookie").iter();
    set.map(|cookie| cookie.to_str().unwrap().split(';').next().unwrap().to_owned()).collect()
}
