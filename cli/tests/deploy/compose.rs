//! Runs the compose demo with no container engine: each service's own command, environment and health check, as
//! local processes. Only host names, ports and mounted paths are changed.

use std::{collections::HashMap, path::Path, process::Command};

use clap::Parser;
use regex::{Captures, Regex};
use reportq_shared::Settings;
use reportq_testkit::{App, Postgres, Process, TABLE, TOKEN, accepted, form, free_port, tools, until};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::{in_repository, read};

const DEMO: &str = "docker-compose.yml";
const POSTGRES: &str = "docker-compose.postgres.yml";
const CONFIG: &str = "deploy/reportq.toml";

#[test]
fn services_are_private_durable_and_given_time_to_stop() {
    let grace = Settings::parse_from(["reportq"]).jobs.stop_grace.as_secs();
    for files in [&[DEMO][..], &[DEMO, POSTGRES]] {
        let Some(Project { services, .. }) = Project::read(files, &in_repository("")) else { return };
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
async fn a_volume_with_its_files_on_azurite_is_upgraded() {
    upgrade(&[DEMO], None).await;
}

#[tokio::test]
async fn a_volume_with_its_files_on_azurite_is_upgraded_on_postgres() {
    let Some(postgres) = Postgres::start() else { return };
    upgrade(&[DEMO, POSTGRES], Some(postgres.port)).await;
}

#[tokio::test]
async fn the_demo_runs_on_postgres() {
    let Some(postgres) = Postgres::start() else { return };
    run(&[DEMO, POSTGRES], Some(postgres.port)).await;
}

async fn run(files: &[&str], postgres: Option<u16>) -> Option<()> {
    let own = [(".env", "REPORTQ_QUEUE=own\nREPORTQ_CONFIG=./own.toml"), ("own.toml", "[kinds.probe]\ntries = 1")];
    let demo = Demo::new(files, postgres, &own).await?;
    let mut azurite = demo.start("azurite").await?;
    let web = demo.start("web").await?;
    let workers = [demo.start("worker").await?, demo.start("worker").await?, demo.start("worker").await?];

    // With PostgreSQL the token is given, so no link is logged.
    let log = web.log();
    if postgres.is_none() {
        let link = log.split_whitespace().find(|word| word.starts_with(&demo.app.url("/"))).expect("web prints a link");
        let signed_in = demo.app.http.get(link).send().await.unwrap();
        assert!(signed_in.headers().contains_key("set-cookie"), "{signed_in:?}");
    }
    assert!(log.contains("/own-poison"), "{log}");
    let failing = json!({ "kind": "probe", "params": { "fail_attempts": 1 } });
    demo.job_in(&accepted(demo.request(Method::POST, "/api/jobs").json(&failing)).await, "failed").await;

    let id = demo.upload().await;
    demo.job_in(&id, "succeeded").await;
    assert!(workers.iter().all(|worker| worker.log().contains("worker started")));
    assert!(!demo.app.home.path().join("data/queue.db").exists(), "the embedded queue was used");
    azurite.kill();
    demo.has_its_result(&id).await;
    Some(())
}

/// 0.1.0's compose file set no `REPORTQ_FILES`. The step is the one that the manual gives.
async fn upgrade(files: &[&str], postgres: Option<u16>) -> Option<()> {
    let mut demo = Demo::new(files, postgres, &[]).await?;
    let (_azurite, today) = (demo.start("azurite").await?, demo.project.services.clone());
    for role in ["web", "worker"] {
        demo.project.services[role]["environment"].as_object_mut().unwrap().remove("REPORTQ_FILES");
    }
    let (web, worker) = (demo.start("web").await?, demo.start("worker").await?);
    let finished = demo.upload().await;
    demo.job_in(&finished, "succeeded").await;
    drop(worker);
    let waiting = demo.upload().await;
    drop(web);

    demo.project.services = today;
    let refusal = demo.container("web").command(&["reportq", "web"])?.output().unwrap();
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("reportq copy-files"));
    let manual = read("docs/deploy.md");
    let step = manual.lines().find_map(|line| line.strip_prefix("docker compose run --rm web ")).unwrap();
    for _again in 0..2 {
        assert!(demo.exec(&step.split(' ').collect::<Vec<_>>()).starts_with("Copied"));
    }
    let _running = (demo.start("web").await?, demo.start("worker").await?);
    demo.has_its_result(&finished).await;
    demo.job_in(&waiting, "succeeded").await;
    Some(())
}

/// The compose files, as Compose itself reads them.
#[derive(serde::Deserialize)]
struct Project {
    services: Value,
    configs: Value,
}

impl Project {
    fn read(files: &[&str], folder: &Path) -> Option<Self> {
        let mut command = Command::new(tools::program(&["docker-compose"])?);
        for file in files {
            command.arg("--file").arg(in_repository(file));
        }
        command.arg("--project-directory").arg(folder).args(["config", "--format", "json"]);
        let output = command.envs([("REPORTQ_TOKEN", TOKEN), ("POSTGRES_PASSWORD", "for-tests")]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Some(serde_json::from_slice(&output.stdout).unwrap())
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn words(value: &Value) -> Vec<&str> {
    list(value).map(|word| word.as_str().unwrap()).collect()
}

struct Demo {
    project: Project,
    /// The local port for each that one container reaches another on.
    ports: HashMap<u16, u16>,
    app: App,
}

impl Demo {
    /// In a folder with the demo's configuration file, and the user's `own` files.
    async fn new(files: &[&str], postgres: Option<u16>, own: &[(&str, &str)]) -> Option<Self> {
        let app = App::embedded().await;
        let folder = app.home.path();
        std::fs::create_dir(folder.join("deploy")).unwrap();
        std::fs::copy(in_repository(CONFIG), folder.join(CONFIG)).unwrap();
        for (name, text) in own {
            std::fs::write(folder.join(name), text).unwrap();
        }
        let mut ports = HashMap::from([(8080, app.port), (10000, free_port()), (10001, free_port())]);
        ports.extend(postgres.map(|port| (5432, port)));
        Some(Self { project: Project::read(files, folder)?, ports, app })
    }

    /// What `reportq` prints in web's container.
    fn exec(&self, args: &[&str]) -> String {
        let output = self.container("web").command(&[&["reportq"], args].concat()).unwrap().output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let kept = || std::fs::read_to_string(self.container("web").data + "/token").unwrap();
        let token = self.project.services["web"]["environment"]["REPORTQ_TOKEN"].as_str().map_or_else(kept, Into::into);
        self.app.http.request(method, self.app.url(path)).bearer_auth(token)
    }

    async fn upload(&self) -> String {
        accepted(self.request(Method::POST, "/api/uploads/probe").multipart(form(TABLE))).await
    }

    async fn job_in(&self, id: &str, state: &str) {
        let job = || serde_json::from_str::<Value>(&self.exec(&["jobs", "show", id, "--json"])).unwrap();
        until(state, async || (job()["state"] == state).then_some(())).await;
    }

    async fn has_its_result(&self, id: &str) {
        let result = self.request(Method::GET, &format!("/api/jobs/{id}/files/size.txt")).send().await.unwrap();
        assert_eq!(result.text().await.unwrap(), format!("sales.csv: {} bytes\n", TABLE.len()));
    }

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
        let service = &self.project.services[name];
        let volume = list(&service["volumes"]).find(|volume| volume["target"] == "/data");
        let folder = volume.map_or_else(reportq_shared::new_id, |volume| volume["source"].as_str().unwrap().into());
        let data = self.app.home.path().join(folder);
        std::fs::create_dir_all(&data).unwrap();
        let config = self.project.configs["reportq"]["file"].as_str().unwrap();
        Container { app: &self.app, service, config, ports: self.ports.clone(), data: data.display().to_string() }
    }
}

struct Container<'a> {
    app: &'a App,
    service: &'a Value,
    config: &'a str,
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
        if let Some(rest) = text.strip_prefix("/data") {
            return format!("{}{rest}", self.data);
        }
        if list(&self.service["configs"]).any(|config| config["target"] == text) {
            return self.config.into();
        }
        // `localhost` has no dot, like the names that it stands for, so Azurite reads it the same way.
        let text = text.replace("0.0.0.0", "127.0.0.1").replace("//azurite:", "//localhost:");
        let text = text.replace("@postgres:", "@localhost:");
        let port = |found: &Captures| self.ports.entry(found[0].parse().unwrap()).or_insert_with(free_port).to_string();
        Regex::new(r"\b\d{4,5}\b").unwrap().replace_all(&text, port).into()
    }
}
