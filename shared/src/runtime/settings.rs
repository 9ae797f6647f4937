//! The settings that both web and worker use. Each is a flag and an environment variable.

use std::{net::SocketAddr, time::Duration};

pub use super::storage::{Identity, Storage, queue_name, write_once};

#[derive(Clone, Debug, clap::Parser)]
#[group(skip)]
pub struct Settings {
    #[command(flatten, next_help_heading = "Storage")]
    pub storage: Storage,
    #[command(flatten, next_help_heading = "Jobs")]
    pub jobs: Jobs,
    #[command(flatten, next_help_heading = "Retention")]
    pub retention: Retention,
    #[command(flatten, next_help_heading = "Watching")]
    pub watching: Watching,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Jobs {
    /// A TOML file of queues, kinds' policies and schedules, the same for web and workers
    #[arg(long, env = "REPORTQ_CONFIG")]
    pub config: Option<std::path::PathBuf>,
    /// How long a silent worker keeps a job
    #[arg(long, env = "REPORTQ_LEASE", default_value = "15s", value_parser = lease)]
    pub lease: Duration,
    /// How long a stopping worker lets its jobs finish before it gives them back
    #[arg(long, env = "REPORTQ_STOP_GRACE", default_value = "20s", value_parser = duration)]
    pub stop_grace: Duration,
    /// For a queue that an existing app fills: a message that is not ours becomes this kind's params
    #[arg(long, env = "REPORTQ_DEFAULT_KIND")]
    pub default_kind: Option<String>,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Retention {
    /// How long a finished report, or a job of any kind with no `keep` of its own, is kept with its files
    #[arg(long, env = "REPORTQ_KEEP_REPORTS", default_value = "400d", value_parser = duration)]
    pub keep_reports: Duration,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Watching {
    /// An address of its own for Prometheus /metrics and /healthz
    #[arg(long, env = "REPORTQ_METRICS_LISTEN", value_parser = address)]
    pub metrics_listen: Option<SocketAddr>,
    /// Which log lines to print, such as `debug` or `info,reportq_worker=debug`
    #[arg(long, env = "REPORTQ_LOG", default_value = "info", value_parser = log_filter)]
    pub log: String,
    /// How to print log lines
    #[arg(long, env = "REPORTQ_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// A duration from 1 ms to 100 years.
pub fn duration(text: &str) -> Result<Duration, String> {
    let sane = Duration::from_millis(1)..=Duration::from_secs(100 * 366 * 24 * 3600);
    let span = humantime::parse_duration(text).ok().filter(|span| sane.contains(span));
    span.ok_or_else(|| "expected a duration such as 500ms, 15s or 7d".into())
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let address = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut found| found.next());
    address.ok_or_else(|| "expected an address and a port, such as 127.0.0.1:8080".into())
}

fn log_filter(text: &str) -> Result<String, String> {
    text.parse::<tracing_subscriber::filter::Targets>().map(|_| text.to_owned()).map_err(|error| error.to_string())
}

fn lease(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(500)..=Duration::from_secs(7 * 24 * 3600);
    Some(duration(text)?).filter(|lease| allowed.contains(lease)).ok_or_else(|| "a lease is from 500ms to 7d".into())
}
