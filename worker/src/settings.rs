//! The worker's settings.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use clap::value_parser;
use reportq_shared::{Services, config::Config, queue::QueuePair, runtime::settings::duration};

use crate::{Worker, decide::Terms, receive::Consumer};

#[derive(Clone, Debug, clap::Parser)]
#[group(skip)]
#[command(next_help_heading = "Worker")]
pub struct Settings {
    /// Jobs in flight per worker, on each queue that has no `slots` of its own [default: the number of cores, at least 2]
    #[arg(long, env = "REPORTQ_CONCURRENCY", value_parser = value_parser!(u32).range(1..=65_536))]
    concurrency: Option<u32>,
    /// The queues that a worker serves, with commas between; the one of REPORTQ_QUEUE is `default` [default: all]
    #[arg(long, env = "REPORTQ_QUEUES", value_delimiter = ',')]
    queues: Vec<String>,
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

    /// The queues that this worker serves. One may be asked for by its own name or by that in the storage account.
    pub fn served_queues(&self, config: &Config) -> Result<Vec<String>> {
        let all: Vec<String> = config.queues.keys().cloned().collect();
        let mut served = Vec::new();
        for wanted in self.queues.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
            let found = config.queues.iter().find(|(name, queue)| wanted == *name || wanted == queue.storage_name);
            let unknown = || format!("REPORTQ_QUEUES names \"{wanted}\", and the queues are: {}", all.join(", "));
            served.push(found.with_context(unknown)?.0.clone());
        }
        Ok(if served.is_empty() { all } else { served })
    }

    pub(crate) fn consumers(&self, services: &Services) -> Result<Vec<Arc<Consumer>>> {
        let served = self.served_queues(&services.config)?;
        let consumer = |queue: &QueuePair| {
            let slots = services.config.queues[&queue.name].slots.unwrap_or(self.slots());
            Arc::new(Consumer::new(queue.clone(), slots))
        };
        Ok(services.queues.iter().filter(|queue| served.contains(&queue.name)).map(consumer).collect())
    }
}

impl Worker {
    pub(crate) fn terms(&self, kind: &str) -> Terms {
        let (policy, settings) = (self.services.config.policy(kind), &self.settings);
        Terms {
            tries: policy.tries.unwrap_or(settings.max_attempts),
            timeout: policy.timeout.unwrap_or(settings.job_timeout),
            retry_delay: settings.retry_delay,
        }
    }
}
