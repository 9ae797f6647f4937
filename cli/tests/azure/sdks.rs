//! Microsoft's own clients send us jobs, and read what we write.

use std::process::Command;

use reportq_testkit::{App, Stack, tools, until};
use serde_json::{Value, json};

use crate::support::{STORAGE, example, output, python};

/// Prints the JSON of the first message in the queue that its argument names, and when that expires.
const PYTHON_READER: &str = "import os, sys
from azure.storage.queue import QueueClient, TextBase64DecodePolicy
queue = QueueClient.from_connection_string(os.environ['AzureWebJobsStorage'], sys.argv[1],
    message_decode_policy=TextBase64DecodePolicy(), api_version='2025-11-05')
message = queue.peek_messages()[0]
print('[', message.content, ',', message.expires_on.year, ']')";

const NODE_READER: &str = "const { QueueClient } = require('@azure/storage-queue');
new QueueClient(process.env.AzureWebJobsStorage, process.argv[1]).peekMessages().then(({ peekedMessageItems: [message] }) =>
  console.log('[', Buffer.from(message.messageText, 'base64').toString(), ',', message.expiresOn.getUTCFullYear(), ']'));";

fn node() -> Option<Command> {
    let package: Value = serde_json::from_slice(&std::fs::read(example("package.json")).unwrap()).unwrap();
    let version = package["dependencies"]["@azure/storage-queue"].as_str().unwrap();
    let mut node = Command::new(tools::program(&["node"])?);
    node.env("NODE_PATH", tools::npm(&format!("@azure/storage-queue@{version}"))?);
    Some(node)
}

async fn both_ways(interpreter: fn() -> Option<Command>, producer: &str, reader: [&str; 2]) {
    let Some(app) = interpreter().and(App::new(Stack::Azurite).await) else { return };
    let storage = format!("DefaultEndpointsProtocol=http;{}", app.env[STORAGE]);
    let script = |args: &[&str]| output(interpreter().unwrap().env(STORAGE, &storage).args(args));
    let read = |queue| serde_json::from_str::<(Value, u32)>(&script(&[reader[0], reader[1], queue])).unwrap();
    let (services, _web) = (app.services().await, app.web().await);

    let failing = app.probe(json!({ "fail_attempts": 99 })).await;
    until("the message", async || services.queues.default.work.peek().await.unwrap().pop()).await;
    let (message, expiry) = read("reports");
    assert_eq!((&message["id"], &message["kind"], expiry), (&json!(failing), &json!("probe"), 9999));

    let _worker = app.worker();
    let sent = script(&[example(producer).to_str().unwrap(), "probe", r#"{"sleep_ms": 1}"#]);
    app.job_in(&sent, "succeeded").await;
    until("the poison copy", async || services.queues.default.poison.peek().await.unwrap().pop()).await;
    assert_eq!(read("reports-poison"), (message, 9999));
}

#[tokio::test]
async fn the_python_sdk_works_both_ways() {
    both_ways(python, "send_job.py", ["-c", PYTHON_READER]).await
}

#[tokio::test]
async fn the_node_sdk_works_both_ways() {
    both_ways(node, "send-job.js", ["-e", NODE_READER]).await
}
