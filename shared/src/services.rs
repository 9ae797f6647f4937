//! The three services that web and worker meet in, opened as the settings say.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use secrecy::ExposeSecret;

use crate::{
    Settings,
    azure::{Account, Cause},
    files::{Files, Place},
    job::Action,
    new_id,
    queue::{EmbeddedQueue, Queue},
    retention,
    store::{self, Store, Target},
};

#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub queue: Arc<dyn Queue>,
    pub poison: Arc<dyn Queue>,
    pub files: Files,
}

impl Services {
    pub async fn open(settings: &Settings) -> Result<Self> {
        let storage = &settings.storage;
        let store = match &storage.database_url {
            Some(url) => Store::open(url.expose_secret()).await.context("cannot open REPORTQ_DATABASE_URL")?,
            None => Store::open_file(&storage.data_folder()?.join("jobs.db"))
                .await
                .context("cannot open the database in REPORTQ_DATA_DIR")?,
        };
        let account = Account::new(storage)?;
        let poison_name = format!("{}-poison", storage.queue);
        let (queue, poison): (Arc<dyn Queue>, Arc<dyn Queue>) =
            match account.queue(&storage.queue)?.zip(account.queue(&poison_name)?) {
                Some((queue, poison)) => {
                    for reached in <[_; 2]>::from(tokio::join!(queue.reach(), poison.reach())) {
                        match reached {
                            Err(failure) if failure.cause == Cause::Outage => tracing::warn!("{failure}"),
                            Err(failure) if failure.cause != Cause::Denied => return Err(failure.into()),
                            _ => {}
                        }
                    }
                    (Arc::new(queue), Arc::new(poison))
                }
                None => {
                    let folder = storage.data_folder()?;
                    (
                        Arc::new(EmbeddedQueue::open(folder, &storage.queue).await?),
                        Arc::new(EmbeddedQueue::open(folder, &poison_name).await?),
                    )
                }
            };
        let place = match account.container()? {
            Some(container) => {
                match container.reach().await {
                    Err(failure) if failure.cause == Cause::Outage => tracing::warn!("{failure}"),
                    reached => reached?,
                }
                Place::Container(container)
            }
            None => {
                let files = match &storage.files {
                    Some(files) => files.expose_secret().into(),
                    None => storage.data_folder()?.join("files"),
                };
                private_folder(&files).context("cannot create REPORTQ_FILES")?;
                Place::Folder(files)
            }
        };
        let files = Files::new(place, &store.fact("name", &new_id()[20..]).await?)?;
        Ok(Self { store, queue, poison, files })
    }

    /// Applies `action` to those of `target` whose state allows it, and returns how many they were.
    pub async fn act(&self, action: Action, target: &Target, who: &str) -> store::Result<usize> {
        let (changed, removed) = self.store.act(action, target, who).await?;
        if let Err(error) = retention::remove_files(self, &removed).await {
            tracing::warn!("the files of deleted jobs stay until they are removed as orphans: {error}");
        }
        Ok(changed)
    }
}

/// Creates a folder that only its owner can enter. On Windows it inherits its parent's access list.
pub(crate) fn private_folder(path: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
