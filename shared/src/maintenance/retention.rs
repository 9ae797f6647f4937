//! Removes old jobs with their files, and files of ours that no job names.

use std::time::Duration;

use anyhow::Result;
use futures::TryStreamExt;

use crate::{Services, Time, files::Ours, job::State, runtime::settings::Retention, store::Removed};

/// A younger file may belong to an upload or an attempt that is still under way.
const ORPHAN_AGE: Duration = Duration::from_secs(24 * 3600);

/// Runs for ever.
pub async fn run(services: Services, keep: Retention) {
    let every =
        (keep.keep_probes.min(keep.keep_reports) / 2).clamp(Duration::from_millis(500), Duration::from_secs(60));
    let jobs = repeat(every, || expire(&services, &keep));
    let orphans = repeat(ORPHAN_AGE / 4, || remove_orphans(&services, ORPHAN_AGE));
    tokio::join!(jobs, orphans);
}

async fn repeat<F: Future<Output = Result<()>>>(every: Duration, chore: impl Fn() -> F) {
    loop {
        if let Err(error) = chore().await {
            tracing::warn!("retention is behind: {error}");
        }
        tokio::time::sleep(every).await;
    }
}

/// Unfinished and poisoned jobs never expire.
pub async fn expire(services: &Services, keep: &Retention) -> Result<()> {
    for (kind, state, _) in services.store.counts_by_kind().await? {
        let keep = if kind == "probe" { keep.keep_probes } else { keep.keep_reports };
        let mut next = matches!(state, State::Succeeded | State::Cancelled).then_some(0);
        while let Some(after) = next {
            let removed;
            (removed, next) = services.store.expire(&kind, state, keep, after).await?;
            remove_files(services, &removed).await?;
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
    Ok(services.store.tidy().await?)
}

/// Rows go first: dying before their files do leaves orphans, never a job without its report.
pub(crate) async fn remove_files(services: &Services, removed: &[Removed]) -> Result<()> {
    let Services { store, files, .. } = services;
    // A probe without an input writes no file, and there may be millions of those.
    for job in removed.iter().filter(|job| job.kind != "probe" || job.input.is_some()) {
        files.remove_results(job.seq, &job.id).await?;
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
    let mut old = files.ours_before(Time::now() - age);
    while let Some((path, ours)) = old.try_next().await? {
        let named = match ours {
            Ours::Upload => store.names_input(&path).await?,
            Ours::Result { job, attempt } => store.names_attempt(job, attempt).await?,
        };
        if !named {
            files.remove(&path).await?;
        }
    }
    Ok(())
}
