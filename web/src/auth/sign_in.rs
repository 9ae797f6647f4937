//! A browser's session: begun by the printed link, the token or the provider, and ended by signing out.

use std::{io::IsTerminal, sync::Arc, time::Duration};

use axum::{
    Form, Router,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri, header::REFERER, request::Parts},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use reportq_shared::{digest, runtime::settings::LogFormat};
use serde::Deserialize;

use super::{
    User, oidc,
    seal::{cookie, remove_cookie, set_cookie},
};
use crate::{App, Error, edge, pages};

const SESSION: &str = "reportq_session";
const CODE: &str = "code";
const CODE_TERM: Duration = Duration::from_secs(15 * 60);

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/sign-in", get(by_link).post(by_token))
        .route("/sign-in/oidc", get(oidc::begin))
        .route(oidc::CALLBACK, get(oidc::finish))
        .route("/sign-out", post(sign_out))
}

/// Prints where to sign in. A link with a code makes its reader an operator, so it is kept from a deployment's logs:
/// there is none with a provider, and where the token was given it goes only to a terminal.
pub fn announce(app: &App) {
    let (web, format) = (&app.settings, app.shared.watching.log_format);
    let to_terminal = matches!(format, LogFormat::Text) && std::io::stdout().is_terminal();
    let mut link = web.url();
    if web.oidc.issuer.is_none() && (web.token.is_none() || to_terminal) {
        link += &format!("/sign-in?code={}", app.gate.seals.seal(CODE, &(), CODE_TERM));
    }
    match format {
        LogFormat::Text => println!("\nReportQ is ready. Open this link to sign in:\n\n    {link}\n"),
        LogFormat::Json => tracing::info!(link, "ready"),
    }
}

/// The answer to a browser that has no session. Signing in leads back to the page that it asked for, or whose form it sent.
pub fn ask_to_sign_in(method: &Method, uri: &Uri, headers: &HeaderMap) -> Redirect {
    let sender = || edge::text(headers, REFERER)?.parse::<Uri>().ok();
    let (page, why) = if method.is_safe() { (Some(uri.clone()), "") } else { (sender(), "&unsent") };
    let next = page.as_ref().and_then(Uri::path_and_query).map_or("/", |path| path.as_str());
    let next: String = url::form_urlencoded::byte_serialize(next.as_bytes()).collect();
    Redirect::to(&format!("/sign-in?next={next}{why}"))
}

#[derive(Deserialize)]
pub(super) struct SignIn {
    code: Option<String>,
    #[serde(default)]
    token: String,
    #[serde(default)]
    pub next: String,
    /// Set when a form was sent without a session.
    unsent: Option<String>,
}

/// Without a code, this is the sign-in page. A `HEAD`, which link checkers send, leaves the code unused.
async fn by_link(
    State(app): State<Arc<App>>,
    method: Method,
    headers: HeaderMap,
    Query(form): Query<SignIn>,
) -> Result<Response, Error> {
    let Some(code) = form.code.as_ref().filter(|_| method == Method::GET) else {
        let detail = "Your session had ended, so nothing was done. Sign in, and then try again.";
        return Ok(page(&app, &form.next, form.unsent.map(|_| Error::new(StatusCode::OK, detail))));
    };
    if app.gate.seals.open::<()>(CODE, code).is_some()
        && app.services.store.add_tombstone(&tombstone(code), CODE_TERM).await?
    {
        return Ok(begin(&app, &headers, &User::with_token(), &form.next));
    }
    if session(&app, &headers).await?.is_some() {
        return Ok(Redirect::to(local(&form.next)).into_response());
    }
    let detail = "This link works once, within 15 minutes. Enter the token, or restart ReportQ for a new link.";
    Ok(page(&app, &form.next, Some(Error::new(StatusCode::UNAUTHORIZED, detail))))
}

async fn by_token(State(app): State<Arc<App>>, request: Parts, Form(form): Form<SignIn>) -> Response {
    match app.gate.token.check(&form.token, &request) {
        Ok(()) => begin(&app, &request.headers, &User::with_token(), &form.next),
        Err(refusal) => page(&app, &form.next, Some(refusal)),
    }
}

/// Also ends any copy of the cookie, on every web process.
async fn sign_out(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, Error> {
    if let Some(sealed) = cookie(&headers, SESSION)
        && let Some((_, left)) = app.gate.seals.open::<User>(SESSION, &sealed)
    {
        app.services.store.add_tombstone(&tombstone(&sealed), left + CODE_TERM).await?;
    }
    let cookies = (remove_cookie(&app, &headers, SESSION), oidc::ask_who_next(&app, &headers));
    Ok((cookies, Redirect::to("/sign-in?signed-out")).into_response())
}

pub(super) fn begin(app: &App, headers: &HeaderMap, user: &User, next: &str) -> Response {
    tracing::info!(user = ?user.name, role = ?user.role, "signed in");
    let term = app.settings.session;
    let cookie = set_cookie(app, headers, SESSION, app.gate.seals.seal(SESSION, user, term), term);
    (cookie, Redirect::to(local(next))).into_response()
}

pub(super) async fn session(app: &App, headers: &HeaderMap) -> Result<Option<User>, Error> {
    let Some(sealed) = cookie(headers, SESSION) else { return Ok(None) };
    let Some((user, _)) = app.gate.seals.open(SESSION, &sealed) else { return Ok(None) };
    Ok((!app.services.store.has_tombstone(&tombstone(&sealed)).await?).then_some(user))
}

pub(super) fn page(app: &App, next: &str, refusal: Option<Error>) -> Response {
    let detail = refusal.as_ref().map(|refusal| refusal.detail.as_str());
    let page = pages::sign_in_page(local(next), detail, app.settings.oidc.issuer.is_some());
    (refusal.map_or(StatusCode::OK, |refusal| refusal.status), page).into_response()
}

/// The name of the tombstone of a used code or an ended session.
fn tombstone(sealed: &str) -> String {
    format!("seal:{}", digest(sealed))
}

/// `next` if it is a path on this site, else the front page. Browsers read `\` as `/`, and skip tabs and newlines.
fn local(next: &str) -> &str {
    let plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}
