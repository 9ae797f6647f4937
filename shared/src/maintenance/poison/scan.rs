//! Reading the whole poison queue. That hides its messages for a moment, so it is done only when it must be.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use anyhow::Result;
use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::PoisonQueue;
use crate::{
    Time, digest,
    queue::{QueueError, Received, Sent},
    store::{Delivery, Fate, PoisonCopy},
};

/// A removal is given up after this many scans that could not see every message, about 45 minutes in all.
const MOST_SCANS: i64 = 20;

#[derive(Debug, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Synced {
    /// Messages that something else put there, now listed as failed jobs.
    pub imported: usize,
    /// Duplicates, and copies of jobs that are no longer failed.
    pub removed: usize,
    /// Failed jobs whose copy was missing and is being sent again.
    pub restored: usize,
}

/// How much a scan mends. Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Scope {
    /// The copies that are owed a removal, or may have a twin.
    Pending,
    /// Copies that have gone missing, or have come back.
    Restore,
    /// Messages that something else put there.
    Import,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// It is the message of the copy with this `seq`.
    Keep(i64),
    Remove,
    /// It has a failed job now. It may expire, so it gives way to a copy of ours.
    Imported,
    Foreign,
}

impl PoisonQueue<'_> {
    pub(super) async fn scan(&self, scope: Scope) -> Result<Synced> {
        let Self { store, poison, .. } = self;
        let copies = store.all_copies(self.name).await?;
        let depth = poison.depth().await?;
        let messages = self.receive_all(depth).await?;
        let mut verdicts = judge(&copies, &messages);
        if scope >= Scope::Restore {
            for (message, verdict) in messages.iter().zip(&mut verdicts) {
                if let Verdict::Foreign = verdict {
                    *verdict = self.identify(message, scope).await?;
                }
            }
        }
        let judged: Vec<_> = messages.iter().zip(verdicts).collect();
        let mut found = HashSet::new();
        for step in judged.chunks(poison.backend().batch) {
            let kept = join_all(step.iter().map(|(message, verdict)| self.carry_out(message, *verdict))).await;
            let kept: Vec<(i64, Sent)> = kept.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
            store.locate_copies(&kept, true).await?;
            found.extend(kept.iter().map(|(seq, _)| *seq));
        }

        // Where another tool is hiding messages, a copy that was not seen may still be there.
        let saw_all = messages.len() as u64 >= depth;
        let (mut gone, mut missing, mut unsure) = (Vec::new(), Vec::new(), Vec::new());
        for copy in copies.iter().filter(|copy| !found.contains(&copy.seq)) {
            let sure = saw_all || copy.scans >= MOST_SCANS;
            match copy.fate {
                Fate::Keep if copy.message_id.is_none() || (scope == Scope::Pending && copy.pending_at.is_none()) => {}
                _ if !sure => unsure.push(copy.seq),
                Fate::Keep => missing.push(copy.seq),
                Fate::Remove | Fate::Moved => gone.push(copy.seq),
            }
        }
        store.forget_copies(&gone).await?;
        store.owe_copies_again(&missing).await?;
        store.scan_again_later(&unsure).await?;
        let count = |wanted| judged.iter().filter(|(_, verdict)| *verdict == wanted).count();
        Ok(Synced { imported: count(Verdict::Imported), removed: count(Verdict::Remove), restored: missing.len() })
    }

    async fn receive_all(&self, depth: u64) -> Result<Vec<Received>> {
        let poison = self.poison;
        // Long enough that the front does not reappear before the end is reached and everything is put back.
        let hide = Duration::from_secs(10) + Duration::from_millis(10 * depth);
        let (mut messages, mut seen) = (Vec::new(), HashSet::new());
        loop {
            let batch = poison.receive(poison.backend().batch, hide).await?;
            let before = messages.len();
            messages.extend(batch.into_iter().filter(|message| seen.insert(message.receipt.message_id.clone())));
            if messages.len() == before {
                return Ok(messages);
            }
        }
    }

    /// For a message that no copy is on record for.
    async fn identify(&self, found: &Received, scope: Scope) -> Result<Verdict> {
        let store = self.store;
        let error = self.services.config.decode(self.name, &found.text).err();
        let error =
            error.as_deref().unwrap_or("Something else put this message in the poison queue, with no reason given.");
        // The earliest of times, so that its text is not taken for a move-back.
        let delivery = Delivery { inserted_at: Time(0), ..store.delivery(self.name, found) };
        Ok(if scope == Scope::Import && store.import_poison(&delivery, error).await? {
            Verdict::Imported
        } else if store.accounts_for(&delivery).await? {
            Verdict::Remove
        } else {
            Verdict::Foreign
        })
    }

    /// Deletes the message or shows it again. Returns where a kept copy now is.
    async fn carry_out(&self, message: &Received, verdict: Verdict) -> Result<Option<(i64, Sent)>, QueueError> {
        let poison = self.poison;
        if let Verdict::Remove | Verdict::Imported = verdict {
            return poison.delete(&message.receipt).await.map(|()| None);
        }
        let receipt = poison.hide(&message.receipt, Duration::ZERO).await?;
        let Verdict::Keep(copy) = verdict else { return Ok(None) };
        Ok(Some((copy, Sent { receipt, inserted_at: message.inserted_at })))
    }
}

/// Pairs messages with copies: by message id, and what is left by text.
fn judge(copies: &[PoisonCopy], messages: &[Received]) -> Vec<Verdict> {
    let present: HashSet<&str> = messages.iter().map(|message| message.receipt.message_id.as_str()).collect();
    let by_id: HashMap<&str, &PoisonCopy> =
        copies.iter().filter_map(|copy| Some((copy.message_id.as_deref()?, copy))).collect();
    let mut unplaced: HashMap<&str, Vec<i64>> = HashMap::new();
    let mut may_stray = HashSet::new();
    for copy in copies {
        let placed = copy.message_id.as_deref().is_some_and(|id| present.contains(id));
        if copy.fate == Fate::Keep && !placed && copy.puts > 0 {
            unplaced.entry(&copy.hash).or_default().push(copy.seq);
        }
        // A send that seemed to fail may have left a message that is on no record.
        if copy.puts > i64::from(copy.message_id.is_some()) {
            may_stray.insert(copy.hash.as_str());
        }
    }
    let verdict = |message: &Received| match by_id.get(message.receipt.message_id.as_str()) {
        Some(copy) if copy.fate == Fate::Keep => Verdict::Keep(copy.seq),
        Some(_) => Verdict::Remove,
        None => {
            let hash = digest(&message.text);
            match unplaced.get_mut(hash.as_str()).and_then(Vec::pop) {
                Some(copy) => Verdict::Keep(copy),
                None if may_stray.contains(hash.as_str()) => Verdict::Remove,
                None => Verdict::Foreign,
            }
        }
    };
    messages.iter().map(verdict).collect()
}
