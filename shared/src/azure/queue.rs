//! Azure Queue Storage, through `azure_storage_queue`.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use azure_core::{
    error::ErrorKind,
    http::{
        AsyncRawResponse, Body, ClientOptions, HttpClient, Request, RetryOptions, Transport,
        headers::{HeaderName, Headers},
    },
    time::OffsetDateTime,
    xml::from_xml,
};
use azure_storage_queue::{
    QueueClient, QueueServiceClient, QueueServiceClientOptions,
    models::{
        QueueClientPeekMessagesOptions, QueueClientReceiveMessagesOptions, QueueClientSendMessageOptions, QueueMessage,
        ReceivedMessage, ReceivedMessages,
    },
};
use futures::{StreamExt, TryStreamExt};

use super::{
    Cause, Failure,
    link::{API_VERSION, Link},
};
use crate::{
    Time,
    config::poison_name,
    queue::{Backend, MAX_TEXT, Queue, QueueError, Receipt, Received, Result, Sent, counted},
};

const BATCH: usize = 32;
const LONGEST_HIDE: Duration = Duration::from_secs(7 * 24 * 3600);
const LONGEST_IDLE: Duration = Duration::from_secs(2);

/// The only headers of an answer that are read.
pub(super) const RECEIPT: &str = "x-ms-popreceipt";
const DEPTH: &str = "x-ms-approximate-messages-count";

/// An account's queues.
pub struct QueueService(pub(super) Link);

impl QueueService {
    /// A work queue and its poison queue. Each is created when a request first finds it missing.
    pub fn pair(&self, name: &str) -> anyhow::Result<[AzureQueue; 2]> {
        Ok([AzureQueue::new(&self.0, name)?, AzureQueue::new(&self.0, &poison_name(name))?])
    }
}

pub struct AzureQueue {
    name: String,
    pub(super) link: Link,
    pub(super) client: QueueClient,
    /// For the account's other queues, which it never creates.
    account: QueueServiceClient,
}

impl AzureQueue {
    fn new(queues: &Link, name: &str) -> anyhow::Result<Self> {
        let through = |link: &Link| {
            let client_options = ClientOptions {
                transport: Some(Transport::new(Arc::new(link.clone()))),
                // A put that is repeated unseen would leave a twin that nobody has on record.
                retry: RetryOptions::none(),
                ..Default::default()
            };
            let options = QueueServiceClientOptions { client_options, version: API_VERSION.into() };
            QueueServiceClient::new(queues.url.clone(), None, Some(options))
        };
        let link = queues.to_queue(name);
        let client = through(&link)?.queue_client(name)?;
        Ok(Self { name: name.into(), link, client, account: through(queues)? })
    }

    /// One harmless request, which creates the queue if it is missing.
    pub async fn reach(&self) -> Result<(), Failure> {
        depth(&self.client).await.map(drop).map_err(|error| Failure::within(&error))
    }

    /// Every queue in the account, from every page of the list.
    pub(super) async fn names(&self) -> azure_core::Result<Vec<String>> {
        self.account.list_queues(None)?.try_filter_map(async |queue| Ok(queue.name)).try_collect().await
    }

    pub(super) async fn put(
        &self,
        text: String,
        options: QueueClientSendMessageOptions<'_>,
    ) -> azure_core::Result<Sent> {
        let message = QueueMessage { message_text: Some(text) }.try_into()?;
        let sent = self.client.send_message(message, Some(options)).await?.into_model()?.into_message()?;
        let (Some(message_id), Some(token), Some(inserted)) = (sent.message_id, sent.pop_receipt, sent.insertion_time)
        else {
            return Err(azure_core::Error::with_message(
                ErrorKind::DataConversion,
                "the answer to a put is incomplete",
            ));
        };
        Ok(Sent { receipt: Receipt { message_id, token }, inserted_at: time(inserted) })
    }
}

#[async_trait]
impl Queue for AzureQueue {
    fn name(&self) -> &str {
        &self.name
    }

    fn address(&self) -> String {
        self.link.url.to_string()
    }

    fn backend(&self) -> Backend {
        Backend {
            batch: BATCH,
            tick: Duration::from_secs(1),
            linger: Duration::from_millis(500),
            pickup: LONGEST_IDLE / 2,
            on_azure: true,
        }
    }

    async fn send(&self, text: String) -> Result<Sent> {
        if text.len() > MAX_TEXT {
            return Err(QueueError::TooLarge);
        }
        let for_ever = QueueClientSendMessageOptions { message_time_to_live: Some(-1), ..Default::default() };
        counted("put", self.put(text, for_ever).await.map_err(Into::into))
    }

    async fn receive(&self, most: usize, hide: Duration) -> Result<Vec<Received>> {
        let options = QueueClientReceiveMessagesOptions {
            number_of_messages: Some(most.min(BATCH) as i32),
            visibility_timeout: Some(seconds(hide).max(1)),
            ..Default::default()
        };
        let answer = self.client.receive_messages(Some(options)).await;
        counted("get", answer.and_then(|answer| messages(&answer.into_body())).map_err(Into::into))
    }

    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<Receipt> {
        let answer = self.client.update_message(&receipt.message_id, &receipt.token, seconds(hide), None).await;
        let token =
            answer.and_then(|answer| answer.headers().get_str(&HeaderName::from_static(RECEIPT)).map(String::from));
        counted("update", token.map(|token| Receipt { token, ..receipt.clone() }).map_err(Into::into))
    }

