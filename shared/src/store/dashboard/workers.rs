//! Which workers are alive, from their heartbeats.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Time,
    db::sql,
    store::{Result, Store, heartbeat::SILENCE},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Worker {
    pub name: String,
    pub host: String,
    pub version: String,
    /// Over all its queues.
    pub slots: i64,
    pub started_at: Time,
    pub seen_at: Time,
    pub alive: bool,
    /// The queues that it serves, without any that is made on demand and has had no job.
    #[serde(default)]
    pub queues: Vec<QueueSlots>,
    /// The ids of the jobs that it holds.
    #[serde(default)]
    pub jobs: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueueSlots {
    pub queue: String,
    pub slots: i64,
    pub in_use: i64,
}

#[derive(Deserialize)]
struct Serving {
    worker: String,
    queue: String,
    slots: i64,
}

#[derive(Deserialize)]
struct Holding {
    worker: String,
    queue: String,
    id: String,
}

impl Store {
    pub async fn workers(&self) -> Result<Vec<Worker>> {
        let reader = &self.db.reader;
        let list =
            sql("SELECT name, host, version, slots, started_at, seen_at, seen_at > {now} - $1 AS alive FROM workers
                        ORDER BY started_at DESC, name");
        let mut workers: Vec<Worker> = list.bind(SILENCE).all(reader).await?;
        let mut serving: Vec<Serving> =
            sql("SELECT worker, queue, slots FROM consumers ORDER BY queue").all(reader).await?;
        let holding = sql("SELECT worker, queue, id FROM jobs
                           WHERE kind IN (SELECT kind FROM counts WHERE state = 'running') AND state = 'running'");
        let holding: Vec<Holding> = holding.all(reader).await?;
        for (name, queue) in &self.config.queues {
            if queue.on_demand && !self.has_had_jobs(name).await? {
                serving.retain(|it| it.queue != *name);
            }
        }
        for worker in &mut workers {
            let its_jobs = holding.iter().filter(|job| job.worker == worker.name);
            for Serving { queue, slots, .. } in serving.iter().filter(|it| it.worker == worker.name) {
                let in_use = its_jobs.clone().filter(|job| job.queue == *queue).count() as i64;
                worker.queues.push(QueueSlots { queue: queue.clone(), slots: *slots, in_use });
            }
            worker.slots = worker.queues.iter().map(|queue| queue.slots).sum();
            worker.jobs = its_jobs.map(|job| job.id.clone()).collect();
        }
        Ok(workers)
    }
}
