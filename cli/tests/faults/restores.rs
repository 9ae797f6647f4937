//! A database or the embedded queue goes back to an earlier state: by a restore, or by a power cut.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use futures::future::join_all;
use reportq_shared::Time;
use reportq_testkit::{App, Process, Stack, TOKEN, accepted, free_port, on_every_stack, on_sqlite, until};
use serde_json::{Value, json};

use crate::rig::{SHORT_LEASE, holds};

on_every_stack!(a_copy_of_the_database_removes_no_file_until_it_adopts_them);

/// At any depth.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

async fn a_copy_of_the_database_removes_no_file_until_it_adopts_them(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let (folder, drill) = (app.data_dir().join("files"), app.home.path().join("drill"));
    let report = async || {
        let _processes = [app.web().await, app.worker()];
        let id = app.upload().await;
        app.measured(&id).await;
        id
    };
    let earlier = report().await;
    let port = free_port();
    let mut settings = vec![("REPORTQ_LISTEN", format!("127.0.0.1:{port}")), ("REPORTQ_QUEUE", "drill".into())];
    if let Some(postgres) = &app.postgres {
        postgres.psql("CREATE DATABASE drill TEMPLATE postgres");
        settings.push(("REPORTQ_DATABASE_URL", format!("postgres://reportq@127.0.0.1:{}/drill", postgres.port)));
    } else {
        fs::create_dir(&drill).unwrap();
        on_sqlite(&app.data_dir().join("jobs.db"), &format!("VACUUM INTO '{}'", drill.join("jobs.db").display())).await;
        settings.push(("REPORTQ_DATA_DIR", drill.display().to_string()));
        settings.push(("REPORTQ_FILES", folder.display().to_string()));
    }
    let later = report().await;
    // Old enough to be orphans. A blob's age cannot be set.
    for file in files_in(&folder) {
        let long_ago = SystemTime::now() - Duration::from_hours(48);
        fs::File::options().write(true).open(file).unwrap().set_modified(long_ago).unwrap();
    }

    let on_the_copy = |args: &[&str]| Process::start(app.command(args).envs(settings.clone()));
    let (_original, mut copy) = (app.web().await, on_the_copy(&["web"]));
    copy.listening_on(port).await;
    let delete = app.http.delete(format!("http://127.0.0.1:{port}/api/jobs/{earlier}")).bearer_auth(TOKEN);
    assert_eq!(delete.send().await.unwrap().status(), 204);
    app.measured(&earlier).await;
    // Once for the delete, and once in place of the search for orphans.
    let warnings = || copy.log().matches("reportq doctor --adopt").count();
    until("the copy to say that it is behind", async || (warnings() >= 2).then_some(())).await;
    app.measured(&later).await;
    assert_eq!(app.get("/api/stats").await["behind_files"], false);

    if stack == Stack::Embedded {
        copy.kill();
        assert!(!on_the_copy(&["doctor"]).ended().await.success());
        assert!(on_the_copy(&["doctor", "--adopt"]).ended().await.success());
        let _adopter = on_the_copy(&["web"]);
        let is_result = |file: &PathBuf| file.ends_with("size.txt");
        until("the orphans to go", async || (!files_in(&folder).iter().any(is_result)).then_some(())).await;
    }
}

/// A SQLite file and its log as they were on disk, while no process ran.
struct Snapshot([(PathBuf, Vec<u8>); 2]);

impl Snapshot {
    fn of(app: &App, name: &str) -> Self {
        let files = ["", "-wal"].map(|ending| app.data_dir().join(format!("{name}{ending}")));
        Self(files.map(|file| (file.clone(), fs::read(file).unwrap_or_default())))
    }

    fn restore(&self) {
        self.0.iter().for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
    }
}

