//! Jobs pour in while faults drawn from a seed strike real processes; then the outcome is checked from outside.
//!
//! The seed fixes the jobs and the order of the faults, though not the timing. `docs/guarantees.md` has the settings.

mod check;
mod faults;
mod fleet;
mod load;
mod report;
mod warnings;
mod webhook;

use std::time::{Duration, Instant};

use fastrand::Rng;
use reportq_shared::queue::QueuePair;
use reportq_testkit::Stack;

use self::{
    check::check,
    faults::Fault,
    fleet::{Fleet, configuration},
    load::{Ledger, Order},
};
use crate::rig::Rig;

reportq_testkit::on_every_stack!(no_job_is_lost_stuck_or_finished_twice);

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

async fn no_job_is_lost_stuck_or_finished_twice(stack: Stack) {
    let (seed, jobs, faults) = (setting("FAULTS_SEED", 1), setting("FAULTS_JOBS", 480), setting("FAULTS_COUNT", 20));
    println!("FAULTS_SEED={seed} FAULTS_JOBS={jobs} FAULTS_COUNT={faults} on {stack:?}");
    let Some(mut rig) = Rig::new(stack).await else { return };
    let queues = [rig.services.queues.default.clone(), rig.queue("side", "reports-side").await];
    rig.configure(&configuration(false)).set("REPORTQ_STOP_GRACE", "200ms").set("REPORTQ_CONCURRENCY", 32);
    rig.set("REPORTQ_MAX_ATTEMPTS", 7).set("REPORTQ_RETRY_DELAY", "10ms");
    let (link, began) = (rig.link_to_database(), Instant::now());

    // The sweep would hide a message that ReportQ itself lost, so for most of the run it is given no evidence:
    // a parked message keeps each queue from being empty, and the webs believe that a lease lasts a week.
    let mut parked = Vec::new();
    for QueuePair { work, .. } in &queues {
        let sent = work.send("parked".into()).await.unwrap().receipt;
        parked.push(work.hide(&sent, Duration::from_secs(24 * 3600)).await.unwrap());
    }
    let mut fleet = Fleet::start(&rig, link, "7d").await;
    let ledger = Ledger::new(&rig, fleet.ports).await;
    let mut run = Run { rng: Rng::with_seed(seed as u64), ledger, jobs, faults, began };
    let mut plain = run.deal(faults * 3 / 4);
    let limited = plain.split_off(faults / 2);
    run.suffer(&mut fleet, plain).await;
    std::fs::write(&rig.env["REPORTQ_CONFIG"], configuration(true)).unwrap();
    fleet.replace_all().await;
    run.suffer(&mut fleet, limited).await;
    check(&rig, &run.ledger, &queues, 1).await;

    for (queue, parked) in queues.iter().zip(&parked) {
        queue.work.delete(parked).await.unwrap();
    }
    std::fs::write(&rig.env["REPORTQ_CONFIG"], configuration(false)).unwrap();
    fleet.webs_lease = fleet::LEASE;
    fleet.replace_all().await;
    let mut with_clears = run.deal(run.faults);
    with_clears.iter_mut().rev().step_by(3).for_each(|fault| *fault = Fault::ClearQueue);
    run.suffer(&mut fleet, with_clears).await;
    let summary = check(&rig, &run.ledger, &queues, 0).await;
    fleet.assert_well();
    println!("passed in {:.0?}: {summary}", run.began.elapsed());
}

struct Run {
    rng: Rng,
    ledger: Ledger,
    /// Still to come, as are the `faults`.
    jobs: usize,
    faults: usize,
    began: Instant,
}

impl Run {
    /// From shuffled decks, so that a short run meets every fault.
    fn deal(&mut self, count: usize) -> Vec<Fault> {
        let decks = std::iter::repeat_with(|| {
            let mut deck = Fault::DECK;
            self.rng.shuffle(&mut deck);
            deck
        });
        decks.flatten().take(count).collect()
    }

    /// Each fault strikes while its share of the jobs is being submitted.
    async fn suffer(&mut self, fleet: &mut Fleet<'_>, faults: Vec<Fault>) {
        for fault in faults {
            let orders: Vec<Order> = (0..self.jobs / self.faults).map(|_| Order::draw(&mut self.rng)).collect();
            (self.jobs, self.faults) = (self.jobs - orders.len(), self.faults - 1);
            println!("{:>6.1} s  {fault:?}", self.began.elapsed().as_secs_f64());
            let (rig, ledger) = (fleet.rig, &self.ledger);
            let (struck, begin) = tokio::sync::oneshot::channel();
            let load = async {
                _ = begin.await;
                ledger.submit_all(rig, orders).await;
            };
            tokio::join!(load, fleet.suffer(fault, ledger, self.rng.fork(), struck));
        }
    }
}
