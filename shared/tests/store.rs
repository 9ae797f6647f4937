//! One suite for the job store, on SQLite and on PostgreSQL.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use reportq_shared::{
    Services, Time,
    job::{Action, Job, Outcome, State},
    queue::{Receipt, Received},
    store::{
        Accepted, Claim, Claimant, Consumer, Counts, Delivery, Ending, Filter, Heartbeat, NewJob, Next, Refusal,
        Starts, Target,
    },
};
use reportq_testkit::{App, Stack};
use serde_json::{Value, json};

const LONG: Duration = Duration::from_secs(600);

macro_rules! on_both {
    ($($case:ident),* $(,)?) => {
        on_both!(@on sqlite, Embedded, $($case),*);
        on_both!(@on postgres, Postgres, $($case),*);
    };
    (@on $name:ident, $stack:ident, $($case:ident),*) => {
        mod $name {$(
            #[tokio::test]
            async fn $case() {
                let Some(app) = super::App::new(super::Stack::$stack).await else { return };
                super::$case(super::Bench(app.services().await)).await;
            }
        )*}
    };
}

on_both!(
    a_job_goes_from_queued_to_succeeded,
    of_many_claims_only_one_wins,
    a_claim_goes_to_the_message_that_matches_the_row,
    a_late_worker_cannot_write,
    a_job_that_is_not_due_waits,
    a_job_that_keeps_losing_its_worker_is_reserved_by_one,
    an_interrupted_attempt_is_free,
    a_replay_keeps_history_and_fence,
    a_cancel_ends_the_running_attempt,
    a_pause_holds_claims_back,
    an_outside_message_gets_a_row,
    a_deleted_job_stays_deleted,
    a_key_makes_a_submit_repeatable,
    lists_filter_search_and_page,
    failures_group_by_cause,
    any_text_can_be_stored,
    heartbeats_feed_the_dashboard,
);

struct Bench(Services);

impl Bench {
    async fn accept(&self, new: NewJob) -> Job {
        let Accepted::New(job) = self.0.store.accept(new).await.unwrap() else { panic!("not accepted") };
        job
    }

    async fn submit(&self, kind: &str, params: Value) -> Arc<Delivery> {
        self.delivery(&self.accept(NewJob { kind: kind.into(), params, ..NewJob::default() }).await.id).await
    }

    async fn probe(&self) -> Arc<Delivery> {
        self.submit("probe", json!({})).await
    }

    async fn delivery(&self, id: &str) -> Arc<Delivery> {
        self.received("message", &self.0.store.message_text(id).await.unwrap().unwrap())
    }

    fn received(&self, message_id: &str, text: &str) -> Arc<Delivery> {
        let receipt = Receipt { message_id: message_id.into(), token: String::new() };
        let received = Received { receipt, inserted_at: Time::now(), dequeues: 1, text: text.into() };
        Arc::new(self.0.store.delivery("default", &received))
    }

    async fn refusal(&self, worker: &Claimant, delivery: &Delivery) -> Refusal {
        assert!(worker.claim(&delivery.ticket).await.unwrap().is_none());
        assert!(!worker.adopt(delivery).await.unwrap());
        self.0.store.refusal(delivery).await.unwrap()
    }

    /// Records that the job's lapsed attempt was lost.
    async fn lose(&self, worker: &Claimant, delivery: &Delivery) {
        let Refusal::LeaseLapsed(job) = self.refusal(worker, delivery).await else { panic!("the lease holds") };
        let ending = Ending::new(job.seq, &job.id, job.attempt, Outcome::Lost, Next::RetryAfter(Duration::ZERO));
        assert!(worker.record_lost(ending.into()).await.unwrap());
    }

    fn worker(&self, name: &str, lease: Duration) -> Claimant {
        self.0.store.claimant(name, lease)
    }

    async fn job(&self, delivery: &Delivery) -> Job {
        self.0.store.job(&delivery.ticket.id).await.unwrap().unwrap()
    }

    async fn outcomes(&self, delivery: &Delivery) -> Vec<Option<Outcome>> {
        self.job(delivery).await.attempts.iter().map(|attempt| attempt.outcome).collect()
    }

