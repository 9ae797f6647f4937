//! Named queues, groups and children, as the API and the commands show them.

use reportq_testkit::{Stack, on_every_stack};

use super::*;

on_every_stack!(one_queue_is_paused_while_another_works);

async fn one_queue_is_paused_while_another_works(stack: Stack) {
    let Some(mut app) = App::new(stack).await else { return };
    app.configure("[queues.mail]\nslots = 3\n[kinds.probe]\nqueue = 'mail'");
    let _web = app.web().await;
    assert_eq!(run(&app, "queues pause mail", 0).0, "mail is paused.\n");
    assert!(run(&app, "queues pause male", 1).1.contains("The queues are: default, mail"));
    run(&app, "queues pause", 2);

    let _worker = app.worker();
    let held = app.probe(json!({})).await;
    app.job_in(&accepted(app.request(Method::POST, "/api/reports/sample")).await, "succeeded").await;
    let queues = run_json(&app, "queues", 0);
    let facts = |queue: &Value| json!([queue["storage_name"], queue["paused"], queue["jobs"]["queued"]]);
    assert_eq!(
        [facts(&queues[0]), facts(&queues[1])],
        [json!(["reports", false, 0]), json!(["reports-mail", true, 1])]
    );
    let listed = run_json(&app, "jobs --queue mail", 0);
    assert_eq!((listed["jobs"].as_array().unwrap().len(), &listed["jobs"][0]["id"]), (1, &json!(held)));

    run(&app, "queues resume mail", 0);
    app.job_in(&held, "succeeded").await;
}

#[tokio::test]
async fn a_job_has_a_group_and_children_and_an_unknown_filter_is_refused() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let submit = |group: &str| {
        let job = json!({ "kind": "probe", "params": { "children": 2, "log": "two to go" }, "group": group });
        app.submitting(job).header("Idempotency-Key", "one")
    };
    let id = accepted(submit("acme")).await;
    assert_eq!(app.job_in(&id, "succeeded").await["group"], "acme");
    assert!(run(&app, &format!("jobs show {id}"), 0).0.contains("Log of attempt 1\ntwo to go"));
    refused(submit("other"), 409, "other content").await;
    refused(submit(""), 422, "1 to 255").await;

    assert_eq!(app.get(&format!("/api/jobs?parent={id}")).await["jobs"].as_array().unwrap().len(), 2);
    refused(app.request(Method::GET, "/api/jobs?status=failed"), 422, "Unknown filter \"status\"").await;
}
