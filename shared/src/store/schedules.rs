//! How far each schedule has got, and the submit that a tick is.

use serde::Deserialize;

use crate::{
    Time,
    db::sql,
    digest,
    job::input_of,
    schedule::Schedule,
    store::{Result, Store, admin::actions::record_on_all},
};

#[derive(Deserialize)]
pub struct ScheduleState {
    pub name: String,
    /// No tick up to this time is owed.
    pub last_tick: Time,
    pub last_job: Option<String>,
}

impl Store {
    /// A schedule that is new, or whose times have changed, owes nothing from before now.
    pub async fn enrol_schedule(&self, schedule: &Schedule) -> Result<()> {
        sql("INSERT INTO schedules (name, timetable, last_tick) VALUES ($1, $2, {now})
             ON CONFLICT (name) DO UPDATE SET timetable = excluded.timetable, last_tick = excluded.last_tick
             WHERE schedules.timetable <> excluded.timetable")
        .bind(schedule.name.as_str())
        .bind(format!("{} {}", schedule.cron(), schedule.zone()))
        .run(&self.db.writer)
        .await
        .map(drop)
    }

    pub async fn schedule_states(&self) -> Result<Vec<ScheduleState>> {
        sql("SELECT name, last_tick, last_job FROM schedules").all(&self.db.reader).await
    }

    /// Moves `last_tick` on and inserts the job in one transaction, so that of all the webs that try, one does.
    /// Returns the job's id to that one.
    pub async fn submit_tick(&self, schedule: &Schedule, tick: Time) -> Result<Option<String>> {
        let id = digest(format!("schedule {} {}", schedule.name, tick.0));
        let mut tx = self.db.begin().await?;
        let advance = sql("UPDATE schedules SET last_tick = $1, last_job = $2 WHERE name = $3 AND last_tick < $1");
        let advanced = advance.bind(tick).bind(id.as_str()).bind(schedule.name.as_str()).run(&mut tx).await? > 0;
        if advanced {
            sql("INSERT INTO jobs (id, kind, params, state, created_at, due_at, send_at, owner_name, group_name, input, queue)
                 VALUES ($1, $2, $3, 'queued', {now}, {now}, {now}, $4, $4, $5, $6) ON CONFLICT (id) DO NOTHING")
            .bind(id.as_str())
            .bind(schedule.kind.as_str())
            .bind(schedule.params.to_string())
            .bind(format!("schedule {}", schedule.name))
            .bind(input_of(&schedule.params))
            .bind(self.config.policy(&schedule.kind).queue())
            .run(&mut tx)
            .await?;
        }
        tx.commit().await?;
        Ok(advanced.then_some(id))
    }

    /// After Run now, which moves no tick.
    pub async fn record_schedule_run(&self, name: &str, job_id: &str, who: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        sql("UPDATE schedules SET last_job = $1 WHERE name = $2").bind(job_id).bind(name).run(&mut tx).await?;
        record_on_all(&mut tx, &format!("run schedule {name}"), who).await?;
        tx.commit().await
    }
}
