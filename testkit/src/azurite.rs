//! Microsoft's storage emulator, with its version check on and its telemetry off.

use std::process::Command;

use crate::{Process, free_port, tools};

/// The emulator's published key.
pub const AZURITE_KEY: &str =
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

pub struct Azurite {
    pub blob_port: u16,
    pub queue_port: u16,
    pub process: Process,
    _home: tempfile::TempDir,
}

impl Azurite {
    pub async fn start() -> Option<Self> {
        Self::start_with(free_port(), free_port(), &[]).await
    }

    pub async fn start_with(blob_port: u16, queue_port: u16, flags: &[&str]) -> Option<Self> {
        let home = tempfile::tempdir().unwrap();
        let mut command = Command::new(tools::program(&["node"])?);
        command.arg(tools::npm("azurite@3.35.0")?.join("azurite/dist/src/azurite.js")).current_dir(&home);
        command.args(["--inMemoryPersistence", "--disableTelemetry", "--silent"]).args(flags);
        for (service, port) in [("blob", blob_port), ("queue", queue_port), ("table", free_port())] {
            command.args([&format!("--{service}Host"), "127.0.0.1", &format!("--{service}Port"), &port.to_string()]);
        }
        let mut process = Process::start(&mut command);
        process.listening_on(blob_port).await;
        process.listening_on(queue_port).await;
        Some(Self { blob_port, queue_port, process, _home: home })
    }

    pub fn connection_string(&self) -> String {
        Self::connection_string_for(self.blob_port, self.queue_port)
    }

    /// For ports where a proxy stands before the emulator.
    pub fn connection_string_for(blob_port: u16, queue_port: u16) -> String {
        format!(
            "AccountName=devstoreaccount1;AccountKey={AZURITE_KEY};\
             BlobEndpoint=http://127.0.0.1:{blob_port}/devstoreaccount1;\
             QueueEndpoint=http://127.0.0.1:{queue_port}/devstoreaccount1"
        )
    }
}
