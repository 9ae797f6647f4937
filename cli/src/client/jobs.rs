//! `reportq jobs`.

use std::time::Duration;

use anyhow::{Result, ensure};
use reportq_shared::{
    job::{Action, Attempt, Job, State},
    store::Page,
};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Api,
    table::{local, short, table, titled},
};

#[derive(clap::Args)]
#[group(skip)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// queued, running, succeeded, failed or cancelled
    #[arg(long)]
    state: Option<State>,
    #[command(flatten)]
    listing: Listing,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show one job with its attempts
    Show { id: String },
    /// Wait until a job has ended, and show it
    Wait { id: String },
    /// Cancel queued or running jobs
    Cancel(Selection),
    /// Remove finished jobs and their files
    Delete(Selection),
}

#[derive(clap::Args, Serialize)]
pub struct Matching {
    /// Jobs of this kind
    #[arg(long)]
    kind: Option<String>,
    /// Jobs with this text in their kind, file name, params or error, or whose id starts with it
    #[arg(long = "search", short, value_name = "TEXT")]
    q: Option<String>,
    /// Failed jobs of one group, as `poison groups` names it
    #[arg(long)]
    cause: Option<String>,
    /// Jobs of this queue
    #[arg(long)]
    queue: Option<String>,
    /// The children of this job
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
}

#[derive(clap::Args)]
pub struct Listing {
    #[command(flatten)]
    matching: Matching,
    /// The most jobs to list
    #[arg(long, default_value = "50", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").args(["ids", "all", "kind", "q", "cause", "queue", "parent"]).required(true).multiple(true))]
pub struct Selection {
    /// The jobs' ids
    #[arg(value_name = "ID", conflicts_with_all = ["all", "kind", "q", "cause", "queue", "parent"])]
    ids: Vec<String>,
    /// Every job whose state allows it
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    matching: Matching,
}

pub async fn run(api: &Api, args: Args) -> Result<()> {
    match args.command {
        None => list(api, args.state, args.listing).await,
        Some(Command::Show { id }) => api.print(&api.get(&["jobs", &id]).await?, describe),
        Some(Command::Wait { id }) => wait(api, &id).await,
        Some(Command::Cancel(selection)) => act(api, Action::Cancel, selection).await,
        Some(Command::Delete(selection)) => act(api, Action::Delete, selection).await,
    }
}

async fn wait(api: &Api, id: &str) -> Result<()> {
    loop {
        let job = api.wait(id, Duration::from_secs(30)).await?;
        if job.state.is_finished() {
            api.print(&job, describe)?;
            ensure!(job.state == State::Succeeded, "the job is {}", job.state);
            return Ok(());
        }
    }
}

pub async fn list(api: &Api, state: Option<State>, Listing { matching, limit }: Listing) -> Result<()> {
    let mut all = Page { jobs: Vec::new(), next_cursor: None };
    while all.jobs.len() < limit as usize {
        let request = api.request(Method::GET, &["jobs"]).query(&matching).query(&[("state", state)]);
        let rest = (limit as usize - all.jobs.len()).min(500);
        let page: Page = api.call(request.query(&[("limit", rest)]).query(&[("cursor", &all.next_cursor)])).await?;
        all.jobs.extend(page.jobs);
        all.next_cursor = page.next_cursor;
        if all.next_cursor.is_none() {
            break;
        }
    }
    let row = |job: &Job| {
        let file = job.params["file_name"].as_str().unwrap_or_default();
        let (tries, error) = (job.attempts.len().to_string(), short(job.error.as_deref().unwrap_or_default()));
        [job.id.clone(), job.kind.clone(), job.state.to_string(), local(job.created_at), tries, short(file), error]
    };
    api.print(&all, |all| {
        let more = if all.next_cursor.is_some() { "There are more: raise --limit." } else { "" };
        titled(["ID", "KIND", "STATE", "CREATED", "ATTEMPTS", "FILE", "ERROR"], all.jobs.iter().map(row), "No jobs.")
            + more
    })
}

/// Jobs named by id must all allow the action. The others are changed even so.
pub async fn act(api: &Api, action: Action, Selection { ids, matching, .. }: Selection) -> Result<()> {
    let mut refusals = Vec::new();
    for id in &ids {
        let request = match action {
            Action::Delete => api.request(Method::DELETE, &["jobs", id]),
            _ => api.request(Method::POST, &["jobs", id, action.as_str()]),
        };
        refusals.extend(api.send(request).await.err().map(|error| error.context(id.clone())));
    }
    let done = if ids.is_empty() {
        let order = json!({ "action": action, "jobs": { "matching": matching } });
        api.call(api.request(Method::POST, &["actions"]).json(&order)).await?
    } else {
        json!({ "changed": ids.len() - refusals.len() })
    };
    api.print(&done, |done| format!("Jobs changed by {action}: {}", done["changed"]))?;
    let Some(last) = refusals.pop() else { return Ok(()) };
    refusals.iter().for_each(|refusal| eprintln!("reportq: {refusal:#}"));
    Err(last)
}

fn describe(job: &Job) -> String {
    let facts = [
        ("Id", Some(job.id.clone())),
        ("Kind", Some(job.kind.clone())),
        ("State", Some(job.state.to_string())),
        ("Waits for", job.waits_for.map(|what| what.to_string())),
        ("Queue", Some(job.queue.clone())),
        ("Submitter", job.owner_name.clone()),
        ("Group", job.group.clone().filter(|_| job.group != job.owner)),
        ("Parent", job.parent.clone()),
        ("Created", Some(local(job.created_at))),
        ("Due", job.run_at.map(local)),
        ("Finished", job.finished_at.map(local)),
        ("Params", Some(job.params.to_string())),
        ("Result", job.result.as_ref().map(Value::to_string)),
        ("Error", job.error.clone()),
    ];
    let row = |attempt: &Attempt| {
        let outcome = attempt.outcome.map_or("running", |outcome| outcome.as_str());
        let Attempt { number, worker, started_at, error, .. } = attempt.clone();
        [number.to_string(), worker, local(started_at), outcome.into(), error.unwrap_or_default()]
    };
    let facts = table(facts.into_iter().filter_map(|(name, value)| Some([name.into(), value?])));
    let heads = ["ATTEMPT", "WORKER", "STARTED", "OUTCOME", "ERROR"];
    let mut text = format!("{facts}\n{}", titled(heads, job.attempts.iter().map(row), "No attempt yet."));
    for Attempt { number, log, .. } in job.attempts.iter().filter(|attempt| !attempt.log.is_empty()) {
        text += &format!("\nLog of attempt {number}\n{}", table(log.lines().map(|line| [line.into()])));
    }
    text
}
