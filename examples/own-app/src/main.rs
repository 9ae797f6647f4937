//! An application of its own on ReportQ: a kind of job that sends mail, and a route that submits it.

use std::{env, process::ExitCode, time::Duration};

use anyhow::Context as _;
use reportq::{
    ReportQ,
    axum::{Json, extract, routing::post},
    jobs::{Context, Job, JobError, Policy, State},
    web::{Error, api::Shared, api::jobs::Accepted, auth::User, submit},
};
use reqwest::{StatusCode, header::RETRY_AFTER};
use serde_json::{Value, json};

fn main() -> ExitCode {
    ReportQ::new().kind::<Mail>().route("/api/welcome", post(welcome)).run()
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Mail {
    to: String,
    subject: String,
}

struct Provider {
    http: reqwest::Client,
    url: reqwest::Url,
    key: String,
}

impl Job for Mail {
    const KIND: &str = "mail";

    fn policy() -> Policy {
        Policy { queue: Some("mail".into()), per_second: Some(5.0), ..Policy::default() }
    }

    async fn start(state: &mut State) -> anyhow::Result<()> {
        let url = env::var("MAIL_URL").context("set MAIL_URL")?.parse().context("MAIL_URL is not a URL")?;
        let key = env::var("MAIL_KEY").context("set MAIL_KEY")?;
        state.insert(Provider { http: reqwest::Client::builder().timeout(Duration::from_secs(30)).build()?, url, key });
        Ok(())
    }

    fn validate(&self) -> Result<(), String> {
        if self.to.contains('@') { Ok(()) } else { Err(format!("\"{}\" is not a mail address.", self.to)) }
    }

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        let Provider { http, url, key } = context.state.get()?;
        // A job can run twice, and the provider then sends only once.
        let request = http.post(url.clone()).bearer_auth(key).header("Idempotency-Key", &context.id).json(&self);
        let response = request.send().await.map_err(|error| JobError::Passing(error.without_url().to_string()))?;
        let answer = format!("The provider answered {}.", response.status());
        context.log(&answer);
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        match (response.status(), retry_after) {
            (status, _) if status.is_success() => Ok(json!({ "sent_to": self.to })),
            (_, Some(seconds)) => Err(JobError::Later(Duration::from_secs(seconds))),
            (StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY, _) => Err(JobError::Permanent(answer)),
            _ => Err(JobError::Passing(answer)),
        }
    }
}

/// Welcomes an address, once however often this caller asks.
async fn welcome(extract::State(app): Shared, user: User, Json(to): Json<String>) -> Result<Accepted, Error> {
    let key = format!("welcome {to}");
    let mail = submit::Submit::new(Mail::KIND, json!(Mail { to, subject: "Welcome".into() }));
    submit::job(&app, &user, mail, Some(&key)).await.map(Accepted)
}
