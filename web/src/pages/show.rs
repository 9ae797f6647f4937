//! Values as the templates show them. Templates pass arguments by reference.

use std::time::Duration;

use askama::filters::Safe;
use reportq_shared::{
    Time,
    job::{Action, Job, Outcome, State, input_of},
    message::UNDECODABLE,
};

/// `1,250`
pub fn count(number: &i64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 job` or `1,250 jobs`
pub fn plural(number: &i64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if *number == 1 { "" } else { "s" })
}

/// `40 ms`, `2.5 s` or `3 min 20 s`
pub fn span(span: Duration) -> String {
    match span.as_secs() {
        0 => format!("{} ms", span.as_millis()),
        1..10 => format!("{:.1} s", span.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds} s"),
        seconds @ 60..3600 if seconds % 60 == 0 => format!("{} min", seconds / 60),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

pub fn seconds(seconds: &f64) -> String {
    span(Duration::from_secs_f64(*seconds))
}

/// In UTC, until the script rewrites it in local time as its `style` says: `date`, `clock` or `ago`.
pub fn time(time: &Time, style: &str) -> Safe<String> {
    let moment = jiff::Timestamp::from(*time);
    let text = moment.strftime(if style == "clock" { "%H:%M UTC" } else { "%-d %b %Y, %H:%M:%S UTC" });
    Safe(format!(r#"<time class="{style}" datetime="{time}">{text}</time>"#))
}

/// The start of a long text.
pub fn clip(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// The first sentence, and the rest.
pub fn first_sentence(text: &str) -> (&str, &str) {
    text.split_at(text.find(". ").map_or(text.len(), |end| end + 1))
}

pub fn past(action: &Action) -> &'static str {
    match action {
        Action::Cancel => "cancelled",
        Action::Replay => "replayed",
        Action::Discard => "discarded",
        Action::Delete => "deleted",
    }
}

/// The name of the file that the job reads, or else its kind.
pub fn title(job: &Job) -> String {
    let outside_file = || input_of(&job.params).filter(|path| !is_upload(path))?.rsplit('/').next();
    let title = job.params["title"].as_str().filter(|title| !title.trim().is_empty());
    let more = job.params["more_files"].as_array().map_or(0, Vec::len);
    match title.or(job.params["file_name"].as_str()).or_else(outside_file).filter(|name| !name.trim().is_empty()) {
        Some(name) if title.is_none() && more > 0 => format!("{} and {more} more", clip(name, 120)),
        Some(name) => clip(name, 120),
        None if job.kind == UNDECODABLE => "Undecodable message".into(),
        None => job.kind.clone(),
    }
}

/// The params that the title does not show, on one line. The store's `search` must find what this shows, and no more.
pub fn preview(job: &Job) -> String {
    let Some(params) = job.params.as_object() else { return clip(&job.params.to_string(), 120) };
    let reads_upload = input_of(&job.params).is_some_and(is_upload);
    let rest = params.iter().filter(|(name, _)| *name != "file_name" && !(*name == "input" && reads_upload));
    clip(&rest.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join(", "), 120)
}

/// Such a path says nothing to a reader.
fn is_upload(path: &str) -> bool {
    path.starts_with("_reportq/")
}

/// The moment that matters in the job's state, and what it is the time of.
pub fn moment(job: &Job) -> (&'static str, Time) {
    match (job.state, job.attempts.last(), job.run_at.filter(|due| *due > Time::now())) {
        (State::Queued, Some(last), Some(due)) if last.outcome == Some(Outcome::Deferred) => ("Goes on", due),
        (State::Queued, Some(_), Some(due)) => ("Retry", due),
        (State::Queued, None, Some(due)) => ("Starts", due),
        (State::Queued, ..) => ("Submitted", job.created_at),
        (State::Running, Some(attempt), _) => ("Started", attempt.started_at),
        _ => ("Ended", job.finished_at.unwrap_or(job.created_at)),
    }
}
