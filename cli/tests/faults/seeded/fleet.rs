//! The processes of a run, and what is done to them.

use std::{path::PathBuf, time::Duration};

use fastrand::Rng;
use reportq_shared::job::{Job, State};
use reportq_testkit::{
    Process,
    proxy::{self, Call},
    tools,
};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use super::load::{Ledger, Order, UPLOADS};
use crate::{rig::Rig, signals::freeze, vandal::Service};

pub const LEASE: &str = "1s";

/// How long the job runs that a fault is aimed at: long enough to be hit, and less than a lease.
const TARGET: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    KillWorker,
    FreezeWorker,
    StopWorker,
    KillWeb,
    FreezeWeb,
    /// With the queue down, so that it has accepted jobs whose messages are not sent.
    KillWebThatOwesMessages,
    /// With the database down, so that it has ended a job whose outcome is not recorded.
    KillWorkerThatOwesAnOutcome,
    Outage(Service),
    /// More messages for jobs that have one. On Azurite, also requests that are applied and seem to fail.
    Duplicates,
    Replay,
    ClearQueue,
}

impl Fault {
    pub const DECK: [Self; 12] = [
        Self::KillWorker,
        Self::FreezeWorker,
        Self::StopWorker,
        Self::KillWeb,
        Self::FreezeWeb,
        Self::KillWebThatOwesMessages,
        Self::KillWorkerThatOwesAnOutcome,
        Self::Outage(Service::Queue),
        Self::Outage(Service::Database),
        Self::Outage(Service::Files),
        Self::Duplicates,
        Self::Replay,
    ];
}

pub fn configure(rig: &mut Rig) {
    rig.set("REPORTQ_LEASE", LEASE).set("REPORTQ_STOP_GRACE", "200ms").set("REPORTQ_CONCURRENCY", 32);
    rig.set("REPORTQ_MAX_ATTEMPTS", 7).set("REPORTQ_RETRY_DELAY", "10ms");
}

pub struct Fleet<'a> {
    pub rig: &'a Rig,
    web: Process,
    webs_lease: &'static str,
    workers: [Process; 3],
}

impl<'a> Fleet<'a> {
    pub async fn start(rig: &'a Rig, webs_lease: &'static str) -> Self {
        let (web, a, b, c) = tokio::join!(web(rig, webs_lease), worker(rig), worker(rig), worker(rig));
        Self { rig, web, webs_lease, workers: [a, b, c] }
    }

    pub async fn restart_web_with(&mut self, lease: &'static str) {
        self.web.kill();
        (self.web, self.webs_lease) = (web(self.rig, lease).await, lease);
    }

    pub fn assert_alive(&mut self) {
        for process in self.workers.iter_mut().chain([&mut self.web]) {
            assert_eq!(process.status(), None, "process {} ended by itself", process.id());
        }
    }

    /// Says through `ready` when it has taken aim, and returns with every process and service up again.
    pub async fn suffer(&mut self, fault: Fault, ledger: &Ledger, mut rng: Rng, ready: oneshot::Sender<()>) {
        self.assert_alive();
        let rig = self.rig;
        let (target, victim) = self.aim(ledger).await;
        _ = ready.send(());
        sleep(Duration::from_millis(rng.u64(..100))).await;
        let a_while = Duration::from_millis(rng.u64(300..2000));
        match fault {
            Fault::KillWorker => self.workers[victim].kill(),
            Fault::FreezeWorker => {
                // It wakes while its successor runs the same job.
                freeze(rig, &self.workers[victim]).await;
                let moved_on = |job: &Job| job.attempts.len() > target.attempts.len() || job.state.is_finished();
                _ = timeout(Duration::from_secs(10), rig.job_where(&target.id, "to be taken over", moved_on)).await;
                self.workers[victim].signal("CONT");
            }
            Fault::StopWorker => {
                self.workers[victim].signal("TERM");
                assert_eq!(self.workers[victim].ended().await.code(), Some(0));
            }
            Fault::KillWeb => self.restart_web_with(self.webs_lease).await,
            Fault::FreezeWeb => {
                self.web.signal("STOP");
                sleep(a_while).await;
                self.web.signal("CONT");
            }
            Fault::KillWebThatOwesMessages => {
                let outage = rig.take_down(Service::Queue).await;
                ledger.submit(rig, Order::Upload(&UPLOADS[0])).await;
                sleep(a_while / 4).await;
                self.web.kill();
                rig.bring_back(outage).await;
                self.restart_web_with(self.webs_lease).await;
            }
            Fault::KillWorkerThatOwesAnOutcome => {
                let outage = rig.take_down(Service::Database).await;
                sleep(2 * TARGET).await;
                self.workers[victim].kill();
                rig.bring_back(outage).await;
            }
            Fault::Outage(service) => {
                let outage = rig.take_down(service).await;
                sleep(a_while).await;
                rig.bring_back(outage).await;
            }
            Fault::Duplicates => self.duplicate(ledger).await,
            Fault::Replay => {
                ledger.submit(rig, Order::HopelessProbe).await;
                for id in ledger.latest(10, |order| order.final_state() == State::Failed) {
                    let status = rig.post(&format!("/api/jobs/{id}/replay")).await;
                    assert!(matches!(status, 200..300 | 409 | 503), "{status}");
                }
            }
            Fault::ClearQueue => rig.clear_queue().await,
        }
        if matches!(fault, Fault::KillWorker | Fault::StopWorker | Fault::KillWorkerThatOwesAnOutcome) {
            self.workers[victim] = worker(rig).await;
        }
    }

    /// Starts a job, and finds the worker that is running it.
    async fn aim(&self, ledger: &Ledger) -> (Job, usize) {
        let id = ledger.submit(self.rig, Order::Probe { sleep_ms: TARGET.as_millis() as u64, fail_attempts: 0 }).await;
        let job = self.rig.job_where(&id, "to start", |job| !job.attempts.is_empty()).await;
        let name = &job.attempts.last().unwrap().worker;
        let victim = self.workers.iter().position(|worker| name.contains(&format!("-{}-", worker.id())));
        (job, victim.expect("a worker's name holds its process id"))
    }

    async fn duplicate(&self, ledger: &Ledger) {
        if let Some(proxy) = &self.rig.queue_proxy {
            for call in [Call::Put, Call::Get, Call::Update, Call::Delete, Call::PoisonPut] {
                proxy.inject(call, proxy::Fault::FailAfter(500, "OperationTimedOut"), 1);
                proxy.inject(call, proxy::Fault::DropAnswer, 1);
            }
        }
        for id in ledger.latest(30, |_| true) {
            if let Ok(Some(text)) = self.rig.services.store.message_text(&id).await {
                self.rig.send(&text).await;
            }
        }
    }
}

fn start(rig: &Rig, role: &str, lease: &str) -> Process {
    let program = std::env::var_os("FAULTS_BINARY").map_or(tools::binaries().join("reportq"), PathBuf::from);
    Process::start(rig.program(program).arg(role).env("REPORTQ_LEASE", lease))
}

async fn web(rig: &Rig, lease: &str) -> Process {
    let mut web = start(rig, "web", lease);
    web.listening_on(rig.port).await;
    web
}

async fn worker(rig: &Rig) -> Process {
    let worker = start(rig, "worker", LEASE);
    worker.logs("worker started").await;
    worker
}
