//! `/jobs/{id}`: one job, where it stands and what happened to it.

use askama::Template;
use axum::{extract::Path, response::Response};
use reportq_shared::{
    Time,
    job::{Action, Job, Outcome, State, WaitsFor},
    message,
    policy::Policy,
    store::{ActionTaken, Filter, Page},
};

use super::{
    assets,
    frame::Frame,
    live::Visit,
    show,
    timeline::{self, Step},
};
use crate::Error;

const CHILDREN: usize = 10;

pub struct Story {
    job: Job,
    actions: Vec<ActionTaken>,
    /// The text of its message.
    text: String,
    children: Page,
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage<'a> {
    frame: Frame,
    job: &'a Job,
    policy: &'a Policy,
    /// What the job's kind shows before everything else, as HTML.
    view: Option<String>,
    actions: Vec<Action>,
    /// When a queued job is due, unless it already is.
    due: Option<Time>,
    timeline: Vec<Step>,
    children: &'a Page,
    text: &'a str,
    decoded: Result<String, String>,
}

pub async fn page(mut visit: Visit, Path(id): Path<String>) -> Result<Response, Error> {
    visit.mark = (visit.streaming && visit.hints.settled.is_none()).then(|| visit.app.marks.watch(&id));
    visit.live(id, render).await
}

async fn render(visit: Visit, id: String) -> Result<String, Error> {
    let Visit { app, user, .. } = &visit;
    let owner: Option<String> = user.owner().map(Into::into);
    let read = async {
        let store = &app.services.store;
        let job = user.job(app, &id).await?;
        let children = Filter { parent: Some(id.clone()), owner: owner.clone(), ..Filter::default() };
        let (actions, text, children) = tokio::try_join!(
            store.actions_taken(Some(&id)),
            store.message_text(&id),
            store.list(&children, CHILDREN, None)
        )?;
        Ok::<_, Error>(Story { job, actions, text: text.unwrap_or_default(), children })
    };
    let mark = visit.mark.as_ref().map(|mark| mark.borrow().clone()).unwrap_or_default();
    let key = (owner.clone(), id.clone(), mark);
    let (frame, story) = tokio::try_join!(visit.frame(), app.reads.jobs.get(key, visit.streaming, read))?;
    let job = &story.job;
    let failure = if frame.views { "Moved to the poison queue" } else { "Failed" };
    let is_allowed = |action: &Action| frame.operates && action.states().contains(&job.state);
    let page = JobPage {
        job,
        policy: app.services.config.policy(&job.kind),
        view: if visit.hints.settled.is_some() { None } else { app.plugins.view(&visit, job).await },
        actions: Action::ALL.iter().copied().filter(is_allowed).collect(),
        due: job.run_at.filter(|due| *due > Time::now()),
        timeline: timeline::steps(job, &story.actions, failure),
        children: &story.children,
        text: &story.text,
        decoded: message::unwrap(&story.text),
        frame,
    };
    Ok(page.to_string())
}

impl JobPage<'_> {
    /// Whether anything on the page can still change.
    fn is_live(&self) -> bool {
        let can_change = |job: &Job| !matches!(job.state, State::Succeeded | State::Cancelled);
        can_change(self.job) || self.children.jobs.iter().any(can_change)
    }

    fn is_deferred(&self) -> bool {
        self.job.attempts.last().is_some_and(|attempt| attempt.outcome == Some(Outcome::Deferred))
    }

    /// Unless it is just the submitter, whose id says nothing to a reader.
    fn group(&self) -> Option<&String> {
        self.job.group.as_ref().filter(|_| self.job.group != self.job.owner)
    }
}
