//! Admits the jobs of limited kinds from their line in the outbox. One leader does it, so a limit holds for the whole fleet.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;
use tokio::time::Instant;

use super::{Pace, leader::Leader, relay};
use crate::{
    Services,
    policy::Policy,
    store::{Admitted, InLine, Pending, Store},
};

/// Between rounds while a job is in line, and while none is.
const BUSY: Duration = Duration::from_millis(10);
const IDLE: Duration = Duration::from_millis(100);

/// The most that one round admits of one kind.
const MOST: usize = 1000;

/// How often one round goes through one kind's groups, so that a stream of submits holds up no other kind.
const PASSES: usize = 3;

/// A round that comes late makes up for at most this much time.
const CATCH_UP: Duration = Duration::from_millis(200);

pub async fn run(services: &Services, leader: &Leader<'_>) {
    let mut valves = HashMap::new();
    let mut pace = Pace::new("the jobs of limited kinds wait");
    loop {
        pace.rest(round(services, leader, &mut valves).await).await;
    }
}

async fn round(services: &Services, leader: &Leader<'_>, valves: &mut HashMap<String, Valve>) -> Result<Duration> {
    let Services { store, config, queues, .. } = services;
    let kinds = store.kinds_in_line().await?;
    valves.iter_mut().filter(|(kind, _)| !kinds.contains(kind)).for_each(|(_, valve)| valve.was_short = true);
    // A kind that this release lacks waits for a leader that knows its limits.
    for (kind, policy) in kinds.iter().filter_map(|kind| config.kinds.get_key_value(kind)) {
        let valve = valves.entry(kind.clone()).or_insert_with(Valve::new);
        let pickup = queues.default.work.backend().pickup;
        let mut room = valve.room(policy, &store.admitted(kind).await?, pickup, Instant::now());
        // A group with fewer jobs than turns leaves room, which the next pass gives to the others.
        for _ in 0..PASSES {
            if room == 0 {
                break;
            }
            let admitted = store.admit(&valve.next_in_turn(store, kind, room).await?, &leader.holder).await?;
            valve.spend(admitted.len());
            room = if admitted.is_empty() { 0 } else { room - admitted.len() };
            send_soon(services, admitted);
        }
    }
    Ok(if kinds.is_empty() { IDLE } else { BUSY })
}

/// A slow queue must not slow the rate. What is not sent within its head start falls to the relay.
fn send_soon(services: &Services, admitted: Vec<Pending>) {
    let mut by_queue = HashMap::<_, Vec<_>>::new();
    admitted.into_iter().for_each(|job| by_queue.entry(job.queue.clone()).or_default().push(job));
    for (name, jobs) in by_queue {
        if let Some(queue) = services.queues.get(&name) {
            let (store, queue) = (services.store.clone(), queue.clone());
            tokio::spawn(async move { relay::record_soon(&store, relay::send(&queue, jobs).await.0) });
        }
    }
}

/// One kind's token bucket, and whose turn it is.
struct Valve {
    tokens: f64,
    filled_at: Instant,
    /// Whether something other than the rate held the last round back. Time that passes so earns no burst.
    was_short: bool,
    /// The group that had the last turn.
    last_group: Option<String>,
}

impl Valve {
    fn new() -> Self {
        Self { tokens: 1.0, filled_at: Instant::now(), was_short: true, last_group: None }
    }

    /// How many more jobs the limits allow now. An idle worker takes up to `pickup` to receive one.
    fn room(&mut self, policy: &Policy, admitted: &Admitted, pickup: Duration, now: Instant) -> usize {
        let mut room = policy.at_once.map_or(MOST, |most| (most as usize).saturating_sub(admitted.in_all));
        if let Some(rate) = policy.per_second {
            let most_tokens = 1.0 + rate * if self.was_short { BUSY } else { CATCH_UP }.as_secs_f64();
            self.tokens = (self.tokens + rate * (now - self.filled_at).as_secs_f64()).min(most_tokens);
            // Jobs that pile up on the queue, while workers are away or busy, would start in a burst and out of turn.
            let on_their_way = 1 + (rate * pickup.as_secs_f64()).ceil() as usize;
            room = room.min(on_their_way.saturating_sub(admitted.not_started));
            self.was_short = room < self.tokens as usize;
            room = room.min(self.tokens as usize);
        }
        self.filled_at = now;
        room.min(MOST)
    }

    fn spend(&mut self, admitted: usize) {
        self.tokens = (self.tokens - admitted as f64).max(0.0);
        self.was_short |= admitted == 0;
    }

    /// Up to `count` jobs, of which each group in turn gives its oldest.
    async fn next_in_turn(&mut self, store: &Store, kind: &str, count: usize) -> Result<Vec<InLine>> {
        let last = self.last_group.as_deref();
        let mut heads = store.heads_of_groups(kind, last.unwrap_or_default(), count + 1).await?;
        heads.retain(|head| Some(head.group_name.as_str()) != last);
        if last.is_some() && heads.len() < count {
            let from_the_top = store.heads_of_groups(kind, "", count - heads.len()).await?;
            let first_seen = heads.first().map(|head| head.group_name.clone());
            let is_new = |head: &InLine| Some(&head.group_name) != first_seen.as_ref();
            heads.extend(from_the_top.into_iter().take_while(is_new));
        }
        heads.truncate(count);

        // With fewer groups than places, each has several turns.
        let mut lines = Vec::new();
        let (groups, spare) = (heads.len(), count - heads.len());
        for head in heads {
            let more = spare.div_ceil(groups);
            let behind = if more == 0 { Vec::new() } else { store.behind(kind, &head, more).await? };
            lines.push(std::iter::once(head).chain(behind));
        }
        let mut turns = Vec::new();
        for _ in 0..count.div_ceil(groups.max(1)) {
            turns.extend(lines.iter_mut().filter_map(Iterator::next));
        }
        turns.truncate(count);
        self.last_group = turns.last().map(|job| job.group_name.clone());
        Ok(turns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many jobs are admitted in ten seconds of rounds that come unevenly.
    fn admitted_at(rate: f64, on_the_queue: usize) -> usize {
        let (policy, mut valve) = (Policy { per_second: Some(rate), ..Policy::default() }, Valve::new());
        let (began, mut rng) = (valve.filled_at, fastrand::Rng::with_seed(1));
        let (mut now, mut total) = (began, 0);
        while now - began < Duration::from_secs(10) {
            let room = valve.room(&policy, &Admitted { in_all: 0, not_started: on_the_queue }, CATCH_UP, now);
            if room > 0 {
                valve.spend(room);
            }
            total += room;
            now += Duration::from_millis(rng.u64(10..60));
        }
        total
    }

    #[test]
    fn the_rate_holds_from_one_to_thousands_a_second() {
        for rate in [1.0, 5.0, 70.0, 2000.0] {
            let wanted = rate * 10.0;
            assert!((admitted_at(rate, 0) as f64 - wanted).abs() <= 1.0 + wanted / 100.0, "{rate}");
        }
    }

    #[test]
    fn nothing_is_admitted_while_the_queue_holds_enough() {
        assert_eq!(admitted_at(5.0, 2), 0);
    }
}
