//! A worker is frozen, or asked to stop.

use std::time::Duration;

use reportq_shared::{
    job::{Outcome::*, State},
    queue::Receipt,
};
use reportq_testkit::{Process, Stack, on_every_stack, until};
use serde_json::json;
use tokio::time::timeout;

use crate::rig::{Rig, SHORT_LEASE, outcomes};

on_every_stack!(a_worker_that_wakes_cannot_change_its_successors_job, a_stopping_worker_finishes_and_takes_no_more);

/// Freezes a process at a moment when it holds no SQLite lock, which would stop every other process as well.
pub async fn freeze(rig: &Rig, process: &Process) {
    let no_message = Receipt { message_id: "0-0".into(), token: "0".into() };
    until("a moment to freeze the process", async || {
        process.signal("STOP");
        let writes =
            async { tokio::join!(rig.services.store.check(), rig.services.queues.default.poison.delete(&no_message)) };
        let free = timeout(Duration::from_millis(500), writes).await.is_ok();
        if !free {
            process.signal("CONT");
        }
        free.then_some(())
    })
    .await;
}

async fn a_worker_that_wakes_cannot_change_its_successors_job(stack: Stack) {
    let Some(mut rig) = Rig::new(stack).await else { return };
    rig.set("REPORTQ_LEASE", SHORT_LEASE);
    let (_web, sleeper) = (rig.web().await, rig.test_worker());
    let (done, under_way) = (rig.gated().await, rig.gated().await);
    for gated in [&done, &under_way] {
        rig.running(&gated.id, 1).await;
    }
    freeze(&rig, &sleeper).await;
    let _successor = rig.test_worker();
    done.open();
    let before = rig.ends(&done.id, State::Succeeded).await;
    rig.running(&under_way.id, 2).await;

    under_way.open_for(1);
    sleeper.signal("CONT");
    until("both outcomes to be dropped", async || (sleeper.log().matches("is dropped").count() == 2).then_some(()))
        .await;

    assert_eq!(json!(rig.job(&done.id).await), json!(before));
    assert_eq!(outcomes(&rig.running(&under_way.id, 2).await), [Lost]);
    under_way.open();
    for gated in [&done, &under_way] {
        let (job, files) = (rig.ends(&gated.id, State::Succeeded).await, &rig.services.files);
        assert_eq!(outcomes(&job), [Lost, Succeeded]);
        assert_eq!(job.result.as_ref().unwrap()["attempt"], 2);
        assert_eq!(files.read(&files.path_of(&job, "attempt.txt").unwrap()).await.unwrap(), "2");
    }
    rig.drained().await;
}

async fn a_stopping_worker_finishes_and_takes_no_more(stack: Stack) {
    let Some(rig) = Rig::new(stack).await else { return };
    let _web = rig.web().await;
    for signal in ["TERM", "INT"] {
        let mut worker = rig.test_worker();
        let gated = rig.gated().await;
        rig.running(&gated.id, 1).await;
        worker.signal(signal);
        worker.logs("stopping").await;
        rig.send(r#"{"kind":"probe"}"#).await;
        gated.open();

        assert_eq!(worker.ended().await.code(), Some(0));
        assert_eq!(outcomes(&rig.ends(&gated.id, State::Succeeded).await), [Succeeded]);
        let waiting = rig.services.queues.default.work.peek().await.unwrap();
        assert_eq!(waiting.iter().map(|message| message.dequeues).collect::<Vec<_>>(), [0]);
        rig.clear_queue().await;
    }
}
