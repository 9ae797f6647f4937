//! The whole application, against a mail provider on loopback.

use std::{
    process::Command,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use reportq::axum::{
    self, Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use reportq_testkit::{App, Process, accepted};
use reqwest::Method;
use serde_json::{Value, json};

const KEY: &str = "key-of-the-mail-provider";

fn own_app(app: &App, command: &str) -> Command {
    app.command_of(env!("CARGO_BIN_EXE_own-app"), &[command])
}

/// Records when each request came, and for whom. It tells the first to come back in a second.
async fn provider(app: &mut App) -> Arc<Mutex<Vec<(Instant, Value)>>> {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let send = async move |headers: HeaderMap, Json(mail): Json<Value>| {
        assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
        let mut seen = seen.lock().unwrap();
        seen.push((Instant::now(), mail["to"].clone()));
        (if seen.len() == 1 { StatusCode::TOO_MANY_REQUESTS } else { StatusCode::OK }, [("retry-after", "1")])
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    app.set("MAIL_URL", format!("http://{}/send", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, Router::new().route("/send", post(send))).into_future());
    requests
}

#[tokio::test]
async fn mail_goes_out_within_the_rate_and_waits_when_it_is_told_to() {
    let mut app = App::embedded().await;
    let requests = provider(&mut app).await;
    for command in ["worker", "doctor"] {
        let keyless = own_app(&app, command).output().unwrap();
        let said = String::from_utf8([keyless.stdout, keyless.stderr].concat()).unwrap();
        assert!(!keyless.status.success() && said.contains("set MAIL_KEY"), "{said}");
    }
    app.set("MAIL_KEY", KEY).set("REPORTQ_MAX_ATTEMPTS", 1);
    assert!(own_app(&app, "doctor").output().unwrap().status.success());

    let (mut up, _second_worker) =
        (Process::start(&mut own_app(&app, "up")), Process::start(&mut own_app(&app, "worker")));
    up.listening_on(app.port).await;
    let welcome = |to: &str| app.request(Method::POST, "/api/welcome").json(to);
    assert_eq!(welcome("nobody").send().await.unwrap().status(), 422);
    assert_eq!(app.http.post(app.url("/api/welcome")).json("a@example.com").send().await.unwrap().status(), 401);
    assert_eq!(app.post("/api/reports/sample").await, 404);

    let first = accepted(welcome("first@example.com")).await;
    assert_eq!(accepted(welcome("first@example.com")).await, first);
    let job = app.job_in(&first, "succeeded").await;
    assert_eq!([&job["queue"], &job["attempts"][0]["outcome"]], ["mail", "deferred"]);
    assert!(!format!("{job}{}", up.log()).contains(KEY));

    let (began, mut ids) = (Instant::now(), Vec::new());
    for number in 0..16 {
        ids.push(accepted(welcome(&format!("{number}@example.com"))).await);
    }
    for id in ids {
        app.job_in(&id, "succeeded").await;
    }
    let requests = requests.lock().unwrap();
    assert_eq!((requests.len(), &requests[1].1), (18, &json!("first@example.com")));
    assert!(requests[1].0 - requests[0].0 >= Duration::from_millis(990));
    assert!(requests[17].0 - began >= Duration::from_millis(2700), "16 mails at 5 a second take 3 seconds");
}

#[test]
fn it_is_under_100_lines() {
    assert!([include_str!("../src/main.rs"), include_str!("../Cargo.toml")].concat().lines().count() < 100);
}
