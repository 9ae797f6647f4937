//! Submitting a report.

use std::sync::Arc;

use axum::extract::State;
use reportq_jobs::Schema;
use reportq_report::Options;
use reportq_web::{
    App, Error,
    api::{
        Shared,
        jobs::{Accepted, Idempotency},
    },
    auth::User,
    upload::{self, Multipart},
};
use serde_json::json;
use utoipa::{PartialSchema, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{KIND, read_option, sample};

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(sample_report))
}

pub fn uploads() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(upload_report))
}

/// The schema of `T` with the report's options beside its own fields. One that refuses unknown fields cannot be flattened.
pub fn with_options<T: PartialSchema>() -> Schema {
    let (mut schema, own) = (json!(Options::schema()), json!(T::schema()));
    for (name, field) in own["properties"].as_object().into_iter().flatten() {
        schema["properties"][name] = field.clone();
    }
    for field in schema["properties"].as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        field.as_object_mut().map(|field| field.remove("default"));
    }
    schema["required"] = own["required"].clone();
    serde_json::from_value(schema).expect("it is a schema")
}

/// What the form has beside the options, or spells otherwise.
#[derive(ToSchema)]
#[allow(dead_code, reason = "it is only described")]
struct FormFields {
    /// A delimited text file or an Excel workbook. The field may repeat, for up to 100 files that share a header.
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: String,
    /// The line that holds the column names, counted from 1; 0 says that there is none.
    #[schema(pattern = r"^[0-9]{0,19}$")]
    header_line: Option<String>,
}

struct ReportForm;

impl ToSchema for ReportForm {}

impl PartialSchema for ReportForm {
    fn schema() -> Schema {
        with_options::<FormFields>()
    }
}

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
