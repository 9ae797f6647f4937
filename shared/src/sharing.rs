//! Processes that share a database must share the queue and the files too. This notices when they do not.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use futures::TryStreamExt;
use secrecy::{ExposeSecret, SecretString};

use crate::{
    azure::Account,
    files::Files,
    new_id,
    runtime::settings::{Storage, write_once},
    services::{open_files, open_store},
    store::Store,
};

const AZURE: &str = "Azure Storage";
const FOLDER_NAME: &str = ".reportq-folder";

/// Where this process keeps the queue and the files, in the words that the database remembers.
pub struct Homes {
    postgres: bool,
    homes: [(&'static str, String); 2],
}

/// How the homes differ from what the database remembers.
pub enum Change {
    /// This process could not work with the others.
    Apart(String),
    Moved(String),
}

impl Homes {
    pub fn of(storage: &Storage, account: &Account) -> Result<Self> {
        let postgres = storage.is_postgres();
        // SQLite is on one machine anyway.
        let folder = |path: &Path| if postgres { identify(path) } else { Ok("a folder".into()) };
        let queue = if account.queues.is_some() { AZURE.into() } else { folder(storage.data_folder()?)? };
        let files = if account.container.is_some() { AZURE.into() } else { folder(&storage.files_folder()?)? };
        Ok(Self { postgres, homes: [("queue", queue), ("files", files)] })
    }

    /// For a process that starts. The first one decides; a move to Azure, or any move with SQLite, is followed.
    pub async fn join(&self, store: &Store) -> Result<()> {
        for (what, home) in &self.homes {
            store.fact_or(what, home).await?;
        }
        match self.change(store).await? {
            Some(Change::Apart(why)) => bail!(why),
            Some(Change::Moved(warning)) => {
                tracing::warn!("{warning}");
                self.adopt(store).await?;
            }
            None => {}
        }
        if let Some(limit) = self.limit().filter(|_| self.postgres) {
            tracing::warn!("{limit}");
        }
        Ok(())
    }

    pub async fn adopt(&self, store: &Store) -> Result<()> {
        for (what, home) in &self.homes {
            store.set_fact(what, home).await?;
        }
        Ok(())
    }

    pub async fn change(&self, store: &Store) -> Result<Option<Change>> {
        let mut change = None;
        for (what, home) in &self.homes {
            let Some(known) = store.fact(what).await?.filter(|known| known != home) else { continue };
            let differs = format!("this database's other processes keep the {what} in {known}, and this one in {home}");
            if *what == "files" && known == AZURE && self.homes[0].1 == AZURE {
                return Ok(Some(Change::Apart(format!(
                    "{differs}, where they would be missing. To move them, stop every process and run \
                     `reportq copy-files <the container's URL>`; docs/deploy.md has the line for the compose demo. \
                     If they are gone for good, run `reportq doctor --adopt`"
                ))));
            }
            if self.postgres && home != AZURE {
                return Ok(Some(Change::Apart(format!(
                    "{differs}, which they cannot see. Give every process the same AzureWebJobsStorage, or one shared \
                     REPORTQ_DATA_DIR and REPORTQ_FILES. If the old place is gone for good, run `reportq doctor --adopt`"
                ))));
            }
            change = Some(Change::Moved(format!(
                "{differs}. Restart any that still run with these settings; `reportq copy-files` brings the files along"
            )));
        }
        Ok(change)
    }

    /// Why homes that look fit for several machines are not.
    pub fn limit(&self) -> Option<String> {
        let local: Vec<_> = self.homes.iter().filter(|(_, home)| home != AZURE).map(|(what, _)| *what).collect();
        match (self.postgres, local.len()) {
            (true, 0) | (false, 2) => None,
            (true, _) => Some(format!(
                "PostgreSQL is shared, but a local folder holds the {}, so every process must see that same folder; \
                 for several machines, use Azure Storage (AzureWebJobsStorage, REPORTQ_FILES)",
                local.join(" and the ")
            )),
            (false, _) => Some(
                "Azure Storage is shared, but the SQLite database is private to this machine; \
                 for several machines, set REPORTQ_DATABASE_URL to PostgreSQL"
                    .into(),
            ),
        }
    }
}

/// Copies every file from a folder or a container's URL into the file store, which the database then accepts.
/// Returns how many they were.
pub async fn copy_files(storage: &Storage, from: SecretString) -> Result<usize> {
    let old = Storage { files: Some(from.clone()), ..storage.clone() };
    let old_account = Account::new(&old)?;
    // Opening a folder would create it, and the data folder would bring the database and the token along.
    ensure!(
        old_account.container.is_some() || Path::new(from.expose_secret()).join("_reportq").is_dir(),
        "FROM must be a container's URL, or a folder that has _reportq in it, such as reportq-data/files"
    );
    let source = open_files(&old, &old_account, "copy")?;
    let account = Account::new(storage)?;
    let (target, store) = (open_files(storage, &account, "copy")?, open_store(storage, Default::default()).await?);
    let mut paths: Vec<String> = source.paths().try_collect().await?;
    paths.retain(|path| path != FOLDER_NAME);
    ensure!(!paths.is_empty(), "there is no file to copy; check the folder or the container's URL");
    for path in &paths {
        target.copy_from(&source, path).await.with_context(|| format!("cannot copy {path}"))?;
    }
    Homes::of(storage, &account)?.adopt(&store).await?;
    Ok(paths.len())
}

/// A folder's name lives inside it, so that it stays the same when the folder is moved, restored or mounted elsewhere.
fn identify(folder: &Path) -> Result<String> {
    let file = folder.join(FOLDER_NAME);
    let name = write_once(&file, &new_id()[20..]).and_then(|()| std::fs::read_to_string(&file));
    Ok(format!("the folder marked {}", name.with_context(|| format!("cannot use {}", file.display()))?.trim()))
}

/// Says so if another database used this Azure queue last. That is no error: the other may have been deleted.
pub async fn other_database(files: &Files, queue: &str, database: &str) -> Option<String> {
    let last = files.read(&mark(queue)).await.ok()?;
    (last != database).then(|| {
        format!(
            "the queue {queue} was last used with another database. If that one is still in use, each will take the \
             other's jobs: give every process the same PostgreSQL REPORTQ_DATABASE_URL, or another REPORTQ_QUEUE"
        )
    })
}

/// Warns of an [`other_database`], and leaves this database's name for the next process to compare.
pub async fn mark_queue(files: Files, queue: String, database: String) {
    if let Some(warning) = other_database(&files, &queue, &database).await {
        tracing::warn!("{warning}");
    }
    _ = files.put(&mark(&queue), database.into()).await;
}

fn mark(queue: &str) -> String {
    format!("_reportq/queues/{queue}")
}
