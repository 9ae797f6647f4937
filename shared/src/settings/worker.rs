//! The worker's settings.

use std::time::Duration;

use clap::value_parser;

use super::duration;

#[derive(Clone, Debug, clap::Args)]
pub struct Worker {
    /// Jobs in flight per worker [default: the number of cores, at least 2]
    #[arg(long, env = "REPORTQ_CONCURRENCY", value_parser = value_parser!(u32).range(1..=65_536))]
    concurrency: Option<u32>,
    /// Tries before poison, the first included
    #[arg(long, env = "REPORTQ_MAX_ATTEMPTS", default_value = "5", value_parser = value_parser!(u32).range(1..))]
    pub max_attempts: u32,
    /// How long a silent worker keeps a job
    #[arg(long, env = "REPORTQ_LEASE", default_value = "15s", value_parser = lease)]
    pub lease: Duration,
    /// The first back-off; it doubles, up to an hour
    #[arg(long, env = "REPORTQ_RETRY_DELAY", default_value = "2s", value_parser = duration)]
    pub retry_delay: Duration,
    /// The limit for one attempt
    #[arg(long, env = "REPORTQ_JOB_TIMEOUT", default_value = "30m", value_parser = duration)]
    pub job_timeout: Duration,
    /// How long a stopping worker lets its jobs finish before it gives them back
    #[arg(long, env = "REPORTQ_STOP_GRACE", default_value = "20s", value_parser = duration)]
    pub stop_grace: Duration,
    /// For a queue that an existing app fills: a message that is not ours becomes this kind's params
    #[arg(long, env = "REPORTQ_DEFAULT_KIND")]
    pub default_kind: Option<String>,
}

impl Worker {
    pub fn slots(&self) -> u32 {
        self.concurrency
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2) as u32))
    }
}

fn lease(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(500)..=Duration::from_secs(7 * 24 * 3600);
    Some(duration(text)?).filter(|lease| allowed.contains(lease)).ok_or_else(|| "a lease is from 500ms to 7d".into())
}
