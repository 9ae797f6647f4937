//! `reportq schedules`.

use anyhow::Result;
use reportq_shared::job::Job;
use reportq_web::schedules::Schedule;
use reqwest::Method;

use super::{
    Api,
    table::{local, titled},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the schedules, with their next and last runs
    List,
    /// Submit a schedule's job now
    Run { name: String },
}

pub async fn run(api: &Api, args: Args) -> Result<()> {
    match args.command.unwrap_or(Command::List) {
        Command::List => api.print(&api.get(&["schedules"]).await?, |schedules: &Vec<Schedule>| {
            titled(["NAME", "KIND", "CRON", "ZONE", "NEXT", "LAST"], schedules.iter().map(row), "No schedules.")
        }),
        Command::Run { name } => {
            let job = api.call(api.request(Method::POST, &["schedules", &name, "run"])).await?;
            api.print(&job, |job: &Job| format!("Submitted job {}.", job.id))
        }
    }
}

fn row(Schedule { name, kind, cron, zone, next_at, last_job, .. }: &Schedule) -> [String; 6] {
    let next = next_at.map(local).unwrap_or_default();
    let last = last_job.as_ref().map(|job| format!("{}, {}", local(job.created_at), job.state)).unwrap_or_default();
    [name.clone(), kind.clone(), cron.clone(), zone.clone(), next, last]
}
