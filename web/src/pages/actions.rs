//! Cancel, replay, discard and delete. A form posts to the page that it is on, and the answer leads back there.

use askama::Template;
use askama_web::WebTemplate;
use axum::{
    extract::Query,
    response::{IntoResponse, Response},
};
use axum_extra::extract::Form;
use reportq_shared::{job::Action, store::Target};
use serde::Deserialize;

use super::{assets, frame::Frame, jobs::Search, live::Visit, show};
use crate::{Error, commands};

#[derive(Deserialize)]
pub struct Order {
    action: Action,
    #[serde(default)]
    job: Vec<String>,
    /// Acts on all that match the URL's filter, and not on `job`.
    #[serde(default)]
    all: bool,
    #[serde(default)]
    confirmed: bool,
}

#[derive(Template, WebTemplate)]
#[template(path = "confirm.html")]
struct Confirm {
    frame: Frame,
    order: Order,
    search: Search,
    /// How many jobs it is about, where that is known without a search.
    count: Option<i64>,
    back: String,
}

pub async fn act(visit: Visit, Query(search): Query<Search>, Form(order): Form<Order>) -> Result<Response, Error> {
    visit.user.require_operator()?;
    let (filter, action) = (search.filter(&visit.user)?, order.action);
    let back =
        if visit.uri.path() == "/jobs" { search.link("cursor", &search.cursor) } else { visit.uri.path().into() };
    if !order.all && order.job.is_empty() {
        return Ok(visit.done(&back, "Nothing was done: select at least one job first.").into_response());
    }
    // A replay destroys nothing, but one of everything is too much to start by a slip.
    let harmless = action == Action::Replay && (!order.all || filter.cause.is_some());
    if !harmless && !order.confirmed {
        let frame = visit.frame().await?;
        let count = if !order.all {
            Some(order.job.len() as i64)
        } else if filter.kind.is_some() || filter.q.is_some() {
            None
        } else if let Some(cause) = &filter.cause {
            visit.groups(&frame).await?.iter().find(|group| group.cause == *cause).map(|group| group.count)
        } else {
            let states = action.states().iter().filter(|&&state| filter.state.is_none_or(|wanted| wanted == state));
            Some(states.map(|&state| frame.stats.jobs.of(state)).sum())
        };
        return Ok(Confirm { frame, order, search, count, back }.into_response());
    }
    let target = if order.all { Target::Matching(filter) } else { Target::Ids(order.job) };
    let changed = commands::act(&visit.app, &visit.user, action, &target).await?;
    let gone = action == Action::Delete && back.starts_with("/jobs/");
    let notice = match changed {
        0 => format!("Nothing changed: only a {} job can be {}.", action.states_in_words(), show::past(&action)),
        _ => format!("{} {}.", show::plural(&(changed as i64), "job"), show::past(&action)),
    };
    Ok(visit.done(if gone { "/jobs" } else { &back }, notice).into_response())
}
