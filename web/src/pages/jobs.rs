//! `/jobs`: the list, with its filters in the URL.

use std::sync::Arc;

use askama::Template;
use axum::{extract::Query, response::Response};
use reportq_shared::{
    job::{Action, State},
    store::{Filter, Page},
};
use serde::{Deserialize, Serialize};

use super::{assets, frame::Frame, live::Visit, show};
use crate::{Error, api::jobs::Matching, auth::User};

const ROWS: usize = 50;

/// A form sends the fields that are not set as empty ones.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    pub state: String,
    pub kind: String,
    pub queue: String,
    pub parent: String,
    pub q: String,
    pub cause: String,
    /// Where each page up to this one began, as in `900.850`, which is the way back.
    pub cursor: String,
}

impl Search {
    pub fn filter(&self, user: &User) -> Result<Filter, Error> {
        let set = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let state = set(&self.state).map(|word| word.parse()).transpose();
        let state = state.map_err(|why| Error::invalid(format!("There is no such state: {why}.")))?;
        let (kind, queue, parent) = (set(&self.kind), set(&self.queue), set(&self.parent));
        Matching { state, kind, queue, parent, q: set(&self.q), cause: set(&self.cause) }.filter(user)
    }

    /// Whether more than the state narrows the list, so that the counts by state do not apply.
    pub fn is_narrow(&self) -> bool {
        [&self.kind, &self.queue, &self.parent, &self.q, &self.cause].iter().any(|field| !field.is_empty())
    }

    fn start(&self) -> Result<Option<i64>, Error> {
        let last = self.cursor.rsplit('.').next().filter(|last| !last.is_empty());
        last.map(str::parse).transpose().map_err(|_| Error::invalid("The list has no such page."))
    }

    fn newer(&self) -> String {
        self.link("cursor", self.cursor.rsplit_once('.').map_or("", |(before, _)| before))
    }

    fn older(&self, next: &str) -> String {
        self.link("cursor", format!("{}.{next}", self.cursor).trim_start_matches('.'))
    }

    /// The list's first page, with `field` set to `value`.
    pub fn link(&self, field: &str, value: &str) -> String {
        let kept = [
            ("state", &*self.state),
            ("kind", &self.kind),
            ("queue", &self.queue),
            ("parent", &self.parent),
            ("q", &self.q),
            ("cause", &self.cause),
        ];
        let fields = kept.into_iter().filter(|(name, _)| *name != field).chain([(field, value)]);
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        let query = query.extend_pairs(fields.filter(|(_, value)| !value.is_empty())).finish();
        if query.is_empty() { "/jobs".into() } else { format!("/jobs?{query}") }
    }
}

impl Visit {
    /// A page of the jobs that match, of those that the user may see.
    pub async fn list(&self, filter: Filter, rows: usize, cursor: Option<i64>) -> Result<Arc<Page>, Error> {
        let filter = Filter { owner: self.user.owner().map(Into::into), ..filter };
        let read = self.app.services.store.list(&filter, rows, cursor);
        self.app.reads.lists.get((filter.clone(), rows, cursor), self.streaming, read).await
    }
}

#[derive(Template)]
#[template(path = "jobs.html")]
struct Jobs {
    frame: Frame,
    search: Search,
    /// Each state's word, and its count where that applies.
    tabs: Vec<(&'static str, Option<i64>)>,
    kinds: Vec<String>,
    /// Empty where there is only one.
    queues: Vec<String>,
    actions: Vec<Action>,
    page: Arc<Page>,
}

pub async fn page(visit: Visit, Query(search): Query<Search>) -> Result<Response, Error> {
    visit.live(search, render).await
}

async fn render(visit: Visit, search: Search) -> Result<String, Error> {
    let filter = search.filter(&visit.user)?;
    let applies = |action: &Action| filter.state.is_none_or(|state| action.states().contains(&state));
    let actions = Action::ALL.iter().copied().filter(applies).collect();
    let (frame, page) = tokio::try_join!(visit.frame(), visit.list(filter, ROWS, search.start()?))?;

    let counted = frame.views && !search.is_narrow();
    let tabs = State::ALL.iter().map(|&state| (state.as_str(), counted.then(|| frame.stats.jobs.of(state)))).collect();
    let mut kinds: Vec<String> = visit.app.registry.kinds().into_iter().map(Into::into).collect();
    kinds.extend(frame.stats.kinds.iter().filter(|_| frame.views).cloned());
    kinds.extend(Some(search.kind.clone()).filter(|kind| !kind.is_empty()));
    kinds.sort();
    kinds.dedup();
    let mut queues: Vec<String> = frame.stats.queues.iter().map(|queue| queue.name.clone()).collect();
    if queues.len() < 2 || !frame.views {
        queues.clear();
    }
    if !search.queue.is_empty() && !queues.contains(&search.queue) {
        queues.push(search.queue.clone());
    }
    Ok(Jobs { frame, search, tabs, kinds, queues, actions, page }.to_string())
}
