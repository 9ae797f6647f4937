//! The schedules as pages and the API show them, and Run now.

use reportq_jobs::Registry;
use reportq_shared::{Time, config::Config, job::Job};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    App, Error,
    auth::User,
    submit::{self, Submit},
};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Schedule {
    pub name: String,
    pub kind: String,
    pub params: Value,
    pub cron: String,
    pub zone: String,
    /// The cron expression, in words.
    pub description: String,
    /// When it next ticks.
    pub next_at: Option<Time>,
    /// From its latest tick or Run now. Null before the first, and once that job is deleted.
    pub last_job: Option<Job>,
}

/// A schedule whose every job would fail stops the start.
pub fn check(config: &Config, registry: &Registry) -> anyhow::Result<()> {
    for schedule in &config.schedules {
        let checked = submit::require_offered(registry, &schedule.kind);
        let checked = checked.and_then(|()| registry.validate(&schedule.kind, &schedule.params));
        checked.map_err(|why| anyhow::anyhow!("REPORTQ_CONFIG, line {}: {why}", schedule.line))?;
    }
    Ok(())
}

pub async fn list(app: &App, user: &User) -> Result<Vec<Schedule>, Error> {
    user.require_viewer()?;
    let store = &app.services.store;
    let (states, now) = tokio::try_join!(store.schedule_states(), store.now())?;
    let mut list = Vec::new();
    for schedule in &app.services.config.schedules {
        let state = states.iter().find(|state| state.name == schedule.name);
        let last_job = match state.and_then(|state| state.last_job.as_ref()) {
            Some(id) => store.job(id).await?,
            None => None,
        };
        list.push(Schedule {
            name: schedule.name.clone(),
            kind: schedule.kind.clone(),
            params: schedule.params.clone(),
            cron: schedule.cron().into(),
            zone: schedule.zone().into(),
            description: schedule.in_words(),
            next_at: schedule.tick_after(now),
            last_job,
        });
    }
    Ok(list)
}

/// Submits the schedule's job in the operator's own name. Its ticks go on as before.
pub async fn run_now(app: &App, user: &User, name: &str, idempotency: Option<&str>) -> Result<Job, Error> {
    user.require_operator()?;
    let schedule = app.services.config.schedules.iter().find(|schedule| schedule.name == name);
    let schedule = schedule.ok_or_else(|| Error::not_found("There is no such schedule."))?;
    let job = submit::job(app, user, Submit::new(&schedule.kind, schedule.params.clone()), idempotency).await?;
    app.services.store.record_schedule_run(name, &job.id, &user.name).await?;
    Ok(job)
}
