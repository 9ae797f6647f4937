//! Job kinds that only these tests have, and a web and a worker that have them.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::Parser;
use reportq::{ReportQ, Settings};
use reportq_jobs::{Context, Job, JobError, Policy, State};
use serde::{Deserialize, Serialize};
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

/// Returns its params, by way of a thread for CPU work.
#[derive(Serialize, Deserialize)]
struct Echo(Value);

impl Job for Echo {
    const KIND: &str = "echo";

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        Ok(context.compute(|_| self.0).await)
    }
}

/// Fails for good, with its params as the reason.
#[derive(Serialize, Deserialize)]
struct Failing {
    error: String,
}

impl Job for Failing {
    const KIND: &str = "failing";

    async fn run(self, _: &Context) -> Result<Value, JobError> {
        Err(JobError::Permanent(self.error))
    }
}

/// Submits a child that succeeds and one that fails, waits at its gate, and returns how they ended.
#[derive(Deserialize)]
struct Parent(Gated);

impl Job for Parent {
    const KIND: &str = "parent";

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        context.submit("good", &Echo(json!("hello"))).await?;
        context.submit("bad", &Failing { error: "On purpose.".into() }).await?;
        context.log("submitted");
        self.0.run(context).await?;
        let children = context.children().await?;
        Ok(children.into_iter().map(|child| json!([child.state, child.result, child.error])).collect())
    }
}

/// Declares a policy, and takes its sender from the environment at start-up. It logs each try, and then `bounces` or not.
#[derive(Deserialize)]
struct Mail {
    #[serde(default)]
    bounces: bool,
    #[serde(default)]
    hangs: bool,
}

/// Only a process that is given this variable has the kind [`Mail`], and so its queue.
pub const SENDER: &str = "MAIL_SENDER";

struct Sender(String);

impl Job for Mail {
    const KIND: &str = "mail";

    fn policy() -> Policy {
        Policy { queue: Some("mail".into()), tries: Some(2), ..Policy::default() }
    }

    async fn start(state: &mut State) -> anyhow::Result<()> {
        let sender = std::env::var(SENDER)?;
        anyhow::ensure!(sender.contains('@'), "{SENDER} is no address");
        state.insert(Sender(sender));
        Ok(())
    }

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        context.log(format!("try {}", context.tries));
        if self.hangs {
            std::future::pending::<()>().await;
        }
        let Sender(sender) = context.state.get()?;
        if self.bounces { Err(JobError::Passing("It bounced.".into())) } else { Ok(json!({ "from": sender })) }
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
    ReturnTwoMegabytes,
    ComputeForEver,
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
            Self::ReturnTwoMegabytes => Ok("x".repeat(2_000_000).into()),
            Self::ComputeForEver => {
                context.compute(|_| std::thread::sleep(Duration::MAX)).await;
                Ok(Value::Null)
            }
        }
    }
}

/// The arguments that make this test program a worker, and a web.
pub const AS_A_WORKER: [&str; 4] = ["--exact", "kinds::worker", "--ignored", "--nocapture"];
pub const AS_A_WEB: [&str; 4] = ["--exact", "kinds::web", "--ignored", "--nocapture"];

fn program() -> ReportQ {
    let program = reportq::standard().kind::<Gated>().kind::<Echo>().kind::<Copier>().kind::<Harmful>();
    let program = program.kind::<Failing>().kind::<Parent>();
    if std::env::var_os(SENDER).is_some() { program.kind::<Mail>() } else { program }
}

#[test]
#[ignore = "not a test: the other tests start it as their worker"]
fn worker() {
    if std::env::args().skip(1).eq(AS_A_WORKER) {
        assert_eq!(program().worker(Settings::parse_from(["worker"])), ExitCode::SUCCESS);
    }
}

#[test]
#[ignore = "not a test: the other tests start it as their web"]
fn web() {
    if std::env::args().skip(1).eq(AS_A_WEB) {
        assert_eq!(program().web(Settings::parse_from(["web"])), ExitCode::SUCCESS);
    }
}
