//! `/poison`: the failed jobs, by cause.

use std::{collections::HashMap, sync::Arc};

use askama::Template;
use axum::response::{Redirect, Response};
use reportq_shared::{job::Job, maintenance::poison::Synced, message::UNDECODABLE, store::PoisonGroup};

use super::{assets, frame::Frame, live::Visit, show};
use crate::{Error, commands};

const GROUPS: usize = 50;
const LATEST: usize = 10;

#[derive(Template)]
#[template(path = "poison.html")]
struct Poison<'a> {
    frame: Frame,
    /// Oldest first, so that none changes its place as more jobs fail.
    groups: Vec<&'a PoisonGroup>,
    latest: &'a [Job],
    /// The start of each undecodable message, by its job's id.
    texts: HashMap<String, String>,
}

impl Visit {
    /// The largest groups. This reads every failed job, so even a page that is loaded reuses it while their number stands.
    pub async fn groups(&self, frame: &Frame) -> Result<Arc<Vec<PoisonGroup>>, Error> {
        self.app.reads.groups.get(frame.stats.jobs.failed, true, self.app.services.store.poison_groups(GROUPS)).await
    }
}

pub async fn page(visit: Visit) -> Result<Response, Error> {
    visit.user.require_viewer()?;
    visit.live((), render).await
}

async fn render(visit: Visit, (): ()) -> Result<String, Error> {
    let app = &visit.app;
    let frame = visit.frame().await?;
    let latest =
        app.reads.failures.get(frame.stats.jobs.failed, visit.streaming, app.services.store.latest_failures(LATEST));
    let (groups, latest) = tokio::try_join!(visit.groups(&frame), latest)?;
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|group| (group.first_seen, &group.cause));
    let mut shown: Vec<_> = groups.iter().map(|group| (&group.job_id, &group.kind)).collect();
    shown.extend(latest.iter().map(|job| (&job.id, &job.kind)));
    let mut texts = HashMap::new();
    for (id, kind) in shown {
        if kind == UNDECODABLE {
            let text = app.reads.texts.get(id.clone(), true, app.services.store.message_text(id)).await?;
            texts.insert(id.clone(), show::clip(text.as_deref().unwrap_or_default(), 400));
        }
    }
    Ok(Poison { frame, groups, latest: &latest, texts }.to_string())
}

pub async fn sync(visit: Visit) -> Result<Redirect, Error> {
    let Synced { imported, removed, restored } = commands::sync_poison(&visit.app, &visit.user).await?;
    let notice = format!("Synced with the poison queue: {imported} imported, {removed} removed, {restored} restored.");
    Ok(visit.done("/poison", notice))
}
