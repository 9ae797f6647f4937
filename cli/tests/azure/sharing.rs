//! Back ends that cannot work together across machines, and ones that only look so.

use reportq_testkit::{App, Stack};

use crate::support::{STORAGE, refused, run, whole_path};

fn use_folder(app: &mut App, setting: &str, name: &str) {
    app.set(setting, app.home.path().join(name).display());
}

#[tokio::test]
async fn postgres_works_with_one_folder_even_when_it_moves() {
    let Some(mut app) = App::new(Stack::Postgres).await else { return };
    let web = app.web().await;
    assert!(web.log().contains("every process must see that same folder"));
    drop(web);
    std::fs::rename(app.data_dir(), app.home.path().join("moved")).unwrap();
    use_folder(&mut app, "REPORTQ_DATA_DIR", "moved");
    let (_web, _worker) = (app.web().await, app.worker());
    whole_path(&app).await;
}

#[tokio::test]
async fn postgres_with_a_private_queue_is_refused_until_it_is_adopted() {
    let Some(mut app) = App::new(Stack::Postgres).await else { return };
    app.services().await;
    use_folder(&mut app, "REPORTQ_DATA_DIR", "another-machine");
    refused(&app, &["keep the queue in the folder", "which they cannot see"]).await;
    assert!(run(&app, &["doctor", "--adopt"]).await.0);
    app.worker().logs("worker started").await;
}

#[tokio::test]
async fn postgres_moves_to_azure_and_then_refuses_a_process_that_did_not() {
    let Some(mut app) = App::new(Stack::Scaled).await else { return };
    let storage = app.env.remove(STORAGE).unwrap();
    app.services().await;
    app.set(STORAGE, storage).worker().logs("worker started").await;

    use_folder(&mut app, "REPORTQ_FILES", "private");
    refused(&app, &["keep the files in Azure Storage"]).await;
    app.env.remove(STORAGE);
    refused(&app, &["keep the queue in Azure Storage"]).await;
}

#[tokio::test]
async fn two_sqlite_files_on_one_azure_queue_are_diagnosed() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let (web, worker) = (app.web().await, app.worker());
    whole_path(&app).await;
    assert!(!(web.log() + &worker.log()).contains("another database"));

    use_folder(&mut app, "REPORTQ_DATA_DIR", "another-machine");
    let (_, said) = run(&app, &["doctor"]).await;
    assert!(said.contains("private to this machine") && said.contains("last used with another database"), "{said}");
    app.worker().logs("last used with another database").await;
}
