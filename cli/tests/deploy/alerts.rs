//! The metrics by kind and queue, and the alerts that rest on them and on the log.

use std::process::Command;

use regex::Regex;
use reportq_testkit::{App, Stack, free_port, on_every_stack, tools, until};
use serde_json::json;

use crate::{in_repository, read};

on_every_stack!(the_metrics_that_the_alerts_name_are_served);

#[test]
fn each_alert_fires_when_it_should_and_not_before() {
    let Some(promtool) = tools::program(&["promtool"]) else { return };
    let tested = Command::new(promtool).args(["test", "rules"]).arg(in_repository("deploy/alerts.test.yml")).output();
    assert!(tested.as_ref().unwrap().status.success(), "{tested:?}");
}

async fn shows(app: &App, port: u16, lines: &[&str]) -> String {
    until(&format!("{lines:#?}"), async || {
        let page = app.http.get(format!("http://127.0.0.1:{port}/metrics")).send().await.ok()?.text().await.ok()?;
        lines.iter().all(|wanted| page.lines().any(|line| line == *wanted)).then_some(page)
    })
    .await
}

async fn the_metrics_that_the_alerts_name_are_served(stack: Stack) {
    let Some(mut app) = App::new(stack).await else { return };
    let (of_web, of_worker) = (free_port(), free_port());
    app.configure("[queues.mail]\n[kinds.probe]\nqueue = 'mail'").set("REPORTQ_MAX_ATTEMPTS", 2);
    let _web = app.set("REPORTQ_METRICS_LISTEN", format!("127.0.0.1:{of_web}")).web().await;
    app.probe(json!({ "fail_attempts": 2 })).await;
    let outside = app.services().await.queues.default.work;
    outside.send(json!({ "kind": "made-up", "params": {} }).to_string()).await.unwrap();
    let waiting = [
        r#"reportq_jobs_by_kind{kind="probe",queue="mail",state="queued"} 1"#,
        r#"reportq_jobs_by_kind{kind="probe",queue="mail",state="failed"} 0"#,
        r#"reportq_poisoned_total{kind="probe",queue="mail"} 0"#,
        r#"reportq_queue_depth{queue="mail"} 1"#,
        r#"reportq_queue_depth{queue="default"} 1"#,
    ];
    shows(&app, of_web, &waiting).await;

    let _worker = app.set("REPORTQ_METRICS_LISTEN", format!("127.0.0.1:{of_worker}")).worker();
    let poisoned = [
        r#"reportq_jobs_by_kind{kind="probe",queue="mail",state="queued"} 0"#,
        r#"reportq_jobs_by_kind{kind="probe",queue="mail",state="failed"} 1"#,
        r#"reportq_jobs_by_kind{kind="unknown",queue="default",state="failed"} 1"#,
        r#"reportq_attempts_total{kind="probe",queue="mail",outcome="failed"} 2"#,
        r#"reportq_poisoned_total{kind="probe",queue="mail"} 1"#,
        r#"reportq_poisoned_total{kind="unknown",queue="default"} 1"#,
        r#"reportq_queue_depth{queue="mail"} 0"#,
        r#"reportq_poison_depth{queue="mail"} 1"#,
    ];
    let page = shows(&app, of_worker, &poisoned).await;
    for name in Regex::new(r"reportq_\w+").unwrap().find_iter(&read("deploy/alerts.yml")) {
        assert!(page.contains(&format!("# TYPE {} ", name.as_str())), "{name:?}");
    }

    let Some(promtool) = tools::program(&["promtool"]) else { return };
    let scrape = app.home.path().join("scrape");
    std::fs::write(&scrape, page).unwrap();
    let checked =
        Command::new(promtool).args(["check", "metrics"]).stdin(std::fs::File::open(scrape).unwrap()).output();
    assert!(checked.as_ref().unwrap().status.success(), "{checked:?}");
}

#[tokio::test]
async fn an_outage_reads_as_one_and_leaves_no_stale_figure() {
    let Some(mut app) = App::new(Stack::Scaled).await else { return };
    let port = free_port();
    let _web = app.set("REPORTQ_METRICS_LISTEN", format!("127.0.0.1:{port}")).web().await;
    shows(&app, port, &["reportq_database_up 1", r#"reportq_queue_up{queue="default"} 1"#]).await;
    app.postgres.as_ref().unwrap().crash();
    app.azurite.as_mut().unwrap().process.kill();
    let page = shows(&app, port, &["reportq_database_up 0", r#"reportq_queue_up{queue="default"} 0"#]).await;
    assert!(!page.contains("reportq_jobs") && !page.contains("reportq_queue_depth"), "{page}");
}

#[tokio::test]
async fn the_template_s_alert_looks_for_a_line_that_only_a_poisoning_logs() {
    let template = read("deploy/alert.bicep");
    let words = template.split_once("contains \\'").unwrap().1.split_once("\\'").unwrap().0;
    let mut app = App::embedded().await;
    app.set("REPORTQ_LOG_FORMAT", "json").set("REPORTQ_MAX_ATTEMPTS", 2);
    let (_web, worker) = (app.web().await, app.worker());
    app.probe(json!({ "fail_attempts": 2 })).await;
    worker.logs(words).await;
    assert_eq!(worker.log().matches(words).count(), 1);
}
