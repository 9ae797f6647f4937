//! `reportq copy-files` between folders. The compose tests copy from a container.

use reportq_testkit::App;

#[tokio::test]
async fn files_move_to_another_folder_and_a_wrong_source_changes_nothing() {
    let mut app = App::embedded().await;
    let running = (app.web().await, app.worker());
    let id = app.upload().await;
    app.measured(&id).await;
    drop(running);

    app.set("REPORTQ_FILES", "new");
    for wrong in ["data/flies", "data"] {
        let output = app.command(&["copy-files", wrong]).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{wrong}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("reportq-data/files"), "{output:?}");
    }
    assert!(!app.data_dir().join("flies").exists() && !app.home.path().join("new").exists());

    assert!(app.command(&["copy-files", "data/files"]).output().unwrap().status.success());
    std::fs::remove_dir_all(app.data_dir().join("files")).unwrap();
    let _web = app.web().await;
    app.measured(&id).await;
}
