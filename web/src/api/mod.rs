//! The JSON API.

use std::sync::Arc;

use axum::{Router, routing::get};

use crate::App;

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/healthz", get(async || "ok"))
}
