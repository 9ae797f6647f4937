//! What an operator can do. A page and the API both call these, so a right is checked, and an action recorded, once.

use reportq_shared::{
    job::Action,
    maintenance::poison::{self, Synced},
    store::Target,
};

use crate::{App, Error, auth::User};

/// Returns how many jobs changed.
pub async fn act(app: &App, user: &User, action: Action, target: &Target) -> Result<usize, Error> {
    user.require_operator()?;
    let changed = app.services.act(action, target, &user.name).await?;
    match target {
        _ if changed == 0 => {}
        Target::Ids(ids) if ids.len() == 1 => tracing::info!(job.id = ids[0], user = ?user.name, "{action}"),
        _ => tracing::info!(changed, user = ?user.name, "{action}"),
    }
    Ok(changed)
}

/// Pauses or resumes one queue, or with `None` all.
pub async fn set_paused(app: &App, user: &User, queue: Option<&str>, paused: bool) -> Result<(), Error> {
    user.require_operator()?;
    if let Some(name) = queue {
        app.queue(name)?;
    }
    Ok(app.services.store.set_paused(queue, paused, &user.name).await?)
}

pub async fn sync_poison(app: &App, user: &User) -> Result<Synced, Error> {
    user.require_operator()?;
    app.services.store.record("sync", &user.name).await?;
    let synced = poison::sync(&app.services).await;
    synced.map_err(|error| Error::unavailable("poison queue", error))
}
