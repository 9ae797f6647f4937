//! Tries every configured service and permission. It goes on after a failure, so that one run shows them all.

use std::{fmt::Display, time::Duration};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::TryStreamExt;

use crate::{
    Settings,
    azure::{Account, AzureQueue, Cause, Operation},
    files::{FileError, Files},
    maintenance::custody,
    queue::QueueFile,
    redact::redact,
    runtime::settings::Storage,
    services::{open_files, open_store},
    sharing::{self, Change, Homes},
    store::Store,
};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Process {
    Web,
    Worker,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Fine,
    /// It works, within a limit.
    Note,
    Fault,
}

/// Its text holds no secret.
pub struct Finding {
    pub verdict: Verdict,
    pub subject: &'static str,
    pub text: String,
}

/// What the doctor needs of web's settings.
pub struct SignIn<'a> {
    pub has_token: bool,
    pub issuer: Option<&'a str>,
}

/// With a `role`, tries only what that process needs. `adopt` makes the database accept this queue and these files.
pub async fn examine(settings: &Settings, sign_in: SignIn<'_>, role: Option<Process>, adopt: bool) -> Vec<Finding> {
    let storage = &settings.storage;
    let mut doctor = Doctor { storage, role, findings: Vec::new() };
    let store = doctor.database().await;
    if let Some(account) = doctor.unless_fault("storage", Account::new(storage)) {
        doctor.queues(&account).await;
        doctor.files(&account).await;
        if let Some(store) = store {
            let compared = doctor.sharing(&account, &store, adopt).await;
            doctor.unless_fault("sharing", compared);
        }
    }
    if role != Some(Process::Worker) {
        doctor.sign_in(sign_in).await;
    }
    doctor.findings
}

struct Doctor<'a> {
    storage: &'a Storage,
    role: Option<Process>,
    findings: Vec<Finding>,
}

