//! Removes old jobs with their files, and files of ours that no job names.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use anyhow::Result;
use futures::TryStreamExt;

use super::{Pace, custody};
use crate::{
    Services, Time,
    files::Ours,
    job::State,
    store::{Removed, ResultFolder},
};

/// A younger file may belong to an upload or an attempt that is still under way.
const ORPHAN_AGE: Duration = Duration::from_secs(24 * 3600);

/// `keep` is for the kinds whose policy has none.
pub(super) async fn run(services: &Services, keep: Duration) {
    let shortest = services.config.kinds.values().filter_map(|policy| policy.keep).fold(keep, Ord::min);
    let every = (shortest / 2).clamp(Duration::from_millis(500), Duration::from_secs(60));
    let jobs = async {
        let mut pace = Pace::new("retention is behind");
        loop {
            pace.rest(expire(services, keep).await.map(|()| every)).await;
        }
    };
    let orphans = async {
        let mut pace = Pace::new("cannot look for orphaned files");
        loop {
            pace.rest(remove_orphans(services, ORPHAN_AGE).await.map(|()| ORPHAN_AGE / 4)).await;
        }
    };
    tokio::join!(jobs, orphans);
}

/// Unfinished and poisoned jobs never expire.
pub async fn expire(services: &Services, keep: Duration) -> Result<()> {
    for count in services.store.counts().await? {
        let keep = services.config.policy(&count.kind).keep.unwrap_or(keep);
        let mut next = matches!(count.state, State::Succeeded | State::Cancelled).then_some(0);
        while let Some(after) = next {
            let removed;
            (removed, next) = services.store.expire(&count.kind, count.state, keep, after).await?;
            remove_files(services, &removed).await?;
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
    Ok(services.store.tidy().await?)
}

/// Rows go first: dying before their files do leaves orphans, never a job without its report.
pub(crate) async fn remove_files(services: &Services, removed: &[Removed]) -> Result<()> {
    let Services { store, files, .. } = services;
    let has_files = removed.iter().any(|job| job.may_have_results || job.input.is_some());
    if !has_files || !custody::may_remove_files(services).await? {
        return Ok(());
    }
    for job in removed {
        if job.may_have_results {
            files.remove_results(job.seq, &job.id).await?;
        }
        // "Run again" makes several jobs share one upload.
        if let Some(input) = &job.input
            && !store.names_input(input).await?
        {
            files.remove_upload(input).await?;
        }
    }
    Ok(())
}

pub async fn remove_orphans(services: &Services, age: Duration) -> Result<()> {
    let Services { store, files, .. } = services;
    // Compared afresh, since whatever a database has never heard of looks like an orphan to it.
    let behind = custody::compare(store, files).await?;
    services.compared.store(true, Relaxed);
    if let Some(why) = behind {
        tracing::warn!("{why}");
        return Ok(());
    }
    let limit = Time::now() - age;
    files.remove_half_written(limit).await;
    let mut old = files.ours().try_filter(|file| std::future::ready(file.written_at < limit));
    while let Some(file) = old.try_next().await? {
        match file.what {
            Ours::Upload => {
                if !store.names_input(&file.path).await? {
                    files.remove_upload(&file.path).await?;
                }
            }
            Ours::Result { seq, id, attempt } => {
                if !store.names_attempt(&ResultFolder { seq, id }, attempt).await? {
                    files.remove(&file.path).await?;
                }
            }
        }
    }
    Ok(())
}
