//! The three services that web and worker meet in, opened as the settings say.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::{
    Settings,
    azure::Account,
    files::{Files, Place},
    job::Action,
    new_id,
    queue::{EmbeddedQueue, Queue},
    retention,
    runtime::settings::Storage,
    sharing::{self, Homes},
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
    /// A wrong setting or a refused credential is an error. Storage that cannot be reached yet is not.
    pub async fn open(settings: &Settings) -> Result<Self> {
        let storage = &settings.storage;
        let account = Account::new(storage)?;
        let store = open_store(storage).await?;
        account.reach().await?;
        Homes::of(storage, &account)?.join(&store).await?;
        let [queue, poison] = open_queues(storage, &account).await?;
        let name = store.fact_or("name", &new_id()[20..]).await?;
        let files = open_files(storage, &account, &name)?;
        if account.queues.is_some() {
            tokio::spawn(sharing::mark_queue(files.clone(), storage.queue.clone(), name));
        }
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

    /// A submit that failed may have committed all the same, so the file goes only when no row names it.
    pub async fn withdraw_upload(&self, path: &str) {
        let withdrawn = async {
            if !self.store.names_input(path).await? {
                self.files.remove_upload(path).await?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = withdrawn.await {
            tracing::warn!("an upload stays until it is removed as an orphan: {error}");
        }
    }
}

pub(crate) async fn open_store(storage: &Storage) -> Result<Store> {
    match storage.database_url()? {
        Some(url) => Store::open(url).await.context("cannot open REPORTQ_DATABASE_URL"),
        None => {
            let file = storage.data_folder()?.join("jobs.db");
            Store::open_file(&file).await.context("cannot open the database in REPORTQ_DATA_DIR")
        }
    }
}

/// The work queue and the poison queue.
pub(crate) async fn open_queues(storage: &Storage, account: &Account) -> Result<[Arc<dyn Queue>; 2]> {
    if let Some([queue, poison]) = account.queues.clone() {
        return Ok([queue, poison]);
    }
    let (folder, [queue, poison]) = (storage.data_folder()?, storage.queue_names());
    let failed = "cannot open the queue in REPORTQ_DATA_DIR";
    let queue = EmbeddedQueue::open(folder, &queue).await.context(failed)?;
    let poison = EmbeddedQueue::open(folder, &poison).await.context(failed)?;
    Ok([Arc::new(queue), Arc::new(poison)])
}

pub(crate) fn open_files(storage: &Storage, account: &Account, database: &str) -> Result<Files> {
    let place = match account.container.clone() {
        Some(container) => Place::Container(Arc::new(container)),
        None => Place::Folder(storage.files_folder()?),
    };
    Ok(Files::new(place, database)?)
}
