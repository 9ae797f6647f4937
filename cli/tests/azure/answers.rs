//! Answers that Azure may give and the emulator does not.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{Router, extract::Query, routing::get};
use reportq_shared::queue::{Queue, QueueError};
use reportq_testkit::{App, Azurite};

use crate::support::{STORAGE, canned, serve};

const DEPTH: (&str, &str) = ("x-ms-approximate-messages-count", "7");

async fn queue_at(port: u16) -> (App, Arc<dyn Queue>) {
    let mut app = App::embedded().await;
    app.set(STORAGE, Azurite::connection_string_for(port, port));
    app.set("REPORTQ_FILES", app.data_dir().display());
    let queue = app.services().await.queues.default.work;
    (app, queue)
}

#[tokio::test]
async fn a_message_that_is_not_valid_xml_does_not_fail_its_batch() {
    let message = |text| {
        format!(
            "<QueueMessage><MessageId>id</MessageId><InsertionTime>Mon, 01 Jan 2024 00:00:00 GMT</InsertionTime>\
             <PopReceipt>a+b=</PopReceipt><DequeueCount>1</DequeueCount><MessageText>{text}</MessageText></QueueMessage>"
        )
    };
    let list = ["a&lt;b", "nul &#x0;", "c"].map(message).concat();
    let xml = format!("\u{feff}<?xml version=\"1.0\"?><QueueMessagesList>{list}</QueueMessagesList>");
    let (_app, queue) = queue_at(canned(200, &[DEPTH], &xml).await).await;
    let received = queue.receive(32, Duration::from_secs(1)).await.unwrap();
    assert_eq!(received.iter().map(|message| &message.text).collect::<Vec<_>>(), ["a<b", "nul &#x0;", "c"]);
}

#[tokio::test]
async fn the_list_of_queues_is_read_past_an_empty_page() {
    let page = async |Query(query): Query<HashMap<String, String>>| {
        let (queues, next) = match query.get("marker").map(String::as_str) {
            None => ("<Queue><Name>first</Name></Queue>", "/a/2"),
            Some("/a/2") => ("", "/a/3"),
            Some(_) => ("<Queue><Name>last</Name></Queue>", ""),
        };
        format!("<EnumerationResults><Queues>{queues}</Queues><NextMarker>{next}</NextMarker></EnumerationResults>")
    };
    let routes = Router::new().route("/devstoreaccount1", get(page)).fallback(async || [DEPTH]);
    let (_app, queue) = queue_at(serve(routes).await).await;
    assert_eq!(queue.neighbours().await.unwrap(), [("first".into(), 7), ("last".into(), 7)]);
}

#[tokio::test]
async fn a_put_that_is_never_answered_ends_and_is_not_repeated() {
    let (puts, seen) = std::sync::mpsc::channel();
    let silence = async move || {
        puts.send(()).unwrap();
        std::future::pending::<()>().await
    };
    let (_app, queue) = queue_at(serve(Router::new().fallback(get(async || [DEPTH]).post(silence))).await).await;
    assert!(matches!(queue.send("x".into()).await, Err(QueueError::Unavailable(_))));
    assert_eq!(seen.try_iter().count(), 1);
}