    async fn delete(&self, receipt: &Receipt) -> Result<()> {
        let answer = self.client.delete_message(&receipt.message_id, &receipt.token, None).await;
        counted("delete", answer.map(drop).map_err(Into::into))
    }

    async fn peek(&self) -> Result<Vec<Received>> {
        let options = QueueClientPeekMessagesOptions { number_of_messages: Some(BATCH as i32), ..Default::default() };
        let answer = self.client.peek_messages(Some(options)).await;
        counted("peek", answer.and_then(|answer| messages(&answer.into_body())).map_err(Into::into))
    }

    async fn depth(&self) -> Result<u64> {
        counted("depth", depth(&self.client).await.map_err(Into::into))
    }

    async fn neighbours(&self) -> Result<Vec<(String, u64)>> {
        let names = counted("list", self.names().await.map_err(Into::into))?;
        let depths = futures::stream::iter(names).map(|name| async move {
            match depth(&self.account.queue_client(&name)?).await {
                // It was deleted after it was listed.
                Err(error) if Failure::within(&error).cause == Cause::NotCreated => Ok(None),
                depth => counted("depth", depth.map(|depth| Some((name, depth))).map_err(Into::into)),
            }
        });
        Ok(depths.buffered(8).try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }

    async fn idle(&self, empty: u32) {
        // Even the shortest wait lets enough messages gather to share the price of a receive.
        tokio::time::sleep((Duration::from_millis(250) * (1 << empty.saturating_sub(1).min(3))).min(LONGEST_IDLE))
            .await;
    }
}

async fn depth(queue: &QueueClient) -> azure_core::Result<u64> {
    queue.get_properties(None).await?.headers().get_as(&HeaderName::from_static(DEPTH))
}

/// Reads the answer to a receive or a peek. A message whose text the XML parser refuses must not take its batch with
/// it, so it arrives with its escapes as they were sent, and is poisoned like any other that cannot be decoded.
fn messages(xml: &[u8]) -> azure_core::Result<Vec<Received>> {
    let parsed = from_xml(xml).map(|list: ReceivedMessages| list.items.unwrap_or_default()).or_else(|error| {
        let xml = String::from_utf8_lossy(xml);
        let each =
            xml.split_inclusive("</QueueMessage>").filter_map(|part| Some(&part[part.find("<QueueMessage>")?..]));
        let saved: Vec<ReceivedMessage> =
            each.filter_map(|one| from_xml(one).or_else(|_| from_xml(one.replace('&', "&amp;"))).ok()).collect();
        if saved.is_empty() { Err(error) } else { Ok(saved) }
    });
    let received = |message: ReceivedMessage| {
        Some(Received {
            receipt: Receipt { message_id: message.message_id?, token: message.pop_receipt.unwrap_or_default() },
            inserted_at: time(message.insertion_time?),
            dequeues: message.dequeue_count.unwrap_or_default(),
            text: message.message_text.unwrap_or_default(),
        })
    };
    Ok(parsed?.into_iter().filter_map(received).collect())
}

fn seconds(span: Duration) -> i32 {
    span.min(LONGEST_HIDE).as_secs_f64().ceil() as i32
}

fn time(moment: OffsetDateTime) -> Time {
    Time(moment.unix_timestamp() * 1000)
}

#[async_trait]
impl HttpClient for Link {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        let exchange = async {
            let Body::Bytes(body) = request.body() else { unreachable!("the queue client streams nothing") };
            let mut outgoing = http::Request::builder().method(request.method().as_str()).uri(request.url().as_str());
            for (name, value) in request.headers().iter().filter(|(name, _)| name.as_str() != "content-length") {
                outgoing = outgoing.header(name.as_str(), value.as_str());
            }
            // The signature covers the length.
            let outgoing = outgoing.header("content-length", body.len()).body(body.clone().into())?;
            let (head, body) = self.send(outgoing).await?.into_parts();
            let mut headers = Headers::new();
            for name in [RECEIPT, DEPTH] {
                if let Some(value) = head.headers.get(name).and_then(|value| value.to_str().ok()) {
                    headers.insert(name, value.to_owned());
                }
            }
            let body = body.bytes().await.map_err(|error| Failure::within(&error))?;
            Ok(AsyncRawResponse::from_bytes(head.status.as_u16().into(), headers, body))
        };
        exchange.await.map_err(|failure: Failure| azure_core::Error::new(ErrorKind::Other, failure))
    }
}

impl From<azure_core::Error> for QueueError {
    fn from(error: azure_core::Error) -> Self {
        let failure = Failure::within(&error);
        match failure.cause {
            Cause::Gone => Self::Stale,
            Cause::TooLarge => Self::TooLarge,
            Cause::Denied | Cause::Refused | Cause::NotCreated => Self::Denied(failure.to_string()),
            Cause::Outage | Cause::Invalid | Cause::OutOfRange | Cause::Exists => {
                Self::Unavailable(failure.to_string())
            }
        }
    }
}
