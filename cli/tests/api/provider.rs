//! Signing in through a real OpenID Connect provider.

use std::process::Command;

use reportq_testkit::{Browser, Process, free_port, tools};

use super::*;

const SECRET: &str = "secret-at-the-provider";

/// Starts a provider, and sets `app` to use it.
pub async fn start(app: &mut App) -> Option<Process> {
    let (modules, port) = (tools::npm("oidc-provider@8.8.1")?, free_port());
    let mut node = Command::new(tools::program(&["node"])?);
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/api/provider.mjs")).arg(modules);
    let mut provider = Process::start(node.args([&port.to_string(), &app.url("/sign-in/callback"), SECRET]));
    provider.listening_on(port).await;
    app.set("REPORTQ_OIDC_ISSUER", format!("http://localhost:{port}"));
    app.set("REPORTQ_OIDC_CLIENT_ID", "reportq").set("REPORTQ_OIDC_CLIENT_SECRET", SECRET);
    Some(provider)
}

/// Follows a sign-in as far as the provider's redirect back, and gives that address and the cookies so far.
pub async fn visit(app: &App, login: &str) -> (String, String) {
    let (mut url, mut jar) = (reqwest::Url::parse(&app.url("/sign-in/oidc")).unwrap(), Vec::new());
    while url.path() != "/sign-in/callback" {
        let request = match url.path().starts_with("/interaction/") {
            true => app.http.post(url.clone()).form(&[("login", login)]),
            false => app.http.get(url.clone()),
        };
        let response = expect(request.header("cookie", jar.join("; ")), 303).await;
        jar.splice(..0, cookies(&response));
        url = url.join(header(&response, "location")).unwrap();
    }
    (url.into(), jar.join("; "))
}

/// The cookies of someone who has tried to sign in as `login`: a name, and then their roles.
pub async fn session(app: &App, login: &str) -> String {
    let (callback, jar) = visit(app, login).await;
    cookies(&app.http.get(callback).header("cookie", jar).send().await.unwrap()).join("; ")
}

#[tokio::test]
async fn a_browser_signs_in_acts_under_its_name_and_signs_out() {
    let mut app = App::embedded().await;
    let (Some(_provider), Some(browser)) = (start(&mut app).await, Browser::start().await) else { return };
    let web = app.web().await;
    let id = app.probe(json!({})).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.click("a[href^='/sign-in/oidc']").await;
    browser.fill("[name=login]", "grace Operator").await;
    browser.press("Continue").await;
    browser.sees(&id).await;
    assert_eq!(browser.eval("document.cookie").await, "");

    let cancel = format!("fetch('/api/jobs/{id}/cancel', {{ method: 'POST' }}).then(answer => answer.status)");
    assert_eq!(browser.eval(&cancel).await, 200);
    assert_eq!(app.get(&format!("/api/jobs/{id}/actions")).await[0]["who"], "grace");
    let page = expect(app.request(Method::GET, &format!("/jobs/{id}")), 200).await;
    assert!(page.text().await.unwrap().contains("grace"));

    browser.press("Sign out").await;
    browser.find("[name=token]").await;
    assert_eq!(browser.eval(&cancel).await, 401);
    assert!(!web.log().contains("code="), "with a provider, the log lets nobody in");
}

#[tokio::test]
async fn a_callback_works_once_in_its_own_browser_for_someone_with_a_role() {
    let mut app = App::embedded().await;
    let Some(mut provider) = start(&mut app).await else { return };
    let _web = app.web().await;
    let back = |callback: &str, jar: &str| app.http.get(callback).header("cookie", jar);
    let ((callback, jar), (roleless, other_jar)) = (visit(&app, "ada viewer").await, visit(&app, "bob staff").await);
    expect(back(&callback, ""), 400).await;
    expect(back(&callback, &other_jar), 400).await;
    expect(back(&callback, &jar), 303).await;
    expect(back(&callback, &jar), 403).await;
    assert!(expect(back(&roleless, &other_jar), 403).await.text().await.unwrap().contains("bob has no role"));

    let both = session(&app, "cy viewer submitter").await;
    accepted(app.http.post(app.url("/api/jobs")).header("cookie", &both).json(&probe())).await;
    provider.kill();
    expect(app.http.get(app.url("/sign-in/oidc")), 503).await;
    expect(back(&app.url("/api/stats"), &both), 200).await;
}
