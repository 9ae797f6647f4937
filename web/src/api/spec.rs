//! What `/openapi.json` says beside the handlers' own annotations.

use std::sync::Arc;

use axum::{
    Json,
    routing::{MethodRouter, get},
};
use utoipa::openapi::{
    Content, OpenApi, Ref, ResponseBuilder,
    security::{Http, HttpAuthScheme, SecurityScheme},
};

use crate::{App, auth::User, error::Problem};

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
    let document = serde_json::json!(document);
    get(async move |_: User| Json(document))
}
