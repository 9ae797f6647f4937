//! What every queue must do. Each case runs on the embedded queue and on Azurite.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::future::{join_all, try_join_all};
use reportq_shared::{
    Time,
    queue::{MAX_TEXT, Queue, QueueError, Received},
};
use reportq_testkit::{App, Stack, until};

const LONG: Duration = Duration::from_secs(600);

/// Each back end is started once, and each case gets an empty queue of its own.
macro_rules! conformance {
    ($($case:ident),* $(,)?) => {
        async fn conforms(stack: Stack) {
            let Some(mut app) = App::new(stack).await else { return };
            $(
                println!("{}", stringify!($case));
                app.set("REPORTQ_QUEUE", stringify!($case).replace('_', "-"));
                $case(app.services().await.queues.default.work).await;
            )*
        }
    };
}

conformance![
    an_empty_queue_answers_at_once,
    a_message_arrives_as_it_was_sent,
    text_survives_byte_for_byte,
    the_size_limit_is_64_kib,
    messages_come_oldest_first,
    a_receive_is_at_most_one_batch,
    a_received_message_is_hidden_but_counted,
    a_message_returns_no_sooner_than_asked,
    a_receipt_outlives_its_hiding,
    a_later_receive_ends_the_receipt,
    hiding_gives_a_new_receipt_and_keeps_the_text,
    a_very_long_hiding_is_accepted,
    a_deleted_message_is_stale,
    a_peek_changes_nothing,
    rivals_never_share_a_message,
    neighbours_show_each_depth,
];

#[tokio::test]
async fn the_embedded_queue_conforms() {
    conforms(Stack::Embedded).await
}

#[tokio::test]
async fn azurite_conforms() {
    conforms(Stack::Azurite).await
}

async fn fill(queue: &dyn Queue, count: usize) {
    for number in 0..count {
        queue.send(number.to_string()).await.unwrap();
    }
}

async fn next(queue: &dyn Queue, hide: Duration) -> Received {
    until("a message", async || queue.receive(1, hide).await.unwrap().pop()).await
}

fn texts(messages: &[Received]) -> Vec<&str> {
    messages.iter().map(|message| message.text.as_str()).collect()
}

fn is_stale<T>(result: Result<T, QueueError>) -> bool {
    matches!(result, Err(QueueError::Stale))
}

async fn an_empty_queue_answers_at_once(queue: Arc<dyn Queue>) {
    assert!(queue.receive(32, LONG).await.unwrap().is_empty());
    assert!(queue.peek().await.unwrap().is_empty());
    assert!(queue.is_empty().await.unwrap());
    assert_eq!(queue.depth().await.unwrap(), 0);
}

async fn a_message_arrives_as_it_was_sent(queue: Arc<dyn Queue>) {
    let before = Time::now() - queue.backend().tick;
    let sent = queue.send("hello".into()).await.unwrap();
    assert!((before..=Time::now()).contains(&sent.inserted_at));
    let message = next(&*queue, LONG).await;
    assert_eq!((message.text.as_str(), message.dequeues, message.inserted_at), ("hello", 1, sent.inserted_at));
    assert_eq!(message.receipt.message_id, sent.receipt.message_id);
}

async fn text_survives_byte_for_byte(queue: Arc<dyn Queue>) {
    let odd = [
        "",
        " ",
        "  both ends\t ",
        "\nline\r\nline\rline\n",
        "<a b=\"c\">&amp; & ]]> '</a>",
        "</MessageText></QueueMessage>",
        "<![CDATA[x]]>",
        "\u{feff}Zoë 東京 🙂 \u{85} \u{2028}",
        "007",
        "a+b/c==",
    ];
    for text in odd {
        queue.send(text.into()).await.unwrap();
    }
    assert_eq!(texts(&queue.peek().await.unwrap()), odd);
    assert_eq!(texts(&queue.receive(32, LONG).await.unwrap()), odd);
}

async fn the_size_limit_is_64_kib(queue: Arc<dyn Queue>) {
    assert!(matches!(queue.send("é".repeat(MAX_TEXT / 2) + "x").await, Err(QueueError::TooLarge)));
    queue.send("x".repeat(MAX_TEXT)).await.unwrap();
    assert_eq!(next(&*queue, LONG).await.text.len(), 65_536);
}

async fn messages_come_oldest_first(queue: Arc<dyn Queue>) {
    fill(&*queue, 5).await;
    assert_eq!(texts(&queue.receive(2, LONG).await.unwrap()), ["0", "1"]);
    assert_eq!(texts(&queue.receive(9, LONG).await.unwrap()), ["2", "3", "4"]);
}

