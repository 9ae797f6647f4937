//! The pages.

use std::sync::Arc;

use askama::Template;
use axum::{
    Router,
    http::StatusCode,
    response::{Html, IntoResponse, Response},
    routing::get,
};
use reportq_shared::Services;

use crate::{App, auth::User};

pub struct State;

impl State {
    pub fn new(_services: &Services) -> Self {
        Self
    }
}

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/", get(async |_: User| Html("<h1>ReportQ</h1>")))
}

#[derive(Template, askama_web::WebTemplate)]
#[template(ext = "html", source = "<h1>{{ status }}</h1><p>{{ detail }}</p>")]
struct ErrorPage<'a> {
    status: StatusCode,
    detail: &'a str,
}

pub fn error_page(status: StatusCode, detail: &str) -> Response {
    (status, ErrorPage { status, detail }).into_response()
}

#[derive(Template, askama_web::WebTemplate)]
#[template(
    ext = "html",
    source = r#"<p>{{ error.unwrap_or_default() }}</p><form method="post" action="/sign-in">
<input type="password" name="token"><input type="hidden" name="next" value="{{ next }}"><button>Sign in</button></form>
{% if oidc %}<a href="/sign-in/oidc?next={{ next|urlencode_strict }}">Sign in with your account</a>{% endif %}"#
)]
struct SignInPage<'a> {
    next: &'a str,
    error: Option<&'a str>,
    oidc: bool,
}

pub fn sign_in_page(next: &str, error: Option<&str>, oidc: bool) -> Response {
    SignInPage { next, error, oidc }.into_response()
}
