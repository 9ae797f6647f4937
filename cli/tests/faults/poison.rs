//! The poison queue: replay, discard, move-backs and Sync.

use std::time::Duration;

use futures::future::join_all;
use reportq_shared::{
    job::{Action, Job, Outcome::*, State},
    maintenance::poison::sync,
};
use reportq_testkit::{
    Stack, on_every_stack,
    proxy::{Call, Fault},
    until,
};
use serde_json::json;

use crate::rig::{Rig, holds, outcomes, read_all, take_all};

on_every_stack!(
    replay_and_discard_empty_a_poison_queue_of_any_length,
    a_message_that_is_moved_back_is_replayed,
    a_late_duplicate_is_no_replay,
    sync_imports_removes_and_restores,
);

const NOTHING: [&str; 0] = [];

async fn one_try_each(stack: Stack) -> Option<Rig> {
    let mut rig = Rig::new(stack).await?;
    rig.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_CONCURRENCY", 16);
    Some(rig)
}

/// What Storage Explorer does.
async fn move_back(rig: &Rig) {
    for message in take_all(&*rig.services.queues.default.poison).await {
        rig.send(&message.text).await;
        // The worker may have got there first.
        _ = rig.services.queues.default.poison.delete(&message.receipt).await;
    }
}

async fn replay_and_discard_empty_a_poison_queue_of_any_length(stack: Stack) {
    let Some(rig) = one_try_each(stack).await else { return };
    let (_web, _worker) = (rig.web().await, rig.worker());
    let ids = join_all((0..100).map(|_| rig.submit("probe", json!({ "fail_attempts": 1 })))).await;
    let poison = &*rig.services.queues.default.poison;
    holds(poison, 100).await;

    rig.act(Action::Replay, &ids[90..]).await;
    holds(poison, 90).await;
    // From here on the recorded receipts are of no use, and the copies must be looked for.
    assert_eq!(read_all(poison).await.len(), 90);
    rig.act(Action::Discard, &ids[45..90]).await;
    rig.act(Action::Replay, &ids[1..45]).await;

    rig.poison_holds(&[rig.text_of(&ids[0]).await]).await;
    for id in ids[1..45].iter().chain(&ids[90..]) {
        assert_eq!(outcomes(&rig.ends(id, State::Succeeded).await), [Failed, Succeeded]);
    }
    for id in &ids[45..90] {
        assert_eq!(outcomes(&rig.ends(id, State::Cancelled).await), [Failed]);
    }
}

async fn a_message_that_is_moved_back_is_replayed(stack: Stack) {
    let Some(rig) = one_try_each(stack).await else { return };
    let _worker = rig.worker();
    let named = " {\"id\": \"named\", \"kind\": \"probe\", \"params\": {\"fail_attempts\": 2}, \"x\": \"<é&>\"}";
    let nameless = r#"{"kind":"probe","params":{"fail_attempts":2}}"#;
    // Two jobs with one text, which only their number tells apart.
    let ids = [rig.send(nameless).await, rig.send(nameless).await, "named".into()];
    rig.send(named).await;

    for attempts in 1..=2 {
        for id in &ids {
            rig.job_where(id, "to fail", |job| outcomes(job).len() == attempts).await;
        }
        rig.poison_holds(&[named, nameless, nameless]).await;
        move_back(&rig).await;
    }
    for id in &ids {
        let job = rig.job_where(id, "to succeed", |job| job.state == State::Succeeded).await;
        assert_eq!(outcomes(&job), [Failed, Failed, Succeeded]);
    }
    rig.drained().await;
    rig.poison_holds(&NOTHING).await;
    assert_eq!(rig.jobs().await.len(), 3);
}

