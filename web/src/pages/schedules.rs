//! `/schedules`: when each runs next, how it last went, and Run now.

use askama::Template;
use axum::{
    extract::Path,
    response::{Redirect, Response},
};

use super::{assets, frame::Frame, live::Visit, show};
use crate::{
    Error,
    schedules::{self, Schedule},
};

#[derive(Template)]
#[template(path = "schedules.html")]
struct Schedules {
    frame: Frame,
    schedules: Vec<Schedule>,
    once: String,
}

pub async fn page(visit: Visit) -> Result<Response, Error> {
    visit.live((), render).await
}

async fn render(visit: Visit, (): ()) -> Result<String, Error> {
    let (schedules, frame) = tokio::try_join!(schedules::list(&visit.app, &visit.user), visit.frame())?;
    Ok(Schedules { frame, schedules, once: visit.once }.to_string())
}

pub async fn run_now(visit: Visit, Path(name): Path<String>) -> Result<Redirect, Error> {
    let key = visit.form_key().map(|key| format!("{key} {name}"));
    let job = schedules::run_now(&visit.app, &visit.user, &name, key.as_deref()).await?;
    Ok(Redirect::to(&format!("/jobs/{}", job.id)))
}
