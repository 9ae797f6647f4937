//! The JSON API. Each handler's annotation gives both its route and its part of `/openapi.json`.

pub mod actions;
mod health;
pub mod jobs;
pub mod queue;
pub mod results;
mod schedules;
mod spec;
mod tokens;
mod wait;

use std::sync::Arc;

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{App, Routes, plugins::Plugins};

/// The extractor of what every handler shares.
pub type Shared = axum::extract::State<Arc<App>>;

pub fn routes(plugins: &Plugins) -> Routes {
    let api = OpenApiRouter::with_openapi(spec::head())
        .merge(plugins.api.clone())
        .routes(routes!(jobs::submit_job, jobs::list_jobs))
        .routes(routes!(jobs::get_job, actions::delete_job))
        .routes(routes!(jobs::get_message))
        .routes(routes!(results::get_result))
        .routes(routes!(results::get_file))
        .routes(routes!(actions::cancel_job))
        .routes(routes!(actions::replay_job))
        .routes(routes!(actions::discard_job))
        .routes(routes!(actions::job_actions))
        .routes(routes!(actions::act_on_jobs, actions::queue_actions))
        .routes(routes!(queue::get_stats))
        .routes(routes!(queue::get_activity))
        .routes(routes!(queue::list_workers))
        .routes(routes!(queue::pause))
        .routes(routes!(queue::resume))
        .routes(routes!(queue::list_queues))
        .routes(routes!(queue::list_poison))
        .routes(routes!(queue::sync_poison))
        .routes(routes!(queue::pause_queue))
        .routes(routes!(queue::resume_queue))
        .routes(routes!(schedules::list_schedules))
        .routes(routes!(schedules::run_schedule))
        .routes(routes!(tokens::create_token, tokens::list_tokens))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(health::healthz))
        .routes(routes!(health::readyz));
    let (plain, document) = api.split_for_parts();
    let (uploads, of_uploads) = plugins.uploads.clone().routes(routes!(jobs::upload_job)).split_for_parts();
    Routes { plain: plain.route("/openapi.json", spec::serve(document.merge_from(of_uploads))), uploads }
}
