//! `reportq jobs`, `poison` and `completions`.

use super::*;

#[tokio::test]
async fn a_client_finds_the_server_and_its_token_or_says_which_it_lacks() {
    let mut app = App::embedded().await;
    app.env.remove("REPORTQ_TOKEN");
    assert!(run(&app, "jobs", 4).1.contains("REPORTQ_TOKEN"));
    let web = app.web().await;
    assert_eq!(run(&app, "jobs", 0).0, "No jobs.\n");
    run(&app, "jobs --token wrong", 4);
    drop(web);
    assert!(run(&app, "jobs", 3).1.contains(&app.url("")));
}

/// One generated token in 64 does.
#[tokio::test]
async fn a_token_may_begin_with_a_hyphen() {
    let app = App::embedded().await;
    let mut web = Process::start(&mut app.command(&["web", "--token", "-a-token-with-a-hyphen"]));
    web.listening_on(app.port).await;
    run(&app, "jobs --token -a-token-with-a-hyphen", 0);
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
    let later =
        json!({ "kind": "probe", "params": { "file_name": "\u{1b}[2J.csv" }, "run_at": "2999-01-01T00:00:00Z" });
    let waiting = accepted(app.submitting(later)).await;

    let (table, _) = run(&app, "jobs", 0);
    assert!(table.starts_with("ID ") && table.lines().count() == 5 && !table.contains('\u{1b}'), "{table}");
    assert_eq!(run_json(&app, "jobs --state queued", 0)["jobs"][0]["id"], waiting);
    assert_eq!(run_json(&app, "poison list --limit 2", 0)["jobs"].as_array().unwrap().len(), 2);
    assert!(run(&app, &format!("jobs show {}", failed[0]), 0).0.contains("on purpose"));
    assert_eq!(run_json(&app, "poison groups", 0)[0]["count"], 3);

    run(&app, "poison discard", 2);
    run(&app, "jobs --kind probe delete --all", 2);
    assert!(run(&app, &format!("poison discard {waiting} {}", failed[0]), 1).1.contains("must be failed"));
    app.job_in(&failed[0], "cancelled").await;
    assert_eq!(run_json(&app, "poison replay --all", 0)["changed"], 2);
    app.job_in(&failed[2], "succeeded").await;
    assert_eq!(run_json(&app, "jobs cancel --search .csv", 0)["changed"], 1);
    run(&app, &format!("jobs delete {waiting}"), 0);
    run(&app, &format!("jobs show {waiting}"), 1);
    assert_eq!(run_json(&app, "poison sync", 0)["imported"], 0);
}

#[tokio::test]
async fn completions_know_the_commands() {
    let app = App::embedded().await;
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let (script, _) = run(&app, &format!("completions {shell}"), 0);
        assert!(script.contains("discard") && script.contains("max-attempts"), "{shell}");
    }
}
