//! The layers around the routes: those that every request passes, and the limits on a body, which go by route.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::{DefaultBodyLimit, Request, State},
    http::{self, HeaderMap, HeaderName, HeaderValue, StatusCode, header::*},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reportq_shared::runtime::telemetry;
use tower::{Service, ServiceBuilder};
use tower_http::{
    csrf::CsrfLayer,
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
    let plain = routes.plain.layer(middleware::from_fn_with_state(app.clone(), read_small_body));
    // An upload streams for as long as it keeps coming. `upload::Multipart` counts its bytes.
    let silence = RequestBodyTimeoutLayer::new(app.settings.client_timeout);
    let uploads = routes.uploads.route_layer((silence, DefaultBodyLimit::disable()));
    let routes: Router = plain.merge(uploads).with_state(app.clone());

    let trace = TraceLayer::new_for_http().make_span_with(open_span).on_response(record_status);
    // Our public address is named, since a proxy may hide it.
    let same_site_only = CsrfLayer::new()
        .add_trusted_origin(app.settings.url())?
        .with_rejection_response(|_| Error::forbidden("Requests from other sites are refused.").into_response());
    Ok(ServiceBuilder::new()
        .layer(trace.on_request(()).on_body_chunk(()).on_eos(()).on_failure(()))
        .layer(default_header(CONTENT_SECURITY_POLICY, CONTENT_POLICY))
        .layer(default_header(X_CONTENT_TYPE_OPTIONS, "nosniff"))
        // Under `no-referrer`, browsers would send `Origin: null` with our own forms.
        .layer(default_header(REFERRER_POLICY, "same-origin"))
        .layer(default_header(CACHE_CONTROL, "no-store"))
        .layer(middleware::from_fn(present_errors))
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

/// Marks a refusal after which the connection can serve another request.
#[derive(Clone)]
struct BodyWasRead;

async fn present_errors(request: Request, next: Next) -> Response {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let mut headers = HeaderMap::new();
    for name in [REFERER, const { HeaderName::from_static("sec-fetch-mode") }] {
        if let Some(value) = request.headers().get(&name) {
            headers.insert(name, value.clone());
        }
    }
    let response = next.run(request).await;
    if !is_error(&response) {
        return response;
    }
    let may_be_unread = !method.is_safe() && response.extensions().get::<BodyWasRead>().is_none();
    let mut response = error::present(response, &method, &uri, &headers).await;
    if may_be_unread {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// Reads the body before the handler runs, so that a refusal for its size or its pace can name the limit.
async fn read_small_body(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, Error> {
    let (head, body) = request.into_parts();
    let body = DeadlineBody::new(app.settings.client_timeout, Limited::new(body, MAX_BODY));
    let body = body.collect().await.map_err(|error| {
        if error.is::<TimeoutError>() {
            Error::too_slow(&app)
        } else if error.is::<LengthLimitError>() {
            Error::too_large(format!("The request's body is over the limit of {MAX_BODY} bytes."))
        } else {
            Error::new(StatusCode::BAD_REQUEST, "The request's body was cut short.")
        }
    })?;
    let mut response = next.run(Request::from_parts(head, Body::from(body.to_bytes()))).await;
    if is_error(&response) {
        response.extensions_mut().insert(BodyWasRead);
    }
    Ok(response)
}

fn is_error(response: &Response) -> bool {
    response.status().is_client_error() || response.status().is_server_error()
}

/// A header's value, which is empty when it is not text.
pub fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}
