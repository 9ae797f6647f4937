//! One poll of the database for all the jobs that an open page or a `?wait=` follows. It stops while there are none.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use reportq_shared::store::Store;
use tokio::sync::{Notify, watch};

/// Most jobs end within moments, so the pause is short after a job is added, and then grows.
const SHORTEST: Duration = Duration::from_millis(1);
const LONGEST: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Marks {
    watched: Mutex<HashMap<String, watch::Sender<String>>>,
    added: Notify,
}

impl Marks {
    pub fn start(store: Store) -> Arc<Self> {
        let marks = Arc::new(Self::default());
        tokio::spawn(marks.clone().poll(store));
        marks
    }

    /// Follows the job's [`Store::marks`] for as long as the receiver is kept.
    pub fn watch(&self, id: &str) -> watch::Receiver<String> {
        let receiver = self.watched.lock().unwrap().entry(id.into()).or_default().subscribe();
        self.added.notify_one();
        receiver
    }

    async fn poll(self: Arc<Self>, store: Store) {
        let mut pause = SHORTEST;
        loop {
            let ids: Vec<String> = {
                let mut watched = self.watched.lock().unwrap();
                watched.retain(|_, sender| !sender.is_closed());
                watched.keys().cloned().collect()
            };
            if ids.is_empty() {
                self.added.notified().await;
                pause = SHORTEST;
                continue;
            }
            // The followers' own reads report a database that is down.
            for (id, mark) in store.marks(&ids).await.unwrap_or_default() {
                if let Some(sender) = self.watched.lock().unwrap().get(&id) {
                    sender.send_if_modified(|known| std::mem::replace(known, mark) != *known);
                }
            }
            tokio::time::sleep(SHORTEST).await;
            let added = tokio::time::timeout(pause - SHORTEST, self.added.notified()).await.is_ok();
            pause = if added { SHORTEST } else { pause.mul_f64(1.2).min(LONGEST) };
        }
    }
}