    async fn act(&self, action: Action, delivery: &Delivery) -> usize {
        self.0.act(action, &Target::Ids(vec![delivery.ticket.id.clone()]), "someone").await.unwrap()
    }

    async fn poison(&self, delivery: &Arc<Delivery>, error: &str) {
        let worker = self.worker("w", LONG);
        let Claim { seq, id, attempt, .. } = claim(&worker, delivery).await;
        let next = Next::Poison(delivery.text.clone());
        let ending = Ending { error: Some(error.into()), ..Ending::new(seq, &id, attempt, Outcome::Failed, next) };
        assert!(worker.finish(ending.into()).await.unwrap());
    }

    async fn ids(&self, filter: Filter) -> Vec<String> {
        self.0.store.list(&filter, 50, None).await.unwrap().jobs.into_iter().map(|job| job.id).collect()
    }

    async fn counts(&self) -> Counts {
        self.0.store.stats().await.unwrap().jobs
    }
}

async fn claim(worker: &Claimant, delivery: &Arc<Delivery>) -> Claim {
    worker.adopt(delivery).await.unwrap();
    worker.claim(&delivery.ticket).await.unwrap().expect("a claim")
}

async fn finish(worker: &Claimant, claim: &Claim, outcome: Outcome, next: Next) -> bool {
    worker.finish(Ending::new(claim.seq, &claim.id, claim.attempt, outcome, next).into()).await.unwrap()
}

async fn succeed(worker: &Claimant, claim: &Claim) -> bool {
    finish(worker, claim, Outcome::Succeeded, Next::Succeed(claim.attempt.to_string())).await
}

