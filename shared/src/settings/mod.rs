//! Every setting is a flag and an environment variable. All processes take all of them, and use the ones they need.

mod storage;
mod web;
mod worker;

use std::{net::SocketAddr, time::Duration};

pub(crate) use storage::write_once;
pub use storage::{Identity, Storage};
pub use web::{Oidc, Retention, Web};
pub use worker::Worker;

#[derive(Clone, Debug, clap::Parser)]
#[command(version, mut_args = name_the_variable)]
pub struct Settings {
    #[command(flatten, next_help_heading = "Storage")]
    pub storage: Storage,
    #[command(flatten, next_help_heading = "Web")]
    pub web: Web,
    #[command(flatten, next_help_heading = "Retention")]
    pub retention: Retention,
    #[command(flatten, next_help_heading = "Worker")]
    pub worker: Worker,
    #[command(flatten, next_help_heading = "Watching")]
    pub watching: Watching,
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

/// So that the refusal of a bad value names the setting in both its forms.
fn name_the_variable(flag: clap::Arg) -> clap::Arg {
    match flag.get_env().map(|variable| variable.display().to_string()) {
        Some(variable) => flag.value_name(variable),
        None => flag,
    }
}

/// A duration from 1 ms to 100 years.
fn duration(text: &str) -> Result<Duration, String> {
    let sane = Duration::from_millis(1)..=Duration::from_secs(100 * 366 * 24 * 3600);
    let span = humantime::parse_duration(text).ok().filter(|span| sane.contains(span));
    span.ok_or_else(|| "expected a duration such as 500ms, 15s or 7d".into())
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let address = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut found| found.next());
    address.ok_or_else(|| "expected an address and a port, such as 127.0.0.1:8080".into())
}

fn log_filter(text: &str) -> Result<String, String> {
    text.parse::<tracing_subscriber::filter::Targets>().map(|_| text.to_owned()).map_err(|error| error.to_string())
}
