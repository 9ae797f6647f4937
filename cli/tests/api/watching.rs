//! Logs, traces and metrics.

use std::sync::{Arc, Mutex};

use axum::{Router, body::Bytes, routing::post};
use opentelemetry_proto::tonic::{collector::trace::v1::ExportTraceServiceRequest, trace::v1::Span};
use prost::Message;
use reportq_testkit::{free_port, until};

use super::*;

#[tokio::test]
async fn every_line_about_a_job_has_its_id_at_any_level() {
    for (format, level) in [("json", "info"), ("json", "warn"), ("text", "warn")] {
        let mut app = App::embedded().await;
        app.set("REPORTQ_LOG_FORMAT", format).set("REPORTQ_LOG", level).set("REPORTQ_MAX_ATTEMPTS", 2);
        let (web, worker) = (app.web().await, app.worker());
        let id = app.probe(json!({ "fail_attempts": 2 })).await;
        let log = until("the last line", async || Some(worker.log()).filter(|log| log.contains("poisoned"))).await;
        let about_it: Vec<_> = log.lines().filter(|line| line.contains("on purpose")).collect();
        assert!(about_it.len() == 2 && about_it.iter().all(|line| line.contains(&id)), "{log}");
        for line in log.lines().chain(web.log().lines()).filter(|_| format == "json") {
            assert!(serde_json::from_str::<Value>(line).unwrap()["level"].is_string());
        }
    }
}

#[tokio::test]
async fn one_trace_runs_from_the_request_to_each_attempt() {
    let spans = Arc::new(Mutex::new(Vec::<Span>::new()));
    let received = spans.clone();
    let receive = async move |body: Bytes| {
        let scopes = ExportTraceServiceRequest::decode(body).unwrap().resource_spans.into_iter();
        received.lock().unwrap().extend(scopes.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans));
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut app = App::embedded().await;
    app.set("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    app.set("OTEL_BSP_SCHEDULE_DELAY", 50);
    tokio::spawn(axum::serve(listener, Router::new().route("/v1/traces", post(receive))).into_future());

    let _running = (app.web().await, app.worker());
    let parent = format!("00-{}-{}-01", "ab".repeat(16), "cd".repeat(8));
    let flaky = json!({ "kind": "probe", "params": { "fail_attempts": 1 } });
    let id = accepted(app.submitting(flaky).header("traceparent", parent)).await;
    let trace = until("a request and two attempts", async || {
        let trace: Vec<_> = spans.lock().unwrap().iter().filter(|span| span.trace_id == [0xab; 16]).cloned().collect();
        (trace.len() == 3).then_some(trace)
    })
    .await;
    let request = trace.iter().find(|span| span.parent_span_id == [0xcd; 8]).unwrap();
    let attempts = trace.iter().filter(|span| span.name == "attempt" && span.parent_span_id == request.span_id);
    assert_eq!(attempts.count(), 2);
    assert!(trace.iter().all(|span| format!("{:?}", span.attributes).contains(&id)));
}

#[tokio::test]
async fn web_and_worker_serve_metrics_on_their_own_address() {
    let mut app = App::embedded().await;
    let (of_web, of_worker) = (free_port(), free_port());
    let _web = app.set("REPORTQ_METRICS_LISTEN", format!("127.0.0.1:{of_web}")).web().await;
    let shows = async |app: &App, port: u16, line: &str| {
        let scrape =
            async || app.http.get(format!("http://127.0.0.1:{port}/metrics")).send().await.ok()?.text().await.ok();
        until(line, async || scrape().await?.contains(line).then_some(())).await;
    };
    app.probe(json!({ "fail_attempts": 1 })).await;
    shows(&app, of_web, "reportq_jobs{state=\"queued\"} 1\n").await;
    shows(&app, of_web, "\nreportq_oldest_due_seconds{queue=\"default\"} ").await;
    shows(&app, of_web, "reportq_queue_requests_total{operation=\"put\",result=\"ok\"} 1\n").await;
    expect(app.request(Method::GET, "/metrics"), 404).await;

    let _worker = app.set("REPORTQ_METRICS_LISTEN", format!("127.0.0.1:{of_worker}")).worker();
    for line in [
        "reportq_jobs{state=\"succeeded\"} 1\n",
        "reportq_attempts_total{kind=\"probe\",queue=\"default\",outcome=\"failed\"} 1\n",
        "reportq_attempts_total{kind=\"probe\",queue=\"default\",outcome=\"succeeded\"} 1\n",
        "reportq_waiting_seconds_count{kind=\"probe\",queue=\"default\"} 2\n",
        "reportq_running_seconds_bucket{kind=\"probe\",queue=\"default\",le=\"+Inf\"} 2\n",
    ] {
        shows(&app, of_worker, line).await;
    }
    expect(app.http.get(format!("http://127.0.0.1:{of_worker}/healthz")), 200).await;
}
