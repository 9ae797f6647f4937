//! The three services that web and worker meet in, opened as the settings say.

use std::sync::{Arc, atomic::AtomicBool};

use anyhow::{Context, Result};

use crate::{
    Settings,
    azure::Account,
    config::{Config, Kinds, poison_name},
    files::{Files, Place},
    job::Action,
    maintenance::retention,
    new_id,
    policy::DEFAULT_QUEUE,
    queue::{Queue, QueueFile, QueuePair, Queues},
    runtime::settings::Storage,
    sharing::{self, Homes},
    store::{self, DbError, Store, Target},
};

#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub queues: Queues,
    pub files: Files,
    pub config: Arc<Config>,
    /// Set once this process has compared the database with the files.
    pub(crate) compared: Arc<AtomicBool>,
}

impl Services {
    /// A wrong setting or a refused credential is an error. Storage that cannot be reached yet is not.
    pub async fn open(settings: &Settings, kinds: Kinds) -> Result<Self> {
        let (storage, config) = (&settings.storage, Arc::new(Config::load(settings, kinds)?));
        let account = Account::new(storage)?;
        let store = open_store(storage, config.clone()).await?;
        account.reach(&config).await?;
        Homes::of(storage, &account)?.join(&store).await?;
        let queues = open_queues(storage, &account, &config).await?;
        let name = store.fact_or("name", &new_id()[20..]).await?;
        let files = open_files(storage, &account, &name)?;
        if account.queues.is_some() {
            tokio::spawn(sharing::mark_queue(files.clone(), storage.queue.clone(), name));
        }
        Ok(Self { store, queues, files, config, compared: Arc::default() })
    }

    /// The queues that there is reason to ask about: all but those on demand that have had no job.
    pub async fn queues_in_use(&self) -> store::Result<Vec<&QueuePair>> {
        let mut in_use = Vec::new();
        for queue in self.queues.iter() {
            if !self.config.queues[&queue.name].on_demand || self.store.has_had_jobs(&queue.name).await? {
                in_use.push(queue);
            }
        }
        Ok(in_use)
    }

    /// Applies `action` to those of `target` whose state allows it, and returns how many they were.
    ///
    /// It runs as a task of its own, so a client that hangs up does not leave it half done.
    pub async fn act(&self, action: Action, target: &Target, who: &str) -> store::Result<usize> {
        let (services, target, who) = (self.clone(), target.clone(), who.to_owned());
        let acting = tokio::spawn(async move {
            let mut acting = services.store.begin_action(action, &target, &who).await?;
            while !acting.is_done() {
                let removed = acting.step().await?;
                if let Err(error) = retention::remove_files(&services, &removed).await {
                    tracing::warn!("the files of deleted jobs stay until they are removed as orphans: {error}");
                }
                // Leaves room for submits.
                tokio::time::sleep(std::time::Duration::from_millis(2)).await;
            }
            Ok(acting.changed)
        });
        acting.await.unwrap_or_else(|error| Err(DbError::Unavailable(error.to_string())))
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

pub async fn open_store(storage: &Storage, config: Arc<Config>) -> Result<Store> {
    match storage.database_url()? {
        Some(url) => Store::open(url, config).await.context("cannot open REPORTQ_DATABASE_URL"),
        None => {
            let file = storage.data_folder()?.join("jobs.db");
            Store::open_file(&file, config).await.context("cannot open the database in REPORTQ_DATA_DIR")
        }
    }
}

pub async fn open_queues(storage: &Storage, account: &Account, config: &Config) -> Result<Queues> {
    let mut pairs = Vec::new();
    let failed = "cannot open the queue in REPORTQ_DATA_DIR";
    let mut file = None;
    for (name, queue) in &config.queues {
        let names = [queue.storage_name.clone(), poison_name(&queue.storage_name)];
        let [work, poison]: [Arc<dyn Queue>; 2] = if let Some(service) = &account.queues {
            service.pair(&queue.storage_name)?.map(|queue| Arc::new(queue) as _)
        } else {
            let file = match &mut file {
                Some(file) => file,
                None => file.insert(QueueFile::open(storage.data_folder()?).await.context(failed)?),
            };
            [
                Arc::new(file.queue(&names[0]).await.context(failed)?),
                Arc::new(file.queue(&names[1]).await.context(failed)?),
            ]
        };
        pairs.push(QueuePair { name: name.clone(), work, poison });
    }
    let default = pairs.remove(pairs.iter().position(|pair| pair.name == DEFAULT_QUEUE).context("no default queue")?);
    Ok(Queues { default, named: pairs.into() })
}

pub fn open_files(storage: &Storage, account: &Account, database: &str) -> Result<Files> {
    let place = match account.container.clone() {
        Some(container) => Place::Container(Arc::new(container)),
        None => Place::Folder(storage.files_folder()?),
    };
    Ok(Files::new(place, database)?)
}
