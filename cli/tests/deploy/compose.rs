//! Runs the compose demo with no container engine: each service's own command, environment and health check, as
//! local processes. Only host names, ports and `/data` are changed.

use std::{collections::HashMap, process::Command};

use clap::Parser;
use regex::{Captures, Regex};
use reportq_shared::Settings;
use reportq_testkit::{App, Postgres, Process, TABLE, TOKEN, accepted, form, free_port, tools, until};
use serde_json::Value;

use crate::{in_repository, read};

const DEMO: &str = "docker-compose.yml";
const POSTGRES: &str = "docker-compose.postgres.yml";

#[test]
fn services_are_private_durable_and_given_time_to_stop() {
    let grace = Settings::parse_from(["reportq"]).jobs.stop_grace.as_secs();
    for files in [&[DEMO][..], &[DEMO, POSTGRES]] {
        let Some(services) = services(files) else { return };
        for (name, service) in services.as_object().unwrap() {
            assert!(list(&service["ports"]).all(|port| port["host_ip"] == "127.0.0.1"), "{name}");
            assert!(list(&service["volumes"]).all(|volume| volume["source"].is_string()), "{name}");
        }
        for role in ["web", "worker"] {
            let period: jiff::SignedDuration = services[role]["stop_grace_period"].as_str().unwrap().parse().unwrap();
            assert!(period.unsigned_abs().as_secs() > grace + 5, "{role}");
        }
        // Either would stop `--scale worker=3`.
        assert!(services["worker"]["ports"].is_null() && services["worker"]["container_name"].is_null());
    }
}

#[tokio::test]
async fn the_demo_runs_on_three_workers() {
    run(&[DEMO], None).await;
}

#[tokio::test]
async fn the_demo_runs_on_postgres() {
    let Some(postgres) = Postgres::start() else { return };
    run(&[DEMO, POSTGRES], Some(postgres.port)).await;
}

async fn run(files: &[&str], postgres: Option<u16>) -> Option<()> {
    let app = App::embedded().await;
    let mut ports = HashMap::from([(8080, app.port), (10000, free_port()), (10001, free_port())]);
    ports.extend(postgres.map(|port| (5432, port)));
    let demo = Demo { services: services(files)?, ports, app };
    let _azurite = demo.start("azurite").await?;
    let web = demo.start("web").await?;
    let workers = [demo.start("worker").await?, demo.start("worker").await?, demo.start("worker").await?];

    let log = web.log();
    let link = log.split_whitespace().find(|word| word.starts_with(&demo.app.url("/"))).expect("web prints a link");
    let signed_in = demo.app.http.get(link).send().await.unwrap();
    assert!(signed_in.headers().contains_key("set-cookie"), "{signed_in:?}");

    // As `docker compose exec web reportq …` would run it.
    let client = |args: &[&str]| {
        let mut command = demo.container("web").command(&["reportq"]).unwrap();
        let output = command.args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let kept = || std::fs::read_to_string(demo.container("web").data + "/token").unwrap();
    let token = demo.services["web"]["environment"]["REPORTQ_TOKEN"].as_str().map_or_else(kept, Into::into);
    let upload = demo.app.http.post(demo.app.url("/api/uploads/probe")).bearer_auth(token).multipart(form(TABLE));
    let id = accepted(upload).await;
    until("the job", async || (client(&["jobs", "show", &id, "--json"])["state"] == "succeeded").then_some(())).await;
    assert!(workers.iter().all(|worker| worker.log().contains("worker started")));
    assert!(!demo.app.home.path().join("data/queue.db").exists(), "the embedded queue was used");
    Some(())
}

/// The services of `files`, as Compose itself reads them.
fn services(files: &[&str]) -> Option<Value> {
    let mut command = Command::new(tools::program(&["docker-compose"])?);
    for file in files {
        command.arg("--file").arg(in_repository(file));
    }
    command.args(["config", "--format", "json"]).envs([("REPORTQ_TOKEN", TOKEN), ("POSTGRES_PASSWORD", "for-tests")]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(serde_json::from_slice::<Value>(&output.stdout).unwrap()["services"].take())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn words(value: &Value) -> Vec<&str> {
    list(value).map(|word| word.as_str().unwrap()).collect()
}

struct Demo {
    services: Value,
    /// The local port for each that one container reaches another on.
    ports: HashMap<u16, u16>,
    app: App,
}

impl Demo {
    /// Returns once the service's health check passes.
    async fn start(&self, name: &str) -> Option<Process> {
        let mut container = self.container(name);
        let entrypoint = if container.service["build"].is_null() { vec![] } else { vec!["reportq"] };
        let mut command = container.command(&[entrypoint, words(&container.service["command"])].concat())?;
        let mut check = container.command(&words(&container.service["healthcheck"]["test"])[1..])?;
        let mut process = Process::start(&mut command);
        until(&format!("{name} to be healthy"), async || {
            assert!(process.status().is_none(), "{name} ended");
            check.output().unwrap().status.success().then_some(())
        })
        .await;
        Some(process)
    }

    fn container(&self, name: &str) -> Container<'_> {
        let service = &self.services[name];
        let volume = list(&service["volumes"]).find(|volume| volume["target"] == "/data");
        let folder = volume.map_or_else(reportq_shared::new_id, |volume| volume["source"].as_str().unwrap().into());
        let data = self.app.home.path().join(folder);
        std::fs::create_dir_all(&data).unwrap();
        Container { app: &self.app, service, ports: self.ports.clone(), data: data.display().to_string() }
    }
}

struct Container<'a> {
    app: &'a App,
    service: &'a Value,
    /// Any port that the demo does not share is this container's own.
    ports: HashMap<u16, u16>,
    data: String,
}

impl Container<'_> {
    fn command(&mut self, words: &[&str]) -> Option<Command> {
        let mut command = match words[0] {
            "reportq" => self.app.command(&[]),
            "azurite" => {
                let mut node = Command::new(tools::program(&["node"])?);
                let version = self.service["image"].as_str().unwrap().rsplit(':').next().unwrap();
                node.arg(tools::npm(&format!("azurite@{version}"))?.join("azurite/dist/src/azurite.js"));
                node
            }
            other => Command::new(tools::program(&[other])?),
        };
        for variable in self.app.env.keys() {
            command.env_remove(variable);
        }
        let dockerfile = read("Dockerfile");
        let of_image = dockerfile.lines().filter_map(|line| line.strip_prefix("ENV ")).flat_map(str::split_whitespace);
        let of_service = self.service["environment"].as_object().into_iter().flatten();
        let of_service = of_service.map(|(name, value)| (name.as_str(), value.as_str().unwrap()));
        for (name, value) in of_image.map(|pair| pair.split_once('=').unwrap()).chain(of_service) {
            command.env(name, self.localise(value));
        }
        command.args(words[1..].iter().map(|word| self.localise(word)));
        Some(command)
    }

    fn localise(&mut self, text: &str) -> String {
        if text == "/data" {
            return self.data.clone();
        }
        // `localhost` has no dot, like the names that it stands for, so Azurite reads it the same way.
        let text = text.replace("0.0.0.0", "127.0.0.1").replace("//azurite:", "//localhost:");
        let text = text.replace("@postgres:", "@localhost:");
        let port = |found: &Captures| self.ports.entry(found[0].parse().unwrap()).or_insert_with(free_port).to_string();
        Regex::new(r"\b\d{4,5}\b").unwrap().replace_all(&text, port).into()
    }
}
