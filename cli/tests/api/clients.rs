//! `reportq submit`, `jobs`, `poison` and `completions`.

use super::*;

/// Runs `reportq`, expects `status`, and gives its standard output and error.
fn run(app: &App, words: &str, status: i32) -> (String, String) {
    let output = app.command(&words.split(' ').collect::<Vec<_>>()).output().unwrap();
    let (out, error) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_eq!(output.status.code(), Some(status), "reportq {words}: {out}{error}");
    (out, error)
}

fn json(app: &App, words: &str, status: i32) -> Value {
    serde_json::from_str(&run(app, &format!("{words} --json"), status).0).unwrap()
}

#[tokio::test]
async fn submit_finds_the_server_and_its_token_and_waits_for_the_report() {
    let mut app = App::embedded().await;
    app.env.remove("REPORTQ_TOKEN");
    std::fs::write(app.home.path().join("sales.csv"), SALES).unwrap();
    std::fs::write(app.home.path().join("empty.csv"), "").unwrap();
    assert!(run(&app, "jobs", 4).1.contains("REPORTQ_TOKEN"));
    let web = app.web().await;
    let queued = json(&app, "submit sales.csv --idempotency-key k", 0);
    assert_eq!(queued["state"], "queued");

    let _worker = app.worker();
    assert_eq!(json(&app, "submit sales.csv --idempotency-key k --wait", 0)["id"], queued["id"]);
    let (summary, _) = run(&app, "submit sales.csv --measure Amount --out made", 0);
    assert!(summary.contains("succeeded") && summary.contains("314.75"), "{summary}");
    assert!(std::fs::read_to_string(app.home.path().join("made/breakdown.csv")).unwrap().contains("300.25"));
    assert_eq!(json(&app, "submit empty.csv --wait", 1)["state"], "failed");
    assert!(run(&app, "submit sales.csv --measure Nope --wait", 1).1.contains("Nope"));
    assert!(run(&app, "submit absent.csv", 1).1.contains("cannot read absent.csv"));
    run(&app, "jobs --token wrong", 4);
    drop(web);
    assert!(run(&app, "jobs", 3).1.contains(&app.url("")));
}

#[tokio::test]
async fn jobs_and_poison_list_and_act() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_ATTEMPTS", 1);
    let _running = (app.web().await, app.worker());
    assert_eq!(run(&app, "poison list", 0).0, "No jobs.\n");
    let mut failed = Vec::new();
    for _ in 0..3 {
        failed.push(app.probe(json!({ "fail_attempts": 1 })).await);
        app.job_in(failed.last().unwrap(), "failed").await;
    }
    let later = json!({ "kind": "report", "params": { "input": "a", "file_name": "\u{1b}[2J.csv" }, "run_at": "2999-01-01T00:00:00Z" });
    let waiting = accepted(submit(&app, later)).await;

    let (table, _) = run(&app, "jobs", 0);
    assert!(table.starts_with("ID ") && table.lines().count() == 5 && !table.contains('\u{1b}'), "{table}");
    assert_eq!(json(&app, "jobs --state queued", 0)["jobs"][0]["id"], waiting);
    assert_eq!(json(&app, "poison list --limit 2", 0)["jobs"].as_array().unwrap().len(), 2);
    assert!(run(&app, &format!("jobs show {}", failed[0]), 0).0.contains("on purpose"));
    assert_eq!(json(&app, "poison groups", 0)[0]["count"], 3);

    run(&app, "poison discard", 2);
    run(&app, "jobs --kind probe delete --all", 2);
    assert!(run(&app, &format!("poison discard {waiting} {}", failed[0]), 1).1.contains("must be failed"));
    app.job_in(&failed[0], "cancelled").await;
    assert_eq!(json(&app, "poison replay --all", 0)["changed"], 2);
    app.job_in(&failed[2], "succeeded").await;
    assert_eq!(json(&app, "jobs cancel --kind report", 0)["changed"], 1);
    run(&app, &format!("jobs delete {waiting}"), 0);
    run(&app, &format!("jobs show {waiting}"), 1);
    assert_eq!(json(&app, "poison sync", 0)["imported"], 0);
}

#[tokio::test]
async fn completions_know_the_commands() {
    let app = App::embedded().await;
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let (script, _) = run(&app, &format!("completions {shell}"), 0);
        assert!(script.contains("discard") && script.contains("idempotency-key"), "{shell}");
    }
}
