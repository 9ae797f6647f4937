//! Short-lived results of a read, shared by everyone who asks for the same thing.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{sync::OnceCell, time::Instant};

use crate::Error;

/// A slow read is kept this many times as long as it took, so an open search cannot hog the database.
const REST: u32 = 10;
const LONGEST: Duration = Duration::from_secs(15);
/// How soon a read that failed is tried again.
const AFTER_ERROR: Duration = Duration::from_secs(1);

pub struct Snapshots<K, T> {
    term: Duration,
    cells: Mutex<HashMap<K, Arc<OnceCell<Snapshot<T>>>>>,
}

struct Snapshot<T> {
    value: Result<Arc<T>, Error>,
    until: Instant,
}

impl<K: Eq + Hash, T> Snapshots<K, T> {
    pub fn new(term: Duration) -> Self {
        Self { term, cells: Mutex::default() }
    }

    /// With `reuse`, `read` runs only if there is no snapshot and none is being taken. Without, it replaces the snapshot.
    pub async fn get<E>(&self, key: K, reuse: bool, read: impl Future<Output = Result<T, E>>) -> Result<Arc<T>, Error>
    where
        Error: From<E>,
    {
        let cell = {
            let (mut cells, now) = (self.cells.lock().unwrap(), Instant::now());
            cells.retain(|_, cell| cell.get().map_or(Arc::strong_count(cell) > 1, |snapshot| now < snapshot.until));
            if !reuse {
                cells.remove(&key);
            }
            cells.entry(key).or_default().clone()
        };
        let take = async {
            let began = Instant::now();
            let value = read.await.map(Arc::new).map_err(Error::from);
            let rest = (began.elapsed() * REST).min(LONGEST);
            Snapshot { until: began + if value.is_ok() { self.term.max(rest) } else { AFTER_ERROR }, value }
        };
        cell.get_or_init(|| take).await.value.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    async fn count(reads: &AtomicUsize) -> Result<usize, Error> {
        tokio::task::yield_now().await;
        Ok(reads.fetch_add(1, Relaxed) + 1)
    }

    #[tokio::test]
    async fn a_hundred_askers_share_one_read_until_one_wants_it_fresh() {
        let (snapshots, reads) = (Snapshots::new(Duration::from_secs(3600)), AtomicUsize::new(0));
        futures::future::join_all((0..100).map(|_| snapshots.get("a", true, count(&reads)))).await;
        assert_eq!(*snapshots.get("a", true, count(&reads)).await.unwrap(), 1);
        assert_eq!(*snapshots.get("b", true, count(&reads)).await.unwrap(), 2);
        assert_eq!(*snapshots.get("a", false, count(&reads)).await.unwrap(), 3);
        assert_eq!(*snapshots.get("a", true, count(&reads)).await.unwrap(), 3);
    }
}
