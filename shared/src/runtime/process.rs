//! The start and the end of a web or worker process.

use std::process::ExitCode;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{
    shutdown,
    telemetry::{self, prometheus},
};
use crate::{Services, Settings, config::Kinds, redact::redact};

/// The `main` of web and of worker: sets up telemetry, opens the services, and runs `process` until it returns.
pub fn main<F>(
    name: &'static str,
    settings: Settings,
    kinds: Kinds,
    process: impl FnOnce(Settings, Services, CancellationToken) -> F,
) -> ExitCode
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    // What we write is private also in a data folder that someone else made.
    // SAFETY: `umask` takes no pointer and cannot fail.
    #[cfg(unix)]
    unsafe {
        libc::umask(0o077)
    };
    return_freed_memory();
    let run = || -> Result<()> {
        let tracer = telemetry::start(name, &settings.watching)?;
        let runtime = tokio::runtime::Runtime::new()?;
        let ended = runtime.block_on(async {
            let stop = shutdown::on_request()?;
            let metrics = prometheus::listen(settings.watching.metrics_listen).await?;
            let services = Services::open(&settings, kinds).await?;
            if let Some(metrics) = metrics {
                tokio::spawn(metrics.serve(services.clone()));
            }
            tokio::spawn(process(settings, services, stop)).await?
        });
        // A job that ignores its stop signal must not keep the process alive.
        runtime.shutdown_background();
        if let Some(Err(error)) = tracer.map(|tracer| tracer.shutdown()) {
            tracing::warn!("the last spans were not exported: {error}");
        }
        ended
    };
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{name}: {}", redact(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

/// Left alone, glibc learns from each large buffer that is freed to keep the next, so a report's peak would be the sum
/// of its stages and not the largest.
pub fn return_freed_memory() {
    // SAFETY: `mallopt` takes no pointer, and ignores a value that it does not accept.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}
