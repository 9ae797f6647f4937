//! What stops a process at its start, and what must not.

use reportq_testkit::{AZURITE_KEY, App, Azurite, Stack, TABLE, form, free_port, until};
use serde_json::json;

use crate::support::{STORAGE, refused, run, whole_path};

#[tokio::test]
async fn a_bad_setting_is_named_and_never_repeated() {
    for (setting, value, words) in [
        (STORAGE, "s3cret", "AzureWebJobsStorage is not valid"),
        (STORAGE, "", "AzureWebJobsStorage is empty"),
        (STORAGE, "QueueEndpoint=http://127.0.0.1:1/a;SharedAccessSignature=sig=s3cret", "set REPORTQ_FILES"),
        ("AZURE_STORAGE_CONNECTION_STRING", "AccountKey=s3cret", "AZURE_STORAGE_CONNECTION_STRING is not valid"),
        ("AzureWebJobsStorage__queueServiceUri", "http://127.0.0.1:1/a", "must start with https://"),
        ("AzureWebJobsStorage__clientId", "id", "set AzureWebJobsStorage__accountName"),
        ("REPORTQ_FILES", "http://127.0.0.1:1?sig=s3cret", "REPORTQ_FILES is not valid"),
        ("REPORTQ_QUEUE", "Bad_Name", "lowercase letters"),
        ("REPORTQ_DATABASE_URL", "mysql://me:s3cret@127.0.0.1:1/db", "must start with sqlite: or postgres:"),
        ("REPORTQ_DATABASE_URL", "postgres://127.0.0.1:1/s3cret@127.0.0.1/db", "percent-encode"),
        ("REPORTQ_DATABASE_URL", "postgres://me:s3cret@127.0.0.1:1/db?ssl_mode=require", "unknown TLS parameter"),
        ("REPORTQ_DATABASE_URL", "sqlite::memory:", "must name a file"),
    ] {
        let mut app = App::embedded().await;
        app.set(setting, value);
        assert!(!refused(&app, &[words]).await.contains("s3cret"), "{setting}");
        assert!(setting == "REPORTQ_DATABASE_URL" || !app.data_dir().join("queue.db").exists(), "{setting}");
    }
}

#[tokio::test]
async fn a_wrong_key_stops_the_start() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let wrong = AZURITE_KEY.replace("Eby8", "Aby8");
    app.set(STORAGE, app.env[STORAGE].replace(AZURITE_KEY, &wrong));
    assert!(!refused(&app, &["the account key is wrong"]).await.contains(&wrong[..30]));
}

#[tokio::test]
async fn the_standard_variable_works_and_the_functions_one_wins() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    app.set("AZURE_STORAGE_CONNECTION_STRING", "nonsense");
    assert!(run(&app, &["doctor"]).await.0);
    let good = app.env.remove(STORAGE).unwrap();
    app.set("AZURE_STORAGE_CONNECTION_STRING", good);
    let (healthy, said) = run(&app, &["doctor"]).await;
    assert!(healthy && said.contains("devstoreaccount1/reports with the account key"), "{said}");
}

#[tokio::test]
async fn storage_that_comes_up_late_stops_nothing() {
    let (mut app, blob_port, queue_port) = (App::embedded().await, free_port(), free_port());
    app.set(STORAGE, Azurite::connection_string_for(blob_port, queue_port));
    let (healthy, said) = run(&app, &["doctor"]).await;
    assert!(!healthy && said.contains("is unreachable"), "{said}");

    let (_web, worker) = (app.web().await, app.worker());
    let early = app.probe(json!({})).await;
    assert_eq!(app.uploading(form(TABLE)).send().await.unwrap().status(), 503);
    worker.logs("cannot receive").await;

    let Some(_azurite) = Azurite::start_with(blob_port, queue_port, &[]).await else { return };
    app.job_in(&early, "succeeded").await;
    whole_path(&app).await;
    let poison = app.services().await.queues.default.poison;
    until("a poison copy", async || poison.peek().await.unwrap().pop()).await;
    assert!(!app.data_dir().join("queue.db").exists() && !app.data_dir().join("files").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn the_data_folder_ends_up_private() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let app = App::embedded().await;
    let mode = || app.data_dir().metadata().unwrap().permissions().mode() & 0o7777;
    let set_mode = |mode| fs::set_permissions(app.data_dir(), PermissionsExt::from_mode(mode)).unwrap();
    app.services().await;
    assert_eq!(mode(), 0o700);
    set_mode(0o755);
    app.services().await;
    assert_eq!(mode(), 0o700);
    set_mode(0o1777);
    refused(&app, &["common to all users"]).await;
    assert_eq!(mode(), 0o1777);
}
