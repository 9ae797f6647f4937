//! The layers around the routes: those that every request passes, and the limits on a body, which go by route.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::{DefaultBodyLimit, Request},
    http::{self, HeaderMap, HeaderName, HeaderValue, StatusCode, header::*},
    response::{IntoResponse, Response},
    routing::Route,
};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reportq_shared::runtime::telemetry;
use tower::{Service, ServiceBuilder, ServiceExt, layer::layer_fn, service_fn, util::MapResponseLayer};
use tower_http::{
    csrf::{Csrf, CsrfLayer},
    set_header::SetResponseHeaderLayer,
    timeout::{DeadlineBody, RequestBodyTimeoutLayer, TimeoutError},
    trace::TraceLayer,
};
use tracing::{Span, field::Empty};

use crate::{App, Error, Routes, error};

/// The most bytes in a body that is not an upload.
const MAX_BODY: usize = 256 * 1024;

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// The whole site, as one service. The first layer is the outermost.
///
/// Ours are made with `service_fn`, which saves about 5,000 instructions a request over axum's `from_fn`.
pub fn wrap(
    routes: Routes,
    app: &Arc<App>,
) -> anyhow::Result<
    impl Service<
        Request,
        Response = http::Response<impl HttpBody<Data = Bytes, Error = axum::Error> + Send + use<>>,
        Error = Infallible,
        Future: Send,
    > + Clone
    + Send
    + use<>,
> {
    let patience = app.settings.client_timeout;
    let small_body = move |route: Route| service_fn(move |request| read_small_body(request, patience, route.clone()));
    let plain = routes.plain.layer(layer_fn(small_body));
    // An upload streams for as long as it keeps coming. `upload::Multipart` counts its bytes.
    let streaming = (RequestBodyTimeoutLayer::new(patience), DefaultBodyLimit::disable());
    let uploads = routes.uploads.route_layer((MapResponseLayer::new(close_if_refused), streaming));
    let routes: Router = plain.merge(uploads).with_state(app.clone());

    let trace = TraceLayer::new_for_http().make_span_with(open_span).on_response(record_status);
    // Our public address is named, since a proxy may hide it.
    let same_site_only = CsrfLayer::new().add_trusted_origin(app.settings.url())?.with_rejection_response(|_| {
        close_if_refused(Error::forbidden("Requests from other sites are refused.").into_response())
    });
    Ok(ServiceBuilder::new()
        .layer(trace.on_request(()).on_body_chunk(()).on_eos(()).on_failure(()))
        .layer(default_header(CONTENT_SECURITY_POLICY, CONTENT_POLICY))
        .layer(default_header(X_CONTENT_TYPE_OPTIONS, "nosniff"))
        // Under `no-referrer`, browsers would send `Origin: null` with our own forms.
        .layer(default_header(REFERRER_POLICY, "same-origin"))
        .layer(default_header(CACHE_CONTROL, "no-store"))
        .layer_fn(|inner: Csrf<Router, _>| service_fn(move |request| present_errors(request, inner.clone())))
        .layer(same_site_only)
        .service(routes))
}

/// A handler that sets the header keeps its own.
fn default_header(name: HeaderName, value: &'static str) -> SetResponseHeaderLayer<HeaderValue> {
    SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value))
}

/// The query stays out of logs and traces: it may hold a sign-in code.
fn open_span(request: &Request) -> Span {
    let span = tracing::debug_span!(
        "request",
        otel.kind = "server",
        http.request.method = %request.method(),
        url.path = request.uri().path(),
        http.response.status_code = Empty,
        job.id = Empty,
    );
    telemetry::continue_trace(&span, text(request.headers(), "traceparent"));
    span
}

fn record_status(response: &Response, _: Duration, span: &Span) {
    span.record("http.response.status_code", response.status().as_u16());
    tracing::debug!("answered");
}

async fn present_errors(
    request: Request,
    next: impl Service<Request, Response = Response, Error = Infallible>,
) -> Result<Response, Infallible> {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let mut headers = HeaderMap::new();
    for name in [REFERER, const { HeaderName::from_static("sec-fetch-mode") }] {
        if let Some(value) = request.headers().get(&name) {
            headers.insert(name, value.clone());
        }
    }
    let response = next.oneshot(request).await?;
    Ok(if is_error(&response) { error::present(response, &method, &uri, &headers).await } else { response })
}

/// Reads the body before the handler runs, so that a refusal for its size or its pace can name the limit.
async fn read_small_body(request: Request, patience: Duration, route: Route) -> Result<Response, Infallible> {
    let (head, body) = request.into_parts();
    let refusal = match DeadlineBody::new(patience, Limited::new(body, MAX_BODY)).collect().await {
        Ok(body) => return route.oneshot(Request::from_parts(head, Body::from(body.to_bytes()))).await,
        Err(error) if error.is::<TimeoutError>() => Error::too_slow(patience),
        Err(error) if error.is::<LengthLimitError>() => {
            Error::too_large(format!("The request's body is over the limit of {MAX_BODY} bytes."))
        }
        Err(_) => Error::new(StatusCode::BAD_REQUEST, "The request's body was cut short."),
    };
    Ok(close_if_refused(refusal.into_response()))
}

/// For where a refusal may leave a body unread, so that the connection cannot serve another request.
fn close_if_refused(mut response: Response) -> Response {
    if is_error(&response) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

fn is_error(response: &Response) -> bool {
    response.status().is_client_error() || response.status().is_server_error()
}

/// A header's value, which is empty when it is not text.
pub fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}
