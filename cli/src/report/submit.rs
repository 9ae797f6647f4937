//! `reportq submit`.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use reportq_shared::job::{Job, State};
use reqwest::{
    Body, Method,
    multipart::{Form, Part},
};
use tokio_util::io::{InspectReader, ReaderStream};

use super::local::Choices;
use crate::client::{Api, Failure, table::table};

/// How long `--wait` waits for a server that has gone away, as it does in a restart.
const OUTAGE: Duration = Duration::from_secs(60);

/// Upload a table for a report
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The table, or several that share a header
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Follow the job until it has finished
    #[arg(long)]
    wait: bool,
    /// Wait, and download the report's files to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Makes a repeat of this command return the same job
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    choices: Choices,
}

pub async fn run(api: &Api, args: Args) -> Result<()> {
    // The bar draws on standard error, and only on a terminal.
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{msg:10} {wide_bar} {percent:>3}%")?);
    let (wait, out) = (args.wait || args.out.is_some(), args.out.clone());
    let job = async {
        let job = upload(api, args, &bar).await?;
        if wait { follow(api, job, &bar).await } else { Ok(job) }
    };
    let job = job.await;
    bar.finish_and_clear();
    let job = job?;
    api.print(&job, |job| {
        let result = job.result.as_ref().and_then(|result| result.as_object()).into_iter().flatten();
        let result = result.filter(|(_, value)| value.is_string() || value.is_number());
        let result = result.map(|(name, value)| [name.clone(), value.as_str().map_or(value.to_string(), Into::into)]);
        let facts = [["id", &job.id], ["state", job.state.as_str()], ["page", api.url(&["jobs", &job.id]).as_str()]]
            .map(|row| row.map(String::from));
        table(facts.into_iter().chain(result))
    })?;
    match job.state {
        State::Failed => bail!("the job failed: {}", job.error.unwrap_or_default()),
        State::Cancelled => bail!("the job was cancelled"),
        _ => {}
    }
    let Some(folder) = out else { return Ok(()) };
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for name in job.files() {
        let bytes = api.send(api.request(Method::GET, &["jobs", &job.id, "files", name])).await?.bytes().await?;
        let path = folder.join(Path::new(job.saved_as(name).unwrap_or(name)).file_name().unwrap_or_default());
        std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// A file as a part of a form, which moves `bar` as it is sent.
async fn part(path: &Path, bar: &ProgressBar) -> Result<Part> {
    let unreadable = || format!("cannot read {}", path.display());
    let file = tokio::fs::File::open(path).await.with_context(unreadable)?;
    let about = file.metadata().await.with_context(unreadable)?;
    ensure!(!about.is_dir(), "{}: it is a folder", unreadable());
    bar.set_length(bar.length().unwrap_or(0) + about.len());
    let sent = bar.clone();
    let file = InspectReader::new(file, move |bytes: &[u8]| sent.inc(bytes.len() as u64));
    let body = Body::wrap_stream(ReaderStream::with_capacity(file, 256 * 1024));
    // A known length lets the server refuse a file that is too large before it is sent. A pipe has none.
    let part = if about.is_file() { Part::stream_with_length(body, about.len()) } else { Part::stream(body) };
    Ok(part.file_name(path.file_name().unwrap_or_default().to_string_lossy().into_owned()))
}

async fn upload(api: &Api, args: Args, bar: &ProgressBar) -> Result<Job> {
    bar.set_message("uploading");
    let mut form = Form::new();
    for (name, value) in args.choices.options().pairs() {
        form = form.text(name, value);
    }
    for path in &args.files {
        form = form.part("file", part(path, bar).await?);
    }
    let mut request = api.request(Method::POST, &["reports"]).multipart(form);
    if let Some(key) = args.idempotency_key {
        request = request.header("Idempotency-Key", key);
    }
    api.call(request).await
}

async fn follow(api: &Api, mut job: Job, bar: &ProgressBar) -> Result<Job> {
    bar.set_length(1000);
    let (mut heard, mut shown) = (Instant::now(), None);
    let redraw = Duration::from_millis(if bar.is_hidden() { 2000 } else { 250 });
    while !job.state.is_finished() {
        bar.set_message(job.state.as_str());
        bar.set_position((job.progress * 1000.0) as u64);
        if bar.is_hidden() && shown.replace(job.state) != Some(job.state) {
            eprintln!("{} is {}", job.id, job.state);
        }
        match api.wait(&job.id, redraw).await {
            Ok(now) => (job, heard) = (now, Instant::now()),
            Err(error) if matches!(error.downcast_ref(), Some(Failure::Unavailable(_))) && heard.elapsed() < OUTAGE => {
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            Err(error) => return Err(error.context(format!("job {} was accepted, but", job.id))),
        }
    }
    Ok(job)
}
