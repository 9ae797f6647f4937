//! One error type for every handler: a problem document for programs, and a page for people.

use axum::{
    Json,
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header::*},
    response::{IntoResponse, Response},
};
use reportq_shared::{files::FileError, queue::QueueError, store::DbError};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{auth, edge, pages};

/// `detail` is shown to the caller, so it holds no secret and no internal cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub status: StatusCode,
    pub detail: String,
}

/// An RFC 9457 problem document.
#[derive(Serialize, ToSchema)]
pub struct Problem<'a> {
    /// Always `about:blank`: the status says what kind of problem it is.
    r#type: &'a str,
    title: &'a str,
    status: u16,
    detail: &'a str,
}

impl Error {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into() }
    }

    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    }

    pub fn too_slow(limit: std::time::Duration) -> Self {
        let detail = format!("The request did not arrive within the limit of {limit:?} (REPORTQ_CLIENT_TIMEOUT).");
        Self::new(StatusCode::REQUEST_TIMEOUT, detail)
    }

    /// Logs `cause`, and tells the caller only which `service` is down.
    pub fn unavailable(service: &str, cause: impl std::fmt::Display) -> Self {
        tracing::warn!("{cause}");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, format!("The {service} is unavailable. Try again in a moment."))
    }
}

impl From<DbError> for Error {
    fn from(error: DbError) -> Self {
        match error {
            DbError::Rejected(_) => {
                tracing::warn!("{error}");
                Self::invalid("The database cannot hold a value in the request, such as a NUL character.")
            }
            DbError::Bug(_) => {
                tracing::error!("{error}");
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "ReportQ has made a mistake, which its log describes.")
            }
            DbError::Conflict(_) => {
                tracing::warn!("{error}");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "The change met another one, and was not made. Try again.")
            }
            _ => Self::unavailable("database", error),
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        match error {
            FileError::NotFound(_) => Self::not_found(error.to_string()),
            FileError::BadPath(_) => Self::invalid(error.to_string()),
            _ => Self::unavailable("file store", error),
        }
    }
}

impl From<QueueError> for Error {
    fn from(error: QueueError) -> Self {
        Self::unavailable("queue", error)
    }
}

/// Plain text, like axum's own rejections, until `present` sees who asked.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (self.status, self.detail).into_response()
    }
}

/// Gives an error response its final form. One that a handler has already rendered keeps its body.
pub async fn present(response: Response, method: &Method, uri: &Uri, asked: &HeaderMap) -> Response {
    let (mut head, body) = response.into_parts();
    let status = head.status;
    match status {
        StatusCode::UNAUTHORIZED => head.headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
        StatusCode::TOO_MANY_REQUESTS => head.headers.insert(RETRY_AFTER, auth::LOCKOUT.as_secs().into()),
        StatusCode::SERVICE_UNAVAILABLE => head.headers.insert(RETRY_AFTER, 5.into()),
        _ => None,
    };
    if edge::text(&head.headers, CONTENT_TYPE).is_some_and(|kind| !kind.starts_with("text/plain")) {
        return Response::from_parts(head, body);
    }
    let title = status.canonical_reason().unwrap_or_default();
    let text = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let detail = if text.is_empty() { format!("{title}.").into() } else { String::from_utf8_lossy(&text) };

    let for_programs = matches!(uri.path().split('/').nth(1), Some("api" | "openapi.json" | "healthz" | "readyz"));
    let opened_in_browser = edge::text(asked, "sec-fetch-mode") == Some("navigate");
    let shown = if for_programs && !opened_in_browser {
        let problem = Problem { r#type: "about:blank", title, status: status.as_u16(), detail: &detail };
        ([(CONTENT_TYPE, "application/problem+json")], Json(problem)).into_response()
    } else if status == StatusCode::UNAUTHORIZED {
        return auth::ask_to_sign_in(method, uri, asked).into_response();
    } else {
        pages::error_page(status, &detail)
    };
    head.headers.remove(CONTENT_LENGTH);
    let (shown, body) = shown.into_parts();
    head.headers.extend(shown.headers);
    Response::from_parts(head, body)
}
