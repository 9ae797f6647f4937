//! Each limit names itself, and leaves no row or file.

use reportq_testkit::{TOKEN, until};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::*;

const PART: &str = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\n";
const FORM: &str = "multipart/form-data; boundary=b";

/// A request that promises `length` bytes, and has sent those of `body`.
async fn begin(app: &App, path: &str, kind: &str, length: usize, body: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", app.port)).await.unwrap();
    let head = format!("Host: here\r\nConnection: close\r\nAuthorization: Bearer {TOKEN}\r\nContent-Type: {kind}");
    let request = format!("POST {path} HTTP/1.1\r\n{head}\r\nContent-Length: {length}\r\n\r\n{body}");
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

async fn answer(mut stream: TcpStream) -> String {
    let mut text = String::new();
    let read = tokio::time::timeout(std::time::Duration::from_secs(60), stream.read_to_string(&mut text));
    read.await.expect("the server closes the connection").unwrap();
    text
}

#[tokio::test]
async fn size_and_nesting_are_limited() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_UPLOAD", "3MB");
    let _web = app.web().await;
    let with = |value: Value| app.submitting(json!({ "kind": "probe", "params": { "file_name": value } }));
    let nested = |depth| (0..depth).fold(json!(1), |value, _| json!([value]));
    for (request, status, words) in [
        (app.uploading(form(vec![b'x'; 3_000_001])), 413, "3000000 bytes (REPORTQ_MAX_UPLOAD)"),
        (app.uploading(form(vec![b'x'; 20_000_000])), 413, "REPORTQ_MAX_UPLOAD"),
        (app.uploading(form(TABLE).text("sheet", "x".repeat(2_000_000))), 413, "1048576"),
        (with("x".repeat(50_000).into()), 413, "49152"),
        (with("x".repeat(5_000_000).into()), 413, "262144"),
        (app.request(Method::POST, "/api/jobs").multipart(form(vec![b'x'; 300_000])), 413, "262144"),
        (with(nested(32)), 422, "32 levels"),
        (with(nested(200)), 422, "32 levels"),
    ] {
        refused(request, status, words).await;
    }
    let unsent = begin(&app, "/api/uploads/probe", FORM, 2_000_000_000, PART).await;
    assert!(answer(unsent).await.starts_with("HTTP/1.1 413"));
    assert_eq!((stored_jobs(&app).await, stored_files(&app)), (0, 0));
    accepted(app.uploading(form(vec![b'x'; 3_000_000]))).await;
}

#[tokio::test]
async fn a_client_that_stalls_or_leaves_is_dropped() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_CLIENT_TIMEOUT", "2s");
    let _web = app.web().await;
    let mut head = TcpStream::connect(("127.0.0.1", app.port)).await.unwrap();
    head.write_all(b"GET /healthz HTTP/1.1\r\nHo").await.unwrap();
    let json = begin(&app, "/api/jobs", "application/json", 100, "{").await;
    let half = format!("{PART}{}", "x".repeat(2_000_000));
    let whole_file = format!("{PART}{TABLE}\r\n--b\r\nContent-Disposition: form-data; name=\"sheet\"\r\n\r\n");
    let stalled = begin(&app, "/api/uploads/probe", FORM, 9_000_000, &half).await;
    let leavers = [
        begin(&app, "/api/uploads/probe", FORM, 9_000_000, &half).await,
        begin(&app, "/api/uploads/probe", FORM, 9_000, &whole_file).await,
    ];
    until("the uploads to reach the store", async || (stored_files(&app) > 0).then_some(())).await;
    drop(leavers);

    assert!(!answer(head).await.contains("200"));
    for stream in [json, stalled] {
        let answer = answer(stream).await;
        assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("REPORTQ_CLIENT_TIMEOUT"), "{answer}");
    }
    until("their files to go", async || (stored_files(&app) == 0).then_some(())).await;
    assert_eq!(stored_jobs(&app).await, 0);
}

#[tokio::test]
async fn a_full_backlog_refuses_until_it_has_room() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_BACKLOG", 2);
    let _web = app.web().await;
    accepted(app.submitting(probe())).await;
    accepted(app.submitting(probe())).await;
    refused(app.submitting(probe()), 503, "REPORTQ_MAX_BACKLOG").await;
    refused(app.uploading(form(TABLE)), 503, "REPORTQ_MAX_BACKLOG").await;
    assert_eq!((stored_jobs(&app).await, stored_files(&app)), (2, 0));
    let _worker = app.worker();
    until("room", async || (app.submitting(probe()).send().await.unwrap().status() == 202).then_some(())).await;
}

#[tokio::test]
async fn failed_sign_ins_lock_an_address_out_but_not_a_strong_token() {
    for (token, with_the_token) in [(TOKEN, 200), ("short", 429)] {
        let mut app = App::embedded().await;
        app.set("REPORTQ_TOKEN", token);
        let _web = app.web().await;
        let bearing = |token: &str| app.http.get(app.url("/api/stats")).bearer_auth(token);
        let typing = || app.http.post(app.url("/sign-in")).form(&[("token", "mistyped")]);
        for _ in 0..20 {
            refused(bearing("outdated"), 401, "token").await;
        }
        for _ in 0..9 {
            expect(typing(), 401).await;
        }
        assert!(expect(typing(), 429).await.text().await.unwrap().contains("10 failed sign-ins"));
        refused(bearing("another"), 429, "10 failed sign-ins").await;
        expect(bearing(token), with_the_token).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn fifty_uploads_at_once_are_not_held_in_memory() {
    const MEGABYTES: usize = 10;
    let app = App::embedded().await;
    let web = app.web().await;
    let peak = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", web.id())).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<usize>().unwrap() / 1000
    };
    let (before, megabyte, end) = (peak(), vec![b'x'; 1_000_000], "\r\n--b--\r\n");
    let mut streams = Vec::new();
    for _ in 0..50 {
        streams
            .push(begin(&app, "/api/uploads/probe", FORM, PART.len() + MEGABYTES * 1_000_000 + end.len(), PART).await);
    }
    for chunk in [&megabyte[..]; MEGABYTES].into_iter().chain([end.as_bytes()]) {
        futures::future::try_join_all(streams.iter_mut().map(|stream| stream.write_all(chunk))).await.unwrap();
    }
    for stream in streams {
        assert!(answer(stream).await.starts_with("HTTP/1.1 202"));
    }
    let grown = peak() - before;
    println!("memory grew by {grown} MB");
    assert!(grown < 50 * MEGABYTES / 3);
}
