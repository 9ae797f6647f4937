//! The commands that are clients of the HTTP API.

mod api;
mod jobs;
mod poison;
mod submit;
mod table;

use std::process::ExitCode;

use api::{Api, Connection, Failure};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Upload a table for a report
    Submit(With<submit::Args>),
    /// List jobs, or show, cancel or delete them
    Jobs(With<jobs::Args>),
    /// List, replay or discard failed jobs
    Poison(With<poison::Args>),
}

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 done, 1 refused or the job did not succeed, 2 bad usage, \
                        3 ReportQ is unreachable or unavailable, 4 no valid token.")]
pub struct With<A: clap::Args> {
    #[command(flatten)]
    args: A,
    #[command(flatten)]
    connection: Connection,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(command: Command) -> ExitCode {
    let done = async {
        match command {
            Command::Submit(with) => submit::run(&Api::new(with.connection)?, with.args).await,
            Command::Jobs(with) => jobs::run(&Api::new(with.connection)?, with.args).await,
            Command::Poison(with) => poison::run(&Api::new(with.connection)?, with.args).await,
        }
    };
    let Err(error) = done.await else { return ExitCode::SUCCESS };
    eprintln!("reportq: {}", table::plain(&format!("{error:#}")));
    match error.downcast_ref() {
        Some(Failure::Unavailable(_)) => 3.into(),
        Some(Failure::Unauthorized(_)) => 4.into(),
        None => ExitCode::FAILURE,
    }
}
