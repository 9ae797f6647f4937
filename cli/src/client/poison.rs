//! `reportq poison`.

use anyhow::Result;
use reportq_shared::{
    job::{Action, State},
    maintenance::poison::Synced,
    store::PoisonGroup,
};
use reqwest::Method;

use super::{
    Api,
    jobs::{self, Listing, Selection},
    table::{local, short, titled},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List failed jobs, newest first
    List(Listing),
    /// Count failed jobs by cause
    Groups,
    /// Queue failed jobs again, with a fresh budget of attempts
    Replay(Selection),
    /// Take failed jobs out of the poison queue, as cancelled
    Discard(Selection),
    /// Import what other tools put in the poison queue
    Sync,
}

pub async fn run(api: &Api, args: Args) -> Result<()> {
    match args.command {
        Command::List(listing) => jobs::list(api, Some(State::Failed), listing).await,
        Command::Replay(selection) => jobs::act(api, Action::Replay, selection).await,
        Command::Discard(selection) => jobs::act(api, Action::Discard, selection).await,
        Command::Groups => api.print(&api.get(&["poison"]).await?, |groups: &Vec<PoisonGroup>| {
            let row = |PoisonGroup { cause, count, first_seen, last_seen, error, .. }| {
                [cause, count.to_string(), local(first_seen), local(last_seen), short(&error)]
            };
            titled(["CAUSE", "JOBS", "FIRST", "LAST", "ERROR"], groups.iter().cloned().map(row), "No failed jobs.")
        }),
        Command::Sync => {
            let synced = api.call(api.request(Method::POST, &["poison", "sync"])).await?;
            api.print(&synced, |Synced { imported, removed, restored }| {
                format!("Imported {imported}, removed {removed}, restored {restored}.")
            })
        }
    }
}
