//! Shared access signatures, and the least that they must allow.

use reportq_testkit::{App, Stack, until};
use reqwest::Method;

use crate::support::{STORAGE, endpoints, refused, run, sas, signature, use_sas, whole_path};

const VALID: [i32; 2] = [-1, 1];

#[tokio::test]
async fn an_account_sas_does_everything_and_is_never_logged() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let Some(sas) = sas("bq", "sco", "rwdlacup", VALID) else { return };
    use_sas(&mut app, &sas);
    app.set("REPORTQ_LOG", "trace");
    let (web, worker) = (app.web().await, app.worker());
    whole_path(&app).await;
    let (healthy, said) = run(&app, &["doctor"]).await;
    assert!(healthy, "{said}");

    app.azurite.as_mut().unwrap().process.kill();
    worker.logs("is unreachable").await;
    let printed = [web.log(), worker.log(), said, run(&app, &["doctor"]).await.1].concat();
    assert!(!printed.contains(signature(&sas)));
}

#[tokio::test]
async fn a_sas_for_the_queues_alone_needs_another_place_for_files() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let Some((queues, blobs)) = sas("q", "sco", "rlacup", VALID).zip(sas("b", "co", "rwdlc", VALID)) else { return };
    use_sas(&mut app, &queues);
    refused(&app, &["does not cover Blob Storage", "REPORTQ_FILES"]).await;

    let container = format!("{}/elsewhere?{blobs}", endpoints(&app, "http")[1]);
    app.set("REPORTQ_FILES", container);
    let (_web, _worker) = (app.web().await, app.worker());
    whole_path(&app).await;
}

#[tokio::test]
async fn the_least_permissions_run_on_queues_that_exist() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let Some(sas) = sas("q", "co", "raup", VALID) else { return };
    let key = app.env[STORAGE].clone();
    app.set("REPORTQ_FILES", app.home.path().join("files").display());
    use_sas(&mut app, &sas);
    refused(&app, &["does not exist, so create it", "c in sp"]).await;

    let poison = app.set(STORAGE, key).services().await.queues.default.poison;
    use_sas(&mut app, &sas);
    let (_web, _worker) = (app.web().await, app.worker());
    whole_path(&app).await;
    until("a poison copy", async || poison.peek().await.unwrap().pop()).await;

    until("the dashboard to say what it may not show", async || {
        let page = app.request(Method::GET, "/queues").send().await.unwrap().text().await.unwrap();
        (page.contains("may not read this") && page.contains("cannot list queues")).then_some(())
    })
    .await;
    let (healthy, said) = run(&app, &["doctor"]).await;
    assert!(healthy && said.contains("the dashboard will show less"), "{said}");
}

#[tokio::test]
async fn a_sas_that_can_never_work_stops_the_start() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    for (services, hours, words) in [
        ("bq", [-2, -1], "the SAS expired at"),
        ("bq", [1, 2], "the SAS is not yet valid"),
        ("b", VALID, "does not cover Queue Storage"),
    ] {
        let Some(sas) = sas(services, "sco", "rwdlacup", hours) else { return };
        use_sas(&mut app, &sas);
        assert!(!refused(&app, &[words]).await.contains(signature(&sas)));
    }
    let Some(sas) = sas("bq", "sco", "rwdlacup", VALID) else { return };
    use_sas(&mut app, &sas.replace("sig=", "sig=AAAA"));
    refused(&app, &["signature is wrong"]).await;
}

#[tokio::test]
async fn doctor_names_each_missing_permission_and_resource_type() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    app.services().await;
    for (resources, permissions, operation, fix) in [
        ("sco", "rwdlcup", "cannot add a message", "a in sp"),
        ("sco", "rwdlacp", "cannot update a message", "u in sp"),
        ("sco", "rwdlacu", "cannot receive messages", "p in sp"),
        ("sco", "rwlacup", "cannot delete a file", "d in sp"),
        ("sco", "rwdacup", "cannot list files", "l in sp"),
        ("sc", "rwdlacup", "cannot add a message", "o in srt"),
        ("so", "rwdlacup", "cannot read the depth", "c in srt"),
    ] {
        let Some(sas) = sas("bq", resources, permissions, VALID) else { return };
        use_sas(&mut app, &sas);
        let (healthy, said) = run(&app, &["doctor"]).await;
        let named = |line: &str| line.starts_with("FAIL") && line.contains(operation) && line.contains(fix);
        assert!(!healthy && said.lines().any(named), "{resources} {permissions}: {said}");
    }

    let Some(sas) = sas("bq", "co", "rwaup", VALID) else { return };
    use_sas(&mut app, &sas);
    assert!(run(&app, &["doctor", "--role=worker"]).await.0 && !run(&app, &["doctor", "--role=web"]).await.0);
}
