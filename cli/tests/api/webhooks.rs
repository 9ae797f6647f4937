//! Notices of completion, against a receiver on loopback.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};
use reportq_testkit::{Stack, on_every_stack, tools, until};

use super::{
    tokens::{bearing, create},
    *,
};

on_every_stack!(each_way_of_ending_sends_a_signed_notice);

const NOTICES: &str = "/api/jobs?kind=reportq-webhook";

#[derive(Clone, serde::Serialize)]
struct Post {
    path: String,
    headers: BTreeMap<String, String>,
    body: String,
}

struct Receiver {
    url: String,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl Receiver {
    /// Gives these answers in turn, and then 204. For a 0 it stays silent.
    async fn start(answers: &'static [u16]) -> Self {
        let posts = Arc::new(Mutex::new(Vec::new()));
        let received = posts.clone();
        let receive = async move |uri: Uri, headers: HeaderMap, body: String| {
            let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
            let answer = {
                let mut received = received.lock().unwrap();
                received.push(Post { path: uri.path().into(), headers: headers.collect(), body });
                *answers.get(received.len() - 1).unwrap_or(&204)
            };
            match StatusCode::from_u16(answer) {
                Ok(status) => (status, [("location", "/elsewhere")]),
                Err(_) => std::future::pending().await,
            }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/private-path", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
        Self { url, posts }
    }

    async fn token(&self, app: &App) -> Value {
        create(app, json!({ "name": "billing", "role": "submitter", "kinds": ["probe"], "webhook": self.url })).await
    }

    async fn posts(&self, count: usize) -> Vec<Post> {
        until("the notices", async || Some(self.posts.lock().unwrap().clone()).filter(|all| all.len() >= count)).await
    }
}

async fn submit(app: &App, token: &Value, params: Value) -> String {
    accepted(bearing(app, token, Method::POST, "/api/jobs").json(&json!({ "kind": "probe", "params": params }))).await
}

async fn only_notice_in(app: &App, state: &str) -> Value {
    let id = until("a notice", async || app.get(NOTICES).await["jobs"][0]["id"].as_str().map(String::from)).await;
    app.job_in(&id, state).await
}

async fn each_way_of_ending_sends_a_signed_notice(stack: Stack) {
    let Some(mut python) = tools::python_with("standardwebhooks==1.4.2") else { return };
    let Some(mut app) = App::new(stack).await else { return };
    app.set("REPORTQ_MAX_ATTEMPTS", 2).set("REPORTQ_LOG", "debug");
    let (web, _other, receiver) = (app.web().await, another_web(&app).await, Receiver::start(&[]).await);
    let token = receiver.token(&app).await;
    let never_ran = submit(&app, &token, json!({})).await;
    app.post(&format!("/api/jobs/{never_ran}/cancel")).await;
    expect(app.request(Method::DELETE, &format!("/api/jobs/{never_ran}")), 204).await;

    let worker = app.worker();
    let good = submit(&app, &token, json!({ "fail_attempts": 1, "children": 2 })).await;
    let bad = submit(&app, &token, json!({ "fail_attempts": 9 })).await;
    let stopped = submit(&app, &token, json!({ "sleep_ms": 600_000 })).await;
    app.job_in(&stopped, "running").await;
    app.post(&format!("/api/jobs/{stopped}/cancel")).await;
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
    let succeeded = app.job_in(&good, "succeeded").await;

    let posts = receiver.posts(4).await;
    let verify = "import json, sys, standardwebhooks\n\
        hook = standardwebhooks.Webhook(sys.argv[1])\n\
        print(json.dumps([hook.verify(post['body'], post['headers']) for post in json.loads(sys.argv[2])]))";
    let secret = token["webhook_secret"].as_str().unwrap();
    let output = python.args(["-c", verify, secret, &json!(posts).to_string()]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let notices: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let about = |id: &str| notices.iter().find(|notice| notice["data"]["id"] == id).unwrap();
    assert_eq!(
        *about(&good),
        json!({ "type": "job.succeeded", "timestamp": succeeded["finished_at"], "data": succeeded })
    );
    let types = [&bad, &stopped, &never_ran].map(|id| &about(id)["type"]);
    assert_eq!(types, ["job.failed", "job.cancelled", "job.cancelled"]);

    let rows = app.get(NOTICES).await;
    assert_eq!(rows["jobs"].as_array().unwrap().len(), 4, "a retry, a child and the operator's job have no notice");
    for text in [rows.to_string(), app.get("/api/tokens").await.to_string(), web.log(), worker.log()] {
        assert!(!text.contains(&secret["whsec_".len()..]));
    }
}

#[tokio::test]
async fn a_notice_is_retried_under_one_id_and_follows_no_redirect() {
    let app = App::embedded().await;
    let (_web, worker, receiver) = (app.web().await, app.worker(), Receiver::start(&[500, 307]).await);
    submit(&app, &receiver.token(&app).await, json!({})).await;
    let notice = only_notice_in(&app, "succeeded").await;
    let posts = receiver.posts(3).await;
    assert!(posts.iter().all(|post| post.path == "/private-path" && post.headers["webhook-id"] == notice["id"]));
    assert!(notice["attempts"][1]["error"].as_str().unwrap().contains("307"), "{notice}");
    assert!(!format!("{notice}{}", worker.log()).contains("private-path"));
}

#[tokio::test]
async fn a_receiver_that_is_gone_poisons_the_notice_and_a_revoked_token_gets_none() {
    let app = App::embedded().await;
    let (_running, receiver) = ((app.web().await, app.worker()), Receiver::start(&[410]).await);
    submit(&app, &receiver.token(&app).await, json!({})).await;
    let notice = only_notice_in(&app, "failed").await;
    let forged = json!({ "kind": notice["kind"], "params": notice["params"] });
    refused(app.submitting(forged), 422, "Unknown job kind").await;

    expect(app.request(Method::DELETE, "/api/tokens/billing"), 204).await;
    app.post(&format!("/api/jobs/{}/replay", notice["id"].as_str().unwrap())).await;
    assert_eq!(only_notice_in(&app, "succeeded").await["result"]["sent"], false);
    assert_eq!(receiver.posts(1).await.len(), 1);
}

#[tokio::test]
async fn a_silent_receiver_holds_up_no_other_work() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_CONCURRENCY", 1);
    let (_running, receiver) = ((app.web().await, app.worker()), Receiver::start(&[0; 100]).await);
    let token = receiver.token(&app).await;
    for count in 1..=3 {
        submit(&app, &token, json!({})).await;
        receiver.posts(count).await;
    }
    assert_eq!(app.get(&format!("{NOTICES}&state=running")).await["jobs"].as_array().unwrap().len(), 3);
}

#[tokio::test]
async fn without_a_webhook_there_is_no_queue_for_notices() {
    let Some(app) = App::new(Stack::Azurite).await else { return };
    let _running = (app.web().await, app.worker());
    let token = create(&app, json!({ "name": "quiet", "role": "operator" })).await;
    app.job_in(&submit(&app, &token, json!({})).await, "succeeded").await;
    let queues = app.get("/api/queues").await["queues"].to_string();
    assert!(queues.contains("reports") && !queues.contains("webhooks"), "{queues}");
    assert_eq!(app.get(NOTICES).await["jobs"], json!([]));
}
