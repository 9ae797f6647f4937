//! Submitting a report.

use std::sync::Arc;

use axum::extract::State;
use reportq_jobs::Schema;
use reportq_report::limits;
use reportq_web::{
    App, Error,
    api::{
        Shared,
        jobs::{Accepted, Idempotency},
    },
    auth::User,
    upload::{self, Multipart},
};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{KIND, read_option, sample};

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(sample_report))
}

pub fn uploads() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(upload_report))
}

fn group_by() -> Schema {
    one_or_many("The columns to break the rows down by, or `none`.", "", limits::BREAKDOWNS)
}

fn conditions() -> Schema {
    one_or_many("Which rows count: each is `Column=Value` or `Column!=Value`.", "=|^$", limits::CONDITIONS)
}

/// An option that may repeat: a list in JSON, and several fields in a form.
fn one_or_many(description: &str, pattern: &str, most: usize) -> Schema {
    let one = json!({ "type": "string", "pattern": pattern });
    let any = json!([one, { "type": "array", "items": one, "maxItems": most }, { "type": "null" }]);
    serde_json::from_value(json!({ "description": description, "oneOf": any })).expect("it is a schema")
}

/// Describes the report's options beside a few more fields. A schema that refuses unknown fields cannot be flattened.
macro_rules! with_options {
    ($name:ident { $($more:tt)* }) => {
        /// Whatever is unset or empty is worked out from the file.
        #[derive(Deserialize, ToSchema)]
        #[serde(deny_unknown_fields)]
        #[allow(dead_code, reason = "it is only described")]
        pub struct $name {
            $($more)*
            #[schema(schema_with = group_by)]
            group_by: Option<String>,
            /// The column to sum, `Qty * Price`, `Actual - Budget`, or `none` to count rows.
            measure: Option<String>,
            /// The main figure.
            #[schema(pattern = "^(sum|average|median)?$")]
            summary: Option<String>,
            /// The column that dates each row, or `none`.
            date: Option<String>,
            /// The period to compare: `2026-10`, `2026-Q3` or `2026`.
            #[schema(pattern = "^((1[7-9]|2[01])[0-9]{2}(-(0[1-9]|1[0-2]|Q[1-4]))?)?$")]
            period: Option<String>,
            #[serde(rename = "where")]
            #[schema(schema_with = conditions)]
            conditions: Option<String>,
            /// The report's heading, and the name of its downloads.
            #[schema(max_length = 200)]
            title: Option<String>,
            /// Keeps total rows, leaves out the suspected ones too, or continues below a grand total.
            #[schema(pattern = "^(keep|suspected|continue)?$")]
            totals: Option<String>,
            /// A column, for each of whose values the measure counts once.
            once_per: Option<String>,
            /// Sums amounts whatever their currency.
            #[schema(pattern = "^(add)?$")]
            currencies: Option<String>,
            /// A workbook's sheet, or `*` for all that share a header.
            sheet: Option<String>,
            /// One of these, or another label of the WHATWG Encoding Standard.
            #[schema(pattern = "^(utf-8|utf-16(le|be)?|windows-125[0-8]|iso-8859-[1-9]|shift_jis|euc-(jp|kr)|gbk|big5)?$")]
            encoding: Option<String>,
            /// One ASCII character that is no letter, digit or quote, or its name.
            #[schema(pattern = r"^([\x01-\x09\x0b\x0c\x0e-!#-/:-@\[-`{-\x7f]|comma|semicolon|tab|pipe|space|none)?$")]
            separator: Option<String>,
            #[schema(pattern = "^(point|comma)?$")]
            decimal: Option<String>,
            #[schema(pattern = "^(dmy|mdy|ymd)?$")]
            date_order: Option<String>,
        }
    };
}

with_options!(ReportForm {
    /// A delimited text file or an Excel workbook. The field may repeat, for up to 100 files that share a header.
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: String,
    /// The line that holds the column names, counted from 1; 0 says that there is none.
    #[schema(pattern = r"^[0-9]{0,19}$")]
    header_line: Option<String>,
});

with_options!(ReportParams {
    /// A relative path in the file store, such as an earlier job's `input`.
    #[schema(pattern = r"^(?!(.*/)?\.\.?(/|$))(?![^/]*[:|](/|$))[^/\\\x00-\x1f\x7f]+(/[^/\\\x00-\x1f\x7f]+)*/?$")]
    input: String,
    /// What the report calls the file.
    file_name: Option<String>,
    /// The names of the files that were uploaded with `input`, as its first job has them.
    #[serde(default)]
    #[schema(max_items = 99)]
    more_files: Vec<String>,
    /// The line that holds the column names, counted from 1; 0 says that there is none.
    header_line: Option<u64>,
});

/// Upload a table for a report
#[utoipa::path(
    post, path = "/api/reports", tag = "reports", params(Idempotency), responses(Accepted),
    request_body(content = ReportForm, content_type = "multipart/form-data"),
)]
async fn upload_report(
    State(app): Shared,
    user: User,
    Idempotency { key }: Idempotency,
    form: Multipart,
) -> Result<Accepted, Error> {
    upload::job(&app, &user, KIND, form, read_option, key.as_deref()).await.map(Accepted)
}

/// Ask for a report of invented sales
#[utoipa::path(post, path = "/api/reports/sample", tag = "reports", responses(Accepted))]
async fn sample_report(State(app): Shared, user: User) -> Result<Accepted, Error> {
    sample(&app, &user, None).await.map(Accepted)
}
