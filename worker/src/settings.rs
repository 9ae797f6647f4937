//! The worker's settings.

use std::time::Duration;

use clap::value_parser;
use reportq_shared::runtime::settings::duration;

#[derive(Clone, Debug, clap::Parser)]
#[group(skip)]
#[command(next_help_heading = "Worker")]
pub struct Settings {
    /// Jobs in flight per worker [default: the number of cores, at least 2]
    #[arg(long, env = "REPORTQ_CONCURRENCY", value_parser = value_parser!(u32).range(1..=65_536))]
    concurrency: Option<u32>,
    /// Tries before poison, the first included
    #[arg(long, env = "REPORTQ_MAX_ATTEMPTS", default_value = "5", value_parser = value_parser!(u32).range(1..))]
    pub max_attempts: u32,
    /// The first back-off; it doubles, up to an hour
    #[arg(long, env = "REPORTQ_RETRY_DELAY", default_value = "2s", value_parser = duration)]
    pub retry_delay: Duration,
    /// The limit for one attempt
    #[arg(long, env = "REPORTQ_JOB_TIMEOUT", default_value = "30m", value_parser = duration)]
    pub job_timeout: Duration,
}

impl Settings {
    pub fn slots(&self) -> u32 {
        self.concurrency
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2) as u32))
    }
}
