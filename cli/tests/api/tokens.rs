//! Tokens for programs, and who may submit which kind.

use reportq_testkit::{Stack, on_every_stack};

use super::*;

on_every_stack!(a_token_works_on_every_web_until_it_is_revoked);

pub async fn create(app: &App, token: Value) -> Value {
    expect(app.request(Method::POST, "/api/tokens").json(&token), 201).await.json().await.unwrap()
}

/// A request with a token that [`create`] gave.
pub fn bearing(app: &App, token: &Value, method: Method, path: &str) -> RequestBuilder {
    app.http.request(method, app.url(path)).bearer_auth(token["token"].as_str().unwrap())
}

async fn a_token_works_on_every_web_until_it_is_revoked(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let (web, (_other, other_url)) = (app.web().await, another_web(&app).await);
    let billing = json!({ "name": "billing", "role": "submitter", "kinds": ["probe"] });
    let token = create(&app, billing.clone()).await;
    let secret = token["token"].as_str().unwrap();
    let elsewhere = || app.http.post(format!("{other_url}/api/jobs")).bearer_auth(secret).json(&probe());

    let (own, operators) = (accepted(elsewhere()).await, app.probe(json!({})).await);
    let listed: Value = expect(bearing(&app, &token, Method::GET, "/api/jobs"), 200).await.json().await.unwrap();
    assert_eq!(listed["jobs"].as_array().unwrap().len(), 1);
    assert_eq!([&listed["jobs"][0]["id"], &listed["jobs"][0]["owner_name"]], [&own, "billing"]);
    refused(bearing(&app, &token, Method::GET, &format!("/api/jobs/{operators}")), 404, "no such job").await;
    refused(bearing(&app, &token, Method::GET, "/api/tokens"), 403, "operator").await;

    let stored = match &app.postgres {
        Some(postgres) => postgres.psql("SELECT * FROM reportq.tokens"),
        None => ["jobs.db", "jobs.db-wal"]
            .map(|file| String::from_utf8_lossy(&std::fs::read(app.data_dir().join(file)).unwrap()).into_owned())
            .concat(),
    };
    for text in [stored, app.get("/api/tokens").await.to_string(), web.log()] {
        assert!(text.contains("billing") && !text.contains(secret));
    }

    expect(app.request(Method::DELETE, "/api/tokens/billing"), 204).await;
    refused(elsewhere(), 401, "revoked").await;
    refused(app.request(Method::DELETE, "/api/tokens/billing"), 404, "no such token").await;
    let namesake = create(&app, billing).await;
    refused(bearing(&app, &namesake, Method::GET, &format!("/api/jobs/{own}")), 404, "no such job").await;
}

#[tokio::test]
async fn a_kinds_policy_says_who_may_submit_it_unless_the_token_lists_its_kinds() {
    for (config, plain_submitter) in [("", 403), ("[kinds.probe]\nsubmit = 'submitter'", 202)] {
        let mut app = App::embedded().await;
        let _web = app.configure(config).web().await;
        for (name, role, kinds, status) in [
            ("plain", "submitter", json!(null), plain_submitter),
            ("listed", "submitter", json!(["probe"]), 202),
            ("reader", "viewer", json!(null), 403),
            ("admin", "operator", json!(null), 202),
            ("narrow", "operator", json!(["report"]), 403),
        ] {
            let token = create(&app, json!({ "name": name, "role": role, "kinds": kinds })).await;
            expect(bearing(&app, &token, Method::POST, "/api/jobs").json(&probe()), status).await;
            expect(bearing(&app, &token, Method::POST, "/api/uploads/probe").multipart(form(TABLE)), status).await;
        }
    }
}

#[tokio::test]
async fn a_bad_token_is_refused_with_the_reason() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let narrow = create(&app, json!({ "name": "ci", "role": "operator", "kinds": ["probe"] })).await;
    for (field, value, status, words) in [
        ("name", json!("ci"), 409, "already"),
        ("name", json!("operator"), 409, "already"),
        ("name", json!("two words"), 422, "letters"),
        ("role", json!("root"), 422, "submitter"),
        ("kinds", json!(["prob"]), 422, "The kinds are: probe, report."),
        ("kinds", json!(["reportq-webhook"]), 422, "The kinds are"),
        ("webhook", json!("billing/hook"), 422, "https:"),
        ("kind", json!("probe"), 422, "unknown field"),
    ] {
        let mut token = json!({ "name": "new", "role": "submitter" });
        token[field] = value;
        refused(app.request(Method::POST, "/api/tokens").json(&token), status, words).await;
    }
    let wider = json!({ "name": "wider", "role": "operator" });
    refused(bearing(&app, &narrow, Method::POST, "/api/tokens").json(&wider), 403, "cannot make tokens").await;
}

#[tokio::test]
async fn the_command_makes_lists_and_revokes_and_the_record_names_the_token() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let token = run_json(&app, "tokens create deployer --role operator", 0)["token"].as_str().unwrap().to_owned();
    let listed = run(&app, "tokens", 0).0;
    assert!(listed.contains("deployer") && !listed.contains(&token), "{listed}");

    let id = app.probe(json!({})).await;
    run(&app, &format!("jobs cancel {id} --token {token}"), 0);
    assert_eq!(app.get(&format!("/api/jobs/{id}/actions")).await[0]["who"], "deployer");
    run(&app, "tokens revoke deployer", 0);
    run(&app, &format!("jobs --token {token}"), 4);
    assert_eq!(app.get("/api/actions").await[0]["action"], "revoke token deployer");
}
