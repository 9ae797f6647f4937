//! One message, from claim to delete.
//!
//! The row is the truth and the message only a wake-up: it is deleted only once its row is finished.

use std::{pin::pin, sync::Arc, time::Duration};

use reportq_shared::{
    queue::Received,
    runtime::telemetry,
    store::{self, Claim, Delivery, Ending, Next, Refusal},
};
use tokio::{sync::OwnedSemaphorePermit, time::sleep};
use tracing::Instrument;

use crate::{Worker, decide::decide, lease::Held};

/// How soon to try again when the database is down.
const SHORTLY: Duration = Duration::from_secs(1);

/// What a message turns out to be worth.
enum Verdict {
    Run(Claim),
    Hide(Duration),
    Delete,
}

impl Worker {
    pub(crate) async fn handle(self: Arc<Self>, message: Received, slot: OwnedSemaphorePermit) {
        let Received { receipt, text, inserted_at, .. } = message;
        let delivery = Delivery::new(&receipt.message_id, text, inserted_at, self.jobs.default_kind.as_deref());
        let mut delivery = Arc::new(delivery);
        let mut held = Held::new(&self, receipt, slot);
        match self.claim(&mut delivery, &mut held).await {
            Ok(Verdict::Run(claim)) => {
                let span =
                    tracing::info_span!("attempt", job.id = claim.id, job.kind = claim.kind, attempt = claim.attempt);
                telemetry::continue_trace(
                    &span,
                    delivery.message.as_ref().and_then(|message| message.traceparent.as_deref()),
                );
                self.work(claim, &delivery, held).instrument(span).await;
            }
            Ok(Verdict::Hide(wait)) => held.hide(wait).await,
            Ok(Verdict::Delete) => held.delete().await,
            Err(error) => {
                tracing::warn!(job.id = delivery.id, "cannot claim: {error}");
                self.pulse.outage();
                held.hide(SHORTLY).await;
            }
        }
    }

    async fn claim(&self, delivery: &mut Arc<Delivery>, held: &mut Held<'_>) -> store::Result<Verdict> {
        while !self.stop.is_cancelled() {
            if let Some(claim) = self.claimant.claim(delivery.clone()).await? {
                return Ok(Verdict::Run(claim));
            }
            // Rare paths are boxed, here and below, so that each message's task stays small.
            match Box::pin(self.claimant.refusal(delivery, self.settings.max_attempts)).await? {
                Refusal::Stale => return Ok(Verdict::Delete),
                Refusal::Wait(wait) => return Ok(Verdict::Hide(wait)),
                Refusal::Retry(id) => Arc::make_mut(delivery).id = id,
                Refusal::Alone(id) => {
                    Box::pin(held.take_every_slot()).await;
                    let delivery = Arc::make_mut(delivery);
                    (delivery.id, delivery.alone) = (id, true);
                }
            }
        }
        Ok(Verdict::Hide(Duration::ZERO))
    }

    async fn work(self: &Arc<Self>, claim: Claim, delivery: &Delivery, mut held: Held<'_>) {
        let claim = Arc::new(claim);
        let result = self.attempt(&claim, &mut held).await;
        let ending = decide(result, &claim, &delivery.text, &self.settings);
        let retry_after = if let Next::RetryAfter(delay) = ending.next { Some(delay) } else { None };
        // Row first: dying between the two causes a redelivery, which the claim turns away.
        match (self.record(ending, &mut held).await, retry_after) {
            (true, Some(delay)) => held.hide(delay).await,
            (true, None) => held.delete().await,
            // Cancelled, or taken over. The next delivery finds out which.
            (false, _) => held.hide(Duration::ZERO).await,
        }
    }

    /// Commits the ending, for as long as that takes. False when the job is no longer this attempt's.
    async fn record(&self, ending: Ending, held: &mut Held<'_>) -> bool {
        let ending = Arc::new(ending);
        let commit = async {
            loop {
                match self.claimant.finish(ending.clone()).await {
                    Ok(recorded) => return recorded,
                    Err(error) => tracing::warn!("cannot record the outcome yet: {error}"),
                }
                self.pulse.outage();
                sleep(SHORTLY).await;
            }
        };
        let recorded = held.hidden_during(pin!(commit)).await;
        if recorded {
            self.pulse.ended(&ending);
        } else {
            tracing::info!("the job was cancelled or taken over, so this attempt's outcome is dropped");
        }
        recorded
    }
}
