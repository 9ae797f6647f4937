//! Sends the messages that the outbox owes.

use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::time::{sleep, timeout};

use crate::Services;

/// How soon it notices a delayed job falling due, or a row that another process left.
const POLL: Duration = Duration::from_millis(100);

/// One relay at a time sends, so that two webs do not send everything twice. Another takes over after this long.
const TERM: Duration = Duration::from_secs(3);

/// Runs for ever. A `holder` that restarts under the same name carries on at once.
pub async fn run(services: Services, holder: String) {
    let mut relay = Relay { services, holder, elected: None };
    let mut failures = 0;
    loop {
        match relay.round().await {
            Ok(sent) => {
                failures = 0;
                match sent {
                    0 | 1 => _ = timeout(POLL, relay.services.store.newly_owed()).await,
                    // Submits are pouring in. Fewer, fuller rounds leave them more of the database's time.
                    _ if sent < relay.services.queue.backend().batch => sleep(Duration::from_millis(10)).await,
                    _ => {}
                }
            }
            Err(error) => {
                tracing::warn!("messages wait in the outbox: {error}");
                sleep(POLL * (1 << failures.min(5))).await;
                failures += 1;
            }
        }
    }
}

struct Relay {
    services: Services,
    holder: String,
    elected: Option<Instant>,
}

impl Relay {
    async fn round(&mut self) -> anyhow::Result<usize> {
        let Services { store, queue, .. } = &self.services;
        let mut owed = store.owed(queue.backend().batch).await?;
        if owed.is_empty() {
            return Ok(0);
        }
        let led_for = self.elected.map_or(TERM, |since| since.elapsed());
        if led_for > TERM / 3 {
            let asked = Instant::now();
            self.elected = store.lead("relay", &self.holder, TERM).await?.then_some(asked);
            if self.elected.is_none() {
                return Ok(0);
            }
            if led_for >= TERM {
                // The previous relay may have sent these since we read them.
                owed = store.owed(queue.backend().batch).await?;
            }
        }
        // After a freeze, what was read may be long out of date.
        if self.elected.is_none_or(|since| since.elapsed() >= TERM) {
            return Ok(0);
        }
        // Send first, record second: dying between them sends a message twice, which the claim turns away.
        let results = join_all(owed.iter().map(|job| queue.send(job.text()))).await;
        let sent: Vec<_> = owed.iter().zip(&results).filter(|(_, result)| result.is_ok()).map(|(job, _)| job).collect();
        if !sent.is_empty() {
            store.mark_sent(&sent).await?;
        }
        results.into_iter().try_for_each(|result| result.map(drop))?;
        Ok(sent.len())
    }
}
