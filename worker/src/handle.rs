//! One message, from claim to delete.
//!
//! The row is the truth and the message only a wake-up: it is deleted only once its row is finished, or is owed another.

use std::{pin::pin, sync::Arc, time::Duration};

use reportq_shared::{
    queue::Received,
    runtime::telemetry,
    store::{self, Claim, DbError, Delivery, Ending, Next},
};
use tokio::time::sleep;
use tracing::Instrument;

use crate::{Worker, decide, message::InHand, receive::Consumer, slots::Slot};

/// How soon to try again when the database is down.
const SHORTLY: Duration = Duration::from_secs(1);

/// What a message turns out to be worth.
pub enum Verdict {
    Run(Claim),
    Hide(Duration),
    Delete,
}

impl Worker {
    pub(crate) async fn handle(self: Arc<Self>, consumer: Arc<Consumer>, received: Received, mut slot: Slot) {
        let mut delivery = self.services.store.delivery(&consumer.queue.name, &received);
        let mut message = InHand::new(&*consumer.queue.work, received.receipt, self.lease);
        match self.claim(&mut delivery, &mut message, &mut slot).await {
            Ok(Verdict::Run(claim)) => {
                // A job's first message cannot have been sent before the job was due.
                if claim.attempt == 1 && claim.text.is_none() {
                    consumer.passed(claim.due_at);
                }
                let kind = &delivery.ticket.kind;
                let span = tracing::info_span!("attempt", job.id = claim.id, job.kind = kind, attempt = claim.attempt);
                telemetry::continue_trace(&span, delivery.message.as_ref().and_then(|it| it.traceparent.as_deref()));
                self.work(claim, delivery, message, slot).instrument(span).await;
            }
            Ok(Verdict::Hide(wait)) => message.hide(wait).await,
            Ok(Verdict::Delete) => message.delete().await,
            Err(error) => {
                tracing::warn!(job.id = delivery.ticket.id, "cannot claim: {error}");
                self.vitals.note_outage();
                message.hide(SHORTLY).await;
            }
        }
    }

    async fn claim(
        &self,
        delivery: &mut Delivery,
        message: &mut InHand<'_>,
        slot: &mut Slot,
    ) -> store::Result<Verdict> {
        while !self.stop.is_cancelled() {
            // Rare paths are boxed, here and below, so that each message's task stays small.
            if !self.registry.has(&delivery.ticket.kind)
                && let Some(wait) = Box::pin(self.await_newer_worker(delivery)).await?
            {
                return Ok(Verdict::Hide(wait));
            }
            if let Some(claim) = self.claimant.claim(&delivery.ticket).await? {
                return Ok(Verdict::Run(claim));
            }
            if let Some(verdict) = Box::pin(self.after_refusal(delivery, message, slot)).await? {
                return Ok(verdict);
            }
        }
        Ok(Verdict::Hide(Duration::ZERO))
    }

    async fn work(self: &Arc<Self>, claim: Claim, delivery: Delivery, mut message: InHand<'_>, mut slot: Slot) {
        let (claim, delivery) = (Arc::new(claim), Arc::new(delivery));
        let run = message.hidden_during(pin!(self.attempt(&claim, &delivery))).await;
        slot.vacate();
        let ending = decide::after_run(run, &claim, &delivery.text, &self.terms(&delivery.ticket.kind));

        // Row first: dying between the two causes a redelivery, which the claim turns away.
        let recorded = message.hidden_during(pin!(self.record(ending, &delivery))).await;
        match recorded.as_ref().map(|ending| &ending.next) {
            Some(Next::RetryAfter(delay)) => message.hide(*delay).await,
            Some(_) => message.delete().await,
            // Cancelled, or taken over. The next delivery finds out which.
            None => message.hide(Duration::ZERO).await,
        }
    }

    /// Commits the ending, for as long as that takes. `None` when the job is no longer this attempt's.
    async fn record(&self, ending: Ending, delivery: &Delivery) -> Option<Arc<Ending>> {
        let mut ending = Arc::new(ending);
        loop {
            match self.claimant.finish(ending.clone()).await {
                Ok(true) => {
                    self.note_ended(&ending, delivery);
                    return Some(ending);
                }
                Ok(false) => {
                    tracing::info!("the job was cancelled or taken over, so this attempt's outcome is dropped");
                    return None;
                }
                Err(DbError::Rejected(why)) => {
                    ending = Arc::new(decide::after_rejection(&ending, &why, &delivery.text))
                }
                Err(error) => {
                    tracing::warn!("cannot record the outcome yet: {error}");
                    self.vitals.note_outage();
                }
            }
            sleep(SHORTLY).await;
        }
    }
}
