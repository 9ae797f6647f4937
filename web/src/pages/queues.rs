//! `/queues`: what each queue itself can show, beside what the database knows.

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::response::Response;
use base64::{Engine, prelude::BASE64_STANDARD};
use futures::future::join_all;
use reportq_shared::{
    job::State,
    message,
    queue::{self, QueueError, QueuePair, Received},
};
use tokio::time::timeout;

use super::{
    assets,
    frame::Frame,
    live::{TICK, Visit},
    show,
};
use crate::Error;

/// A page that is being loaded waits this long for the queue. Its stream fills in what came later.
const SOON: Duration = Duration::from_millis(60);
const PATIENCE: Duration = Duration::from_secs(10);

const EXAMPLE: &str = r#"{"kind":"probe","params":{"sleep_ms":5000}}"#;

/// Each part is read on its own, because each needs its own permission. An error says why it is missing.
pub struct Front {
    name: String,
    depth: Result<i64, String>,
    poison_depth: Result<i64, String>,
    messages: Result<Vec<Peeked>, String>,
}

pub struct Neighbours {
    depths: Result<Vec<(String, i64)>, String>,
}

struct Peeked {
    message: Received,
    job_id: Option<String>,
    content: String,
}

#[derive(Template)]
#[template(path = "queues.html")]
struct Queues<'a> {
    frame: Frame,
    /// The default queue's name in the account.
    queue: &'a str,
    on_azure: bool,
    fronts: Option<Arc<Vec<Front>>>,
    neighbours: Option<Arc<Neighbours>>,
    curl: String,
    /// Where web keeps the token, unless it was given.
    token_file: Option<String>,
    example: String,
}

impl Queues<'_> {
    fn front(&self, name: &str) -> Option<&Front> {
        self.fronts.as_ref()?.iter().find(|front| front.name == name)
    }

    /// Its name in the account, unless the configuration no longer has it.
    fn storage_name(&self, name: &str) -> Option<&str> {
        Some(&self.frame.app.services.config.queues.get(name)?.storage_name)
    }
}

pub async fn page(visit: Visit) -> Result<Response, Error> {
    visit.user.require_viewer()?;
    visit.live((), render).await
}

async fn render(visit: Visit, (): ()) -> Result<String, Error> {
    let (frame, fronts, neighbours) =
        tokio::join!(visit.frame(), soon(&visit, fronts(visit.clone())), soon(&visit, neighbours(visit.clone())));
    let services = &visit.app.services;
    let token_file = std::path::absolute(visit.app.shared.storage.data_dir.join("token")).ok();
    let token_file = token_file.filter(|_| visit.app.settings.token.is_none()).map(|file| file.display().to_string());
    let page = Queues {
        frame: frame?,
        queue: services.queues.default.work.name(),
        on_azure: services.queues.default.work.backend().on_azure,
        fronts,
        neighbours,
        curl: curl(&visit.app.settings.url(), token_file.as_deref()),
        token_file,
        example: BASE64_STANDARD.encode(EXAMPLE),
    };
    Ok(page.to_string())
}

/// A line for a POSIX shell, which finds the token or says what is missing.
fn curl(url: &str, token_file: Option<&str>) -> String {
    let token = match token_file {
        Some(file) => format!("$(cat '{}')", file.replace('\'', r"'\''")),
        None => "${REPORTQ_TOKEN:?set it to the token that web was given}".into(),
    };
    format!(
        r#"curl {url}/api/jobs -H "Authorization: Bearer {token}" -H 'Content-Type: application/json' -d '{EXAMPLE}'"#
    )
}

/// `read` goes on when the page stops waiting, so that the next to ask finds its snapshot.
async fn soon<T: Send + 'static>(
    visit: &Visit,
    read: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Option<T> {
    timeout(if visit.streaming { 2 * TICK } else { SOON }, tokio::spawn(read)).await.ok()?.ok()?.ok()
}

async fn fronts(Visit { app, .. }: Visit) -> Result<Arc<Vec<Front>>, Error> {
    let read = async { Ok::<_, Error>(join_all(app.services.queues_in_use().await?.into_iter().map(front)).await) };
    app.reads.front.get((), true, read).await
}

async fn front(QueuePair { name, work, poison }: &QueuePair) -> Front {
    let (depth, poison_depth, messages) = tokio::join!(ask(work.depth()), ask(poison.depth()), ask(work.peek()));
    Front {
        name: name.clone(),
        depth: depth.map(|depth| depth as i64),
        poison_depth: poison_depth.map(|depth| depth as i64),
        messages: messages.map(|messages| messages.into_iter().map(Peeked::from).collect()),
    }
}

async fn neighbours(Visit { app, .. }: Visit) -> Result<Arc<Neighbours>, Error> {
    let read = async {
        let queues = ask(app.services.queues.default.work.neighbours()).await;
        // Ours are read more often, and one depth from two moments would read as two depths.
        let ours: Vec<_> = app.services.queues.iter().flat_map(|pair| [pair.work.name(), pair.poison.name()]).collect();
        let other = |(name, depth): (String, u64)| (!ours.contains(&name.as_str())).then_some((name, depth as i64));
        let depths = queues.map(|queues| queues.into_iter().filter_map(other).collect());
        Ok::<_, Error>(Neighbours { depths })
    };
    app.reads.neighbours.get((), true, read).await
}

async fn ask<T>(request: impl Future<Output = queue::Result<T>>) -> Result<T, String> {
    match timeout(PATIENCE, request).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(QueueError::Denied(why))) => Err(format!("ReportQ may not read this: {why}")),
        Ok(Err(error)) => Err(format!("This cannot be shown, because {error}")),
        Err(_) => Err("The queue did not answer in time.".into()),
    }
}

impl From<Received> for Peeked {
    fn from(message: Received) -> Self {
        let job_id = message::decode(&message.text).ok().and_then(|decoded| decoded.id);
        let content = show::clip(message::unwrap(&message.text).as_deref().unwrap_or(&message.text), 240);
        Self { message, job_id, content }
    }
}