async fn a_job_goes_from_queued_to_succeeded(bench: Bench) {
    let (delivery, worker) = (bench.submit("probe", json!({"n": 1})).await, bench.worker("w", LONG));
    assert_eq!(bench.counts().await, Counts { queued: 1, ..Counts::default() });
    assert!(bench.0.store.stats().await.unwrap().oldest_due_seconds.is_some());

    let claim = claim(&worker, &delivery).await;
    assert_eq!((claim.attempt, delivery.ticket.params.as_str()), (1, r#"{"n":1}"#));
    assert!(worker.renew(&claim, 250).await.unwrap());
    let job = bench.job(&delivery).await;
    assert_eq!((job.state, job.progress, job.attempts[0].worker.as_str()), (State::Running, 0.25, "w"));
    assert_eq!(bench.counts().await, Counts { running: 1, ..Counts::default() });

    assert!(succeed(&worker, &claim).await);
    let job = bench.job(&delivery).await;
    assert_eq!((job.state, job.progress, job.result), (State::Succeeded, 1.0, Some(json!(1))));
    assert_eq!(bench.outcomes(&delivery).await, [Some(Outcome::Succeeded)]);
    assert_eq!(bench.counts().await, Counts { succeeded: 1, ..Counts::default() });
    assert_eq!(bench.refusal(&worker, &delivery).await, Refusal::NotNeeded);
}

async fn of_many_claims_only_one_wins(bench: Bench) {
    let deliveries = join_all((0..50).map(|_| bench.probe())).await;
    let workers = ["a", "b", "c"].map(|name| bench.worker(name, LONG));
    let twice = || deliveries.iter().chain(&deliveries);
    let claims =
        join_all(workers.iter().flat_map(|worker| twice().map(|delivery| worker.claim(&delivery.ticket)))).await;
    assert_eq!(claims.into_iter().filter_map(Result::unwrap).count(), 50);
    assert_eq!(bench.counts().await, Counts { running: 50, ..Counts::default() });
    assert!(matches!(bench.refusal(&workers[0], &deliveries[0]).await, Refusal::NotYet(wait) if wait > LONG / 2));
}

async fn a_claim_goes_to_the_message_that_matches_the_row(bench: Bench) {
    let (ours, worker) = (bench.probe().await, bench.worker("w", LONG));
    let other = json!({ "id": ours.ticket.id, "kind": "probe", "params": { "sleep_ms": 1 } });
    let other = bench.received("other", &other.to_string());
    // Both are in one batch.
    let (of_other, of_ours) = tokio::join!(biased; worker.claim(&other.ticket), worker.claim(&ours.ticket));
    assert!(of_other.unwrap().is_none());
    assert!(of_ours.unwrap().is_some() || worker.claim(&ours.ticket).await.unwrap().is_some());
}

async fn a_late_worker_cannot_write(bench: Bench) {
    let (delivery, late, next) =
        (bench.probe().await, bench.worker("late", Duration::ZERO), bench.worker("next", LONG));
    let lapsed = claim(&late, &delivery).await;
    bench.lose(&next, &delivery).await;
    let current = claim(&next, &delivery).await;

    assert!(!late.renew(&lapsed, 999).await.unwrap());
    assert!(!succeed(&late, &lapsed).await);
    assert_eq!(bench.outcomes(&delivery).await, [Some(Outcome::Lost), None]);
    // The two endings share a batch.
    assert_eq!(tokio::join!(succeed(&next, &lapsed), succeed(&next, &current)), (false, true));
    assert_eq!(bench.job(&delivery).await.result, Some(json!(2)));
    assert_eq!(bench.outcomes(&delivery).await, [Some(Outcome::Lost), Some(Outcome::Succeeded)]);
}

async fn a_job_that_is_not_due_waits(bench: Bench) {
    let (month, worker) = (Duration::from_secs(30 * 24 * 3600), bench.worker("w", LONG));
    let run_at = Some(Time::now() + month);
    let delayed = bench.accept(NewJob { kind: "probe".into(), run_at, ..NewJob::default() }).await;
    assert!(
        matches!(bench.refusal(&worker, &*bench.delivery(&delayed.id).await).await, Refusal::NotYet(wait) if wait > month - LONG)
    );

    let retried = bench.probe().await;
    assert!(finish(&worker, &claim(&worker, &retried).await, Outcome::Failed, Next::RetryAfter(LONG)).await);
    assert!(matches!(bench.refusal(&worker, &retried).await, Refusal::NotYet(wait) if wait > LONG / 2));
    assert_eq!(bench.0.store.stats().await.unwrap().oldest_due_seconds, None);
}

async fn a_job_that_keeps_losing_its_worker_is_reserved_by_one(bench: Bench) {
    let (delivery, dying) = (bench.probe().await, bench.worker("dying", Duration::ZERO));
    for _ in 0..2 {
        claim(&dying, &delivery).await;
        bench.lose(&dying, &delivery).await;
    }
    let (first, second, id) = (bench.worker("first", LONG), bench.worker("second", LONG), &delivery.ticket.id);
    assert!(matches!(bench.refusal(&first, &delivery).await, Refusal::CrashesWorkers(_)));
    assert!(first.reserve(id, false).await.unwrap());
    assert!(!second.reserve(id, false).await.unwrap());
    assert!(matches!(bench.refusal(&second, &delivery).await, Refusal::NotYet(wait) if wait > LONG / 2));
    assert_eq!(first.claim_alone(&delivery.ticket).await.unwrap().unwrap().attempt, 3);
}

async fn an_interrupted_attempt_is_free(bench: Bench) {
    let (delivery, worker) = (bench.probe().await, bench.worker("w", LONG));
    assert!(
        finish(&worker, &claim(&worker, &delivery).await, Outcome::Interrupted, Next::RetryAfter(Duration::ZERO)).await
    );
    let again = claim(&worker, &delivery).await;
    assert_eq!((again.attempt, again.attempts_charged), (2, 1));
}

async fn a_replay_keeps_history_and_fence(bench: Bench) {
    let delivery = bench.probe().await;
    assert_eq!(bench.act(Action::Replay, &delivery).await, 0);
    bench.poison(&delivery, "no").await;
    let replays = join_all([(); 2].map(|()| bench.act(Action::Replay, &delivery))).await;
    assert_eq!(replays.iter().sum::<usize>(), 1);
    let actions = bench.0.store.actions_taken(Some(&delivery.ticket.id)).await.unwrap();
    assert_eq!(actions.iter().map(|taken| (&*taken.action, &*taken.who)).collect::<Vec<_>>(), [("replay", "someone")]);
    let again = claim(&bench.worker("w", LONG), &delivery).await;
    assert_eq!((again.attempt, again.attempts_charged), (2, 1));
    assert_eq!(bench.outcomes(&delivery).await, [Some(Outcome::Failed), None]);
}

async fn a_cancel_ends_the_running_attempt(bench: Bench) {
    let (running, queued, worker) = (bench.probe().await, bench.probe().await, bench.worker("w", LONG));
    let claim = claim(&worker, &running).await;
    assert_eq!(bench.0.act(Action::Cancel, &Target::Matching(Filter::default()), "someone").await.unwrap(), 2);
    assert_eq!(bench.0.store.control().await.unwrap().cancels, 1);
    assert!(!worker.renew(&claim, 0).await.unwrap());
    assert!(!succeed(&worker, &claim).await);
    assert_eq!(bench.outcomes(&running).await, [Some(Outcome::Cancelled)]);
    assert_eq!(bench.refusal(&worker, &queued).await, Refusal::NotNeeded);
    assert_eq!(bench.counts().await, Counts { cancelled: 2, ..Counts::default() });
}

async fn a_pause_holds_claims_back(bench: Bench) {
    let (delivery, worker) = (bench.probe().await, bench.worker("w", LONG));
    bench.0.store.set_paused(None, true, "someone").await.unwrap();
    assert!(matches!(bench.refusal(&worker, &delivery).await, Refusal::Paused(_)));
    bench.0.store.set_paused(Some("default"), false, "someone").await.unwrap();
    assert_eq!(claim(&worker, &delivery).await.attempt, 1);
}

async fn an_outside_message_gets_a_row(bench: Bench) {
    let worker = bench.worker("w", LONG);
    for (text, id, kind) in [
        (r#" {"id":"theirs","kind":"probe"} "#, "theirs", "probe"),
        (r#"{"kind":"probe"}"#, "m1", "probe"),
        ("<no>", "m2", "undecodable"),
    ] {
        let delivery = bench.received(id, text);
        let claim = claim(&worker, &delivery).await;
        assert_eq!((claim.id.as_str(), bench.job(&delivery).await.kind.as_str()), (id, kind));
        assert_eq!(bench.0.store.message_text(id).await.unwrap().unwrap(), text);
    }
}

async fn a_deleted_job_stays_deleted(bench: Bench) {
    let delivery = bench.probe().await;
    assert_eq!(bench.act(Action::Delete, &delivery).await, 0);
    bench.act(Action::Cancel, &delivery).await;
    assert_eq!(bench.act(Action::Delete, &delivery).await, 1);
    assert_eq!(bench.refusal(&bench.worker("w", LONG), &delivery).await, Refusal::NotNeeded);
    assert_eq!(bench.counts().await, Counts::default());
}

async fn a_key_makes_a_submit_repeatable(bench: Bench) {
    let submit = |owner: &str, content: &str| {
        let idempotency = Some(("key".into(), content.into()));
        bench.0.store.accept(NewJob {
            kind: "probe".into(),
            owner: Some(owner.into()),
            idempotency,
            ..NewJob::default()
        })
    };
    let answers = join_all((0..5).map(|_| submit("a", "same"))).await;
    assert_eq!(answers.iter().filter(|answer| matches!(answer, Ok(Accepted::New(_)))).count(), 1);
    assert_eq!(answers.iter().filter(|answer| matches!(answer, Ok(Accepted::Repeated(_)))).count(), 4);
    assert!(matches!(submit("a", "other").await, Ok(Accepted::KeyReused)));
    assert!(matches!(submit("b", "other").await, Ok(Accepted::New(_))));
    assert_eq!(bench.counts().await.queued, 2);
}

async fn lists_filter_search_and_page(bench: Bench) {
    let a = bench.submit("report", json!({"file_name": "Łódź 100%.csv"})).await;
    let b = bench.probe().await;
    let c = bench.submit("report", json!({"file_name": "say \"hi\".csv"})).await;
    bench.poison(&c, "Not a TABLE").await;
    let (a, b, c) = (a.ticket.id.as_str(), b.ticket.id.as_str(), c.ticket.id.as_str());

    assert_eq!(bench.ids(Filter::default()).await, [c, b, a]);
    assert_eq!(bench.ids(Filter { state: Some(State::Queued), ..Filter::default() }).await, [b, a]);
    assert_eq!(bench.ids(Filter { kind: Some("report".into()), ..Filter::default() }).await, [c, a]);
    assert!(bench.ids(Filter { owner: Some("nobody".into()), ..Filter::default() }).await.is_empty());
    for (q, found) in
        [("łÓDŹ", vec![a]), ("0%", vec![a]), ("a table", vec![c]), ("\"HI\"", vec![c]), (b, vec![b]), (".*\0", vec![])]
    {
        assert_eq!(bench.ids(Filter { q: Some(q.into()), ..Filter::default() }).await, found, "{q}");
    }

    let first = bench.0.store.list(&Filter::default(), 2, None).await.unwrap();
    let last = bench.0.store.list(&Filter::default(), 2, first.next_cursor.unwrap().parse().ok()).await.unwrap();
    assert_eq!((first.jobs.len(), last.jobs[0].id.as_str(), last.next_cursor), (2, a, None));
}

async fn failures_group_by_cause(bench: Bench) {
    for error in ["a.csv is empty", "It broke", "b.xlsx is empty"] {
        bench.poison(&bench.probe().await, error).await;
    }
    let groups = bench.0.store.poison_groups(10).await.unwrap();
    assert_eq!(
        groups.iter().map(|group| (group.count, &*group.error)).collect::<Vec<_>>(),
        [(2, "b.xlsx is empty"), (1, "It broke")]
    );
    let empty = Target::Matching(Filter { cause: Some(groups[0].cause.clone()), ..Filter::default() });
    assert_eq!(bench.0.act(Action::Discard, &empty, "someone").await.unwrap(), 2);
    assert_eq!(bench.0.store.poison_groups(10).await.unwrap(), groups[1..]);
}

async fn any_text_can_be_stored(bench: Bench) {
    let params = json!({"text": "'); DROP TABLE jobs; -- \0 \\u0000 {now} $1 😀", "input": "a\0b"});
    let delivery = bench.submit("probe", params.clone()).await;
    bench.poison(&delivery, "a\0b {batch}").await;
    let job = bench.job(&delivery).await;
    assert_eq!((job.params, job.error.as_deref()), (params, Some("ab {batch}")));

    let outside = bench.received("m", "nul \0 inside");
    bench.poison(&outside, "undecodable").await;
    assert_eq!(bench.job(&outside).await.state, State::Failed);
}

async fn heartbeats_feed_the_dashboard(bench: Bench) {
    let (store, delivery) = (&bench.0.store, bench.probe().await);
    let (worker, done) = (bench.worker("w", LONG), bench.probe().await);
    claim(&worker, &delivery).await;
    succeed(&worker, &claim(&worker, &done).await).await;
    for _ in 0..2 {
        let consumers = vec![Consumer { queue: "default", address: "here".into(), slots: 4, passed_at: 0 }];
        store.heartbeat(Heartbeat { name: "w", consumers, starts: Starts { count: 3, waited_ms: 30 } }).await.unwrap();
    }
    let workers = store.workers().await.unwrap();
    assert_eq!((workers.len(), workers[0].slots, &workers[0].jobs), (1, 4, &vec![delivery.ticket.id.clone()]));
    let steps = store.activity(Duration::from_secs(60), 5).await.unwrap();
    let (started, succeeded) = steps.iter().fold((0, 0), |sum, step| (sum.0 + step.started, sum.1 + step.succeeded));
    assert_eq!((steps.len(), started, succeeded), (5, 6, 1));
    store.sign_off("w").await.unwrap();
    assert_eq!(store.stats().await.unwrap().workers, 0);
}
