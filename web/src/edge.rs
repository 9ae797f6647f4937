//! What happens to every request, in one function and not a stack of layers, each of which would allocate.

use std::{net::IpAddr, sync::Arc};

use axum::{
    Router,
    body::Body,
    extract::{ConnectInfo, Request},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header::*},
    response::{IntoResponse, Response},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use reportq_shared::runtime::telemetry;
use tower::{Layer, ServiceExt};
use tower_http::csrf::{Csrf, CsrfLayer, ProtectionError};
use tracing::Instrument;

use crate::{App, Error, error};

/// The most bytes in a body that is not an upload.
const MAX_BODY: usize = 256 * 1024;

/// A handler that sets one of these keeps its own.
const DEFENCES: [(HeaderName, HeaderValue); 4] = [
    (
        CONTENT_SECURITY_POLICY,
        HeaderValue::from_static(
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
             form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        ),
    ),
    (X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    // Under `no-referrer`, browsers would send `Origin: null` with our own forms.
    (REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    (CACHE_CONTROL, HeaderValue::from_static("no-store")),
];

pub type Routes = Csrf<Router, fn(ProtectionError) -> Response>;

/// Refuses a write that a browser says is from another site. `origin` is ours also when a proxy hides it.
pub fn same_site_only(routes: Router, origin: &str) -> anyhow::Result<Routes> {
    let refuse: fn(_) -> _ = |_| Error::forbidden("Requests from other sites are refused.").into_response();
    Ok(CsrfLayer::new().add_trusted_origin(origin)?.with_rejection_response(refuse).layer(routes))
}

pub async fn handle(app: Arc<App>, routes: Routes, peer: IpAddr, request: Request<Incoming>) -> Response {
    let (method, uri, headers) = (request.method().clone(), request.uri().clone(), request.headers().clone());
    // The query stays out of logs and traces: it may hold a sign-in code.
    let span = tracing::debug_span!(
        "request",
        otel.kind = "server",
        http.request.method = %method,
        url.path = uri.path(),
        http.response.status_code = tracing::field::Empty,
        job.id = tracing::field::Empty,
    );
    telemetry::continue_trace(&span, text(request.headers(), "traceparent"));
    let answer = async {
        let request = admit(&app, request).await;
        let may_be_unread = request.as_ref().map_or(true, |request| is_upload(request.headers()));
        let mut response = match request {
            Ok(mut request) => {
                request.extensions_mut().insert(ConnectInfo(peer));
                routes.oneshot(request).await.into_response()
            }
            Err(refusal) => refusal.into_response(),
        };
        if response.status().as_u16() >= 400 {
            response = error::present(response, &method, &uri, &headers).await;
            if may_be_unread {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
        }
        for (name, value) in DEFENCES {
            response.headers_mut().entry(name).or_insert(value);
        }
        tracing::Span::current().record("http.response.status_code", response.status().as_u16());
        tracing::debug!("answered");
        response
    };
    answer.instrument(span).await
}

/// Refuses a body that is too large or too slow. Uploads stream, under their own limits.
async fn admit(app: &App, request: Request<Incoming>) -> Result<Request, Error> {
    let (head, body) = request.into_parts();
    if head.method.is_safe() {
        return Ok(Request::from_parts(head, Body::empty()));
    }
    if is_upload(&head.headers) {
        return Ok(Request::from_parts(head, Body::new(body)));
    }
    let read = tokio::time::timeout(app.settings.client_timeout, Limited::new(body, MAX_BODY).collect());
    let body = read.await.map_err(|_| Error::too_slow(app))?.map_err(|error| match error.is::<LengthLimitError>() {
        true => Error::too_large(format!("The request's body is over the limit of {MAX_BODY} bytes.")),
        false => Error::new(StatusCode::BAD_REQUEST, "The request's body was cut short."),
    })?;
    Ok(Request::from_parts(head, body.to_bytes().into()))
}

fn is_upload(headers: &HeaderMap) -> bool {
    text(headers, CONTENT_TYPE).is_some_and(|kind| kind.starts_with("multipart/form-data"))
}

/// A header's value, which is empty when it is not text.
pub fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}
