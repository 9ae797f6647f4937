//! Signing in through a real OpenID Connect provider.

use reportq_testkit::{Browser, Process};

use super::*;

/// Starts a provider, and sets `app` to use it.
pub async fn start(app: &mut App) -> Option<Process> {
    app.provider().await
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
    app.configure("kinds.probe.submit = 'submitter'");
    let Some(mut provider) = start(&mut app).await else { return };
    let _web = app.web().await;
    let back = |callback: &str, jar: &str| app.http.get(callback).header("cookie", jar);
    let ((callback, jar), (roleless, other_jar)) = (visit(&app, "ada viewer").await, visit(&app, "bob staff").await);
    expect(back(&callback, ""), 400).await;
    expect(back(&callback, &other_jar), 400).await;
    expect(app.http.head(&callback).header("cookie", &jar), 200).await;
    expect(back(&callback, &jar), 303).await;
    expect(back(&callback, &jar), 403).await;
    assert!(expect(back(&roleless, &other_jar), 403).await.text().await.unwrap().contains("bob has no role"));

    let both = session(&app, "cy viewer submitter").await;
    accepted(app.http.post(app.url("/api/jobs")).header("cookie", &both).json(&probe())).await;
    let (callback, jar) = visit(&app, "denied").await;
    assert!(expect(back(&callback, &jar), 403).await.text().await.unwrap().contains("locked until Monday"));

    let (callback, jar) = visit(&app, "ada viewer").await;
    provider.kill();
    expect(back(&callback, &jar), 503).await;
    expect(back(&app.url("/api/stats"), &both), 200).await;
}

#[tokio::test]
async fn strangers_cannot_make_web_call_the_provider_again_and_again() {
    let mut app = App::embedded().await;
    let Some(provider) = start(&mut app).await else { return };
    let _web = app.web().await;
    for _ in 0..20 {
        expect(app.http.get(app.url("/sign-in/oidc")), 303).await;
    }
    assert_eq!(provider.log().matches("/.well-known/openid-configuration").count(), 1);
}

async fn is_let_in(app: &App, login: &str) -> bool {
    let stats = app.http.get(app.url("/api/stats")).header("cookie", session(app, login).await);
    stats.send().await.unwrap().status() == 200
}

#[tokio::test]
async fn the_roles_claim_may_be_nested() {
    let mut app = App::embedded().await;
    let Some(_provider) = start(&mut app).await else { return };
    app.set("REPORTQ_OIDC_ROLES_CLAIM", "resource_access.reports.example.roles");
    let _web = app.web().await;
    assert!(is_let_in(&app, "ada viewer").await);
    assert!(!is_let_in(&app, "bob staff").await);
}

#[tokio::test]
async fn a_token_with_a_second_audience_counts_if_it_was_issued_to_us() {
    let mut app = App::embedded().await;
    let Some(_provider) = start(&mut app).await else { return };
    let _web = app.web().await;
    assert!(is_let_in(&app, "ada viewer aud=billing azp=reportq").await);
    for claims in ["aud=billing", "aud=billing azp=billing", "azp=billing"] {
        assert!(!is_let_in(&app, &format!("ada viewer {claims}")).await, "{claims}");
    }
}
