//! One deployment of the real binaries, and a client for its API.

use std::{collections::BTreeMap, path::PathBuf, process::Command};

use clap::Parser;
use reportq_shared::{Services, Settings};
use reqwest::{
    Method, RequestBuilder,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

use crate::{Azurite, Postgres, Process, free_port, tools, until};

pub const TOKEN: &str = "token-for-tests-0123456789abcdef";

/// Its amounts add up to 314.75.
pub const TABLE: &str = "Region,Amount\nNorth,10.50\nSouth,300.25\nNorth,4\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stack {
    /// SQLite, the embedded queue and a folder.
    Embedded,
    /// SQLite and Azurite.
    Azurite,
    /// PostgreSQL, the embedded queue and a folder.
    Postgres,
    /// PostgreSQL and Azurite.
    Scaled,
}

/// Starts no process of ours until asked. Declare it before them, so that it outlives them.
pub struct App {
    pub port: u16,
    pub azurite: Option<Azurite>,
    pub postgres: Option<Postgres>,
    /// The environment of every process that is started from now on.
    pub env: BTreeMap<String, String>,
    pub http: reqwest::Client,
    pub home: tempfile::TempDir,
}

impl App {
    pub async fn new(stack: Stack) -> Option<Self> {
        let azurite =
            if matches!(stack, Stack::Azurite | Stack::Scaled) { Some(Azurite::start().await?) } else { None };
        let postgres = if matches!(stack, Stack::Postgres | Stack::Scaled) { Some(Postgres::start()?) } else { None };
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy().build().unwrap();
        let mut env = BTreeMap::new();
        env.extend(azurite.as_ref().map(|azurite| ("AzureWebJobsStorage".into(), azurite.connection_string())));
        env.extend(postgres.as_ref().map(|postgres| ("REPORTQ_DATABASE_URL".into(), postgres.url())));
        let mut app = Self { port: free_port(), azurite, postgres, env, http, home: tempfile::tempdir().unwrap() };
        app.set("REPORTQ_DATA_DIR", app.data_dir().display());
        app.set("REPORTQ_LISTEN", format!("127.0.0.1:{}", app.port));
        app.set("REPORTQ_TOKEN", TOKEN);
        app.set("REPORTQ_RETRY_DELAY", "50ms");
        Some(app)
    }

    pub async fn embedded() -> Self {
        Self::new(Stack::Embedded).await.expect("it needs no outside program")
    }

    pub fn set(&mut self, variable: &str, value: impl ToString) -> &mut Self {
        self.env.insert(variable.into(), value.to_string());
        self
    }

    /// Gives every process that is started from now on this configuration file.
    pub fn configure(&mut self, toml: &str) -> &mut Self {
        let file = self.home.path().join("reportq.toml");
        std::fs::write(&file, toml).unwrap();
        self.set("REPORTQ_CONFIG", file.display())
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.path().join("data")
    }

    /// `reportq` with this deployment's settings, and with none from the tests' own environment.
    pub fn command(&self, args: &[&str]) -> Command {
        self.command_of(tools::binaries().join("reportq"), args)
    }

    /// The same for another program that is built on ReportQ.
    pub fn command_of(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if ["REPORTQ_", "AZURE", "OTEL_"].iter().any(|prefix| upper.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.args(args).envs(&self.env).current_dir(&self.home);
        command
    }

    /// Returns once it answers.
    pub async fn web(&self) -> Process {
        let mut web = Process::start(&mut self.command(&["web"]));
        web.listening_on(self.port).await;
        web
    }

    pub fn worker(&self) -> Process {
        Process::start(&mut self.command(&["worker"]))
    }

    /// This deployment's store, queues and files, opened in the test's own process.
    pub async fn services(&self) -> Services {
        let flags = [
            ("REPORTQ_DATA_DIR", "data-dir"),
            ("REPORTQ_DATABASE_URL", "database-url"),
            ("AzureWebJobsStorage", "storage"),
            ("REPORTQ_QUEUE", "queue"),
            ("REPORTQ_FILES", "files"),
            ("REPORTQ_CONFIG", "config"),
        ];
        let flags = flags.iter().filter_map(|(variable, flag)| Some(format!("--{flag}={}", self.env.get(*variable)?)));
        let settings = Settings::parse_from(["test".into()].into_iter().chain(flags));
        Services::open(&settings, reportq_jobs::registry().policies()).await.unwrap()
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// A request with the operator's token.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, self.url(path)).bearer_auth(TOKEN)
    }

    pub async fn get(&self, path: &str) -> Value {
        json_of(self.request(Method::GET, path)).await
    }

    /// Posts with no body, and returns the status.
    pub async fn post(&self, path: &str) -> u16 {
        self.request(Method::POST, path).send().await.unwrap().status().as_u16()
    }

    /// A submit that is not sent yet, and may be refused.
    pub fn submitting(&self, job: Value) -> RequestBuilder {
        self.request(Method::POST, "/api/jobs").json(&job)
    }

    /// The same for a probe with a file.
    pub fn uploading(&self, form: Form) -> RequestBuilder {
        self.request(Method::POST, "/api/uploads/probe").multipart(form)
    }

    /// Submits a probe and returns its id.
    pub async fn probe(&self, params: Value) -> String {
        accepted(self.submitting(json!({ "kind": "probe", "params": params }))).await
    }

    /// Submits a probe that reads [`TABLE`], and returns its id.
    pub async fn upload(&self) -> String {
        accepted(self.uploading(form(TABLE))).await
    }

    /// Waits until the job of an [`Self::upload`] has read its file and saved another.
    pub async fn measured(&self, id: &str) {
        self.job_in(id, "succeeded").await;
        assert_eq!(self.download(id, "size.txt").await, format!("sales.csv: {} bytes\n", TABLE.len()));
    }

    pub async fn download(&self, id: &str, name: &str) -> String {
        let response = self.request(Method::GET, &format!("/api/jobs/{id}/files/{name}")).send().await.unwrap();
        response.error_for_status().unwrap().text().await.unwrap()
    }

    /// Waits until the job exists and is in `state`, and returns it.
    pub async fn job_in(&self, id: &str, state: &str) -> Value {
        until(&format!("job {id} to be {state}"), async || {
            let job: Value =
                self.request(Method::GET, &format!("/api/jobs/{id}")).send().await.ok()?.json().await.ok()?;
            (job["state"] == state).then_some(job)
        })
        .await
    }
}

/// A form whose file is called `sales.csv`.
pub fn form(content: impl Into<Vec<u8>>) -> Form {
    Form::new().part("file", Part::bytes(content.into()).file_name("sales.csv"))
}

/// Sends a submit, which must get 202, and returns the job's id.
pub async fn accepted(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 202, "{:?}", response.text().await);
    response.json::<Value>().await.unwrap()["id"].as_str().unwrap().into()
}

async fn json_of(request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let (status, body) = (response.status(), response.text().await.unwrap());
    assert!(status.is_success(), "{status}: {body}");
    serde_json::from_str(&body).unwrap()
}
