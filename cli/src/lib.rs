//! ReportQ as a library: name your kinds of job, routes and commands, and get the whole program.
//!
//! `examples/own-app` is such a program, and [`standard`] is another: the one that makes reports.

mod builder;
pub mod client;
mod commands;
mod copy_files;
mod doctor;
pub mod report;
mod settings;
mod up;
mod webhook;

pub use axum;
pub use builder::ReportQ;
pub use reportq_jobs as jobs;
pub use reportq_shared as shared;
pub use reportq_web as web;
pub use settings::Settings;

/// What `reportq`, `reportq-web` and `reportq-worker` hold.
pub fn standard() -> ReportQ {
    let mut app = ReportQ::new();
    app = report::plug_into(app);
    app
}
