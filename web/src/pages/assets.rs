//! Styles and scripts, built into the binary.

use std::sync::OnceLock;

use axum::{
    extract::{Path, State},
    http::header::{CACHE_CONTROL, CONTENT_TYPE},
    response::IntoResponse,
};
use reportq_shared::digest;

use crate::{Error, api::Shared};

const CSS: &str = "text/css; charset=utf-8";

pub static STYLE: Asset = Asset::stylesheet("app.css", include_str!("../../assets/app.css"));
pub static LIVE: Asset = Asset::script("live.js", include_str!("../../assets/live.js"));
pub static FORMS: Asset = Asset::script("forms.js", include_str!("../../assets/forms.js"));
pub static SESSION: Asset = Asset::script("session.js", include_str!("../../assets/session.js"));
pub static IDIOMORPH: Asset = Asset::script("idiomorph.js", include_str!("../../assets/vendor/idiomorph-0.8.0.min.js"));
pub static ICON: Asset = Asset::new("icon.svg", "image/svg+xml", include_str!("../../assets/icon.svg"));

/// A file that is built into the binary.
pub struct Asset {
    name: &'static str,
    content_type: &'static str,
    content: &'static str,
    url: OnceLock<String>,
}

impl Asset {
    const fn new(name: &'static str, content_type: &'static str, content: &'static str) -> Self {
        Self { name, content_type, content, url: OnceLock::new() }
    }

    /// Every signed-in page links to it.
    pub const fn stylesheet(name: &'static str, content: &'static str) -> Self {
        Self::new(name, CSS, content)
    }

    /// A JavaScript module, for [`crate::plugins::Page::script`].
    pub const fn script(name: &'static str, content: &'static str) -> Self {
        Self::new(name, "text/javascript; charset=utf-8", content)
    }

    /// It changes with the content, so a browser may keep the asset for ever.
    pub fn url(&self) -> &str {
        self.url.get_or_init(|| format!("/assets/{}?v={}", self.name, &digest(self.content)[..12]))
    }

    pub(crate) fn is_stylesheet(&self) -> bool {
        self.content_type == CSS
    }
}

pub async fn serve(State(app): Shared, Path(name): Path<String>) -> Result<impl IntoResponse, Error> {
    let ours = [&STYLE, &LIVE, &FORMS, &SESSION, &IDIOMORPH, &ICON];
    let asset = ours.iter().chain(&app.plugins.assets).find(|asset| asset.name == name);
    let asset = asset.ok_or_else(|| Error::not_found("There is no such asset."))?;
    Ok(([(CONTENT_TYPE, asset.content_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")], asset.content))
}
