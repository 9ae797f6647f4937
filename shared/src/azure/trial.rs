//! Tries one operation on a live queue for `reportq doctor`, without touching a real message.

use azure_storage_queue::models::{QueueClientReceiveMessagesOptions, QueueClientSendMessageOptions};
use http::Method;

use super::{AzureQueue, Cause, Failure, failure::skew};
use crate::queue::Queue;

/// It expires a second after it would show. Should a worker get it all the same, it is a job that does nothing.
const TRIAL: &str = r#"{"id":"doctor","kind":"probe"}"#;
const HIDDEN_SECONDS: i32 = 30;

const NO_MESSAGE: &str = "00000000-0000-0000-0000-000000000000";
const NO_RECEIPT: &str = "AgAAAAMAAAAAAAAAAAAAAAAAAAA=";

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Add,
    Receive,
    Update,
    Delete,
    Depth,
    List,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Receive => "receive",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Depth => "read the depth",
            Self::List => "list queues",
        }
    }
}

impl AzureQueue {
    /// The service checks permission first, so "no such message" and "not a valid count" both mean that it is given.
    pub async fn try_out(&self, operation: Operation) -> Result<(), Failure> {
        let client = &self.client;
        let answer = match operation {
            Operation::Add => self.add_and_remove().await,
            Operation::Receive => {
                let none = QueueClientReceiveMessagesOptions { number_of_messages: Some(0), ..Default::default() };
                client.receive_messages(Some(none)).await.map(drop)
            }
            Operation::Update => client.update_message(NO_MESSAGE, NO_RECEIPT, 1, None).await.map(drop),
            Operation::Delete => client.delete_message(NO_MESSAGE, NO_RECEIPT, None).await.map(drop),
            Operation::Depth => return self.reach().await,
            Operation::List => self.names().await.map(drop),
        };
        let must_fail = matches!(operation, Operation::Receive | Operation::Update | Operation::Delete);
        match answer.map_err(|error| Failure::within(&error)) {
            Err(failure) if must_fail && matches!(failure.cause, Cause::Gone | Cause::Invalid) => Ok(()),
            tried => tried,
        }
    }

    async fn add_and_remove(&self) -> azure_core::Result<()> {
        let unseen = QueueClientSendMessageOptions {
            visibility_timeout: Some(HIDDEN_SECONDS),
            message_time_to_live: Some(HIDDEN_SECONDS + 1),
            ..Default::default()
        };
        _ = self.delete(&self.put(TRIAL.into(), unseen).await?.receipt).await;
        Ok(())
    }

    /// What to say if this machine's clock is too far from the service's.
    pub async fn skew(&self) -> Option<String> {
        skew(self.link.ask(Method::GET, &format!("{}?comp=metadata", self.link.url)).await.ok()?.headers())
    }

    /// Where it is and how it signs in.
    pub fn describe(&self) -> String {
        self.link.to_string()
    }
}
