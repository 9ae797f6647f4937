//! What an application adds to web: routes, pages, assets, and views of its own kinds of job.

use std::{collections::HashMap, sync::Arc};

use askama::Template;
use axum::{Router, routing::MethodRouter};
use futures::future::BoxFuture;
use reportq_shared::job::Job;
use utoipa_axum::router::OpenApiRouter;

pub use crate::pages::assets::Asset;
use crate::{
    App,
    pages::{assets, frame::Frame, live::Visit, show},
};

/// The builder in the `reportq` crate fills this, and says what each part does.
#[derive(Default)]
pub struct Plugins {
    pub api: OpenApiRouter<Arc<App>>,
    pub uploads: OpenApiRouter<Arc<App>>,
    pub routes: Router<Arc<App>>,
    pub front_page: Option<MethodRouter<Arc<App>>>,
    pub links: Vec<Link>,
    pub assets: Vec<&'static Asset>,
    pub views: HashMap<&'static str, View>,
}

/// An entry in the navigation.
pub struct Link {
    pub label: &'static str,
    pub path: &'static str,
}

/// Gives the HTML that a job's page shows first, if there is any.
pub type View = for<'a> fn(&'a Visit, &'a Job) -> BoxFuture<'a, Option<String>>;

impl Plugins {
    pub(crate) async fn view(&self, visit: &Visit, job: &Job) -> Option<String> {
        self.views.get(job.kind.as_str())?(visit, job).await
    }

    pub(crate) fn stylesheets(&self) -> impl Iterator<Item = &str> {
        self.assets.iter().filter(|asset| asset.is_stylesheet()).map(|asset| asset.url())
    }
}

/// An application's own page inside ReportQ's frame. `to_string` gives the whole document.
#[derive(Template)]
#[template(path = "plugin.html")]
pub struct Page<'a> {
    pub frame: Frame,
    pub title: &'a str,
    pub script: Option<&'a Asset>,
    /// It is not escaped again, so make it with a template that escapes.
    pub html: String,
}
