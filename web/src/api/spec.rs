//! What `/openapi.json` says beside the handlers' own annotations.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    routing::{MethodRouter, get},
};
use serde_json::{Value, json};
use utoipa::openapi::{
    Content, OpenApi, Ref, ResponseBuilder,
    security::{Http, HttpAuthScheme, SecurityScheme},
};

use super::Shared;
use crate::{App, auth::User, error::Problem, submit};

#[derive(utoipa::OpenApi)]
#[openapi(info(title = "ReportQ", description = "Submit jobs, follow them and run the queue."))]
#[openapi(components(schemas(Problem)), security(("token" = [])))]
struct Head;

pub fn head() -> OpenApi {
    <Head as utoipa::OpenApi>::openapi()
}

/// Adds what all operations share: the token, and that any error is a problem document.
pub fn serve(mut document: OpenApi) -> MethodRouter<Arc<App>> {
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", token);
    let operations =
        document.paths.paths.values_mut().flat_map(|path| [&mut path.get, &mut path.post, &mut path.delete]);
    for operation in operations.flatten() {
        for (status, description) in [
            ("4XX", "Refused; `detail` says why"),
            ("503", "A service is down or the backlog is full; try again after `Retry-After` seconds"),
        ] {
            let problem = Content::new(Some(Ref::from_schema_name("Problem")));
            let response = ResponseBuilder::new().description(description).content("application/problem+json", problem);
            operation.responses.responses.insert(status.into(), response.into());
        }
    }
    get(move |State(app): Shared, _: User| async move {
        let mut document = json!(document);
        describe_kinds(&mut document["components"]["schemas"], &app);
        tighten(&mut document["components"]["schemas"]);
        Json(document)
    })
}

/// Says which kinds there are, and which `params` go with each.
fn describe_kinds(schemas: &mut Value, app: &App) {
    let (kinds, mut submits) = (submit::offered(&app.registry), Vec::new());
    for kind in &kinds {
        let mut submit = schemas["Submit"].clone();
        submit["properties"]["kind"]["enum"] = json!([kind]);
        if let Some(params) = app.registry.params_schema(kind) {
            let name = format!("{}{}Params", kind[..1].to_uppercase(), &kind[1..]);
            schemas[&name] = json!(params);
            if schemas[&name]["required"].is_array() {
                submit["required"] = json!(["kind", "params"]);
            }
            submit["properties"]["params"] = json!(Ref::from_schema_name(name));
        }
        submits.push(submit);
    }
    schemas["Submit"] = json!({ "oneOf": submits });
    schemas["NewToken"]["properties"]["kinds"]["items"]["enum"] = json!(kinds);
}

/// Says what the annotations cannot: that a selection has no other fields, that a form has no nulls, and how large a
/// `u64` gets.
fn tighten(schemas: &mut Value) {
    schemas["Strictly"] = schemas["Matching"].clone();
    schemas["Strictly"]["additionalProperties"] = false.into();
    for choice in schemas["Jobs"]["oneOf"].as_array_mut().into_iter().flatten() {
        choice["additionalProperties"] = false.into();
    }
    for (name, schema) in schemas.as_object_mut().into_iter().flatten() {
        let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
        for (_, field) in fields.into_iter().flatten() {
            if name.ends_with("Form") {
                field["type"] = "string".into();
            } else if field["format"] == "int64" && field["minimum"] == 0 {
                field["format"] = "uint64".into();
                field["maximum"] = field["maximum"].as_u64().unwrap_or(u64::MAX).into();
            }
        }
    }
}
