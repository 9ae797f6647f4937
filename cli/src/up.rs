//! `reportq up`: web and one worker, as two processes of this same program.

use std::{
    process::{ExitCode, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use reportq_shared::runtime::shutdown;
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::Settings;

#[tokio::main(flavor = "current_thread")]
pub async fn run(settings: &Settings) -> Result<ExitCode> {
    let stop = shutdown::on_request()?;
    // When either ends for good, so does the other.
    let web = async {
        let _ends_both = stop.drop_guard_ref();
        supervise(&mut command("web", &[])?, &stop).await
    };
    let worker = async {
        let _ends_both = stop.drop_guard_ref();
        keep_a_worker(settings, &stop).await
    };
    let (web, worker) = tokio::join!(web, worker);
    Ok(if web?.success() && worker?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn keep_a_worker(settings: &Settings, stop: &CancellationToken) -> Result<ExitStatus> {
    // Two processes cannot share the metrics address, so the worker takes the next port.
    let metrics = settings.shared.watching.metrics_listen.map(|mut address| {
        address.set_port(address.port().wrapping_add(1));
        format!("--metrics-listen={address}")
    });
    let mut worker = command("worker", metrics.as_slice())?;
    let began = Instant::now();
    loop {
        let status = supervise(&mut worker, stop).await?;
        // Status 1 is a refusal to start. At the outset that is a bad setting, which a restart would not mend.
        if stop.is_cancelled() || (status.code() == Some(1) && began.elapsed() < Duration::from_secs(10)) {
            return Ok(status);
        }
        eprintln!("reportq: the worker ended ({status}); starting another");
        if stop.run_until_cancelled(tokio::time::sleep(Duration::from_millis(500))).await.is_none() {
            return Ok(ExitStatus::default());
        }
    }
}

/// This program in one `role`, with the flags that `up` was given.
fn command(role: &str, more: &[String]) -> Result<Command> {
    let flags = std::env::args_os().skip(1).skip_while(|word| word == "up");
    let mut command = Command::new(std::env::current_exe().context("cannot find this program's own file")?);
    command.arg(role).args(flags).args(more).env(shutdown::SUPERVISED, "1").stdin(Stdio::piped());
    Ok(command)
}

/// Closing a child's standard input asks it to stop. That works on every system, and also if this process is killed.
async fn supervise(command: &mut Command, stop: &CancellationToken) -> Result<ExitStatus> {
    let mut child = command.spawn().context("cannot start a process")?;
    let input = child.stdin.take();
    stop.run_until_cancelled(child.wait()).await;
    drop(input);
    Ok(child.wait().await?)
}
