//! `?wait=`: holds a request until its job has ended.

use std::time::Duration;

use reportq_shared::job::Job;
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};
use utoipa::IntoParams;

use crate::{App, Error, auth::User};

const LONGEST: Duration = Duration::from_mins(10);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wait {
    /// How long to wait for the job to end, up to 10 minutes. A bare number is seconds.
    #[param(pattern = "^([0-9]+(ms|s|m|h)?)?$", example = "30s")]
    wait: Option<String>,
}

impl Wait {
    /// The job once it has ended, or as it stands when the time is up or web is asked to stop.
    pub async fn for_job(&self, app: &App, user: &User, id: &str) -> Result<Job, Error> {
        let deadline = Instant::now() + self.length()?;
        let mut job = user.job(app, id).await?;
        let mut mark = None;
        while !job.state.is_finished() && Instant::now() < deadline && !app.stop.is_cancelled() {
            // All who wait share one poll of the database. A new watch counts as changed, so that no ending is missed.
            let mark = mark.get_or_insert_with(|| {
                let mut mark = app.marks.watch(id);
                mark.mark_changed();
                mark
            });
            app.stop.run_until_cancelled(timeout_at(deadline, mark.changed())).await;
            job = user.job(app, id).await?;
        }
        Ok(job)
    }

    fn length(&self) -> Result<Duration, Error> {
        let Some(text) = self.wait.as_ref().filter(|text| !text.is_empty()) else { return Ok(Duration::ZERO) };
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let unit = match unit {
            "ms" => Some(Duration::from_millis(1)),
            "s" | "" => Some(Duration::from_secs(1)),
            "m" => Some(Duration::from_mins(1)),
            "h" => Some(Duration::from_hours(1)),
            _ => None,
        };
        let unit = unit.filter(|_| !digits.is_empty());
        let unit = unit.ok_or_else(|| Error::invalid("wait must be a duration such as 500ms, 30s or 2m."))?;
        Ok(LONGEST.min(unit * digits.parse().unwrap_or(u32::MAX)))
    }
}