async fn a_late_duplicate_is_no_replay(stack: Stack) {
    let Some(rig) = one_try_each(stack).await else { return };
    let queue = &rig.services.queues.default.work;
    let named = r#"{"id":"named","kind":"probe","params":{"fail_attempts":1}}"#;
    let nameless = r#"{"kind":"probe","params":{"fail_attempts":1}}"#;
    rig.send(named).await;
    let twin = rig.send(nameless).await;
    let held_up = take_all(&**queue).await;
    rig.send(named).await;
    let first = rig.send(nameless).await;
    let _worker = rig.worker();
    rig.poison_holds(&[named, nameless]).await;

    for message in held_up {
        queue.hide(&message.receipt, Duration::ZERO).await.unwrap();
    }
    rig.drained().await;
    // Without an id, an older message with the same text is a job of its own.
    for id in ["named", &first, &twin] {
        assert_eq!(outcomes(&rig.ends(id, State::Failed).await), [Failed]);
    }
    rig.poison_holds(&[named, nameless, nameless]).await;
}

async fn sync_imports_removes_and_restores(stack: Stack) {
    let Some(rig) = one_try_each(stack).await else { return };
    let (_web, _worker) = (rig.web().await, rig.worker());
    let poison = &*rig.services.queues.default.poison;
    let failing = |id: &str| json!({ "id": id, "kind": "probe", "params": { "fail_attempts": 1 } }).to_string();
    let [vanishes, doubled, replayed] = ["vanishes", "doubled", "replayed"].map(failing);
    for text in [&vanishes, &doubled, &replayed] {
        rig.send(text).await;
    }
    holds(poison, 3).await;
    rig.act(Action::Replay, &["replayed".into()]).await;
    holds(poison, 2).await;
    for message in take_all(poison).await {
        match message.text == vanishes {
            true => poison.delete(&message.receipt).await.unwrap(),
            false => _ = poison.hide(&message.receipt, Duration::ZERO).await.unwrap(),
        }
    }
    let (foreign, nonsense) = (r#"{"id":"foreign","kind":"probe"}"#, "no message at all");
    for text in [&doubled, &replayed, foreign, nonsense] {
        poison.send(text.into()).await.unwrap();
    }

    for wanted in [(2, 2, 1), (0, 0, 0)] {
        let synced = sync(&rig.services).await.unwrap();
        assert_eq!((synced.imported, synced.removed, synced.restored), wanted);
        rig.poison_holds(&[&vanishes, &doubled, foreign, nonsense]).await;
    }
    let failed: Vec<Job> = rig.jobs().await.into_iter().filter(|job| job.state == State::Failed).collect();
    assert_eq!(failed.len(), 4);
    assert!(failed.iter().any(|job| job.error.as_ref().unwrap().contains("neither Base64 nor JSON")), "{failed:#?}");
    rig.act(Action::Replay, &["foreign".into()]).await;
    rig.ran_once("foreign").await;
    rig.poison_holds(&[&vanishes, &doubled, nonsense]).await;
}

#[tokio::test]
async fn a_copy_that_was_sent_twice_is_there_once() {
    let Some(rig) = one_try_each(Stack::Azurite).await else { return };
    rig.proxy().inject(Call::PoisonPut, Fault::FailAfter(500, "OperationTimedOut"), 1);
    let _worker = rig.worker();
    rig.send("no message at all").await;
    until("the second put", async || (rig.proxy().statuses(Call::PoisonPut) == [500, 201]).then_some(())).await;
    rig.poison_holds(&["no message at all"]).await;
}

#[tokio::test]
async fn a_copy_that_another_tool_hides_is_not_sent_again_or_scanned_for_without_end() {
    let Some(rig) = one_try_each(Stack::Azurite).await else { return };
    let _worker = rig.worker();
    rig.send("no message at all").await;
    rig.poison_holds(&["no message at all"]).await;
    take_all(&*rig.services.queues.default.poison).await;

    assert_eq!(sync(&rig.services).await.unwrap().restored, 0);
    until("a scan", async || rig.proxy().seen(Call::PoisonGet).pop()).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert!(rig.proxy().seen(Call::PoisonGet).len() <= 3);
    assert_eq!(rig.services.queues.default.poison.depth().await.unwrap(), 1);
}
