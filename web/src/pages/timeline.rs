//! Everything that happened to a job, in order.

use reportq_shared::{
    Time,
    job::{Action, Attempt, Job, Outcome, State},
    store::ActionTaken,
};

use super::show;

#[derive(Default)]
pub struct Step {
    pub at: Time,
    /// A state's or an outcome's word, for its colour.
    pub tone: &'static str,
    pub title: String,
    pub detail: String,
    pub error: Option<String>,
    pub log: String,
}

/// Oldest first. `actions` are newest first, and `failure` is the title of a step at which the job failed for good.
pub fn steps(job: &Job, actions: &[ActionTaken], failure: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for taken in actions.iter().rev() {
        let action = taken.action.parse();
        // Only a failed job is replayed or discarded, and it failed as its last attempt before that ended.
        if let Ok(Action::Replay | Action::Discard) = action {
            let ends = job.attempts.iter().filter_map(|attempt| attempt.finished_at);
            let at = ends.filter(|end| *end <= taken.at).max().unwrap_or(job.created_at);
            steps.push(Step { at, tone: State::Failed.as_str(), title: failure.into(), ..Step::default() });
        }
        let done = action.map_or(taken.action.as_str(), |action| show::past(&action));
        steps.push(Step { at: taken.at, title: format!("{done} by {}", taken.who), ..Step::default() });
    }
    for attempt in &job.attempts {
        // Within one millisecond, a replay comes before its attempt and an attempt before its failure.
        let is_before =
            |step: &Step| step.at < attempt.started_at || (step.at == attempt.started_at && step.title != failure);
        let place = steps.iter().rposition(is_before).map_or(0, |last| last + 1);
        steps.insert(place, attempted(attempt));
    }
    steps.insert(0, submitted(job));
    if let Some(at) = job.finished_at {
        let title = match job.state {
            State::Failed => failure,
            State::Succeeded => "Finished",
            _ => "Ended",
        };
        let detail = format!("{} after it was submitted", show::span(at.since(job.created_at)));
        steps.push(Step { at, tone: job.state.as_str(), title: title.into(), detail, ..Step::default() });
    }
    steps
}

fn submitted(job: &Job) -> Step {
    let title = job.owner_name.as_ref().map_or("Submitted".into(), |name| format!("Submitted by {name}"));
    let waited = job.attempts.first().map(|first| show::span(first.started_at.since(job.created_at)));
    let detail = waited.map(|waited| format!("Waited {waited}")).unwrap_or_default();
    Step { at: job.created_at, title, detail, ..Step::default() }
}

fn attempted(attempt: &Attempt) -> Step {
    let length = show::span(attempt.finished_at.unwrap_or_else(Time::now).since(attempt.started_at));
    let is_free = matches!(attempt.outcome, Some(Outcome::Deferred | Outcome::Interrupted));
    Step {
        at: attempt.started_at,
        tone: attempt.outcome.map_or("running", Outcome::as_str),
        title: format!("Attempt {} {}", attempt.number, attempt.outcome.map_or("is running", Outcome::as_str)),
        detail: format!("{length} on {}{}", attempt.worker, if is_free { ", not counted as a try" } else { "" }),
        error: attempt.error.clone(),
        log: attempt.log.clone(),
    }
}
