//! The job store: the truth about every job, on SQLite or PostgreSQL.
//!
//! A job's path runs through `accept`, `outbox`, `claim` and `finish`, with `refusal` for a message that cannot
//! claim its job. Each change of state is a write that is guarded by the state it expects.

mod admin;
mod coordination;
mod dashboard;
mod facts;
mod lifecycle;
mod poison;

use std::{path::Path, sync::Arc};

pub use self::{
    accept::{Accepted, NewJob},
    actions::{ActionTaken, Target},
    claim::{Claim, Claimant, Delivery},
    coordination::Control,
    expiry::Removed,
    finish::{Ending, Next},
    list::{Filter, Page},
    overview::{Activity, Counts, PoisonGroup, Stats},
    refusal::Refusal,
    workers::{Heartbeat, Tally, Worker},
};
use self::{
    admin::{actions, expiry},
    dashboard::{list, overview, workers},
    lifecycle::{accept, cause, claim, finish, outbox, refusal},
};
pub(crate) use self::{
    outbox::Owed,
    poison::{Fate, PoisonCopy},
};
pub use crate::db::{DbError, Result};
use crate::{batch::Batcher, db::Db};

#[derive(Clone)]
pub struct Store {
    db: Db,
    accepts: Arc<Batcher<accept::Row, ()>>,
    /// Tells this process's relay that the outbox has something new.
    owed: Arc<tokio::sync::Notify>,
}

impl Store {
    /// Opens a `sqlite:` or `postgres:` URL, and brings its schema up to date.
    pub async fn open(url: &str) -> Result<Self> {
        match url.strip_prefix("sqlite:") {
            Some(file) => {
                Self::open_file(Path::new(file.trim_start_matches("//").split('?').next().unwrap_or(file))).await
            }
            None => Ok(Self::new(Db::postgres(url, reportq_migrations::POSTGRES).await?)),
        }
    }

    /// Opens a SQLite file, whose path may hold characters that a URL could not.
    pub async fn open_file(path: &Path) -> Result<Self> {
        Ok(Self::new(Db::sqlite(path, reportq_migrations::SQLITE).await?))
    }

    fn new(db: Db) -> Self {
        let accepts = Batcher::new(db.clone(), |db, rows| Box::pin(accept::insert(db, rows)));
        Self { db, accepts: Arc::new(accepts), owed: Arc::default() }
    }
}
