//! A deployment with a fault proxy before each of Azurite's services, and ways to look at it.

use std::{
    ffi::OsStr,
    ops::{Deref, DerefMut},
    path::PathBuf,
    process::Command,
    time::Duration,
};

use reportq_shared::{
    Services,
    job::{Action, Job, Outcome, State},
    new_id,
    queue::{Queue, QueuePair, Received},
    store::{Accepted, Filter, NewJob, Target},
};
use reportq_testkit::{App, Azurite, Link, Process, Stack, proxy::Proxy, until};
use serde_json::{Value, json};

use crate::kinds::AS_A_WORKER;

/// For tests that wait for a lease to end. The others keep the default, which no busy machine outlasts.
pub const SHORT_LEASE: &str = "3s";

pub struct Rig {
    /// These go round the proxies.
    pub services: Services,
    pub queue_proxy: Option<Proxy>,
    pub blob_proxy: Option<Proxy>,
    app: App,
}

/// A job that runs until it is let through.
pub struct Gated {
    pub id: String,
    gate: PathBuf,
}

impl Rig {
    pub async fn new(stack: Stack) -> Option<Self> {
        let mut app = App::new(stack).await?;
        let services = app.services().await;
        let queue_proxy = app.azurite.as_ref().map(|azurite| Proxy::start(azurite.queue_port));
        let blob_proxy = app.azurite.as_ref().map(|azurite| Proxy::start(azurite.blob_port));
        if let (Some(blob), Some(queue)) = (&blob_proxy, &queue_proxy) {
            app.set("AzureWebJobsStorage", Azurite::connection_string_for(blob.port, queue.port));
            // The first send creates a queue, and would be one request too many for tests that count them.
            for queue in [&services.queues.default.work, &services.queues.default.poison] {
                queue.delete(&queue.send("first".into()).await.unwrap().receipt).await.unwrap();
            }
        }
        Some(Self { services, queue_proxy, blob_proxy, app })
    }

    pub fn proxy(&self) -> &Proxy {
        self.queue_proxy.as_ref().expect("this stack has Azurite")
    }

    /// Every process that is started from now on reaches PostgreSQL through the link, if this stack has PostgreSQL.
    pub fn link_to_database(&mut self) -> Option<Link> {
        let postgres = self.postgres.as_ref()?;
        let link = Link::start(postgres.port);
        let url = postgres.url().replace(&postgres.port.to_string(), &link.port.to_string());
        self.set("REPORTQ_DATABASE_URL", url);
        Some(link)
    }

    /// A queue as the configuration file would name it, reached round the proxies.
    pub async fn queue(&mut self, name: &str, storage_name: &str) -> QueuePair {
        let env = self.env.clone();
        self.configure(&format!("[queues.{name}]\nname = '{storage_name}'"));
        if let Some(direct) = self.azurite.as_ref().map(Azurite::connection_string) {
            self.set("AzureWebJobsStorage", direct);
        }
        let queue = self.services().await.queues.get(name).unwrap().clone();
        self.env = env;
        queue
    }

