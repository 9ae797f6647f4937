//! What a worker can run. To add a kind, write one file here and register it below.

mod context;
mod job;
mod probe;
mod report;

pub use context::{Context, Progress, State};
pub use job::{Job, JobError, Registry};

pub fn registry() -> Registry {
    let mut kinds = Registry::default();
    kinds.add::<probe::Probe>();
    kinds.add::<report::Report>();
    kinds
}
