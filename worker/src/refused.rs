//! What becomes of a message that could not claim its job. A job that runs without trouble never comes here.

use std::{pin::pin, sync::Arc, time::Duration};

use reportq_shared::store::{Delivery, Refusal, Result, Standing};
use tokio::time::sleep;

use crate::{Worker, decide, handle::Verdict, message::InHand, slots::Slot};

/// How soon to look again at a job that waits for an operator or for another worker.
const SHORTLY: Duration = Duration::from_secs(1);

impl Worker {
    /// `None` when something has changed, and the claim is worth another try.
    pub(crate) async fn after_refusal(
        &self,
        delivery: &mut Delivery,
        message: &mut InHand<'_>,
        slot: &mut Slot,
    ) -> Result<Option<Verdict>> {
        let store = &self.services.store;
        if self.claimant.adopt(delivery).await? {
            return Ok(None);
        }
        Ok(match store.refusal(delivery).await? {
            Refusal::NotNeeded => Some(Verdict::Delete),
            Refusal::NotYet(wait) => Some(Verdict::Hide(wait)),
            Refusal::Claimable(ticket) => {
                delivery.ticket = ticket;
                None
            }
            // On Azure the backlog goes back to the outbox, or the scaler would keep workers for it.
            Refusal::Paused(job) if message.is_on_azure() => {
                store.return_to_outbox(&job.id).await?.then_some(Verdict::Delete)
            }
            Refusal::Paused(_) => Some(Verdict::Hide(SHORTLY)),
            Refusal::LeaseLapsed(job) => self.record_lost(&job, delivery).await?,
            Refusal::CrashesWorkers(job) => self.claim_alone(&job, delivery, message, slot).await?,
            Refusal::MovedBack(job) => {
                store.replay_moved_back(&job, delivery).await?;
                None
            }
            Refusal::NotAdmitted(job) => {
                store.send_to_line(&job).await?;
                None
            }
        })
    }

    async fn record_lost(&self, job: &Standing, delivery: &Delivery) -> Result<Option<Verdict>> {
        // After a sleep or an outage every lease has lapsed, and its worker may be about to renew it.
        if self.vitals.was_out_of_touch(job.now, self.lease) {
            return Ok(Some(Verdict::Hide(self.lease / 2)));
        }
        let ending = Arc::new(decide::after_crash(job, &delivery.text, &self.terms(&job.kind)));
        if self.claimant.record_lost(ending.clone()).await? {
            let _span =
                tracing::info_span!("attempt", job.id = job.id, job.kind = job.kind, attempt = job.attempt).entered();
            self.note_ended(&ending, delivery);
        }
        Ok(None)
    }

    /// Reserves the job, so that only this worker waits for its other jobs to end. A cancel ends the wait.
    async fn claim_alone(
        &self,
        job: &Standing,
        delivery: &Delivery,
        message: &mut InHand<'_>,
        slot: &mut Slot,
    ) -> Result<Option<Verdict>> {
        if !self.claimant.reserve(&job.id, false).await? {
            return Ok(None);
        }
        let keep_reservation = async {
            while self.claimant.reserve(&job.id, true).await? {
                sleep(SHORTLY.min(self.lease / 3)).await;
            }
            Ok(None)
        };
        let wait = async {
            tokio::select! {
                () = slot.wait_until_alone(&self.company) => self.claimant.claim_alone(&delivery.ticket).await,
                () = self.stop.cancelled() => Ok(None),
                lost = keep_reservation => lost,
            }
        };
        let claim = message.hidden_during(pin!(wait)).await?;
        Ok(Some(claim.map_or(Verdict::Hide(Duration::ZERO), Verdict::Run)))
    }

    /// A job that web accepted has a kind that some release knows, so it waits for such a worker at no charge.
    ///
    /// Its message comes back less and less often, or many of them would crowd out the jobs that can run.
    pub(crate) async fn await_newer_worker(&self, delivery: &Delivery) -> Result<Option<Duration>> {
        let (ticket, wait) = (&delivery.ticket, Duration::from_secs(delivery.dequeues.clamp(2, 60) as u64));
        let why = format!("It waits for a worker that has the kind \"{}\".", ticket.kind);
        Ok(self.services.store.await_newer_worker(&ticket.id, &why, wait).await?.then_some(wait))
    }
}
