//! What is done to the processes and services of a run.

use std::time::Duration;

use fastrand::Rng;
use reportq_shared::job::{Job, State};
use reportq_testkit::proxy::{self, Call};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use super::{
    fleet::Fleet,
    load::{Ledger, Order, UPLOADS},
};
use crate::{signals::freeze, vandal::Service};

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
    /// PostgreSQL's open connections carry nothing more. SQLite has none, and is slow instead.
    SilentConnections,
    /// PostgreSQL answers late, or SQLite is locked most of the time.
    SlowDatabase,
    /// With PostgreSQL, one web and one worker are five minutes off. With SQLite, the machine has slept.
    ClockSkew,
    /// More messages for jobs that have one. On Azurite, also requests that are applied and seem to fail.
    Duplicates,
    Replay,
    ClearQueue,
}

impl Fault {
    pub const DECK: [Self; 15] = [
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
        Self::SilentConnections,
        Self::SlowDatabase,
        Self::ClockSkew,
        Self::Duplicates,
        Self::Replay,
    ];
}

impl Fleet<'_> {
    /// Says through `ready` when it has taken aim, and returns with every process and service up again.
    pub async fn suffer(&mut self, fault: Fault, ledger: &Ledger, mut rng: Rng, ready: oneshot::Sender<()>) {
        self.assert_well();
        let rig = self.rig;
        let (target, victim) = self.aim(ledger).await;
        _ = ready.send(());
        sleep(Duration::from_millis(rng.u64(..100))).await;
        let a_while = Duration::from_millis(rng.u64(300..2000));
        let web = rng.usize(..self.webs.len());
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
            Fault::KillWeb => self.replace_web(web).await,
            Fault::FreezeWeb => {
                self.webs[web].signal("STOP");
                sleep(a_while).await;
                self.webs[web].signal("CONT");
            }
            Fault::KillWebThatOwesMessages => {
                let outage = rig.take_down(Service::Queue).await;
                ledger.submit(rig, Order::Upload(&UPLOADS[0])).await;
                sleep(a_while / 4).await;
                self.webs[web].kill();
                rig.bring_back(outage).await;
                self.replace_web(web).await;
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
            Fault::SilentConnections if rig.postgres.is_some() => self.link().silence_open_connections(),
            Fault::SlowDatabase if rig.postgres.is_some() => {
                self.link().delay(Duration::from_millis(rng.u64(100..800)));
                sleep(a_while).await;
                self.link().delay(Duration::ZERO);
            }
            Fault::SilentConnections | Fault::SlowDatabase => {
                for _ in 0..4 {
                    let lock = rig.take_down(Service::Database).await;
                    sleep(a_while / 4).await;
                    rig.bring_back(lock).await;
                }
            }
            Fault::ClockSkew if rig.postgres.is_some() => self.set_skew(if self.skew > 0 { -300 } else { 300 }),
            Fault::ClockSkew => self.set_skew(self.skew + 10),
            Fault::Duplicates => self.duplicate(ledger).await,
            Fault::Replay => {
                ledger.submit(rig, Order::HopelessProbe).await;
                for id in ledger.latest(10, |order| order.final_state() == State::Failed) {
                    let status = rig.post(&format!("/api/jobs/{id}/replay")).await;
                    assert!(matches!(status, 200..300 | 409 | 503), "{status}");
                }
            }
            Fault::ClearQueue => {
                self.messages_were_cleared = true;
                tokio::join!(rig.clear("reports"), rig.clear("reports-side"));
            }
        }
        if matches!(fault, Fault::KillWorker | Fault::StopWorker | Fault::KillWorkerThatOwesAnOutcome) {
            self.replace_worker(victim).await;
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
                // Azurite can stall on a busy machine, and one duplicate fewer does no harm.
                _ = self.rig.services.queues.default.work.send(text).await;
            }
        }
    }
}
