//! `docs/own-job.md` shows `word_count.rs`, and that kind runs through web and worker.

use clap::Parser;
use reportq::Settings;
use reportq_testkit::{App, TOKEN, until};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{read, word_count::WordCount};

#[test]
fn the_page_shows_the_code_that_is_tested() {
    let code = read("cli/tests/deploy/word_count.rs");
    assert!(read("docs/own-job.md").contains(&format!("```rust\n{code}```")), "docs/own-job.md shows other code");
    assert!(code.lines().count() < 40);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_kind_is_checked_run_and_downloaded() {
    let app = App::embedded().await;
    let Settings { shared, web, worker, .. } = Settings::parse_from([
        "reportq".into(),
        format!("--data-dir={}", app.data_dir().display()),
        format!("--listen=127.0.0.1:{}", app.port),
        format!("--token={TOKEN}"),
    ]);
    let registry = || {
        let mut kinds = reportq_jobs::Registry::default();
        kinds.add::<WordCount>();
        kinds
    };
    let stop = CancellationToken::new();
    tokio::spawn(reportq_web::run(
        shared.clone(),
        web,
        app.services().await,
        registry(),
        Default::default(),
        stop.clone(),
    ));
    tokio::spawn(reportq_worker::run(shared, worker, app.services().await, registry(), stop));
    let submit = |text| app.submitting(json!({ "kind": "word-count", "params": { "text": text } })).send();

    let refused = until("web to answer", async || submit(" ").await.ok()).await;
    assert_eq!(refused.status(), 422);
    assert!(refused.text().await.unwrap().contains("There is no text to count."));

    let accepted: serde_json::Value = submit("web queue worker").await.unwrap().json().await.unwrap();
    let id = accepted["id"].as_str().unwrap();
    assert_eq!(app.job_in(id, "succeeded").await["result"]["words"], 3);
    assert_eq!(app.download(id, "words.txt").await, "web\nqueue\nworker");
}