impl Doctor<'_> {
    fn find(&mut self, verdict: Verdict, subject: &'static str, text: impl Display) {
        self.findings.push(Finding { verdict, subject, text: redact(&format!("{text:#}")) });
    }

    fn unless_fault<T>(&mut self, subject: &'static str, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.find(Verdict::Fault, subject, error)).ok()
    }

    async fn database(&mut self) -> Option<Store> {
        let store = self.unless_fault("database", open_store(self.storage, Default::default()).await)?;
        self.unless_fault("database", store.check().await)?;
        let kind = if self.storage.is_postgres() { "PostgreSQL" } else { "SQLite" };
        self.find(Verdict::Fine, "database", format!("{kind} takes writes, and its schema is this release's"));
        Some(store)
    }

    async fn queues(&mut self, account: &Account) {
        use Operation::{Add, Delete, Depth, List, Receive, Update};
        let Some([queue, poison]) = &account.queues else {
            if self
                .unless_fault("queue", async { anyhow::Ok(QueueFile::open(self.storage.data_folder()?).await?) }.await)
                .is_some()
            {
                self.find(Verdict::Fine, "queue", format!("embedded, in {}", self.storage.data_dir.display()));
            }
            return;
        };
        let (needed, for_the_dashboard): (&[_], &[_]) = match self.role {
            Some(Process::Web) => (&[Add], &[Depth, List]),
            Some(Process::Worker) => (&[Receive, Update, Delete], &[]),
            None => (&[Add, Receive, Update, Delete], &[Depth, List]),
        };
        if self.queue("queue", queue, needed, for_the_dashboard).await {
            // Web and worker both tend the poison queue.
            self.queue("poison", poison, &[Add, Receive, Update, Delete, Depth], &[]).await;
            if let Some(skew) = poison.skew().await {
                self.find(Verdict::Fault, "clock", skew);
            }
        }
    }

    /// False when no request at all can work, which is then said once.
    async fn queue(
        &mut self,
        subject: &'static str,
        queue: &AzureQueue,
        needed: &[Operation],
        wanted: &[Operation],
    ) -> bool {
        let mut works = Vec::new();
        for &operation in needed.iter().chain(wanted) {
            match queue.try_out(operation).await {
                Ok(()) => works.push(operation.name()),
                Err(failure) if wanted.contains(&operation) => {
                    self.find(Verdict::Note, subject, format!("the dashboard will show less: {failure}"));
                }
                Err(failure) => {
                    self.find(Verdict::Fault, subject, &failure);
                    if failure.cause != Cause::Denied {
                        return failure.cause == Cause::NotCreated;
                    }
                }
            }
        }
        if !works.is_empty() {
            self.find(Verdict::Fine, subject, format!("{}: {}", queue.describe(), works.join(", ")));
        }
        true
    }

    async fn files(&mut self, account: &Account) {
        let tidies = self.role != Some(Process::Worker);
        let tried = async {
            let files = open_files(self.storage, account, "doctor")?;
            try_files(&files, tidies).await?;
            let place = match &account.container {
                Some(container) => container.describe(),
                None => self.storage.files_folder()?.display().to_string(),
            };
            anyhow::Ok(format!("{place}: write, read{}", if tidies { ", list, delete" } else { "" }))
        };
        if let Some(text) = self.unless_fault("files", tried.await) {
            self.find(Verdict::Fine, "files", text);
        }
    }

    async fn sign_in(&mut self, web: SignIn<'_>) {
        if self.storage.is_postgres() && !web.has_token {
            let verdict = if self.role == Some(Process::Web) { Verdict::Fault } else { Verdict::Note };
            self.find(verdict, "sign-in", "with PostgreSQL, web needs REPORTQ_TOKEN, the same on every web");
        }
        if let Some(issuer) = web.issuer
            && self.unless_fault("sign-in", try_provider(issuer).await.context("check REPORTQ_OIDC_ISSUER")).is_some()
        {
            self.find(Verdict::Fine, "sign-in", format!("{issuer} answers as an OpenID Connect provider"));
        }
    }

    async fn sharing(&mut self, account: &Account, store: &Store, adopt: bool) -> Result<()> {
        let homes = Homes::of(self.storage, account)?;
        if adopt {
            homes.adopt(store).await?;
        }
        match homes.change(store).await? {
            Some(Change::Apart(why)) => self.find(Verdict::Fault, "sharing", why),
            Some(Change::Moved(warning)) => self.find(Verdict::Note, "sharing", warning),
            None => {}
        }
        if self.role != Some(Process::Worker)
            && let Some(name) = store.fact("name").await?
        {
            let files = open_files(self.storage, account, &name)?;
            if adopt {
                custody::adopt(store, &files).await?;
            }
            if let Some(behind) = custody::compare(store, &files).await? {
                self.find(Verdict::Fault, "files", behind);
            }
        }
        let mut notes = Vec::from_iter(homes.limit());
        if account.queues.is_some() && self.findings.iter().all(|finding| finding.verdict != Verdict::Fault) {
            let name = store.fact("name").await?.unwrap_or_default();
            notes.extend(
                sharing::rival(&open_files(self.storage, account, "doctor")?, &self.storage.queue, &name).await,
            );
        }
        notes.into_iter().for_each(|note| self.find(Verdict::Note, "sharing", note));
        Ok(())
    }
}

async fn try_provider(issuer: &str) -> Result<()> {
    let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
    let answer = reqwest::Client::builder().timeout(Duration::from_secs(10)).build()?.get(url).send().await?;
    let provider: serde_json::Value = answer.error_for_status()?.json().await?;
    ensure!(provider["issuer"] == issuer, "the provider calls itself {}", provider["issuer"]);
    Ok(())
}

async fn try_files(files: &Files, tidies: bool) -> Result<()> {
    let content = Bytes::from_static(b"written by reportq doctor");
    let path = files.upload(futures::stream::iter([Ok::<_, FileError>(content.clone())])).await?;
    // As a worker reads, which from a container needs the temporary folder too.
    let read = async { anyhow::Ok(tokio::fs::read(&files.local(&path).await?.path).await?) };
    let (read, listed) = (read.await, files.ours().try_next().await.map(drop));
    let removed = files.remove(&path).await;
    ensure!(read? == content, "a file came back changed");
    if tidies { Ok(listed.and(removed)?) } else { Ok(()) }
}
