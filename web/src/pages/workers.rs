//! `/workers`: who is running what, and the queue's pause switch.

use std::sync::Arc;

use askama::Template;
use axum::response::{Redirect, Response};
use reportq_shared::store::ActionTaken;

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
    let actions = visit.app.pages.actions.get((), visit.streaming, visit.app.services.store.actions_taken(None));
    let (frame, actions) = tokio::try_join!(visit.frame(), actions)?;
    Ok(Workers { frame, actions }.to_string())
}

pub async fn pause(visit: Visit) -> Result<Redirect, Error> {
    commands::set_paused(&visit.app, &visit.user, true).await.map(|()| Redirect::to("/workers"))
}

pub async fn resume(visit: Visit) -> Result<Redirect, Error> {
    commands::set_paused(&visit.app, &visit.user, false).await.map(|()| Redirect::to("/workers"))
}
