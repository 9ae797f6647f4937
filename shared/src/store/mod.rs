//! The job store: the truth about every job, on SQLite or PostgreSQL.
//!
//! `lifecycle` has each change of a job's state, `dashboard` what pages read, and `admin` what operators and retention
//! do. The other files hold the small things that processes tell each other.

mod admin;
mod clock;
mod control;
mod dashboard;
mod facts;
mod heartbeat;
mod kinds;
mod leaders;
mod lifecycle;
mod schedules;
mod tokens;
mod tombstones;

use std::{path::Path, sync::Arc};

use self::lifecycle::{accept, children, outbox::Senders};
pub(crate) use self::{
    admin::expiry::ResultFolder,
    lifecycle::{
        limits::{Admitted, InLine},
        outbox::{HEAD_START, Pending},
        poison_copies::{Fate, PoisonCopy},
    },
};
pub use self::{
    admin::{
        actions::{ActionTaken, Target},
        confirmations::Confirmation,
        expiry::Removed,
    },
    control::Control,
    dashboard::{
        list::{Filter, Page},
        overview::{Activity, Count, Counts, PoisonGroup, QueueStats, Stats},
        workers::{QueueSlots, Worker},
    },
    heartbeat::{Consumer, Heartbeat, Starts},
    lifecycle::{
        accept::{Accepted, NewJob},
        claim::{Claim, Claimant},
        delivery::{Delivery, Ticket},
        finish::{Ending, Next},
        refusal::{Refusal, Standing},
    },
    schedules::ScheduleState,
    tokens::{Token, TokenFinder, Webhook},
};
pub use crate::db::{DbError, Result};
use crate::{
    config::Config,
    db::{Batcher, Db},
};

#[derive(Clone)]
pub struct Store {
    db: Db,
    config: Arc<Config>,
    accepts: Arc<Batcher<accept::Row, ()>>,
    inheritances: Arc<Batcher<children::Heir, Option<children::Inheritance>>>,
    senders: Arc<Senders>,
}

impl Store {
    /// Opens a `sqlite:` or `postgres:` URL, and brings its schema up to date.
    pub async fn open(url: &str, config: Arc<Config>) -> Result<Self> {
        match url.strip_prefix("sqlite:") {
            Some(file) => {
                let file = file.trim_start_matches("//").split('?').next().unwrap_or(file);
                Self::open_file(Path::new(file), config).await
            }
            None => Ok(Self::new(Db::postgres(url, reportq_migrations::POSTGRES).await?, config)),
        }
    }

    /// Opens a SQLite file, whose path may hold characters that a URL could not.
    pub async fn open_file(path: &Path, config: Arc<Config>) -> Result<Self> {
        Ok(Self::new(Db::sqlite(path, reportq_migrations::SQLITE).await?, config))
    }

    fn new(db: Db, config: Arc<Config>) -> Self {
        let accepts = Batcher::new(db.clone(), |db, rows| Box::pin(accept::insert(db, rows)));
        let inheritances = Batcher::new(db.clone(), |db, heirs| Box::pin(children::inheritances(db, heirs)));
        Self { db, config, accepts: Arc::new(accepts), inheritances: Arc::new(inheritances), senders: Arc::default() }
    }
}
