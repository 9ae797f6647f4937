//! Sends the messages that the outbox owes.

use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::time::{sleep, timeout};

use crate::{Services, store::Owed};

/// How soon it notices a delayed job falling due, or a row that another process left.
const POLL: Duration = Duration::from_millis(100);

/// One relay at a time sends, so that two webs do not send everything twice. Another takes over after this long.
const TERM: Duration = Duration::from_secs(3);

/// Runs for ever. A `holder` that restarts under the same name carries on at once.
pub async fn run(services: Services, holder: String) {
    let mut relay = Relay { services, holder, leads_until: Instant::now() };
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
    /// When its lead ends, unless it is renewed.
    leads_until: Instant,
}

impl Relay {
    /// Returns how many messages it sent.
    async fn round(&mut self) -> anyhow::Result<usize> {
        let owed = self.owed().await?;
        let Services { store, queue, .. } = &self.services;
        // Send first, record second: dying between them sends a message twice, which the claim turns away.
        let results = join_all(owed.iter().map(|job| queue.send(job.text()))).await;
        let sent: Vec<_> = owed.iter().zip(&results).filter(|(_, result)| result.is_ok()).map(|(job, _)| job).collect();
        if !sent.is_empty() {
            store.mark_sent(&sent).await?;
        }
        results.into_iter().try_for_each(|result| result.map(drop))?;
        Ok(sent.len())
    }

    /// What this relay should send now: nothing, unless it leads.
    async fn owed(&mut self) -> anyhow::Result<Vec<Owed>> {
        let Services { store, queue, .. } = &self.services;
        // After an election it reads again, since the previous leader may have sent what it read before.
        loop {
            let owed = store.owed(queue.backend().batch).await?;
            let now = Instant::now();
            if owed.is_empty() || now + TERM / 2 < self.leads_until {
                return Ok(owed);
            }
            if !store.lead("relay", &self.holder, TERM).await? {
                return Ok(Vec::new());
            }
            self.leads_until = now + TERM;
        }
    }
}
