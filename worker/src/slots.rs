//! A worker's room for jobs.

use std::sync::Arc;

use tokio::{
    sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, OwnedSemaphorePermit, RwLock, Semaphore},
    time::timeout,
};

use reportq_shared::queue::Backend;

/// A worker with this many slots fills half of them at a time. A receive is then worth its cost, and one half runs
/// while the other is claimed.
const MANY_SLOTS: usize = 32;

/// One queue's slots.
pub struct Slots {
    pub count: usize,
    free: Arc<Semaphore>,
    /// Room for jobs that have run, and whose outcome or delete is still on its way: a batch, and part of the next.
    settling: Arc<Semaphore>,
    backend: Backend,
}

/// One message's share of the worker.
pub struct Slot {
    place: Option<OwnedSemaphorePermit>,
    settling: Arc<Semaphore>,
    company: Company,
}

/// Held until the outcome is recorded, so a crash beside a job that runs alone can only be that job's.
#[expect(dead_code, reason = "the guards are only held")]
enum Company {
    Shared(Arc<OwnedRwLockReadGuard<()>>),
    Waiting,
    Alone(OwnedRwLockWriteGuard<()>),
}

impl Slots {
    pub fn new(count: usize, backend: Backend) -> Self {
        Self {
            count,
            free: Arc::new(Semaphore::new(count)),
            settling: Arc::new(Semaphore::new(backend.batch * 3 / 2)),
            backend,
        }
    }

    pub async fn wait_for_one(&self) {
        if self.count >= MANY_SLOTS {
            _ = timeout(self.backend.linger, self.free.acquire_many((self.count.min(self.backend.batch) / 2) as u32))
                .await;
        }
        _ = self.free.acquire().await;
    }

    /// Every free slot, up to one receive's worth. It waits while a job runs alone, or is waiting to.
    pub async fn take_free(&self, company: &Arc<RwLock<()>>) -> Vec<Slot> {
        let company = Arc::new(company.clone().read_owned().await);
        // Jobs that were claimed together end together; let them all free their slots.
        tokio::task::yield_now().await;
        let most = if self.count >= MANY_SLOTS { self.count / 2 } else { self.count };
        let places = std::iter::from_fn(|| self.free.clone().try_acquire_owned().ok());
        let slot = |place| Slot {
            place: Some(place),
            settling: self.settling.clone(),
            company: Company::Shared(company.clone()),
        };
        places.take(most.min(self.backend.batch)).map(slot).collect()
    }
}

impl Slot {
    /// Lets the next job start while this one is settled, unless too many are being settled already.
    pub fn vacate(&mut self) {
        if let Ok(place) = self.settling.clone().try_acquire_owned() {
            self.place = Some(place);
        }
    }

    /// Waits until no other job is in the worker. First come, first served: meanwhile nothing more is received.
    pub async fn wait_until_alone(&mut self, company: &Arc<RwLock<()>>) {
        // Two that each stayed in company would wait for each other for ever.
        self.company = Company::Waiting;
        self.company = Company::Alone(company.clone().write_owned().await);
    }
}
