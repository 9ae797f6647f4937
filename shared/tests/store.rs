//! One suite for the job store, on SQLite and on PostgreSQL.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use reportq_shared::{
    Services, Time,
    job::{Action, Job, Outcome, State},
    store::{
        Accepted, Claim, Claimant, Counts, Delivery, Ending, Filter, Heartbeat, NewJob, Next, Refusal, Tally, Target,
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
    a_late_worker_cannot_write,
    a_job_that_is_not_due_waits,
    only_a_loss_while_alone_poisons,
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
        Arc::new(Delivery::new("message", self.0.store.message_text(id).await.unwrap().unwrap(), Time::now(), None))
    }

    fn worker(&self, name: &str, lease: Duration) -> Claimant {
        self.0.store.claimant(name, lease)
    }

    async fn job(&self, delivery: &Delivery) -> Job {
        self.0.store.job(&delivery.id).await.unwrap().unwrap()
    }

    async fn outcomes(&self, delivery: &Delivery) -> Vec<Option<Outcome>> {
        self.job(delivery).await.attempts.iter().map(|attempt| attempt.outcome).collect()
    }

    async fn act(&self, action: Action, delivery: &Delivery) -> usize {
        self.0.act(action, &Target::Ids(vec![delivery.id.clone()]), "someone").await.unwrap()
    }

    async fn poison(&self, delivery: &Arc<Delivery>, error: &str) {
        let worker = self.worker("w", LONG);
        let Claim { seq, attempt, .. } = claim(&worker, delivery).await;
        let next = Next::Poison(delivery.text.clone());
        let ending = Ending { seq, attempt, outcome: Outcome::Failed, error: Some(error.into()), next };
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
    worker.claim(delivery.clone()).await.unwrap().expect("a claim")
}

async fn refusal(worker: &Claimant, delivery: &Arc<Delivery>) -> Refusal {
    assert!(worker.claim(delivery.clone()).await.unwrap().is_none());
    worker.refusal(delivery, 2).await.unwrap()
}

async fn finish(worker: &Claimant, claim: &Claim, outcome: Outcome, next: Next) -> bool {
    worker.finish(Ending { seq: claim.seq, attempt: claim.attempt, outcome, error: None, next }.into()).await.unwrap()
}

async fn succeed(worker: &Claimant, claim: &Claim) -> bool {
    finish(worker, claim, Outcome::Succeeded, Next::Succeed(claim.attempt.to_string())).await
}

