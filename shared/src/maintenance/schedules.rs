//! Submits each schedule's ticks. Every web does, so no tick waits for a leader, and the database lets one of them win.

use std::time::Duration;

use crate::{Services, Time, store::Result};

/// A timer stands still while a machine sleeps, so the clock is read at least this often.
const LONGEST_NAP: Duration = Duration::from_secs(3);

pub async fn run(services: Services) {
    if services.config.schedules.is_empty() {
        return std::future::pending().await;
    }
    let mut up = None;
    loop {
        let nap = submit_what_is_due(&services, &mut up).await.unwrap_or_else(|error| {
            tracing::warn!("the schedules wait: {error}");
            Duration::from_secs(1)
        });
        tokio::time::sleep(nap.min(LONGEST_NAP)).await;
    }
}

/// Returns the time until the next tick. `up` is when this web first reached the database, on the database's clock.
async fn submit_what_is_due(services: &Services, up: &mut Option<Time>) -> Result<Duration> {
    let (store, schedules) = (&services.store, &services.config.schedules);
    if up.is_none() {
        for schedule in schedules {
            store.enrol_schedule(schedule).await?;
        }
    }
    let (states, now) = (store.schedule_states().await?, store.now().await?);
    let up = *up.get_or_insert(now);
    for schedule in schedules {
        let Some(state) = states.iter().find(|state| state.name == schedule.name) else {
            // The database was restored from before this schedule.
            store.enrol_schedule(schedule).await?;
            continue;
        };
        for tick in schedule.ticks_owed(state.last_tick, up, now) {
            if let Some(id) = store.submit_tick(schedule, tick).await? {
                tracing::debug!(job.id = id, schedule = schedule.name, %tick, "submitted");
            }
        }
    }
    let next = schedules.iter().filter_map(|schedule| schedule.tick_after(now)).min();
    Ok(next.map_or(LONGEST_NAP, |next| next.since(now)))
}