async fn depths_become(app: &App, work: u64, poison: u64) {
    let wanted = [json!({ "name": "reports", "depth": work }), json!({ "name": "reports-poison", "depth": poison })];
    until(&format!("{wanted:?}"), async || {
        let listed = app.get("/api/queues").await;
        wanted.iter().all(|queue| listed["queues"].as_array().unwrap().contains(queue)).then_some(())
    })
    .await;
}

fn outcomes(job: &Value) -> Vec<&Value> {
    job["attempts"].as_array().unwrap().iter().map(|attempt| &attempt["outcome"]).collect()
}

#[tokio::test]
async fn a_power_cut_that_takes_back_the_queues_last_writes_heals() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_ATTEMPTS", 1).set("REPORTQ_LEASE", SHORT_LEASE);
    let failing = || app.probe(json!({ "fail_attempts": 1 }));
    let (web, worker) = (app.web().await, app.worker());
    let discarded = failing().await;
    depths_become(&app, 0, 1).await;
    drop(worker);
    let (succeeded, failed) = (app.probe(json!({})).await, failing().await);
    depths_become(&app, 2, 1).await;
    drop(web);
    let earlier = Snapshot::of(&app, "queue.db");

    let (web, worker) = (app.web().await, app.worker());
    depths_become(&app, 0, 2).await;
    assert_eq!(app.post(&format!("/api/jobs/{discarded}/discard")).await, 200);
    depths_become(&app, 0, 1).await;
    drop(worker);
    let waiting = app.probe(json!({})).await;
    depths_become(&app, 1, 1).await;
    // Until the send is recorded, the outbox would mend its loss.
    tokio::time::sleep(Duration::from_millis(300)).await;
    drop(web);
    earlier.restore();

    // Two messages and a poison copy are back, and one of each is gone.
    let _processes = [app.web().await, app.worker()];
    app.job_in(&waiting, "succeeded").await;
    let services = app.services().await;
    let (queue, text) = (&services.queues.default, services.store.message_text(&failed).await.unwrap().unwrap());
    let copies = async || queue.poison.peek().await.unwrap().into_iter().map(|copy| copy.text).collect::<Vec<_>>();
    until("the poison queue to heal", async || (copies().await == [&*text]).then_some(())).await;
    holds(&*queue.work, 0).await;
    holds(&*queue.poison, 1).await;
    assert_eq!(outcomes(&app.job_in(&succeeded, "succeeded").await), ["succeeded"]);
    assert_eq!(outcomes(&app.job_in(&failed, "failed").await), ["failed"]);
    assert_eq!(outcomes(&app.job_in(&discarded, "cancelled").await), ["failed"]);
}

#[tokio::test]
async fn a_power_cut_that_takes_back_sends_admissions_and_claims_loses_no_job() {
    for policy in ["", "[kinds.probe]\nat_once = 2"] {
        let mut app = App::embedded().await;
        app.configure(policy).set("REPORTQ_LEASE", SHORT_LEASE).set("REPORTQ_CONCURRENCY", 3);
        let web = app.web().await;
        // Not yet due, so that the accepts are the last writes that are sure to be on disk.
        let run_at = Time::now() + Duration::from_secs(1);
        let probe = json!({ "kind": "probe", "params": { "sleep_ms": 1500 }, "run_at": run_at });
        let ids = join_all((0..3).map(|_| accepted(app.submitting(probe.clone())))).await;
        drop(web);
        let synced = Snapshot::of(&app, "jobs.db");

        let processes = [app.web().await, app.worker()];
        let running = async || app.get("/api/stats").await["jobs"]["running"].as_u64();
        until("claims", async || running().await.filter(|running| *running >= 2)).await;
        drop(processes);
        synced.restore();

        let _processes = [app.web().await, app.worker()];
        for id in &ids {
            assert_eq!(outcomes(&app.job_in(id, "succeeded").await), ["succeeded"]);
        }
        depths_become(&app, 0, 0).await;
        assert_eq!(app.get("/api/stats").await["behind_files"], false);
    }
}