async fn a_job_goes_from_queued_to_succeeded(bench: Bench) {
    let (delivery, worker) = (bench.submit("probe", json!({"n": 1})).await, bench.worker("w", LONG));
    assert_eq!(bench.counts().await, Counts { queued: 1, ..Counts::default() });
    assert!(bench.0.store.stats().await.unwrap().oldest_due_seconds.is_some());

    let claim = claim(&worker, &delivery).await;
    assert_eq!((claim.attempt, claim.params.as_str()), (1, r#"{"n":1}"#));
    assert!(worker.renew(&claim, 250).await.unwrap());
    let job = bench.job(&delivery).await;
    assert_eq!((job.state, job.progress, job.attempts[0].worker.as_str()), (State::Running, 0.25, "w"));
    assert_eq!(bench.counts().await, Counts { running: 1, ..Counts::default() });

    assert!(succeed(&worker, &claim).await);
    let job = bench.job(&delivery).await;
    assert_eq!((job.state, job.progress, job.result), (State::Succeeded, 1.0, Some(json!(1))));
    assert_eq!(bench.outcomes(&delivery).await, [Some(Outcome::Succeeded)]);
    assert_eq!(bench.counts().await, Counts { succeeded: 1, ..Counts::default() });
    assert_eq!(refusal(&worker, &delivery).await, Refusal::Stale);
}

async fn of_many_claims_only_one_wins(bench: Bench) {
    let deliveries = join_all((0..50).map(|_| bench.probe())).await;
    let workers = ["a", "b", "c"].map(|name| bench.worker(name, LONG));
    let twice = || deliveries.iter().chain(&deliveries);
    let claims =
        join_all(workers.iter().flat_map(|worker| twice().map(|delivery| worker.claim(delivery.clone())))).await;
    assert_eq!(claims.into_iter().filter_map(Result::unwrap).count(), 50);
    assert_eq!(bench.counts().await, Counts { running: 50, ..Counts::default() });
    assert!(matches!(refusal(&workers[0], &deliveries[0]).await, Refusal::Wait(wait) if wait > LONG / 2));
}

async fn a_late_worker_cannot_write(bench: Bench) {
    let (delivery, late, next) =
        (bench.probe().await, bench.worker("late", Duration::ZERO), bench.worker("next", LONG));
    let lapsed = claim(&late, &delivery).await;
    assert_eq!(refusal(&next, &delivery).await, Refusal::Retry(delivery.id.clone()));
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
        matches!(refusal(&worker, &bench.delivery(&delayed.id).await).await, Refusal::Wait(wait) if wait > month - LONG)
    );

    let retried = bench.probe().await;
    assert!(finish(&worker, &claim(&worker, &retried).await, Outcome::Failed, Next::RetryAfter(LONG)).await);
    assert!(matches!(refusal(&worker, &retried).await, Refusal::Wait(wait) if wait > LONG / 2));
    assert_eq!(bench.0.store.stats().await.unwrap().oldest_due_seconds, None);
}

async fn only_a_loss_while_alone_poisons(bench: Bench) {
    let (delivery, dying) = (bench.probe().await, bench.worker("w", Duration::ZERO));
    for _ in 0..2 {
        claim(&dying, &delivery).await;
        assert_eq!(refusal(&dying, &delivery).await, Refusal::Retry(delivery.id.clone()));
    }
    assert_eq!(refusal(&dying, &delivery).await, Refusal::Alone(delivery.id.clone()));
    claim(&dying, &Arc::new(Delivery { alone: true, ..(*delivery).clone() })).await;
    assert_eq!(refusal(&dying, &delivery).await, Refusal::Stale);
    assert_eq!(bench.job(&delivery).await.state, State::Failed);
    assert_eq!(bench.outcomes(&delivery).await, [Some(Outcome::Lost); 3]);
}

async fn an_interrupted_attempt_is_free(bench: Bench) {
    let (delivery, worker) = (bench.probe().await, bench.worker("w", LONG));
    assert!(
        finish(&worker, &claim(&worker, &delivery).await, Outcome::Interrupted, Next::RetryAfter(Duration::ZERO)).await
    );
    let again = claim(&worker, &delivery).await;
    assert_eq!((again.attempt, again.spent), (2, 1));
}

async fn a_replay_keeps_history_and_fence(bench: Bench) {
    let delivery = bench.probe().await;
    assert_eq!(bench.act(Action::Replay, &delivery).await, 0);
    bench.poison(&delivery, "no").await;
    let replays = join_all([(); 2].map(|()| bench.act(Action::Replay, &delivery))).await;
    assert_eq!(replays.iter().sum::<usize>(), 1);
    let actions = bench.0.store.actions_taken(Some(&delivery.id)).await.unwrap();
    assert_eq!(actions.iter().map(|taken| (&*taken.action, &*taken.who)).collect::<Vec<_>>(), [("replay", "someone")]);
    let again = claim(&bench.worker("w", LONG), &delivery).await;
    assert_eq!((again.attempt, again.spent), (2, 1));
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
    assert_eq!(refusal(&worker, &queued).await, Refusal::Stale);
    assert_eq!(bench.counts().await, Counts { cancelled: 2, ..Counts::default() });
}

async fn a_pause_holds_claims_back(bench: Bench) {
    let (delivery, worker) = (bench.probe().await, bench.worker("w", LONG));
    bench.0.store.set_paused(true, "someone").await.unwrap();
    assert!(matches!(refusal(&worker, &delivery).await, Refusal::Wait(_)));
    bench.0.store.set_paused(false, "someone").await.unwrap();
    assert_eq!(claim(&worker, &delivery).await.attempt, 1);
}

async fn an_outside_message_gets_a_row(bench: Bench) {
    let worker = bench.worker("w", LONG);
    for (text, id, kind) in [
        (r#" {"id":"theirs","kind":"probe"} "#, "theirs", "probe"),
        (r#"{"kind":"probe"}"#, "m1", "probe"),
        ("<no>", "m2", "undecodable"),
    ] {
        let delivery = Arc::new(Delivery::new(id, text.into(), Time::now(), None));
        let claim = claim(&worker, &delivery).await;
        assert_eq!((claim.id.as_str(), claim.kind.as_str()), (id, kind));
        assert_eq!(bench.0.store.message_text(id).await.unwrap().unwrap(), text);
    }
}

async fn a_deleted_job_stays_deleted(bench: Bench) {
    let delivery = bench.probe().await;
    assert_eq!(bench.act(Action::Delete, &delivery).await, 0);
    bench.act(Action::Cancel, &delivery).await;
    assert_eq!(bench.act(Action::Delete, &delivery).await, 1);
    assert_eq!(refusal(&bench.worker("w", LONG), &delivery).await, Refusal::Stale);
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
    let (a, b, c) = (a.id.as_str(), b.id.as_str(), c.id.as_str());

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

    let outside = Arc::new(Delivery::new("m", "nul \0 inside".into(), Time::now(), None));
    bench.poison(&outside, "undecodable").await;
    assert_eq!(bench.job(&outside).await.state, State::Failed);
}

async fn heartbeats_feed_the_dashboard(bench: Bench) {
    let (store, delivery) = (&bench.0.store, bench.probe().await);
    claim(&bench.worker("w", LONG), &delivery).await;
    let tally = Tally { started: 3, waited_ms: 30, succeeded: 2, failed: 1 };
    for _ in 0..2 {
        store.heartbeat(Heartbeat { name: "w", slots: 4, passed_at: Time::now(), tally }).await.unwrap();
    }
    let workers = store.workers().await.unwrap();
    assert_eq!((workers.len(), workers[0].slots, &workers[0].jobs), (1, 4, &vec![delivery.id.clone()]));
    let steps = store.activity(Duration::from_secs(60), 5).await.unwrap();
    assert_eq!((steps.len(), steps.iter().map(|step| step.succeeded).sum::<i64>()), (5, 4));
    store.sign_off("w").await.unwrap();
    assert_eq!(store.stats().await.unwrap().workers, 0);
}