async fn a_receive_is_at_most_one_batch(queue: Arc<dyn Queue>) {
    fill(&*queue, 40).await;
    assert_eq!(queue.peek().await.unwrap().len(), 32);
    assert_eq!(queue.receive(100, LONG).await.unwrap().len(), queue.backend().batch.min(40));
}

async fn a_received_message_is_hidden_but_counted(queue: Arc<dyn Queue>) {
    fill(&*queue, 1).await;
    next(&*queue, LONG).await;
    assert!(queue.receive(1, LONG).await.unwrap().is_empty() && queue.peek().await.unwrap().is_empty());
    assert_eq!((queue.depth().await.unwrap(), queue.is_empty().await.unwrap()), (1, false));
}

async fn a_message_returns_no_sooner_than_asked(queue: Arc<dyn Queue>) {
    fill(&*queue, 1).await;
    let (asked, began) = (Duration::from_millis(1200), Instant::now());
    next(&*queue, asked).await;
    assert_eq!(next(&*queue, LONG).await.dequeues, 2);
    assert!(began.elapsed() >= asked - Duration::from_millis(2));
}

async fn a_receipt_outlives_its_hiding(queue: Arc<dyn Queue>) {
    fill(&*queue, 1).await;
    let message = next(&*queue, Duration::from_millis(1)).await;
    until("the message to show", async || queue.peek().await.unwrap().pop()).await;
    queue.delete(&message.receipt).await.unwrap();
    assert!(queue.is_empty().await.unwrap());
}

async fn a_later_receive_ends_the_receipt(queue: Arc<dyn Queue>) {
    let sent = queue.send("x".into()).await.unwrap();
    // Azurite makes a receipt of the time, to the second.
    tokio::time::sleep(queue.backend().tick).await;
    let message = next(&*queue, LONG).await;
    assert!(is_stale(queue.delete(&sent.receipt).await) && is_stale(queue.hide(&sent.receipt, LONG).await));
    queue.delete(&message.receipt).await.unwrap();
}

async fn hiding_gives_a_new_receipt_and_keeps_the_text(queue: Arc<dyn Queue>) {
    fill(&*queue, 1).await;
    let old = next(&*queue, LONG).await.receipt;
    tokio::time::sleep(queue.backend().tick).await;
    let new = queue.hide(&old, LONG).await.unwrap();
    assert!(is_stale(queue.delete(&old).await));
    queue.hide(&new, Duration::ZERO).await.unwrap();
    let message = next(&*queue, LONG).await;
    assert_eq!((message.text.as_str(), message.dequeues), ("0", 2));
}

async fn a_very_long_hiding_is_accepted(queue: Arc<dyn Queue>) {
    fill(&*queue, 1).await;
    let year = Duration::from_secs(365 * 24 * 3600);
    queue.hide(&next(&*queue, year).await.receipt, year).await.unwrap();
    assert!(queue.peek().await.unwrap().is_empty());
}

async fn a_deleted_message_is_stale(queue: Arc<dyn Queue>) {
    let receipt = queue.send("x".into()).await.unwrap().receipt;
    queue.delete(&receipt).await.unwrap();
    assert!(is_stale(queue.delete(&receipt).await) && is_stale(queue.hide(&receipt, LONG).await));
}

async fn a_peek_changes_nothing(queue: Arc<dyn Queue>) {
    let sent = queue.send("x".into()).await.unwrap();
    for _ in 0..2 {
        let seen = queue.peek().await.unwrap().remove(0);
        assert_eq!((seen.dequeues, seen.receipt.token.as_str(), seen.inserted_at), (0, "", sent.inserted_at));
    }
    queue.delete(&sent.receipt).await.unwrap();
}

async fn rivals_never_share_a_message(queue: Arc<dyn Queue>) {
    try_join_all((0..80).map(|number| queue.send(number.to_string()))).await.unwrap();
    let batches = join_all((0..10).map(|_| queue.receive(8, LONG))).await;
    let messages: Vec<Received> = batches.into_iter().flat_map(Result::unwrap).collect();
    assert_eq!(texts(&messages).into_iter().collect::<HashSet<_>>().len(), 80);
    try_join_all(messages.iter().map(|message| queue.delete(&message.receipt))).await.unwrap();
    assert!(queue.is_empty().await.unwrap());
}

async fn neighbours_show_each_depth(queue: Arc<dyn Queue>) {
    fill(&*queue, 3).await;
    let neighbours = queue.neighbours().await.unwrap();
    for expected in [(queue.name().to_owned(), 3), (format!("{}-poison", queue.name()), 0)] {
        assert!(neighbours.contains(&expected), "{expected:?} in {neighbours:?}");
    }
}
