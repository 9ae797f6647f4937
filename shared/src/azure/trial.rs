//! Tries one operation on a live queue for `reportq doctor`, without touching a real message.

use azure_core::http::headers::HeaderName;
use azure_storage_queue::models::{QueueClientReceiveMessagesOptions, QueueClientSendMessageOptions};
use http::Method;

use super::{AzureQueue, Cause, Failure, failure::skew, queue::RECEIPT};
use crate::queue::{Queue, Receipt};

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
    pub async fn try_out(&self, operation: Operation) -> Result<(), Failure> {
        // The service checks permission first, so where a trial cannot succeed, one certain refusal proves it too.
        let (answer, proof) = match operation {
            Operation::Add => (self.try_add().await, None),
            Operation::Receive => (self.try_receive().await, Some(Cause::OutOfRange)),
            Operation::Update => (self.try_update().await, Some(Cause::Gone)),
            Operation::Delete => (self.try_delete().await, Some(Cause::Gone)),
            Operation::Depth => return self.reach().await,
            Operation::List => (self.names().await.map(drop), None),
        };
        match answer.map_err(|error| Failure::within(&error)) {
            Err(failure) if Some(failure.cause) == proof => Ok(()),
            tried => tried,
        }
    }

    async fn try_add(&self) -> azure_core::Result<()> {
        _ = self.delete(&self.add_hidden().await?).await;
        Ok(())
    }

    /// Asks for one message more than the service allows, since a receive that worked would hide real ones.
    async fn try_receive(&self) -> azure_core::Result<()> {
        let too_many = QueueClientReceiveMessagesOptions { number_of_messages: Some(33), ..Default::default() };
        self.client.receive_messages(Some(too_many)).await.map(drop)
    }

    async fn try_update(&self) -> azure_core::Result<()> {
        let mut receipt = self.own_or_no_message().await;
        // A message cannot be hidden past its expiry, and some seconds may have gone by.
        let updated = self.client.update_message(&receipt.message_id, &receipt.token, HIDDEN_SECONDS - 5, None).await;
        if let Ok(answer) = &updated {
            receipt.token = answer.headers().get_str(&HeaderName::from_static(RECEIPT))?.into();
        }
        _ = self.delete(&receipt).await;
        updated.map(drop)
    }

    async fn try_delete(&self) -> azure_core::Result<()> {
        let receipt = self.own_or_no_message().await;
        self.client.delete_message(&receipt.message_id, &receipt.token, None).await.map(drop)
    }

    /// A message of our own makes the better trial, but a worker need not be allowed to add one.
    async fn own_or_no_message(&self) -> Receipt {
        self.add_hidden().await.unwrap_or_else(|_| Receipt { message_id: NO_MESSAGE.into(), token: NO_RECEIPT.into() })
    }

    async fn add_hidden(&self) -> azure_core::Result<Receipt> {
        let unseen = QueueClientSendMessageOptions {
            visibility_timeout: Some(HIDDEN_SECONDS),
            message_time_to_live: Some(HIDDEN_SECONDS + 1),
            ..Default::default()
        };
        Ok(self.put(TRIAL.into(), unseen).await?.receipt)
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
