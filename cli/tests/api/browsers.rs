//! The sign-in link, sessions, and what defends a signed-in browser.

use reportq_testkit::{Process, TOKEN, until};

use super::*;

fn sign_in(app: &App, next: &str) -> RequestBuilder {
    app.http.post(app.url("/sign-in")).form(&[("token", TOKEN), ("next", next)])
}

fn stats(app: &App, cookie: &str) -> RequestBuilder {
    app.http.get(app.url("/api/stats")).header("cookie", cookie)
}

#[tokio::test]
async fn the_printed_link_signs_in_once_and_the_token_is_kept_private() {
    let mut app = App::embedded().await;
    app.env.remove("REPORTQ_TOKEN");
    std::fs::create_dir(app.data_dir()).unwrap();
    let web = app.web().await;
    let printed = || web.log().split_whitespace().find(|word| word.contains("/sign-in?code=")).map(String::from);
    let link = until("the link", async || printed()).await;
    assert!(cookies(&expect(app.http.head(&link), 200).await).is_empty(), "a link checker does not use it up");
    let session = cookies(&expect(app.http.get(&link), 303).await).join("; ");
    expect(stats(&app, &session), 200).await;
    assert!(cookies(&expect(app.http.get(&link), 401).await).is_empty());
    expect(app.http.get(&link).header("cookie", &session), 303).await;

    let token = std::fs::read_to_string(app.data_dir().join("token")).unwrap();
    assert!(token.len() >= 32 && !web.log().contains(&token));
    #[cfg(unix)]
    for entry in std::fs::read_dir(app.data_dir()).unwrap().flatten() {
        let mode = std::os::unix::fs::MetadataExt::mode(&entry.metadata().unwrap());
        assert_eq!(mode & 0o077, 0, "{entry:?}");
    }
    drop(web);
    let _restarted = app.web().await;
    expect(stats(&app, &session), 200).await;
    expect(stats(&app, "").bearer_auth(token), 200).await;
}

#[tokio::test]
async fn where_the_token_was_given_only_a_terminal_gets_the_link() {
    let mut app = App::embedded().await;
    for format in ["json", "text"] {
        app.set("REPORTQ_LOG_FORMAT", format);
        let web = app.web().await;
        web.logs(&app.url("")).await;
        assert!(!web.log().contains("code="), "{}", web.log());
    }
    #[cfg(unix)]
    if let Some(python) = reportq_testkit::tools::program(&["python3"]) {
        // Web ends when its terminal does.
        let mut terminal = std::process::Command::new(python);
        terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).arg(app.command(&[]).get_program());
        Process::start(terminal.arg("web").envs(&app.env)).logs("/sign-in?code=").await;
    }
}

#[tokio::test]
async fn the_token_alone_does_not_open_a_cookie() {
    let (ours, same_token) = (App::embedded().await, App::embedded().await);
    let _webs = (ours.web().await, same_token.web().await);
    let session = cookies(&expect(sign_in(&ours, "/"), 303).await).join("; ");
    expect(stats(&ours, &session), 200).await;
    expect(stats(&same_token, &session), 401).await;
}

#[tokio::test]
async fn a_session_ends_on_sign_out_with_its_term_and_with_its_token() {
    let mut app = App::embedded().await;
    let session = async |app: &App| cookies(&expect(sign_in(app, "/"), 303).await).join("; ");
    let web = app.web().await;
    let (leaving, staying) = (session(&app).await, session(&app).await);
    expect(app.http.post(app.url("/sign-out")).header("cookie", &leaving), 303).await;
    drop(web);

    app.set("REPORTQ_SESSION", "300ms");
    let web = app.web().await;
    expect(stats(&app, &leaving), 401).await;
    expect(stats(&app, &staying), 200).await;
    let brief = session(&app).await;
    until("the term to end", async || (stats(&app, &brief).send().await.unwrap().status() == 401).then_some(())).await;
    drop(web);

    app.set("REPORTQ_TOKEN", "another token, just as long");
    let _web = app.web().await;
    expect(stats(&app, &staying), 401).await;
}

#[tokio::test]
async fn cookies_and_pages_carry_their_defences() {
    let app = App::embedded().await;
    let _web = app.web().await;
    for (scheme, secure) in [("http", false), ("https", true)] {
        let response = expect(sign_in(&app, "/").header("x-forwarded-proto", scheme), 303).await;
        let cookie = header(&response, "set-cookie");
        assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax") && !cookie.contains(TOKEN), "{cookie}");
        assert_eq!(cookie.contains("Secure"), secure);
    }
    for path in ["/", "/sign-in", "/no-such-page", "/api/stats"] {
        let response = app.request(Method::GET, path).send().await.unwrap();
        let policy = header(&response, "content-security-policy");
        assert!(policy.contains("script-src 'self';") && policy.contains("frame-ancestors 'none'"), "{path}");
        assert!(!policy.contains("unsafe"));
        assert_eq!(header(&response, "x-content-type-options"), "nosniff");
        assert_eq!(header(&response, "referrer-policy"), "same-origin");
    }
}

#[tokio::test]
async fn sign_in_leads_only_to_this_site() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let asked = expect(app.http.get(app.url("/jobs?state=failed")), 303).await;
    assert_eq!(header(&asked, "location"), "/sign-in?next=%2Fjobs%3Fstate%3Dfailed");
    assert_eq!(header(&expect(sign_in(&app, "/jobs?q=a"), 303).await, "location"), "/jobs?q=a");
    for next in ["https://other.invalid", "//other.invalid", "/\\other.invalid", "/\t/other.invalid", "/\r\nA: b", ""] {
        assert_eq!(header(&expect(sign_in(&app, next), 303).await, "location"), "/", "{next:?}");
    }
}

#[tokio::test]
async fn writes_from_another_site_are_refused() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_PUBLIC_URL", "https://reports.invalid");
    let _web = app.web().await;
    let signed_in = expect(sign_in(&app, "/"), 303).await;
    assert!(header(&signed_in, "set-cookie").contains("Secure"));
    for (name, value, status) in [
        ("sec-fetch-site", "cross-site", 403),
        ("sec-fetch-site", "same-site", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("sec-fetch-site", "same-origin", 204),
        ("origin", &app.url(""), 204),
        ("origin", "https://reports.invalid", 204),
    ] {
        let pause = app.http.post(app.url("/api/workers/pause")).header("cookie", &cookies(&signed_in)[0]);
        expect(pause.header(name, value), status).await;
        assert_eq!(app.get("/api/stats").await["paused"], status == 204);
    }
    expect(sign_in(&app, "/").header("sec-fetch-site", "cross-site"), 403).await;
}

#[tokio::test]
async fn a_bad_setting_stops_the_start_and_is_named() {
    let app = App::embedded().await;
    for (setting, value) in [
        ("REPORTQ_TOKEN", " "),
        ("REPORTQ_MAX_UPLOAD", "plenty"),
        ("REPORTQ_PUBLIC_URL", "https://reports.invalid/under/a/path"),
        ("REPORTQ_OIDC_ISSUER", "http://provider.invalid"),
    ] {
        let mut web = Process::start(app.command(&["web"]).env(setting, value));
        assert!(!web.ended().await.success());
        assert!(web.log().contains(setting), "{}", web.log());
    }
}
