//! A received message, as the job store needs to see it.

use serde::Serialize;

use crate::{
    Time, digest,
    message::{Message, UNDECODABLE},
    queue::Received,
    store::Store,
};

#[derive(Clone, Debug)]
pub struct Delivery {
    /// The queue that it came from.
    pub queue: String,
    /// The queue's id for it.
    pub message_id: String,
    pub text: String,
    /// On the queue's clock.
    pub inserted_at: Time,
    /// How often the queue has handed it out, this time included.
    pub dequeues: i64,
    /// `None` when it cannot be decoded.
    pub message: Option<Message>,
    pub ticket: Ticket,
}

/// The job that a message asks to run. A claim succeeds only on a row that matches all of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ticket {
    /// The message's own `id`, else the queue's id for it.
    pub id: String,
    pub kind: String,
    /// JSON.
    pub params: String,
    /// Whether the kind has limits, so that the relay must have admitted the job.
    pub limited: bool,
}

impl Store {
    pub fn delivery(&self, queue: &str, received: &Received) -> Delivery {
        // XML cannot carry NUL, so Azure's messages hold none, and PostgreSQL could not store one.
        let text = received.text.replace('\0', "\u{fffd}");
        let (message_id, message) = (&received.receipt.message_id, self.config.decode(queue, &text).ok());
        let ticket = match &message {
            Some(message) => {
                self.ticket(message.id.as_ref().unwrap_or(message_id), &message.kind, message.params.to_string())
            }
            None => self.ticket(message_id, UNDECODABLE, "{}".into()),
        };
        Delivery {
            queue: queue.into(),
            message_id: message_id.clone(),
            text,
            inserted_at: received.inserted_at,
            dequeues: received.dequeues,
            message,
            ticket,
        }
    }

    pub(super) fn ticket(&self, id: &str, kind: &str, params: String) -> Ticket {
        Ticket { id: id.into(), kind: kind.into(), params, limited: self.config.policy(kind).is_limited() }
    }
}

impl Delivery {
    /// Only a message without an id needs its hash to find its job.
    pub(super) fn hash(&self) -> Option<String> {
        self.message.as_ref().is_none_or(|message| message.id.is_none()).then(|| digest(&self.text))
    }
}
