//! Reading from a container: a stream that goes on where it broke, and a copy on this machine that outlives nobody.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use object_store::{GetOptions, GetRange, GetResult, ObjectMeta, ObjectStore};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use super::{PART, Result};

/// Each copy has a temporary folder with two files. The lock is taken before the content is made, and the system
/// releases it when its process dies.
const FOLDER_PREFIX: &str = "reportq-download-";
const LOCK: &str = "lock";
const CONTENT: &str = "content";

/// A file on this machine. One that had to be downloaded is deleted when this is dropped.
pub struct LocalFile {
    pub path: PathBuf,
    _copy: Option<(File, TempDir)>,
}

impl LocalFile {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, _copy: None }
    }

    pub(super) async fn download(mut content: BoxStream<'_, Result<Bytes>>) -> Result<Self> {
        _ = tokio::task::spawn_blocking(remove_abandoned).await;
        let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir()?;
        let lock = File::create(folder.path().join(LOCK))?;
        lock.lock()?;
        let path = folder.path().join(CONTENT);
        let mut options = tokio::fs::File::options();
        #[cfg(unix)]
        options.mode(0o600);
        let mut file =
            tokio::io::BufWriter::with_capacity(PART, options.write(true).create_new(true).open(&path).await?);
        while let Some(chunk) = content.try_next().await? {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(Self { path, _copy: Some((lock, folder)) })
    }
}

/// Removes the copies that processes on this machine held when they were killed.
pub(super) fn remove_abandoned() {
    let abandoned = |folder: &Path| {
        folder.join(CONTENT).exists() && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
    };
    for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX) && abandoned(&entry.path()) {
            _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

/// The content of `file`. When a connection breaks, a new one asks for the rest, for as long as each brings something.
///
/// The library does that too, but only within its time for retries, which counts from the start of the download.
pub(super) fn resuming(objects: Arc<dyn ObjectStore>, file: GetResult) -> BoxStream<'static, Result<Bytes>> {
    let download = Download { objects, meta: file.meta.clone(), body: file.into_stream(), asked_from: 0, received: 0 };
    let step = async |mut download: Download| Ok(download.next_chunk().await?.map(|chunk| (chunk, download)));
    futures::stream::try_unfold(download, step).boxed()
}

struct Download {
    objects: Arc<dyn ObjectStore>,
    meta: ObjectMeta,
    body: BoxStream<'static, object_store::Result<Bytes>>,
    /// Where in the file `body` began.
    asked_from: u64,
    received: u64,
}

impl Download {
    async fn next_chunk(&mut self) -> Result<Option<Bytes>> {
        loop {
            match self.body.try_next().await {
                Ok(chunk) => {
                    self.received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
                    return Ok(chunk);
                }
                Err(error) if self.received == self.asked_from => return Err(error.into()),
                Err(_) => self.ask_for_the_rest().await?,
            }
        }
    }

    /// Fails if the file has been replaced meanwhile.
    async fn ask_for_the_rest(&mut self) -> Result<()> {
        let (range, if_match) = (Some(GetRange::Offset(self.received)), self.meta.e_tag.clone());
        let rest = self.objects.get_opts(&self.meta.location, GetOptions { range, if_match, ..Default::default() });
        self.body = rest.await?.into_stream();
        self.asked_from = self.received;
        Ok(())
    }
}
