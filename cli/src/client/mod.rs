//! The commands that are clients of the HTTP API.

mod api;
pub mod jobs;
pub mod poison;
pub mod queues;
pub mod schedules;
pub mod table;
pub mod tokens;

use std::process::ExitCode;

use api::Connection;
pub use api::{Api, Failure};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 done, 1 refused or the job did not succeed, 2 bad usage, \
                        3 ReportQ is unreachable or unavailable, 4 no valid token.")]
pub struct With<A: clap::Args> {
    #[command(flatten)]
    args: A,
    #[command(flatten)]
    connection: Connection,
}

/// Runs a `command` on the server that its flags name, and gives each kind of failure its exit status.
#[tokio::main(flavor = "current_thread")]
pub async fn run<A: clap::Args>(with: With<A>, command: impl AsyncFnOnce(&Api, A) -> anyhow::Result<()>) -> ExitCode {
    let done = async { command(&Api::new(with.connection)?, with.args).await };
    let Err(error) = done.await else { return ExitCode::SUCCESS };
    eprintln!("reportq: {}", table::plain(&format!("{error:#}")));
    match error.downcast_ref() {
        Some(Failure::Unavailable(_)) => 3.into(),
        Some(Failure::Unauthorized(_)) => 4.into(),
        None => ExitCode::FAILURE,
    }
}
