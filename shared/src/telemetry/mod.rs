//! Logs, traces and metrics, and the start and end of a process that has them.

mod prometheus;
mod traces;

use std::{io::IsTerminal, process::ExitCode};

use anyhow::Result;
use tokio_util::sync::CancellationToken;
pub use traces::{continue_trace, traceparent};
use tracing::{Level, Metadata};
use tracing_subscriber::{
    Layer,
    filter::{FilterFn, LevelFilter, Targets},
    fmt,
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use crate::{Services, Settings, settings::LogFormat, shutdown};

/// The `main` of web and of worker: sets up telemetry, opens the services, and runs `process` until it returns.
pub fn main<F>(
    name: &'static str,
    settings: Settings,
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
    let run = || -> Result<()> {
        let tracer = traces::provider(name)?;
        let logs = fmt::layer().with_writer(std::io::stderr);
        let logs = match settings.watching.log_format {
            LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).with_target(false).boxed(),
            LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).boxed(),
        };
        let logs = logs.with_filter(log_filter(&settings.watching.log)?);
        tracing_subscriber::registry().with(logs).with(tracer.as_ref().map(traces::layer)).init();

        let runtime = tokio::runtime::Runtime::new()?;
        let ended = runtime.block_on(async {
            let stop = shutdown::on_request()?;
            let metrics = prometheus::listen(settings.watching.metrics_listen).await?;
            let services = Services::open(&settings).await?;
            if let Some(metrics) = metrics {
                tokio::spawn(metrics.serve(services.store.clone()));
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
            eprintln!("{name}: {}", crate::azure::redact(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

/// Libraries that log whole URLs, SAS signatures and all, stay silent whatever is wanted. Our spans stay on, so that
/// a warning keeps its job's id.
fn log_filter(wanted: &str) -> Result<FilterFn<impl Fn(&Metadata) -> bool + use<>>> {
    const SILENT: [&str; 7] = ["azure", "typespec", "object_store", "reqwest", "hyper", "h2", "sqlx"];
    let wanted: Targets = wanted.parse()?;
    let finest = wanted.iter().map(|(_, level)| level).chain(wanted.default_level()).fold(LevelFilter::INFO, Ord::max);
    let shown = move |line: &Metadata| {
        let (target, level) = (line.target(), line.level());
        let our_span = line.is_span() && target.starts_with("reportq") && *level <= Level::INFO;
        our_span || (wanted.would_enable(target, level) && !SILENT.iter().any(|name| target.starts_with(name)))
    };
    Ok(FilterFn::new(shown).with_max_level_hint(finest))
}
