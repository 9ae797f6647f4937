//! Submitting a report.

use axum::extract::State;
use utoipa::ToSchema;

use super::{
    Shared,
    jobs::{Accepted, Idempotency},
};
use crate::{
    Error,
    auth::User,
    upload::{self, Multipart},
};

/// Whatever is unset or empty is worked out from the file.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes the form, which is read as a stream")]
struct ReportForm {
    /// A delimited text file or an Excel workbook.
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: String,
    /// The column to break the rows down by, or `none`.
    group_by: Option<String>,
    /// The column to sum, or `none` to count rows.
    measure: Option<String>,
    /// The column that dates each row, or `none`.
    date: Option<String>,
    /// A workbook's sheet.
    sheet: Option<String>,
    /// A label such as `utf-8` or `windows-1252`.
    encoding: Option<String>,
    /// One character, or `comma`, `semicolon`, `tab`, `pipe`, `space` or `none`.
    separator: Option<String>,
    /// The line that holds the column names, counted from 1; 0 says that there is none.
    header_line: Option<String>,
    /// `point` or `comma`.
    decimal: Option<String>,
    /// `dmy`, `mdy` or `ymd`.
    date_order: Option<String>,
}

/// Upload a table for a report
#[utoipa::path(
    post, path = "/api/reports", tag = "reports", params(Idempotency), responses(Accepted),
    request_body(content = ReportForm, content_type = "multipart/form-data"),
)]
pub async fn upload_report(
    State(app): Shared,
    user: User,
    Idempotency { key }: Idempotency,
    form: Multipart,
) -> Result<Accepted, Error> {
    upload::report(&app, &user, form, key.as_deref()).await.map(Accepted)
}

/// Ask for a report of invented sales
#[utoipa::path(post, path = "/api/reports/sample", tag = "reports", responses(Accepted))]
pub async fn sample_report(State(app): Shared, user: User) -> Result<Accepted, Error> {
    upload::sample(&app, &user).await.map(Accepted)
}
