//! What web answers while one of its services is down.

use reportq_testkit::{Stack, until};

use super::*;

async fn readiness(app: &App, words: &str) {
    let ask = async || app.http.get(app.url("/readyz")).send().await.unwrap().text().await.unwrap();
    until(words, async || ask().await.contains(words).then_some(())).await;
    expect(app.http.get(app.url("/healthz")), 200).await;
}

#[tokio::test]
async fn without_the_database_submits_get_503() {
    let Some(app) = App::new(Stack::Postgres).await else { return };
    let (_web, postgres) = (app.web().await, app.postgres.as_ref().unwrap());
    let before = stored_files(&app);
    postgres.crash();
    tokio::join!(
        refused(app.submitting(probe()), 503, "database"),
        refused(app.uploading(form(TABLE)), 503, "database"),
        refused(app.request(Method::GET, "/api/stats"), 503, "database"),
    );
    assert_eq!(stored_files(&app), before);
    readiness(&app, "Unavailable: database.").await;
    postgres.resume(&[]);
    readiness(&app, "ok").await;
}

#[tokio::test]
async fn without_the_file_store_uploads_get_503() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let (files, away) = (app.data_dir().join("files"), app.data_dir().join("away"));
    std::fs::rename(&files, &away).unwrap();
    refused(app.uploading(form(TABLE)), 503, "file store").await;
    readiness(&app, "Unavailable: file store.").await;
    assert_eq!(stored_jobs(&app).await, 0);
    std::fs::rename(&away, &files).unwrap();
    accepted(app.uploading(form(TABLE))).await;
}

#[tokio::test]
async fn without_the_queue_submits_are_still_accepted() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let azurite = app.azurite.as_ref().unwrap();
    let queue = reportq_testkit::proxy::Proxy::start(azurite.queue_port);
    let account = reportq_testkit::Azurite::connection_string_for(azurite.blob_port, queue.port);
    app.set("AzureWebJobsStorage", account);
    let _web = app.web().await;
    queue.go_down();
    let ids = [accepted(app.submitting(probe())).await, accepted(app.uploading(form(TABLE))).await];
    readiness(&app, "Unavailable: queue.").await;
    refused(app.request(Method::GET, "/api/queues"), 503, "queue").await;
    queue.heal();
    let _worker = app.worker();
    for id in ids {
        app.job_in(&id, "succeeded").await;
    }
}
