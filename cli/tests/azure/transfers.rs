//! Large files over a slow or broken connection, and the copy that a killed worker leaves.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures::TryStreamExt;
use reportq_shared::files::Files;
use reportq_testkit::{App, Azurite, Stack, until};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::Mutex,
    time::{Instant, sleep_until},
};

use crate::support::STORAGE;

const MB: usize = 1_000_000;

/// A line of 20 Mbit/s to Blob Storage, which all connections share.
struct Line {
    free_at: Mutex<Instant>,
    carried: AtomicUsize,
    /// The connection that takes `carried` past this is cut.
    cut_at: AtomicUsize,
    /// Nothing passes once `carried` is past this.
    stall_at: AtomicUsize,
}

impl Line {
    /// Puts itself between `app` and its emulator.
    async fn before(app: &mut App) -> Arc<Self> {
        let (free_at, cut_at, stall_at) = (Instant::now().into(), usize::MAX.into(), usize::MAX.into());
        let line = Arc::new(Self { free_at, carried: 0.into(), cut_at, stall_at });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let &Azurite { blob_port, queue_port, .. } = app.azurite.as_ref().unwrap();
        app.set(STORAGE, Azurite::connection_string_for(listener.local_addr().unwrap().port(), queue_port));
        let serving = line.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (from_client, to_client) = client.into_split();
                let (from_server, to_server) = TcpStream::connect(("127.0.0.1", blob_port)).await.unwrap().into_split();
                tokio::spawn(serving.clone().carry(from_client, to_server));
                tokio::spawn(serving.clone().carry(from_server, to_client));
            }
        });
        line
    }

    async fn carry(self: Arc<Self>, mut from: OwnedReadHalf, mut to: OwnedWriteHalf) {
        let mut chunk = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = from.read(&mut chunk).await {
            let carried = self.carried.fetch_add(length, Relaxed);
            if (carried..carried + length).contains(&self.cut_at.load(Relaxed)) {
                return;
            }
            if carried > self.stall_at.load(Relaxed) {
                return std::future::pending().await;
            }
            let arrives_at = {
                let mut free_at = self.free_at.lock().await;
                *free_at = Instant::now().max(*free_at) + Duration::from_nanos(400) * length as u32;
                *free_at
            };
            sleep_until(arrives_at).await;
            if to.write_all(&chunk[..length]).await.is_err() {
                return;
            }
        }
    }

    fn after(&self, more: usize, fault: &AtomicUsize) {
        fault.store(self.carried.load(Relaxed) + more, Relaxed);
    }
}

fn content(size: usize) -> Vec<u8> {
    (0..size).map(|index| (index % 251) as u8).collect()
}

/// The file store without the line, and through it.
async fn direct_and_slow() -> Option<(App, Arc<Line>, [Files; 2])> {
    let mut app = App::new(Stack::Azurite).await?;
    let direct = app.services().await.files;
    let line = Line::before(&mut app).await;
    let slow = app.services().await.files;
    Some((app, line, [direct, slow]))
}

#[tokio::test]
async fn a_result_of_30_mb_is_saved_over_a_slow_line() {
    let Some((_app, _, [direct, slow])) = direct_and_slow().await else { return };
    slow.put("large", content(30 * MB)).await.unwrap();
    assert!(direct.read("large").await.unwrap() == content(30 * MB));
}

#[tokio::test]
async fn a_download_that_breaks_after_seconds_goes_on_where_it_broke() {
    let Some((_app, line, [direct, slow])) = direct_and_slow().await else { return };
    let content = content(10 * MB);
    direct.put("large", content.clone()).await.unwrap();

    line.after(9 * MB, &line.cut_at);
    assert!(std::fs::read(&slow.local("large").await.unwrap().path).unwrap() == content);
    line.after(9 * MB, &line.cut_at);
    assert!(slow.get("large").await.unwrap().1.try_collect::<Vec<_>>().await.unwrap().concat() == content);
    assert!(line.carried.load(Relaxed) < 22 * MB, "a download began again");
}

#[tokio::test]
async fn a_broken_download_does_not_go_on_in_a_file_that_was_replaced() {
    let Some((_app, line, [direct, slow])) = direct_and_slow().await else { return };
    direct.put("large", content(2 * MB)).await.unwrap();
    line.after(MB, &line.cut_at);
    let (_, download) = slow.get("large").await.unwrap();
    direct.put("large", vec![0; 2 * MB]).await.unwrap();
    assert!(download.try_collect::<Vec<_>>().await.is_err());
}

#[tokio::test]
async fn the_copy_that_a_killed_worker_held_is_removed_and_a_live_worker_s_is_not() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let temporary = tempfile::tempdir().unwrap();
    app.set("TMPDIR", temporary.path().display()).set("TMP", temporary.path().display());
    let copies = || std::fs::read_dir(&temporary).unwrap().count();
    app.services().await.files.put("large", content(2 * MB)).await.unwrap();
    let (_web, direct) = (app.web().await, app.env[STORAGE].clone());
    let id = app.probe(serde_json::json!({ "input": "large" })).await;

    let line = Line::before(&mut app).await;
    line.after(MB, &line.stall_at);
    let mut holder = app.worker();
    until("half a download", async || (line.carried.load(Relaxed) > MB).then_some(())).await;
    let _other = app.set(STORAGE, direct).worker();
    app.measured(&app.upload().await).await;
    assert_eq!(copies(), 1);

    holder.kill();
    assert!(app.post(&format!("/api/jobs/{id}/cancel")).await < 300);
    app.measured(&app.upload().await).await;
    assert_eq!(copies(), 0);
}
