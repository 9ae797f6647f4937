//! Styles and scripts, built into the binary.

use std::sync::LazyLock;

use axum::{
    extract::{Path, State},
    http::header::{CACHE_CONTROL, CONTENT_TYPE},
    response::IntoResponse,
};
use reportq_shared::digest;

use crate::{Error, api::Shared};

pub const CSS: &str = "text/css; charset=utf-8";
pub const SCRIPT: &str = "text/javascript; charset=utf-8";

const ASSETS: &[(&str, &str, &str)] = &[
    ("app.css", CSS, include_str!("../../assets/app.css")),
    ("live.js", SCRIPT, include_str!("../../assets/live.js")),
    ("forms.js", SCRIPT, include_str!("../../assets/forms.js")),
    ("session.js", SCRIPT, include_str!("../../assets/session.js")),
    ("icon.svg", "image/svg+xml", include_str!("../../assets/icon.svg")),
    ("idiomorph.js", SCRIPT, include_str!("../../assets/vendor/idiomorph-0.8.0.min.js")),
];

/// The address changes with the content, so a browser may keep an asset for ever.
pub fn url(name: &str) -> String {
    static VERSION: LazyLock<String> = LazyLock::new(|| digest(ASSETS.iter().map(|asset| asset.2).collect::<String>()));
    format!("/assets/{name}?v={}", &VERSION[..12])
}

pub async fn serve(State(app): Shared, Path(name): Path<String>) -> Result<impl IntoResponse, Error> {
    let asset = ASSETS.iter().find(|asset| asset.0 == name).copied();
    let plugged = app.plugins.assets.iter().find(|asset| asset.name == name);
    let asset = asset.or(plugged.map(|asset| (asset.name, asset.content_type, asset.content)));
    let (_, kind, content) = asset.ok_or_else(|| Error::not_found("There is no such asset."))?;
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "public, max-age=31536000, immutable")], content))
}
