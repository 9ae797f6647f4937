//! The job that tells a token's webhook that another job has ended. A trigger in the database submits it.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use reportq_jobs::{Context, Job, JobError, Policy, Time};
use reportq_shared::{
    job::State,
    store::{DbError, Store},
};
use reqwest::{Client, StatusCode, header::CONTENT_TYPE, redirect};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::sync::OnceCell;

const PATIENCE: Duration = Duration::from_secs(10);

/// The address and the secret are not params, which viewers read: each attempt looks them up.
#[derive(Deserialize)]
pub struct Notice {
    job: String,
    kind: String,
    state: State,
    /// When the job ended, in milliseconds.
    at: i64,
    owner: String,
}

impl Job for Notice {
    const KIND: &str = "reportq-webhook";

    fn policy() -> Policy {
        Policy {
            queue: Some("webhooks".into()),
            queue_slots: Some(64),
            queue_on_demand: true,
            tries: Some(36),
            keep: Some(Duration::from_hours(7 * 24)),
            ..Policy::default()
        }
    }

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        let store: &Store = context.state.get()?;
        let found = tokio::try_join!(store.webhook_of(&self.owner), store.job(&self.job));
        let (webhook, job) = found.map_err(|error| match error {
            DbError::Unavailable(_) => JobError::Outage(error.to_string()),
            _ => JobError::Passing(error.to_string()),
        })?;
        let Some(webhook) = webhook else { return Ok(json!({ "sent": false, "why": "The token has been revoked." })) };
        let data = match job.filter(|job| job.owner.as_ref() == Some(&self.owner)) {
            Some(job) => json!(job),
            None => json!({ "id": self.job, "kind": self.kind, "state": self.state }),
        };
        let body =
            json!({ "type": format!("job.{}", self.state), "timestamp": Time(self.at), "data": data }).to_string();

        let seconds = Time::now().0 / 1000;
        let request = client()
            .await?
            .post(&webhook.url)
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &context.id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", sign(&webhook.secret, &format!("{}.{seconds}.{body}", context.id))?);
        let mut response = request.body(body).send().await.map_err(|error| {
            // The address may hold a secret of the receiver's.
            let error = anyhow::Error::from(error.without_url());
            JobError::Passing(format!("The receiver did not answer: {}.", error.root_cause()))
        })?;
        // A short answer must be read for its connection to be used again.
        _ = response.chunk().await;
        match response.status() {
            status if status.is_success() => Ok(json!({ "sent": true, "status": status.as_u16() })),
            StatusCode::GONE => Err(JobError::Permanent("The receiver answered 410 Gone.".into())),
            status => Err(JobError::Passing(format!("The receiver answered {status}."))),
        }
    }
}

/// Made for the first notice, so that a worker that sends none loads no certificates.
async fn client() -> Result<&'static Client, JobError> {
    static CLIENT: OnceCell<Client> = OnceCell::const_new();
    let build =
        async || Client::builder().redirect(redirect::Policy::none()).timeout(PATIENCE).user_agent("ReportQ").build();
    CLIENT.get_or_try_init(build).await.map_err(|error| JobError::Passing(format!("There is no HTTP client: {error}.")))
}

/// As Standard Webhooks specifies.
fn sign(secret: &str, content: &str) -> Result<String, JobError> {
    let key = BASE64_STANDARD.decode(secret.trim_start_matches("whsec_")).ok();
    let mac = key.and_then(|key| Hmac::<Sha256>::new_from_slice(&key).ok());
    let mac = mac.ok_or_else(|| JobError::Permanent("The token's webhook secret is damaged.".into()))?;
    Ok(format!("v1,{}", BASE64_STANDARD.encode(mac.chain_update(content).finalize().into_bytes())))
}
