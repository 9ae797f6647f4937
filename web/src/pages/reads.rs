//! The reads that open pages share, so that many cost the database about what one does.

use std::time::Duration;

use reportq_shared::{
    job::Job,
    store::{ActionTaken, Activity, Filter, Page, PoisonGroup, Stats, Worker},
};

use super::{job, live::TICK, overview, queues};
use crate::snapshots::Snapshots;

pub struct Reads {
    pub(super) stats: Snapshots<(), Stats>,
    pub(super) activity: Snapshots<overview::Range, Vec<Activity>>,
    pub(super) lists: Snapshots<(Filter, usize, Option<i64>), Page>,
    /// By the owner who asks, the job's id and its mark.
    pub(super) jobs: Snapshots<(Option<String>, String, String), job::Story>,
    /// By the number of failed jobs.
    pub(super) groups: Snapshots<i64, Vec<PoisonGroup>>,
    /// The same.
    pub(super) failures: Snapshots<i64, Vec<Job>>,
    pub(super) texts: Snapshots<String, Option<String>>,
    pub(super) workers: Snapshots<(), Vec<Worker>>,
    pub(super) actions: Snapshots<(), Vec<ActionTaken>>,
    pub(super) front: Snapshots<(), Vec<queues::Front>>,
    pub(super) neighbours: Snapshots<(), queues::Neighbours>,
}

impl Default for Reads {
    fn default() -> Self {
        Self {
            stats: Snapshots::new(TICK),
            activity: Snapshots::new(TICK),
            lists: Snapshots::new(TICK),
            jobs: Snapshots::new(TICK),
            groups: Snapshots::new(TICK),
            failures: Snapshots::new(TICK),
            texts: Snapshots::new(Duration::from_secs(60)),
            workers: Snapshots::new(TICK),
            actions: Snapshots::new(TICK),
            // Azure bills each request.
            front: Snapshots::new(Duration::from_secs(2)),
            neighbours: Snapshots::new(Duration::from_secs(10)),
        }
    }
}
