//! The gauges, which each scrape reads afresh from the database and the queues.

use std::{collections::BTreeMap, time::Duration};

use futures::future::join_all;
use metrics::{describe_gauge, gauge};
use metrics_exporter_prometheus::PrometheusBuilder;

use super::prometheus::{expected_labels, kind_label};
use crate::{
    Services,
    config::Config,
    job::State,
    queue::{Queue, QueuePair},
    store::{Count, Stats},
};

/// Well within a scrape's usual limit of 10 s, so that an outage reads as one and not as a dead process.
const PATIENCE: Duration = Duration::from_secs(3);

/// In Prometheus's text format.
pub(super) async fn read(services: &Services) -> String {
    let Services { store, config, .. } = services;
    let from_database = async { tokio::try_join!(store.stats(), store.counts(), services.queues_in_use()) };
    let from_database = in_time(from_database).await;
    let queues = match &from_database {
        Some((_, _, in_use)) => in_use.clone(),
        None => services.queues.iter().filter(|queue| !config.queues[&queue.name].on_demand).collect(),
    };
    let depths =
        join_all(queues.iter().map(|queue| join_all([&queue.work, &queue.poison].map(|it| depth(&**it))))).await;

    // A recorder for this scrape alone, so that no figure outlives what it measured.
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        describe();
        gauge!("reportq_database_up").set(u8::from(from_database.is_some()));
        if let Some((stats, counts, _)) = &from_database {
            set_stats(stats);
            set_counts(counts, config);
        }
        for (queue, depths) in queues.into_iter().zip(depths) {
            set_depths(queue, depths[0], depths[1]);
        }
    });
    recorder.handle().render()
}

async fn depth(queue: &dyn Queue) -> Option<u64> {
    in_time(queue.depth()).await
}

async fn in_time<T, E>(answer: impl Future<Output = Result<T, E>>) -> Option<T> {
    tokio::time::timeout(PATIENCE, answer).await.ok()?.ok()
}

fn describe() {
    describe_gauge!("reportq_database_up", "0 when the database does not answer");
    describe_gauge!("reportq_jobs", "Stored jobs, by state");
    describe_gauge!("reportq_jobs_by_kind", "Stored jobs, by kind, queue and state");
    describe_gauge!("reportq_oldest_due_seconds", "How long the oldest job that could run now has waited");
    describe_gauge!("reportq_workers", "Workers that are alive");
    describe_gauge!("reportq_paused", "1 while the queue is paused");
    describe_gauge!("reportq_queue_up", "0 when the queue's depth cannot be read");
    describe_gauge!("reportq_queue_depth", "Messages in the queue, the hidden ones included");
    describe_gauge!("reportq_poison_depth", "Messages in the queue's poison queue");
}

fn set_stats(stats: &Stats) {
    gauge!("reportq_workers").set(stats.workers as f64);
    for &state in State::ALL {
        gauge!("reportq_jobs", "state" => state.as_str()).set(stats.jobs.of(state) as f64);
    }
    for queue in &stats.queues {
        let label = [("queue", queue.name.clone())];
        gauge!("reportq_oldest_due_seconds", &label).set(queue.oldest_due_seconds.unwrap_or(0.0));
        gauge!("reportq_paused", &label).set(u8::from(queue.paused));
    }
}

fn set_counts(counts: &[Count], config: &Config) {
    // Zeros too, since Prometheus sees no rise in a series that has only just appeared.
    let mut jobs = BTreeMap::new();
    for (kind, queue) in expected_labels(config) {
        jobs.extend(State::ALL.iter().map(|state| ((kind, queue, state.as_str()), 0)));
    }
    for count in counts {
        *jobs.entry((kind_label(config, &count.kind), &count.queue, count.state.as_str())).or_default() += count.jobs;
    }
    for ((kind, queue, state), jobs) in jobs {
        gauge!("reportq_jobs_by_kind", "kind" => kind.to_owned(), "queue" => queue.to_owned(), "state" => state)
            .set(jobs as f64);
    }
}

fn set_depths(queue: &QueuePair, work: Option<u64>, poison: Option<u64>) {
    let label = [("queue", queue.name.clone())];
    gauge!("reportq_queue_up", &label).set(u8::from(work.is_some()));
    if let Some(depth) = work {
        gauge!("reportq_queue_depth", &label).set(depth as f64);
    }
    if let Some(depth) = poison {
        gauge!("reportq_poison_depth", &label).set(depth as f64);
    }
}
