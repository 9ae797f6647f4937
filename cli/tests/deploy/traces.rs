//! The standard variables that choose where traces go, and a collector that refuses them.

use std::sync::mpsc::{Receiver, channel};

use axum::{Router, http::StatusCode};
use reportq_testkit::{App, Process};
use serde_json::json;

/// An app whose collector answers 401, and a note for each request that it got.
async fn with_a_collector_that_refuses() -> (App, Receiver<()>) {
    let (requests, seen) = channel();
    let refuse = async move || {
        _ = requests.send(());
        StatusCode::UNAUTHORIZED
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut app = App::embedded().await;
    app.set("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    app.set("OTEL_EXPORTER_OTLP_HEADERS", "api-key=s3cret").set("OTEL_BSP_SCHEDULE_DELAY", 10);
    tokio::spawn(axum::serve(listener, Router::new().fallback(refuse)).into_future());
    (app, seen)
}

#[tokio::test]
async fn a_refused_export_is_logged() {
    let (mut app, _) = with_a_collector_that_refuses().await;
    let web = app.set("REPORTQ_LOG", "debug").web().await;
    app.probe(json!({})).await;
    web.logs("export failed with status code: 401").await;
    assert!(!web.log().contains("s3cret"));
}

#[tokio::test]
async fn an_exporter_or_protocol_that_is_not_built_in_stops_the_start() {
    for (variable, value) in [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json"),
        ("OTEL_TRACES_EXPORTER", "zipkin"),
    ] {
        let (mut app, _) = with_a_collector_that_refuses().await;
        let mut web = Process::start(&mut app.set(variable, value).command(&["web"]));
        assert!(!web.ended().await.success());
        assert!(web.log().contains(&format!("{variable} is {value}")), "{}", web.log());
    }
}

#[tokio::test]
async fn the_exporter_none_sends_nothing_whatever_the_protocol() {
    let (mut app, seen) = with_a_collector_that_refuses().await;
    app.set("OTEL_TRACES_EXPORTER", "none").set("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
    let _running = (app.web().await, app.worker());
    app.job_in(&app.probe(json!({ "sleep_ms": 300 })).await, "succeeded").await;
    assert_eq!(seen.try_iter().count(), 0);
}
