//! What only a database server can do to us.

use reportq_testkit::{App, Stack, until};
use serde_json::{Value, json};

use crate::support::refused;

const URL: &str = "REPORTQ_DATABASE_URL";

#[tokio::test]
async fn processes_that_start_together_migrate_once() {
    let Some(app) = App::new(Stack::Postgres).await else { return };
    let workers: Vec<_> = (0..6).map(|_| app.worker()).collect();
    let _web = app.web().await;
    for worker in &workers {
        worker.logs("worker started").await;
    }
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
}

#[cfg(unix)]
#[tokio::test]
async fn tls_is_used_and_verified() {
    use std::os::unix::fs::{MetadataExt, chown};
    let Some(mut app) = App::new(Stack::Postgres).await else { return };
    let server = app.postgres.take().unwrap();
    app.set(URL, format!("{}?sslmode=require", server.url()));
    refused(&app, &["does not support TLS"]).await;

    let Some([certificate, key]) = crate::support::certificate(&server.folder()) else { return };
    chown(key, Some(server.folder().metadata().unwrap().uid()), None).unwrap();
    std::fs::write(server.folder().join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust").unwrap();
    server.crash();
    server.resume(&["ssl=on"]);
    app.set(URL, format!("{}?sslmode=verify-full", server.url()));
    refused(&app, &["certificate"]).await;

    app.set(URL, format!("{}?sslmode=verify-full&sslrootcert={certificate}", server.url()));
    let (_web, _worker) = (app.web().await, app.worker());
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
}

#[tokio::test]
async fn a_refused_login_does_not_show_the_password() {
    let Some(mut app) = App::new(Stack::Postgres).await else { return };
    app.set(URL, app.env[URL].replace("reportq@", "nobody:s3cret@"));
    assert!(!refused(&app, &["REPORTQ_DATABASE_URL", "nobody"]).await.contains("s3cret"));
}

#[tokio::test]
async fn a_restart_under_load_loses_and_poisons_nothing() {
    let Some(mut app) = App::new(Stack::Scaled).await else { return };
    app.set("REPORTQ_CONCURRENCY", 8).set("REPORTQ_LEASE", "3s");
    let (_web, mut workers) = (app.web().await, [app.worker(), app.worker()]);
    let submit = async || {
        let job = json!({ "kind": "probe", "params": { "sleep_ms": 300 } });
        let answer = app.submitting(job).send().await.unwrap();
        assert!(matches!(answer.status().as_u16(), 202 | 503), "{}", answer.status());
        Some(answer.json::<Value>().await.unwrap()["id"].as_str()?.to_owned())
    };
    let mut accepted = Vec::new();
    for worker in &workers {
        worker.logs("worker started").await;
    }
    for _ in 0..120 {
        accepted.extend(submit().await);
    }
    app.job_in(&accepted[0], "succeeded").await;

    let server = app.postgres.as_ref().unwrap();
    server.crash();
    assert_eq!(submit().await, None);
    server.resume(&[]);
    accepted.push(until("web to accept again", submit).await);
    for id in &accepted {
        let job = app.job_in(id, "succeeded").await;
        assert!(job["attempts"].as_array().unwrap().iter().all(|attempt| attempt["outcome"] != "failed"), "{job}");
    }
    assert!(workers.iter_mut().all(|worker| worker.status().is_none()));
}
