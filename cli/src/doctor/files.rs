//! Tries the file store, and asks whether it and the queue belong to this database.

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures::TryStreamExt;
use reportq_shared::{
    azure::Account,
    files::{FileError, Files, Place},
    maintenance::custody,
    services::open_files,
    sharing::{self, Change, Homes},
    store::Store,
};

use super::Doctor;

impl Doctor<'_> {
    /// Returns the store if it opens, whatever the trials show.
    pub(super) async fn files(&mut self, account: &Account) -> Option<Files> {
        let files = self.unless_fault("files", open_files(&self.settings.shared.storage, account, "doctor"))?;
        if self.unless_fault("files", try_files(&files, self.for_web).await).is_some() {
            let place = match files.place() {
                Place::Folder(folder) => folder.display().to_string(),
                Place::Container(_) => account.container.as_ref()?.describe(),
            };
            self.fine("files", format!("{place}: write, read{}", if self.for_web { ", list, delete" } else { "" }));
        }
        Some(files)
    }

    pub(super) async fn sharing(&mut self, account: &Account, store: &Store, adopt: bool) -> Result<()> {
        let storage = &self.settings.shared.storage;
        let homes = Homes::of(storage, account)?;
        if adopt {
            homes.adopt(store).await?;
        }
        match homes.change(store).await? {
            Some(Change::Apart(why)) => self.fault("sharing", why),
            Some(Change::Moved(warning)) => self.note("sharing", warning),
            None => {}
        }
        let name = store.fact("name").await?;
        let files = open_files(storage, account, name.as_deref().unwrap_or("doctor"))?;
        if self.for_web && name.is_some() {
            if adopt {
                custody::adopt(store, &files).await?;
            }
            if let Some(behind) = custody::compare(store, &files).await? {
                self.fault("files", behind);
            }
        }
        if let Some(limit) = homes.limit() {
            self.note("sharing", limit);
        }
        if account.queues.is_some()
            && self.healthy
            && let Some(other) = sharing::other_database(&files, &storage.queue, &name.unwrap_or_default()).await
        {
            self.note("sharing", other);
        }
        Ok(())
    }
}

/// Only web lists and deletes.
async fn try_files(files: &Files, for_web: bool) -> Result<()> {
    let content = Bytes::from_static(b"written by reportq doctor");
    let path = files.upload(futures::stream::iter([Ok::<_, FileError>(content.clone())])).await?;
    // As a worker reads, which from a container needs the temporary folder too.
    let read = async { anyhow::Ok(tokio::fs::read(&files.local(&path).await?.path).await?) };
    let (read, listed) = (read.await, files.ours().try_next().await.map(drop));
    let removed = files.remove(&path).await;
    ensure!(read? == content, "a file came back changed");
    if for_web { Ok(listed.and(removed)?) } else { Ok(()) }
}
