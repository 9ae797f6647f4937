//! The `reportq` command.

mod client;
mod doctor;
mod report;
mod up;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use client::With;
use reportq_shared::Settings;

/// Drop a table, get a report. With no command, starts web and one worker.
#[derive(Parser)]
#[command(name = "reportq", version, args_conflicts_with_subcommands = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Start web and one worker, as two processes
    Up(Settings),
    /// Start the web process alone
    Web(Settings),
    /// Start one worker alone
    Worker(Settings),
    /// Try every configured service and permission, and say what to change
    Doctor(doctor::Args),
    Report(report::Args),
    Submit(With<report::submit::Args>),
    /// List jobs, or show, cancel or delete them
    Jobs(With<client::jobs::Args>),
    /// List, replay or discard failed jobs
    Poison(With<client::poison::Args>),
    /// Print a script that completes commands in a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let done = match cli.command.unwrap_or(Command::Up(cli.settings)) {
        Command::Web(settings) => return reportq_web::main(settings, reportq_jobs::registry()),
        Command::Worker(settings) => return reportq_worker::main(settings, reportq_jobs::registry()),
        Command::Doctor(args) => doctor::run(&args),
        Command::Submit(with) => return client::run(with, report::submit::run),
        Command::Jobs(with) => return client::run(with, client::jobs::run),
        Command::Poison(with) => return client::run(with, client::poison::run),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "reportq", &mut std::io::stdout());
            return ExitCode::SUCCESS;
        }
        Command::Up(settings) => up::run(&settings),
        Command::Report(args) => report::run(args).map(|()| ExitCode::SUCCESS),
    };
    done.unwrap_or_else(|error| {
        eprintln!("reportq: {error:#}");
        ExitCode::FAILURE
    })
}
