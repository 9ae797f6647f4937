//! A job fails, or its worker dies.

use std::time::Duration;

use reportq_shared::{
    Time,
    job::{Outcome::*, State},
};
use reportq_testkit::{Stack, on_every_stack};
use serde_json::json;

use crate::rig::{Rig, SHORT_LEASE, outcomes};

on_every_stack!(
    a_killed_workers_job_runs_again_on_another,
    passing_failures_back_off_and_the_last_is_poisoned,
    a_panic_or_a_time_out_harms_no_neighbour,
);

async fn a_killed_workers_job_runs_again_on_another(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE).set("REPORTQ_MAX_ATTEMPTS", 1);
    let (mut web, mut first) = (rig.web().await, rig.test_worker());
    let gated = rig.gated().await;
    rig.running(&gated.id, 1).await;
    let second = rig.test_worker();
    second.logs("worker started").await;

    // With web gone there is no sweep, so it is the job's own message that comes back.
    web.kill();
    first.kill();
    let killed_at = Time::now();
    gated.open();

    let job = rig.ends(&gated.id, State::Succeeded).await;
    assert_eq!(outcomes(&job), [Lost, Succeeded]);
    assert_ne!(job.attempts[0].worker, job.attempts[1].worker);
    println!(
        "running again {:?} after the kill, on a lease of {SHORT_LEASE}",
        job.attempts[1].started_at.since(killed_at)
    );
    rig.drained().await;
}

async fn passing_failures_back_off_and_the_last_is_poisoned(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_RETRY_DELAY", "600ms").set("REPORTQ_MAX_ATTEMPTS", 3);
    let (_web, worker) = (rig.web().await, rig.worker());
    let recovers = rig.submit("probe", json!({ "fail_attempts": 2 })).await;
    let hopeless = rig.submit("probe", json!({ "fail_attempts": 3 })).await;

    assert_eq!(outcomes(&rig.ends(&recovers, State::Succeeded).await), [Failed, Failed, Succeeded]);
    let job = rig.ends(&hopeless, State::Failed).await;
    assert_eq!(outcomes(&job), [Failed; 3]);
    for attempt in &job.attempts {
        assert!(attempt.worker.contains(&worker.id().to_string()), "{attempt:?}");
        assert!(attempt.finished_at.unwrap() >= attempt.started_at, "{attempt:?}");
        assert!(attempt.error.as_ref().unwrap().contains(&format!("attempt {}", attempt.number)), "{attempt:?}");
    }
    for (pair, least) in job.attempts.windows(2).zip([600, 1200]) {
        // The end of an attempt is stamped a moment after its retry is, so the wait is counted from its start.
        assert!(pair[1].started_at.since(pair[0].started_at) >= Duration::from_millis(least), "{pair:?}");
    }
    rig.poison_holds(&[rig.text_of(&hopeless).await]).await;
    rig.drained().await;
}

async fn a_panic_or_a_time_out_harms_no_neighbour(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_CONCURRENCY", 4).set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_JOB_TIMEOUT", "4s");
    let (_web, mut worker) = (rig.web().await, rig.test_worker());
    let hangs = rig.submit("harmful", json!("hang")).await;
    rig.running(&hangs, 1).await;
    // The neighbour starts later, so that it has time left when the other's runs out.
    tokio::time::sleep(Duration::from_secs(3)).await;
    let neighbour = rig.gated().await;
    rig.running(&neighbour.id, 1).await;
    let panics = rig.submit("harmful", json!("panic")).await;
    let panics_on_a_thread = rig.submit("harmful", json!("panic_on_a_thread")).await;

    for (id, reason) in [(panics, "panicked: on purpose"), (panics_on_a_thread, "panicked"), (hangs, "timed out")] {
        let job = rig.ends(&id, State::Failed).await;
        assert_eq!(outcomes(&job), [Failed]);
        assert!(job.error.as_ref().unwrap().contains(reason), "{job:#?}");
    }
    neighbour.open();
    rig.ran_once(&neighbour.id).await;
    assert_eq!(worker.status(), None);
}
