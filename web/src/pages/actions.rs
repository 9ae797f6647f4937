//! Cancel, replay, discard and delete. A form posts to the page that it is on, and all but one replay lead to a question.
//!
//! The question is a page of its own, about a recorded set of jobs, so Back, a reload and a second "Yes" are harmless.

use askama::Template;
use axum::{
    extract::Path,
    response::{Redirect, Response},
};
use axum_extra::extract::Form;
use reportq_shared::{
    job::Action,
    store::{Confirmation, Target},
};
use serde::{Deserialize, Serialize};

use super::{assets, frame::Frame, jobs::Search, live::Visit, show};
use crate::{Error, commands};

#[derive(Deserialize)]
pub struct Order {
    /// The list's Search button sends none. It is in the same form, so that an action goes by the fields as they stand.
    action: Option<Action>,
    #[serde(default)]
    job: Vec<String>,
    /// Acts on all that match `search`, and not on `job`.
    #[serde(default)]
    all: bool,
    #[serde(flatten)]
    search: Search,
}

/// Where a question came from.
#[derive(Default, Serialize, Deserialize)]
struct Origin {
    page: String,
    /// Set when it is about all that match.
    search: Option<Search>,
    /// How many jobs were ticked.
    selected: i64,
}

pub async fn ask(visit: Visit, Form(order): Form<Order>) -> Result<Redirect, Error> {
    let Order { action, job: selected, all, search } = order;
    let Some(action) = action else { return Ok(Redirect::to(&search.link("cursor", ""))) };
    let (app, user) = (&visit.app, &visit.user);
    user.require_operator()?;
    let page =
        if visit.uri.path() == "/jobs" { search.link("cursor", &search.cursor) } else { visit.uri.path().into() };
    let target = match selected.len() {
        _ if all => Target::Matching(search.filter(user)?),
        0 => return Ok(visit.done(&page, "Nothing was done: select at least one job first.")),
        1 if action == Action::Replay => {
            let changed = commands::act(app, user, action, &Target::Ids(selected)).await?;
            return Ok(visit.done(&page, outcome(action, changed as i64, 1)));
        }
        _ => Target::Ids(selected.clone()),
    };
    let origin = Origin { page, search: all.then_some(search), selected: selected.len() as i64 };
    Ok(match app.services.store.ask_to_confirm(action, &target, &serde_json::json!(origin).to_string()).await? {
        Some(id) => Redirect::to(&format!("/confirm/{id}")),
        None => {
            let (states, past) = (action.states_in_words(), show::past(&action));
            visit.done(&origin.page, format!("There is nothing to {action}: only a {states} job can be {past}."))
        }
    })
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct Question {
    frame: Frame,
    asked: Confirmation,
    origin: Origin,
}

pub async fn question(visit: Visit, Path(id): Path<String>) -> Result<Response, Error> {
    visit.user.require_operator()?;
    visit.live(id, render).await
}

async fn render(visit: Visit, id: String) -> Result<String, Error> {
    let (frame, (asked, origin)) = tokio::try_join!(visit.frame(), read(&visit, &id))?;
    Ok(Question { frame, asked, origin }.to_string())
}

pub async fn confirm(visit: Visit, Path(id): Path<String>) -> Result<Redirect, Error> {
    visit.user.require_operator()?;
    let (Confirmation { action, count, .. }, origin) = read(&visit, &id).await?;
    commands::act(&visit.app, &visit.user, action, &Target::Confirmed(id.clone())).await?;
    // With what an earlier "Yes" changed.
    let changed = read(&visit, &id).await?.0.changed.unwrap_or_default();
    Ok(visit.done(origin.page_after(&action, &changed), outcome(action, changed, count)))
}

async fn read(visit: &Visit, id: &str) -> Result<(Confirmation, Origin), Error> {
    let asked = visit.app.services.store.confirmation(id).await?;
    let asked = asked.ok_or_else(|| Error::not_found("There is no such question. One can be answered for an hour."))?;
    let origin = serde_json::from_str(&asked.origin).unwrap_or_default();
    Ok((asked, origin))
}

impl Origin {
    fn page_after(&self, action: &Action, changed: &i64) -> &str {
        let is_gone = *action == Action::Delete && *changed > 0 && self.page.starts_with("/jobs/");
        if is_gone { "/jobs" } else { &self.page }
    }
}

fn outcome(action: Action, changed: i64, asked: i64) -> String {
    let (jobs, past) = (show::plural(&changed, "job"), show::past(&action));
    match asked - changed {
        0 => format!("{jobs} {past}."),
        _ if changed == 0 => format!("Nothing was {past}: {} had changed meanwhile.", show::plural(&asked, "job")),
        rest => format!("{jobs} {past}. Passed over: {} that had changed meanwhile.", show::plural(&rest, "job")),
    }
}
