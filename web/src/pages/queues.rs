//! `/queues`: what the queue itself can show, beside what the database knows.

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::response::Response;
use base64::{Engine, prelude::BASE64_STANDARD};
use reportq_shared::{
    message,
    queue::{self, QueueError, Received},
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
    queue: &'a str,
    on_azure: bool,
    front: Option<Arc<Front>>,
    neighbours: Option<Arc<Neighbours>>,
    curl: String,
    /// Where web keeps the token, unless it was given.
    token_file: Option<String>,
    example: String,
}

pub async fn page(visit: Visit) -> Result<Response, Error> {
    visit.user.require_viewer()?;
    visit.live((), render).await
}

async fn render(visit: Visit, (): ()) -> Result<String, Error> {
    let (frame, front, neighbours) =
        tokio::join!(visit.frame(), soon(&visit, front(visit.clone())), soon(&visit, neighbours(visit.clone())));
    let services = &visit.app.services;
    let token_file = std::path::absolute(visit.app.shared.storage.data_dir.join("token")).ok();
    let token_file = token_file.filter(|_| visit.app.settings.token.is_none()).map(|file| file.display().to_string());
    let page = Queues {
        frame: frame?,
        queue: services.queues.default.work.name(),
        on_azure: services.queues.default.work.backend().on_azure,
        front,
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

async fn front(Visit { app, .. }: Visit) -> Result<Arc<Front>, Error> {
    let read = async {
        let (queue, poison) = (&app.services.queues.default.work, &app.services.queues.default.poison);
        let (depth, poison_depth, messages) = tokio::join!(ask(queue.depth()), ask(poison.depth()), ask(queue.peek()));
        Ok::<_, Error>(Front {
            depth: depth.map(|depth| depth as i64),
            poison_depth: poison_depth.map(|depth| depth as i64),
            messages: messages.map(|messages| messages.into_iter().map(Peeked::from).collect()),
        })
    };
    app.pages.front.get((), true, read).await
}

async fn neighbours(Visit { app, .. }: Visit) -> Result<Arc<Neighbours>, Error> {
    let read = async {
        let queues = ask(app.services.queues.default.work.neighbours()).await;
        // Ours are read more often, and one depth from two moments would read as two depths.
        let ours = [app.services.queues.default.work.name(), app.services.queues.default.poison.name()];
        let other = |(name, depth): (String, u64)| (!ours.contains(&name.as_str())).then_some((name, depth as i64));
        let depths = queues.map(|queues| queues.into_iter().filter_map(other).collect());
        Ok::<_, Error>(Neighbours { depths })
    };
    app.pages.neighbours.get((), true, read).await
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
