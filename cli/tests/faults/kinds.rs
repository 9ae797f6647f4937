//! Job kinds that only these tests have, and a worker that runs them.

use std::{path::PathBuf, time::Duration};

use clap::Parser;
use reportq::Settings;
use reportq_jobs::{Context, Job, JobError};
use serde::Deserialize;
use serde_json::{Value, json};

/// Runs until the file `gate`, or `gate.<attempt>`, exists. Then it saves the number of its attempt.
#[derive(Deserialize)]
struct Gated {
    gate: PathBuf,
}

impl Job for Gated {
    const KIND: &str = "gated";

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        while !self.gate.exists() && !self.gate.with_extension(context.attempt.to_string()).exists() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        context.save("attempt.txt", context.attempt.to_string().into()).await?;
        Ok(json!({ "attempt": context.attempt, "files": ["attempt.txt"] }))
    }
}

/// Returns its params.
#[derive(Deserialize)]
struct Echo(Value);

impl Job for Echo {
    const KIND: &str = "echo";

    async fn run(self, _: &Context) -> Result<Value, JobError> {
        Ok(self.0)
    }
}

/// Saves a copy of its input, which must not be empty.
#[derive(Deserialize)]
struct Copier {
    input: String,
}

impl Job for Copier {
    const KIND: &str = "copier";

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        let content = context.state.files.read(&self.input).await?;
        if content.is_empty() {
            return Err(JobError::Permanent("There is nothing to copy.".into()));
        }
        context.save("copy", content.into()).await?;
        Ok(json!({ "files": ["copy"] }))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Harmful {
    Panic,
    PanicOnAThread,
    Hang,
    BlameTheStorage,
    EndTheProcess,
}

impl Job for Harmful {
    const KIND: &str = "harmful";

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        match self {
            Self::Panic => panic!("on purpose"),
            Self::PanicOnAThread => context.compute(|_| panic!("on purpose")).await,
            Self::Hang => std::future::pending().await,
            Self::BlameTheStorage => Err(JobError::Outage("on purpose".into())),
            Self::EndTheProcess => std::process::exit(70),
        }
    }
}

/// The arguments that make this test program a worker.
pub const AS_A_WORKER: [&str; 4] = ["--exact", "kinds::worker", "--ignored", "--nocapture"];

#[test]
#[ignore = "not a test: the other tests start it as their worker"]
fn worker() {
    if std::env::args().skip(1).eq(AS_A_WORKER) {
        let app = reportq::standard().kind::<Gated>().kind::<Echo>().kind::<Copier>().kind::<Harmful>();
        assert_eq!(app.worker(Settings::parse_from(["worker"])), std::process::ExitCode::SUCCESS);
    }
}
