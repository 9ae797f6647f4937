//! `reportq queues`.

use anyhow::Result;
use reportq_web::api::queue::OurQueue;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{Api, table::titled};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the queues, with their jobs and workers
    List,
    /// Stop jobs from starting; running ones finish
    Pause(Which),
    /// Let jobs start again
    Resume(Which),
}

#[derive(clap::Args)]
#[group(required = true)]
struct Which {
    /// The queue; the one of REPORTQ_QUEUE is called default
    name: Option<String>,
    /// Every queue
    #[arg(long)]
    all: bool,
}

pub async fn run(api: &Api, args: Args) -> Result<()> {
    let (action, which) = match args.command.unwrap_or(Command::List) {
        Command::List => return list(api).await,
        Command::Pause(which) => ("pause", which),
        Command::Resume(which) => ("resume", which),
    };
    let request = match &which.name {
        Some(name) => api.request(Method::POST, &["queues", name, action]),
        None => api.request(Method::POST, &["workers", action]),
    };
    api.send(request).await?;
    let done = json!({ "queue": which.name, "paused": action == "pause" });
    api.print(&done, |_| format!("{} is {action}d.", which.name.as_deref().unwrap_or("Every queue")))
}

async fn list(api: &Api) -> Result<()> {
    #[derive(Deserialize)]
    struct Queues {
        ours: Vec<OurQueue>,
    }
    let row = |OurQueue { stats, storage_name, .. }: &OurQueue| {
        let [queued, running, failed, workers, slots] =
            [stats.jobs.queued, stats.jobs.running, stats.jobs.failed, stats.workers, stats.slots]
                .map(|n| n.to_string());
        let state = if stats.paused { "paused" } else { "open" };
        [stats.name.clone(), storage_name.clone(), state.into(), queued, running, failed, workers, slots]
    };
    let heads = ["NAME", "IN STORAGE", "STATE", "QUEUED", "RUNNING", "FAILED", "WORKERS", "SLOTS"];
    api.print(&api.get::<Queues>(&["queues"]).await?.ours, |ours| titled(heads, ours.iter().map(row), "No queues."))
}
