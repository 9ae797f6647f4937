//! Two webs on one deployment, which take submits in turn.

use std::cell::Cell;

use reportq_testkit::{Process, TOKEN, accepted, free_port};
use serde_json::{Value, json};

use crate::{kinds::AS_A_WEB, rig::Rig};

pub struct Webs {
    /// The first listens on the rig's port, and has had the first chance to lead.
    pub processes: [Process; 2],
    ports: [u16; 2],
    turn: Cell<usize>,
    http: reqwest::Client,
}

impl Rig {
    /// They have the tests' own kinds as well.
    pub async fn two_webs(&self) -> Webs {
        let ports = [self.port, free_port()];
        let start = async |port: u16| {
            let mut command = self.program(std::env::current_exe().unwrap());
            let mut web = Process::start(command.args(AS_A_WEB).env("REPORTQ_LISTEN", format!("127.0.0.1:{port}")));
            web.listening_on(port).await;
            web
        };
        let processes = [start(ports[0]).await, start(ports[1]).await];
        Webs { processes, ports, turn: Cell::default(), http: self.http.clone() }
    }
}

impl Webs {
    /// Returns the job's id.
    pub async fn submit(&self, job: Value) -> String {
        let port = self.ports[self.turn.replace(1 - self.turn.get())];
        accepted(self.http.post(format!("http://127.0.0.1:{port}/api/jobs")).bearer_auth(TOKEN).json(&job)).await
    }

    pub async fn probe(&self, params: Value) -> String {
        self.submit(json!({ "kind": "probe", "params": params })).await
    }

    pub fn kill(&mut self) {
        self.processes.iter_mut().for_each(Process::kill);
    }
}
