//! `/workers`: who is running what, and the switch that pauses queues.

use std::sync::Arc;

use askama::Template;
use axum::{
    Form,
    response::{Redirect, Response},
};
use reportq_shared::store::ActionTaken;
use serde::Deserialize;

use super::{assets, frame::Frame, live::Visit, show};
use crate::{Error, commands};

#[derive(Template)]
#[template(path = "workers.html")]
struct Workers {
    frame: Frame,
    actions: Arc<Vec<ActionTaken>>,
}

pub async fn page(visit: Visit) -> Result<Response, Error> {
    visit.user.require_viewer()?;
    visit.live((), render).await
}

async fn render(visit: Visit, (): ()) -> Result<String, Error> {
    let actions = visit.app.reads.actions.get((), visit.streaming, visit.app.services.store.actions_taken(None));
    let (frame, actions) = tokio::try_join!(visit.frame(), actions)?;
    Ok(Workers { frame, actions }.to_string())
}

#[derive(Deserialize)]
pub struct Which {
    /// Without one, every queue.
    queue: Option<String>,
}

pub async fn pause(visit: Visit, Form(which): Form<Which>) -> Result<Redirect, Error> {
    set_paused(visit, which, true).await
}

pub async fn resume(visit: Visit, Form(which): Form<Which>) -> Result<Redirect, Error> {
    set_paused(visit, which, false).await
}

async fn set_paused(visit: Visit, Which { queue }: Which, paused: bool) -> Result<Redirect, Error> {
    commands::set_paused(&visit.app, &visit.user, queue.as_deref(), paused).await?;
    Ok(Redirect::to(if queue.is_some() { "/queues" } else { "/workers" }))
}
