//! Each folder in `stored/` is a data folder that one release made, with a dump where its job store was PostgreSQL.
//! Every later release must open it whole.

use std::path::Path;

use reportq_testkit::{App, Stack, until};
use serde_json::{Value, json};

use crate::in_repository;

const STORED: &str = "cli/tests/deploy/stored";
const UNDECODABLE: &str = "not a message";

#[tokio::test]
async fn every_release_s_folder_opens_whole() {
    let releases: Vec<_> =
        std::fs::read_dir(in_repository(STORED)).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(releases.iter().any(|folder| folder.is_dir()));
    for folder in releases.iter().filter(|folder| folder.is_dir()) {
        open(folder).await;
    }
}

async fn open(folder: &Path) {
    let dump = std::fs::read_to_string(folder.join("jobs.sql")).ok();
    let Some(mut app) = App::new(if dump.is_some() { Stack::Postgres } else { Stack::Embedded }).await else { return };
    if let (Some(postgres), Some(dump)) = (&app.postgres, dump) {
        postgres.psql(&dump);
    }
    // The folder's jobs grow older for ever.
    app.set("REPORTQ_KEEP_REPORTS", "36500d").set("REPORTQ_KEEP_PROBES", "36500d");
    copy(folder, &app.data_dir());
    let services = app.services().await;
    assert_eq!(services.queues.default.work.peek().await.unwrap().len(), 2);
    let poisoned = services.queues.default.poison.peek().await.unwrap();
    assert_eq!(poisoned.len(), 2);
    assert!(poisoned.iter().any(|message| message.text == UNDECODABLE));

    let _web = app.web().await;
    for job in app.get("/api/jobs?state=succeeded").await["jobs"].as_array().unwrap() {
        for name in job["result"]["files"].as_array().unwrap() {
            assert_ne!(app.download(job["id"].as_str().unwrap(), name.as_str().unwrap()).await, "");
        }
    }
    let [waiting] = ids(&app, "state=queued").await;
    let [undecodable, probe] = ids(&app, "state=failed").await;

    let _worker = app.worker();
    app.measured(&waiting).await;
    crate::report::is_whole(&app).await;
    app.job_in("from-outside", "succeeded").await;
    assert!(app.post(&format!("/api/jobs/{probe}/replay")).await < 300);
    let attempts = app.job_in(&probe, "succeeded").await["attempts"].take();
    let outcomes: Vec<&Value> = attempts.as_array().unwrap().iter().map(|attempt| &attempt["outcome"]).collect();
    assert_eq!(outcomes, ["failed", "failed", "succeeded"]);
    assert!(app.post(&format!("/api/jobs/{undecodable}/discard")).await < 300);
    until("the poison queue to empty", async || services.queues.default.poison.is_empty().await.unwrap().then_some(()))
        .await;
}

#[tokio::test]
#[ignore = "rewrites this release's folders"]
async fn write_the_folders() {
    for (stack, suffix) in [(Stack::Embedded, ""), (Stack::Postgres, "-postgres")] {
        let mut app = App::new(stack).await.expect("PostgreSQL is installed");
        app.set("REPORTQ_MAX_ATTEMPTS", 2);
        use_for_a_while(&app).await;
        let folder = in_repository(STORED).join(format!("{}{suffix}", env!("CARGO_PKG_VERSION")));
        save(&app, &folder).await;
        open(&folder).await;
    }
}

/// Leaves jobs in every state that lasts, with messages on both queues.
async fn use_for_a_while(app: &App) {
    let (mut web, mut worker, queue) = (app.web().await, app.worker(), app.services().await.queues.default);
    let depths = async |wanted| {
        let depths = async || (queue.work.depth().await.unwrap(), queue.poison.depth().await.unwrap());
        until("the queues to settle", async || (depths().await == wanted).then_some(())).await;
        // Lets the process record the message that it has just sent.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    };
    crate::report::store(app).await;
    app.measured(&app.upload().await).await;
    app.job_in(&app.probe(json!({ "fail_attempts": 2, "log": "a line" })).await, "failed").await;
    queue.work.send(UNDECODABLE.into()).await.unwrap();
    depths((0, 2)).await;
    worker.kill();
    app.upload().await;
    queue.work.send(json!({ "id": "from-outside", "kind": "probe", "params": {} }).to_string()).await.unwrap();
    depths((2, 2)).await;
    web.kill();
}

/// Keeps nothing that names this machine.
async fn save(app: &App, folder: &Path) {
    _ = std::fs::remove_dir_all(folder);
    copy(&app.data_dir().join("files"), &folder.join("files"));
    let without_host_name = "UPDATE jobs SET worker = 'worker' WHERE worker IS NOT NULL; UPDATE attempts SET worker = 'worker'; \
        DELETE FROM activity; DELETE FROM consumers; DELETE FROM workers; DELETE FROM leaders;";
    let vacuum = async |file: &str, first: &str| {
        let script = format!("{first} VACUUM INTO '{}'", folder.join(file).display());
        reportq_testkit::on_sqlite(&app.data_dir().join(file), &script).await;
    };
    vacuum("queue.db", "").await;
    if let Some(postgres) = &app.postgres {
        postgres.psql(&format!("SET search_path = reportq; {without_host_name}"));
        std::fs::write(folder.join("jobs.sql"), postgres.dump()).unwrap();
        std::fs::copy(app.data_dir().join(".reportq-folder"), folder.join(".reportq-folder")).unwrap();
    } else {
        vacuum("jobs.db", without_host_name).await;
    }
    for file in ["queue.db", "jobs.db", "jobs.sql"] {
        let text = String::from_utf8_lossy(&std::fs::read(folder.join(file)).unwrap_or_default()).into_owned();
        for local in [format!("{}-", reportq_shared::host()), app.home.path().display().to_string()] {
            assert!(!text.contains(&local), "{file} holds {local}");
        }
    }
}

/// The ids of exactly `N` jobs, newest first.
async fn ids<const N: usize>(app: &App, filter: &str) -> [String; N] {
    let list = app.get(&format!("/api/jobs?{filter}")).await;
    let ids = list["jobs"].as_array().unwrap().iter().map(|job| job["id"].as_str().unwrap().to_owned());
    ids.collect::<Vec<_>>().try_into().expect(filter)
}

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
