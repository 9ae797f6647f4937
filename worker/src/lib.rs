//! The worker: receive, claim, run, settle.
//!
//! `receive` fills one queue's free slots with messages, and `handle` takes one message from claim to delete.

mod attempt;
mod decide;
mod family;
mod handle;
mod heartbeat;
mod message;
mod receive;
mod refused;
mod settings;
mod slots;

use std::{process::ExitCode, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use futures::future::join_all;
use reportq_jobs::{Registry, State};
use reportq_shared::{Services, host, maintenance, new_id, runtime::process, store::Claimant};
pub use settings::Settings;
use tokio::{sync::RwLock, time::sleep};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{heartbeat::Vitals, receive::Consumer};

struct Worker {
    name: String,
    settings: Settings,
    /// The length of a job's lease, and of its message's.
    lease: Duration,
    services: Services,
    claimant: Claimant,
    registry: Registry,
    state: Arc<State>,
    /// One for each queue that it serves.
    consumers: Vec<Arc<Consumer>>,
    /// Every job holds this to read, except one that runs alone.
    company: Arc<RwLock<()>>,
    vitals: Vitals,
    /// One task for each message in hand.
    tasks: TaskTracker,
    /// Cancelled when the process is asked to stop: nothing new starts.
    stop: CancellationToken,
    /// Cancelled when the grace period is over: what still runs is given back.
    give_back: CancellationToken,
}

/// The whole process, for the kinds in `registry`.
pub fn main(shared: reportq_shared::Settings, settings: Settings, registry: Registry) -> ExitCode {
    process::main("reportq-worker", shared, registry.policies(), |shared, services, stop| {
        run(shared, settings, services, registry, stop)
    })
}

/// Works until `stop` is cancelled, and then until its jobs have finished or been given back.
pub async fn run(
    shared: reportq_shared::Settings,
    settings: Settings,
    services: Services,
    registry: Registry,
    stop: CancellationToken,
) -> Result<()> {
    let consumers = settings.consumers(&services)?;
    let queues: Vec<&str> = consumers.iter().map(|consumer| consumer.queue.name.as_str()).collect();
    let mut state = State::new(services.files.clone());
    state.insert(services.store.clone());
    registry.start(&mut state, |kind| queues.contains(&services.config.policy(kind).queue())).await?;

    let name = format!("{}-{}-{}", host(), std::process::id(), &new_id()[28..]);
    tracing::info!(worker = name, slots = settings.slots(), queues = queues.join(","), "worker started");
    let worker = Arc::new(Worker {
        claimant: services.store.claimant(&name, shared.jobs.lease),
        lease: shared.jobs.lease,
        state: Arc::new(state),
        company: Arc::default(),
        vitals: Vitals::default(),
        tasks: TaskTracker::new(),
        give_back: CancellationToken::new(),
        name,
        settings,
        services,
        registry,
        consumers,
        stop,
    });
    tokio::select! {
        () = worker.work_until_stopped() => {}
        () = worker.run_out_of_grace(shared.jobs.stop_grace) => {}
        () = worker.keep_in_touch() => {}
        error = maintenance::run_for_worker(worker.services.clone()) => return Err(error),
    }
    worker.sign_off().await;
    ensure!(!worker.state.threads.are_stuck(), "CPU work that ignores Progress::report has taken the cores");
    Ok(())
}

impl Worker {
    async fn work_until_stopped(self: &Arc<Self>) {
        join_all(self.consumers.iter().map(|consumer| self.receive(consumer))).await;
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn run_out_of_grace(&self, grace: Duration) {
        self.stop.cancelled().await;
        tracing::info!(jobs = self.tasks.len(), "stopping");
        sleep(grace).await;
        self.give_back.cancel();
        // If the database is down as well, the leases lapse and another worker takes the jobs over.
        sleep(Duration::from_secs(4)).await;
    }
}
