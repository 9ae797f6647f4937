//! `/jobs/{id}`: one job, and everything that happened to it.

use askama::Template;
use axum::{extract::Path, response::Response};
use reportq_shared::{
    Time,
    job::{Action, Job, Outcome, State},
    message,
    store::ActionTaken,
};

use super::{assets, frame::Frame, live::Visit, show};
use crate::Error;

pub struct Story {
    job: Job,
    actions: Vec<ActionTaken>,
    /// The text of its message.
    text: String,
}

/// A step on the timeline.
#[derive(Default)]
struct Step {
    at: Time,
    /// A state's or an outcome's word, for its colour.
    tone: &'static str,
    title: String,
    detail: String,
    error: Option<String>,
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage<'a> {
    frame: Frame,
    job: &'a Job,
    /// What the job's kind shows before everything else, as HTML.
    view: Option<String>,
    actions: Vec<Action>,
    /// When a queued job is due, unless it already is.
    due: Option<Time>,
    timeline: Vec<Step>,
    text: &'a str,
    decoded: Result<String, String>,
}

pub async fn page(mut visit: Visit, Path(id): Path<String>) -> Result<Response, Error> {
    visit.mark = (visit.streaming && visit.hints.settled.is_none()).then(|| visit.app.pages.marks.watch(&id));
    visit.live(id, render).await
}

async fn render(visit: Visit, id: String) -> Result<String, Error> {
    let Visit { app, user, .. } = &visit;
    let read = async {
        let store = &app.services.store;
        let job = user.job(app, &id).await?;
        let (actions, text) = tokio::try_join!(store.actions_taken(Some(&id)), store.message_text(&id))?;
        Ok::<_, Error>(Story { job, actions, text: text.unwrap_or_default() })
    };
    let mark = visit.mark.as_ref().map(|mark| mark.borrow().clone()).unwrap_or_default();
    let key = (user.owner().map(Into::into), id.clone(), mark);
    let (frame, story) = tokio::try_join!(visit.frame(), app.pages.jobs.get(key, visit.streaming, read))?;
    let job = &story.job;
    let view = if visit.hints.settled.is_some() { None } else { app.plugins.view(&visit, job).await };
    let page = JobPage {
        job,
        view,
        actions: Action::ALL
            .iter()
            .copied()
            .filter(|action| frame.operates && action.states().contains(&job.state))
            .collect(),
        due: job.run_at.filter(|due| *due > Time::now()),
        timeline: story.timeline(&frame),
        text: &story.text,
        decoded: message::unwrap(&story.text),
        frame,
    };
    Ok(page.to_string())
}

impl Story {
    /// Oldest first.
    fn timeline(&self, frame: &Frame) -> Vec<Step> {
        let job = &self.job;
        let attempts = job.attempts.iter().map(|attempt| {
            let length = show::span(attempt.finished_at.unwrap_or_else(Time::now).since(attempt.started_at));
            Step {
                at: attempt.started_at,
                tone: attempt.outcome.map_or("running", Outcome::as_str),
                title: format!("Attempt {} {}", attempt.number, attempt.outcome.map_or("is running", Outcome::as_str)),
                detail: format!("{length} on {}", attempt.worker),
                error: attempt.error.clone(),
            }
        });
        let actions = self.actions.iter().rev().map(|taken| {
            let done = taken.action.parse().map_or(taken.action.as_str(), |action| show::past(&action));
            Step { at: taken.at, title: format!("{done} by {}", taken.who), ..Step::default() }
        });
        let mut steps: Vec<Step> = actions.chain(attempts).collect();
        steps.sort_by_key(|step| step.at);

        // Only a failed job is replayed or discarded, so each of those follows a failure, which ended an attempt.
        let failure = |at| {
            let title = if frame.views { "Moved to the poison queue" } else { "Failed" };
            Step { at, tone: State::Failed.as_str(), title: title.into(), ..Step::default() }
        };
        for taken in
            self.actions.iter().filter(|taken| matches!(taken.action.parse(), Ok(Action::Replay | Action::Discard)))
        {
            let ended = job
                .attempts
                .iter()
                .filter(|attempt| attempt.started_at < taken.at)
                .filter_map(|attempt| attempt.finished_at)
                .max();
            let place = steps.partition_point(|step| step.at < taken.at);
            steps.insert(place, failure(ended.unwrap_or(job.created_at).min(taken.at)));
        }

        let waited = job.attempts.first().map(|first| show::span(first.started_at.since(job.created_at)));
        let detail = waited.map(|waited| format!("Waited {waited}")).unwrap_or_default();
        steps.insert(0, Step { at: job.created_at, title: "Submitted".into(), detail, ..Step::default() });
        if let Some(at) = job.finished_at {
            let title = match job.state {
                State::Failed => failure(at).title,
                State::Succeeded => "Finished".into(),
                _ => "Ended".into(),
            };
            let detail = format!("{} after it was submitted", show::span(at.since(job.created_at)));
            steps.push(Step { at, tone: job.state.as_str(), title, detail, error: None });
        }
        steps
    }
}
