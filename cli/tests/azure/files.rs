//! The file store does the same in a folder and in a container.

use std::time::{Duration, SystemTime};

use futures::stream;
use reportq_shared::{files::FileError, maintenance::retention};
use reportq_testkit::{App, Stack, on_every_stack};

on_every_stack!(files_are_written_read_and_removed);

async fn files_are_written_read_and_removed(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let files = app.services().await.files;
    // Nothing, one request's worth, and several blocks.
    for size in [0, 10, 1_700_000] {
        let content: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
        let chunks: Vec<_> = content.chunks(70_000).map(|chunk| Ok::<_, FileError>(chunk.to_vec().into())).collect();
        let path = files.upload(stream::iter(chunks)).await.unwrap();
        assert!(std::fs::read(&files.local(&path).await.unwrap().path).unwrap() == content);
        for _ in 0..2 {
            files.remove_upload(&path).await.unwrap();
        }
        assert!(matches!(files.read(&path).await, Err(FileError::NotFound(_))));
    }
    let odd = "in/Zoë's 100% (a+b) & c=%41.csv";
    files.put(odd, b"x".into()).await.unwrap();
    assert_eq!(files.read(odd).await.unwrap(), "x");
    assert!(matches!(files.read("in").await, Err(FileError::NotFound(_))));
}

#[tokio::test]
async fn what_a_killed_writer_left_is_removed_once_it_is_old() {
    let app = App::embedded().await;
    let services = app.services().await;
    let upload = services.files.upload(stream::iter([Ok::<_, FileError>("x".into())])).await.unwrap();
    let (day, folder) = (Duration::from_secs(24 * 3600), app.data_dir().join("files"));
    let left = [(format!("{upload}#1"), 2), (format!("{upload}#2"), 0), ("theirs#1".into(), 2)].map(|(name, days)| {
        std::fs::File::create(folder.join(&name)).unwrap().set_modified(SystemTime::now() - days * day).unwrap();
        folder.join(name)
    });
    retention::remove_orphans(&services, day).await.unwrap();
    assert_eq!(left.map(|path| path.exists()), [false, true, true]);
}
