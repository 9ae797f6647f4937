//! Whether the files are this database's to remove.
//!
//! A restored or copied database knows nothing of the jobs that came after it, and its original may still be in use.
//! So once it is seen to be behind, it removes no file until an operator runs `reportq doctor --adopt`.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use futures::TryStreamExt;

use crate::{
    Services, Time,
    files::{Files, Ours, Place},
    store::{ResultFolder, Store},
};

/// The facts that it keeps: why the database is behind, or nothing; the identities of the database and of the file
/// store when they last belonged together; and the time of the newest file at the last adoption.
const BEHIND: &str = "behind";
const DATABASE: &str = "database identity";
const FILES: &str = "files identity";
const ADOPTED: &str = "adopted up to";

pub(super) async fn may_remove_files(services: &Services) -> Result<bool> {
    let Services { store, files, compared, .. } = services;
    let behind = if compared.load(Relaxed) { verdict(store).await? } else { compare(store, files).await? };
    compared.store(true, Relaxed);
    if let Some(why) = &behind {
        tracing::warn!("{why}");
    }
    Ok(behind.is_none())
}

/// Looks for signs that the database is behind the files, and records any. Returns what to tell the operator, if it is.
pub async fn compare(store: &Store, files: &Files) -> Result<Option<String>> {
    if verdict(store).await?.is_none() {
        if is_copy(store, files).await? {
            store.set_fact(BEHIND, "it is a copy of the database that these files belong to").await?;
        } else if holds_later_results(store, files).await? {
            store.set_fact(BEHIND, "the files include results of jobs that it never had").await?;
        } else {
            record_identities(store, files).await?;
        }
    }
    verdict(store).await
}

/// Makes the files this database's. Those that none of its jobs names become orphans.
pub async fn adopt(store: &Store, files: &Files) -> Result<()> {
    let newest = files.ours().try_fold(Time(0), |newest, file| std::future::ready(Ok(file.written_at.max(newest))));
    store.set_fact(ADOPTED, &newest.await?.0.to_string()).await?;
    record_identities(store, files).await?;
    Ok(store.set_fact(BEHIND, "").await?)
}

async fn verdict(store: &Store) -> Result<Option<String>> {
    Ok(store.fact(BEHIND).await?.filter(|sign| !sign.is_empty()).map(|sign| {
        format!(
            "this database is behind its file store ({sign}), so it removes no file. If no other database uses these \
             files any more, run `reportq doctor --adopt`"
        )
    }))
}

/// A database that was copied together with its files is not behind them.
async fn is_copy(store: &Store, files: &Files) -> Result<bool> {
    let identity = store.identity().await?;
    let is_another_database = store.fact(DATABASE).await?.is_some_and(|known| known != identity);
    Ok(is_another_database && store.fact(FILES).await? == Some(files_identity(files)))
}

async fn record_identities(store: &Store, files: &Files) -> Result<()> {
    store.set_fact(DATABASE, &store.identity().await?).await?;
    Ok(store.set_fact(FILES, &files_identity(files)).await?)
}

fn files_identity(files: &Files) -> String {
    match files.place() {
        Place::Folder(folder) => crate::created_at(folder),
        Place::Container(container) => container.address(),
    }
}

async fn holds_later_results(store: &Store, files: &Files) -> Result<bool> {
    let adopted = Time(store.fact(ADOPTED).await?.and_then(|time| time.parse().ok()).unwrap_or(0));
    let mut steps = files.ours().try_chunks(1000);
    while let Some(step) = steps.try_next().await.map_err(|error| error.1)? {
        let mut jobs = Vec::new();
        for file in step {
            if let Ours::Result { seq, id, .. } = file.what
                && file.written_at > adopted
            {
                jobs.push(ResultFolder { seq, id });
            }
        }
        if store.never_had(&jobs).await? {
            return Ok(true);
        }
    }
    Ok(false)
}
