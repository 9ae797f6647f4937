//! What several of these tests need.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use futures::future::try_join_all;
use reportq_shared::{Services, store::NewJob};
use reportq_testkit::{AZURITE_KEY, App, Process, tools, until};
use serde_json::Value;

pub const STORAGE: &str = "AzureWebJobsStorage";

/// Runs `reportq` to its end, and returns whether it succeeded and all that it printed.
pub async fn run(app: &App, args: &[&str]) -> (bool, String) {
    let mut process = Process::start(&mut app.command(args));
    (process.ended().await.success(), process.log())
}

/// Doctor and both processes fail, with the same `words`. Returns all that they printed.
pub async fn refused(app: &App, words: &[&str]) -> String {
    let mut all = String::new();
    for command in ["doctor", "web", "worker"] {
        let (succeeded, said) = run(app, &[command, "--log=trace"]).await;
        assert!(!succeeded && words.iter().all(|word| said.contains(word)), "{command}, {words:?}: {said}");
        all += &said;
    }
    all
}

/// Uses every queue and file operation of a job's path: a probe with a file, and one that is retried and then poisoned.
pub async fn whole_path(app: &App) {
    let reading = app.upload().await;
    let failing = app.probe(serde_json::json!({ "fail_attempts": 99 })).await;
    app.measured(&reading).await;
    app.job_in(&failing, "failed").await;
}

/// Adds probes as web would, without its HTTP.
pub async fn accept_probes(services: &Services, count: usize, params: Value) {
    let probe = || NewJob { kind: "probe".into(), params: params.clone(), ..NewJob::default() };
    try_join_all((0..count).map(|_| services.store.accept(probe()))).await.unwrap();
}

pub async fn succeeded(services: &Services, at_least: usize) {
    until(&format!("{at_least} jobs to succeed"), async || {
        (services.store.stats().await.ok()?.jobs.succeeded >= at_least as i64).then_some(())
    })
    .await
}

/// What a program prints. It must succeed.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

pub fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name)
}

/// Python with the SDK that the example names.
pub fn python() -> Option<Command> {
    tools::python_with(std::fs::read_to_string(example("requirements.txt")).unwrap().trim())
}

/// An account SAS for the emulator, made by Microsoft's SDK. It is valid between two hours that count from now.
pub fn sas(services: &str, resources: &str, permissions: &str, hours: [i32; 2]) -> Option<String> {
    let script = "import sys, datetime as d
from azure.storage.queue import generate_account_sas
key, ss, srt, sp, start, end = sys.argv[1:]
at = lambda hours: d.datetime.now(d.timezone.utc) + d.timedelta(hours=int(hours))
print(generate_account_sas('devstoreaccount1', key, srt, sp, at(end), at(start), services=ss))";
    let args = ["-c", script, AZURITE_KEY, services, resources, permissions];
    Some(output(python()?.args(args).args(hours.map(|hours| hours.to_string()))))
}

pub fn endpoints(app: &App, scheme: &str) -> [String; 2] {
    let azurite = app.azurite.as_ref().unwrap();
    [azurite.queue_port, azurite.blob_port].map(|port| format!("{scheme}://127.0.0.1:{port}/devstoreaccount1"))
}

pub fn use_sas(app: &mut App, sas: &str) {
    let [queue, blob] = endpoints(app, "http");
    app.set(STORAGE, format!("QueueEndpoint={queue};BlobEndpoint={blob};SharedAccessSignature={sas}"));
}

/// A stretch of a SAS's signature that reads the same whether or not it is percent-encoded.
pub fn signature(sas: &str) -> &str {
    let signature = sas.split('&').find_map(|field| field.strip_prefix("sig=")).unwrap();
    signature.split(['%', '/']).map(|part| part.get(2..).unwrap_or("")).max_by_key(|part| part.len()).unwrap()
}

/// A self-signed certificate for 127.0.0.1, and its key.
#[cfg(unix)]
pub fn certificate(folder: &Path) -> Option<[String; 2]> {
    let [certificate, key] = ["server.crt", "server.key"].map(|name| folder.join(name).display().to_string());
    let request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let mut openssl = Command::new(tools::program(&["openssl"])?);
    output(openssl.args(request.split_whitespace()).args(["-out", &certificate, "-keyout", &key]));
    Some([certificate, key])
}

/// A server on loopback that gives every request the same answer. Returns its port.
pub async fn canned(status: u16, headers: &[(&'static str, &str)], body: &str) -> u16 {
    let headers: Vec<_> = headers.iter().map(|(name, value)| (*name, value.to_string())).collect();
    let answer =
        (axum::http::StatusCode::from_u16(status).unwrap(), axum::response::AppendHeaders(headers), body.to_owned());
    serve(axum::Router::new().fallback(async move || answer)).await
}

pub async fn serve(routes: axum::Router) -> u16 {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(axum::serve(listener, routes).into_future());
    port
}
