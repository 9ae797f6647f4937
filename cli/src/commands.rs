//! The command line: ReportQ's commands, and those that an application adds.

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    ReportQ, Settings,
    client::{self, With},
    copy_files, doctor, up,
};

/// With no command, starts web and one worker.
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
    /// Copy every file from the place where files were kept to the one that the settings name
    CopyFiles(copy_files::Args),
    /// List jobs, or show, cancel or delete them
    Jobs(With<client::jobs::Args>),
    /// List, replay or discard failed jobs
    Poison(With<client::poison::Args>),
    /// List, pause or resume the queues
    Queues(With<client::queues::Args>),
    /// List the schedules, or run one now
    Schedules(With<client::schedules::Args>),
    /// List, create or revoke tokens for programs
    Tokens(With<client::tokens::Args>),
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

pub struct OwnCommand {
    definition: clap::Command,
    run: Box<dyn FnOnce(&ArgMatches) -> ExitCode>,
}

impl OwnCommand {
    pub fn new<A: clap::Args>(name: &'static str, run: impl FnOnce(A) -> ExitCode + 'static) -> Self {
        Self { definition: A::augment_args(clap::Command::new(name)), run: Box::new(|matches| run(parse(matches))) }
    }
}

pub fn run(mut app: ReportQ) -> ExitCode {
    let own_commands = std::mem::take(&mut app.commands);
    let mut definition = Cli::command().subcommands(own_commands.iter().map(|own| own.definition.clone()));
    let matches = definition.get_matches_mut();
    for own in own_commands {
        if let Some(matches) = matches.subcommand_matches(own.definition.get_name()) {
            return (own.run)(matches);
        }
    }
    let cli: Cli = parse(&matches);
    match cli.command.unwrap_or(Command::Up(cli.settings)) {
        Command::Up(settings) => exit(up::run(&settings)),
        Command::Web(settings) => app.web(settings),
        Command::Worker(settings) => app.worker(settings),
        Command::Doctor(args) => doctor::run(&args, &app.kinds),
        Command::CopyFiles(args) => exit(copy_files::run(args)),
        Command::Jobs(with) => client::run(with, client::jobs::run),
        Command::Poison(with) => client::run(with, client::poison::run),
        Command::Queues(with) => client::run(with, client::queues::run),
        Command::Schedules(with) => client::run(with, client::schedules::run),
        Command::Tokens(with) => client::run(with, client::tokens::run),
        Command::Completions { shell } => {
            let program = definition.get_bin_name().unwrap_or("reportq").to_owned();
            clap_complete::generate(shell, &mut definition, program, &mut std::io::stdout());
            ExitCode::SUCCESS
        }
    }
}

fn parse<A: FromArgMatches>(matches: &ArgMatches) -> A {
    A::from_arg_matches(matches).unwrap_or_else(|error| error.exit())
}

pub fn exit(done: Result<ExitCode>) -> ExitCode {
    done.unwrap_or_else(|error| {
        eprintln!("reportq: {error:#}");
        ExitCode::FAILURE
    })
}
