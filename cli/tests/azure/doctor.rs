//! `reportq doctor`. What it says of a SAS, a key and a token is tested beside each of those.

use reportq_testkit::{App, Azurite, Stack};

use crate::support::{STORAGE, canned, refused, run, sas, use_sas};

#[tokio::test]
async fn the_defaults_are_healthy() {
    let (healthy, said) = run(&App::embedded().await, &["doctor"]).await;
    assert!(healthy && said.lines().count() == 4 && said.lines().all(|line| line.starts_with("ok")), "{said}");
}

#[tokio::test]
async fn it_leaves_real_messages_as_they_were() {
    let Some(app) = App::new(Stack::Scaled).await else { return };
    let services = app.services().await;
    let queues = [services.queues.default.work, services.queues.default.poison];
    let sent = [queues[0].send("work".into()).await.unwrap(), queues[1].send("poison".into()).await.unwrap()];

    let (healthy, said) = run(&app, &["doctor"]).await;
    assert!(healthy && said.contains("add, receive, update, delete, read the depth, list queues"), "{said}");
    for (queue, sent) in queues.iter().zip(sent) {
        assert_eq!((queue.depth().await.unwrap(), queue.peek().await.unwrap()[0].dequeues), (1, 0));
        queue.delete(&sent.receipt).await.unwrap();
    }
}

#[tokio::test]
async fn a_sign_in_provider_under_another_name_is_a_fault_for_web_alone() {
    let (mut app, port) = (App::embedded().await, canned(200, &[], r#"{"issuer": "another"}"#).await);
    app.set("REPORTQ_OIDC_ISSUER", format!("http://127.0.0.1:{port}")).set("REPORTQ_OIDC_CLIENT_ID", "id");
    let (healthy, said) = run(&app, &["doctor"]).await;
    assert!(!healthy && said.contains(r#"REPORTQ_OIDC_ISSUER: the provider calls itself "another""#), "{said}");
    assert!(run(&app, &["doctor", "--role=worker"]).await.0);
}

async fn before_a_server_that_says(status: u16, headers: &[(&'static str, &str)], body: &str) -> App {
    let (mut app, port) = (App::embedded().await, canned(status, headers, body).await);
    app.set(STORAGE, Azurite::connection_string_for(port, port));
    app
}

#[tokio::test]
async fn a_skewed_clock_is_not_taken_for_a_wrong_key() {
    let headers = [("x-ms-error-code", "AuthenticationFailed"), ("date", "Mon, 01 Jan 2024 00:00:00 GMT")];
    let said =
        refused(&before_a_server_that_says(403, &headers, "").await, &["clock is skewed", "ahead of", "NTP"]).await;
    assert!(!said.contains("key is wrong"));
}

#[tokio::test]
async fn an_old_emulator_is_told_how_to_accept_the_version() {
    let body = "<Error><Message>The API version 2025-11-05 is not supported by Azurite.</Message></Error>";
    let app = before_a_server_that_says(400, &[("x-ms-error-code", "InvalidHeaderValue")], body).await;
    refused(&app, &["API version", "--skipApiVersionCheck"]).await;
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_left_alone() {
    let app = App::embedded().await;
    app.services().await;
    reportq_testkit::on_sqlite(&app.data_dir().join("jobs.db"), "INSERT INTO migrations VALUES (999)").await;
    refused(&app, &["newer release", "upgrade ReportQ"]).await;
}

#[tokio::test]
async fn a_request_that_is_merely_not_understood_proves_no_permission() {
    let app = before_a_server_that_says(400, &[("x-ms-error-code", "InvalidAuthenticationInfo")], "").await;
    let (healthy, said) = run(&app, &["doctor", "--role=worker"]).await;
    assert!(!healthy && said.contains("FAIL  queue     cannot receive messages"), "{said}");
}

#[tokio::test]
async fn every_named_queue_is_tried_and_a_missing_one_stops_the_start() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let Some(may_not_create) = sas("bq", "sco", "rdlaup", [-1, 1]) else { return };
    app.set("REPORTQ_FILES", app.home.path().join("files").display());
    let (healthy, said) = run(app.configure("[queues.mail]"), &["doctor"]).await;
    assert!(healthy && said.contains("/reports-mail with") && said.contains("/reports-mail-poison with"), "{said}");
    let queues = app.services().await.queues.default.work.neighbours().await.unwrap();
    assert_eq!(queues.len(), 4, "a queue on demand was created: {queues:?}");
    let (healthy, said) = run(&app, &["doctor", "--role=worker", "--queues=mail"]).await;
    assert!(healthy && said.contains("/reports-mail with") && !said.contains("/reports with"), "{said}");

    use_sas(&mut app, &may_not_create);
    refused(app.configure("[queues.mail]\n[queues.old]\nname = 'orders'"), &["/orders does not exist"]).await;
}

#[tokio::test]
async fn a_mistake_in_the_configuration_is_named_and_the_rest_is_still_tried() {
    let mut app = App::embedded().await;
    let (healthy, said) = run(app.configure("[kinds.probe]\ntrys = 3"), &["doctor"]).await;
    assert!(!healthy && said.contains("line 2: unknown field `trys`") && said.contains("ok    files"), "{said}");
    let (healthy, said) = run(app.configure(""), &["doctor", "--queues=mial"]).await;
    assert!(!healthy && said.contains("REPORTQ_QUEUES names \"mial\""), "{said}");
}
