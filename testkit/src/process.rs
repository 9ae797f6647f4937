//! A child process that ends with its test.

use std::{
    process::{Child, Command, ExitStatus, Stdio},
    time::Duration,
};

use crate::until;

pub struct Process {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let output = || std::fs::File::options().append(true).open(log.path()).unwrap();
        let child = command.stdin(Stdio::null()).stdout(output()).stderr(output()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program())), log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard output and standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// Waits until the log holds `words`.
    pub async fn logs(&self, words: &str) {
        until(&format!("the log to say {words:?}"), async || self.log().contains(words).then_some(())).await;
    }

    /// Sends a signal such as `TERM`, `STOP` or `CONT`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id())).status().unwrap();
    }

    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub async fn ended(&mut self) -> ExitStatus {
        until("a process to end", async || self.status()).await
    }

    pub async fn listening_on(&mut self, port: u16) {
        until("a server to listen", async || {
            assert!(self.status().is_none(), "the server ended");
            std::net::TcpStream::connect_timeout(&([127, 0, 0, 1], port).into(), Duration::from_millis(200)).ok()
        })
        .await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!(
                "--- process {} ended its log with:\n{}",
                self.id(),
                lines[lines.len().saturating_sub(30)..].join("\n")
            );
        }
    }
}
