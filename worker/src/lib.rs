//! The worker: receive, claim, run, settle.
//!
//! `receive` fills free slots with messages, and `handle` takes one message from claim to delete.

mod attempt;
mod decide;
mod handle;
mod lease;
mod pulse;
mod receive;
mod settings;

use std::{process::ExitCode, sync::Arc, time::Duration};

use reportq_jobs::{Registry, State};
use reportq_shared::{
    Services, host, new_id, poison,
    runtime::{process, settings::Jobs},
    store::Claimant,
};
pub use settings::Settings;
use tokio::{sync::Semaphore, time::sleep};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::pulse::Pulse;

struct Worker {
    name: String,
    settings: Settings,
    jobs: Jobs,
    services: Services,
    claimant: Claimant,
    registry: Registry,
    state: Arc<State>,
    slots: Arc<Semaphore>,
    pulse: Pulse,
    /// One task for each message in hand.
    tasks: TaskTracker,
    /// Cancelled when the process is asked to stop: nothing new starts.
    stop: CancellationToken,
    /// Cancelled when the grace period is over: what still runs is given back.
    give_back: CancellationToken,
}

/// The whole process, for the kinds in `registry`.
pub fn main(shared: reportq_shared::Settings, settings: Settings, registry: Registry) -> ExitCode {
    process::main("reportq-worker", shared, |shared, services, stop| run(shared, settings, services, registry, stop))
}

/// Works until `stop` is cancelled, and then until its jobs have finished or been given back.
pub async fn run(
    shared: reportq_shared::Settings,
    settings: Settings,
    services: Services,
    registry: Registry,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let jobs = shared.jobs;
    if let Some(kind) = &jobs.default_kind {
        let kinds = registry.kinds();
        anyhow::ensure!(kinds.contains(&kind.as_str()), "REPORTQ_DEFAULT_KIND must be one of: {}", kinds.join(", "));
    }
    let name = format!("{}-{}-{}", host(), std::process::id(), &new_id()[28..]);
    let worker = Arc::new(Worker {
        claimant: services.store.claimant(&name, jobs.lease),
        state: Arc::new(State::new(services.files.clone())),
        slots: Arc::new(Semaphore::new(settings.slots() as usize)),
        pulse: Pulse::default(),
        tasks: TaskTracker::new(),
        give_back: CancellationToken::new(),
        name,
        settings,
        jobs,
        services,
        registry,
        stop,
    });
    tracing::info!(
        worker = worker.name,
        slots = worker.settings.slots(),
        queue = worker.services.queue.name(),
        "worker started"
    );
    tokio::select! {
        () = async { worker.receive().await; worker.drain().await } => {}
        () = worker.run_out_of_grace() => {}
        () = worker.keep_in_touch() => {}
        () = poison::run(worker.services.clone()) => {}
    }
    worker.sign_off().await;
    Ok(())
}

impl Worker {
    async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn run_out_of_grace(&self) {
        self.stop.cancelled().await;
        tracing::info!(jobs = self.tasks.len(), "stopping");
        sleep(self.jobs.stop_grace).await;
        self.give_back.cancel();
        // If the database is down as well, the leases lapse and another worker takes the jobs over.
        sleep(Duration::from_secs(4)).await;
    }
}