    /// Another program, in the environment of this deployment's processes.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let (model, mut command) = (self.command(&[]), Command::new(program));
        for (name, value) in model.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.current_dir(&self.home);
        command
    }

    /// A worker that has the tests' own kinds as well.
    pub fn test_worker(&self) -> Process {
        Process::start(self.program(std::env::current_exe().unwrap()).args(AS_A_WORKER))
    }

    /// Accepts a job as web does, though web may not know its kind. Web's relay sends its message.
    pub async fn accept(&self, new: NewJob) -> String {
        match self.services.store.accept(new).await.unwrap() {
            Accepted::New(job) => job.id,
            refused => panic!("{refused:?}"),
        }
    }

    pub async fn submit(&self, kind: &str, params: Value) -> String {
        self.accept(NewJob { kind: kind.into(), params, ..NewJob::default() }).await
    }

    pub async fn gated(&self) -> Gated {
        self.gated_as("gated").await
    }

    pub async fn gated_as(&self, kind: &str) -> Gated {
        let gate = self.home.path().join(new_id());
        Gated { id: self.submit(kind, json!({ "gate": gate })).await, gate }
    }

    /// Puts text on the work queue as an outside producer does, and returns the message's id.
    pub async fn send(&self, text: &str) -> String {
        self.services.queues.default.work.send(text.into()).await.unwrap().receipt.message_id
    }

    pub async fn act(&self, action: Action, ids: &[String]) {
        assert_eq!(self.services.act(action, &Target::Ids(ids.into()), "a test").await.unwrap(), ids.len());
    }

    pub async fn text_of(&self, id: &str) -> String {
        self.services.store.message_text(id).await.unwrap().unwrap()
    }

    pub async fn jobs(&self) -> Vec<Job> {
        until("the jobs", async || self.services.store.list(&Filter::default(), 500, None).await.ok()).await.jobs
    }

    pub async fn jobs_where(&self, what: &str, holds: impl Fn(&[Job]) -> bool) -> Vec<Job> {
        until(what, async || Some(self.jobs().await).filter(|jobs| holds(jobs))).await
    }

    pub async fn job_where(&self, id: &str, what: &str, holds: impl Fn(&Job) -> bool) -> Job {
        until(&format!("job {id} {what}"), async || self.services.store.job(id).await.ok()?.filter(&holds)).await
    }

    pub async fn job(&self, id: &str) -> Job {
        self.job_where(id, "to exist", |_| true).await
    }

    pub async fn running(&self, id: &str, attempt: usize) -> Job {
        let holds = |job: &Job| job.state == State::Running && job.attempts.len() == attempt;
        self.job_where(id, &format!("to run attempt {attempt}"), holds).await
    }

    /// Waits until the job is finished, which must be in `state`.
    pub async fn ends(&self, id: &str, state: State) -> Job {
        let job = self.job_where(id, "to finish", |job| job.state.is_finished()).await;
        assert_eq!(job.state, state, "{job:#?}");
        job
    }

    /// Waits until the job has succeeded and the queue is empty. It must have had one attempt.
    pub async fn ran_once(&self, id: &str) {
        self.ends(id, State::Succeeded).await;
        self.drained().await;
        assert_eq!(outcomes(&self.job(id).await), [Outcome::Succeeded]);
    }

    pub async fn drained(&self) {
        holds(&*self.services.queues.default.work, 0).await;
    }

    /// Waits until the poison queue holds exactly these texts.
    pub async fn poison_holds(&self, texts: &[impl AsRef<str>]) {
        let mut wanted: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        wanted.sort_unstable();
        until(&format!("the poison queue to hold {wanted:?}"), async || {
            let poison = &self.services.queues.default.poison;
            let mut found: Vec<String> = poison.peek().await.ok()?.into_iter().map(|message| message.text).collect();
            found.sort_unstable();
            (found == wanted && poison.depth().await.ok()? == wanted.len() as u64).then_some(())
        })
        .await;
    }
}

impl Deref for Rig {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}

impl Gated {
    pub fn open(&self) {
        std::fs::write(&self.gate, "").unwrap();
    }

    #[cfg(unix)]
    pub fn open_for(&self, attempt: u32) {
        std::fs::write(self.gate.with_extension(attempt.to_string()), "").unwrap();
    }
}

/// A probe's params that keep it running until its test is over.
pub fn endless() -> Value {
    json!({ "sleep_ms": 36_000_000 })
}

/// Of the attempts that have ended.
pub fn outcomes(job: &Job) -> Vec<Outcome> {
    job.attempts.iter().filter_map(|attempt| attempt.outcome).collect()
}

pub fn count(jobs: &[Job], state: State) -> usize {
    jobs.iter().filter(|job| job.state == state).count()
}

/// Waits until the queue holds this many messages, the hidden ones included.
pub async fn holds(queue: &dyn Queue, messages: u64) {
    let what = format!("{} to hold {messages} messages", queue.name());
    until(&what, async || (queue.depth().await.ok()? == messages).then_some(())).await;
}

/// Receives every visible message, and hides it for ten minutes.
pub async fn take_all(queue: &dyn Queue) -> Vec<Received> {
    let mut messages = Vec::new();
    loop {
        match queue.receive(32, Duration::from_secs(600)).await.unwrap() {
            batch if batch.is_empty() => return messages,
            batch => messages.extend(batch),
        }
    }
}

/// Reads a queue as a tool does that puts everything back. That ends every earlier receipt.
pub async fn read_all(queue: &dyn Queue) -> Vec<Received> {
    let messages = take_all(queue).await;
    for message in &messages {
        queue.hide(&message.receipt, Duration::ZERO).await.unwrap();
    }
    messages
}

pub fn receipt(url: &reqwest::Url) -> String {
    url.query_pairs().find(|(name, _)| name == "popreceipt").unwrap().1.into()
}
