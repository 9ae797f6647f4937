//! The processes of a run: two webs and three workers.

use std::{path::PathBuf, time::Duration};

use reportq_shared::Time;
use reportq_testkit::{Clock, Link, Process, free_port, tools, until};

use super::warnings;
use crate::rig::Rig;

pub const LEASE: &str = "1s";
pub const REPORTS_AT_ONCE: i32 = 2;

/// Reports have a queue of their own and a limit, and a schedule ticks each second.
pub fn configuration(probes_are_limited: bool) -> String {
    let probes = if probes_are_limited { "at_once = 64\nper_second = 2000" } else { "" };
    format!(
        "[queues.side]\nslots = 4\n[kinds.report]\nqueue = 'side'\nat_once = {REPORTS_AT_ONCE}\n\
         [kinds.probe]\n{probes}\n[schedules.pulse]\nkind = 'probe'\ncron = '* * * * * *'"
    )
}

pub struct Fleet<'a> {
    pub rig: &'a Rig,
    link: Option<Link>,
    clock: Option<Clock>,
    /// How far `clock` is ahead, in seconds.
    pub skew: i64,
    pub ports: [u16; 2],
    /// What the webs that are started from now on believe a lease to last.
    pub webs_lease: &'static str,
    pub webs: Vec<Process>,
    pub workers: Vec<Process>,
    pub messages_were_cleared: bool,
}

impl<'a> Fleet<'a> {
    pub async fn start(rig: &'a Rig, link: Option<Link>, webs_lease: &'static str) -> Self {
        let clock = cfg!(target_os = "linux").then(Clock::new).flatten();
        let (ports, webs, workers) = ([rig.port, free_port()], Vec::new(), Vec::new());
        let mut fleet =
            Self { rig, link, clock, skew: 0, ports, webs_lease, webs, workers, messages_were_cleared: false };
        let (a, b, c, d, e) =
            tokio::join!(fleet.web(0), fleet.web(1), fleet.worker(0), fleet.worker(1), fleet.worker(2));
        (fleet.webs, fleet.workers) = (vec![a, b], vec![c, d, e]);
        fleet
    }

    /// A web that starts owes no earlier tick but the latest, so it starts once the other has caught up.
    pub async fn replace_web(&mut self, number: usize) {
        self.webs[number].kill();
        warnings::check(&self.webs[number], self.messages_were_cleared);
        let now = || Time(Time::now().0 + if self.rig.postgres.is_none() { self.skew * 1000 } else { 0 });
        let has_caught_up = async || now().since(last_tick(self.rig).await) < Duration::from_millis(1100);
        until("the schedule to catch up", async || has_caught_up().await.then_some(())).await;
        self.webs[number] = self.web(number).await;
    }

    pub async fn replace_worker(&mut self, number: usize) {
        self.workers[number].kill();
        warnings::check(&self.workers[number], self.messages_were_cleared);
        self.workers[number] = self.worker(number).await;
    }

    /// One at a time, as a deployment of new settings does.
    pub async fn replace_all(&mut self) {
        for number in 0..self.webs.len() {
            self.replace_web(number).await;
        }
        for number in 0..self.workers.len() {
            self.replace_worker(number).await;
        }
    }

    pub fn link(&self) -> &Link {
        self.link.as_ref().expect("this stack has PostgreSQL")
    }

    pub fn set_skew(&mut self, seconds: i64) {
        if let Some(clock) = &self.clock {
            clock.set_off_by(seconds);
            self.skew = seconds;
        }
    }

    /// No process has ended by itself, or logged what no fault explains.
    pub fn assert_well(&mut self) {
        for process in self.workers.iter_mut().chain(&mut self.webs) {
            assert_eq!(process.status(), None, "process {} ended by itself", process.id());
            warnings::check(process, self.messages_were_cleared);
        }
        let log = self.rig.postgres.as_ref().map(|postgres| postgres.log()).unwrap_or_default();
        assert!(!log.contains("ERROR:"), "PostgreSQL met a deadlock, or refused a statement: {log}");
    }

    /// Processes that share SQLite share a clock. With PostgreSQL, one web and one worker have a clock of their own.
    fn spawn(&self, role: &str, number: usize, settings: &[(&str, &str)]) -> Process {
        let program = std::env::var_os("FAULTS_BINARY").map_or(tools::binaries().join("reportq"), PathBuf::from);
        let clock = self.clock.as_ref().filter(|_| self.rig.postgres.is_none() || number == 1);
        let mut command = self.rig.program(program);
        Process::start(command.arg(role).envs(settings.iter().copied()).envs(clock.into_iter().flat_map(Clock::env)))
    }

    async fn web(&self, number: usize) -> Process {
        let address = format!("127.0.0.1:{}", self.ports[number]);
        let mut web = self.spawn("web", number, &[("REPORTQ_LEASE", self.webs_lease), ("REPORTQ_LISTEN", &address)]);
        web.listening_on(self.ports[number]).await;
        web
    }

    async fn worker(&self, number: usize) -> Process {
        let worker = self.spawn("worker", number, &[("REPORTQ_LEASE", LEASE)]);
        worker.logs("worker started").await;
        worker
    }
}

/// Of the schedule, once it has had one.
pub async fn last_tick(rig: &Rig) -> Time {
    let state = async || rig.services.store.schedule_states().await.ok()?.pop().filter(|it| it.last_job.is_some());
    until("a tick", state).await.last_tick
}
