//! Uploading a file for a job, and downloading what the job made.

use reportq_testkit::{Stack, on_every_stack};
use reqwest::multipart::{Form, Part};

use super::*;

on_every_stack!(an_upload_is_its_jobs_input);

async fn an_upload_is_its_jobs_input(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let _running = (app.web().await, app.worker());
    // Large enough to be stored in several parts.
    let file = Part::bytes(vec![b'x'; 1_700_000]).file_name("C:\\Users\\me\\big.bin");
    let id = accepted(app.uploading(Form::new().part("file", file).text("unset", ""))).await;
    let params = app.job_in(&id, "succeeded").await["params"].take();
    assert_eq!(params, json!({ "input": params["input"], "file_name": "big.bin" }));

    let download = |name| app.request(Method::GET, &format!("/api/jobs/{id}/files/{name}"));
    let size = expect(download("size.txt"), 200).await;
    assert_eq!(header(&size, "content-type"), "text/plain; charset=utf-8");
    assert!(header(&size, "content-security-policy").starts_with("sandbox;"));
    assert_eq!(size.text().await.unwrap(), "big.bin: 1700000 bytes\n");
    refused(download("..%2F..%2Ftoken"), 404, "no file").await;

    let outside = app.probe(json!({ "input": "../token" })).await;
    assert!(app.job_in(&outside, "failed").await["error"].as_str().unwrap().contains("inside the file store"));
}

#[tokio::test]
async fn a_repeat_or_a_refusal_leaves_no_file() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let keyed = |form| app.uploading(form).header("Idempotency-Key", "may");
    let id = accepted(keyed(form(TABLE))).await;
    let table = || Part::text(TABLE).file_name("sales.csv");
    assert_eq!(accepted(keyed(form(TABLE))).await, id);

    let cut_short = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\na,b";
    let post = || app.request(Method::POST, "/api/uploads/probe");
    for (request, status, words) in [
        (keyed(form(TABLE.replace("300", "301"))), 409, "Idempotency-Key"),
        (app.request(Method::POST, "/api/uploads/nope").multipart(form(TABLE)), 404, "Unknown job kind"),
        (app.uploading(form(TABLE).text("colour", "red")), 422, "colour"),
        (app.uploading(form(TABLE).text("input", "theirs.csv")), 422, "input"),
        (app.uploading(form(TABLE).part("file", table())), 422, "more_files"),
        (app.uploading(form(TABLE).text("more_files", "theirs.csv")), 422, "cannot set"),
        (app.uploading((0..100).fold(form(TABLE), |form, _| form.part("file", table()))), 413, "100 files"),
        (app.uploading(form(TABLE).text("sleep_ms", "1").text("sleep_ms", "2")), 422, "sequence"),
        (app.uploading(Form::new().text("colour", "red")), 422, "Choose a file"),
        (app.uploading(Form::new().part("file", Part::text("").file_name(""))), 422, "Choose a file"),
        (post().header("content-type", "multipart/form-data; boundary=b").body(cut_short), 400, "malformed"),
        (post().body(TABLE), 415, "multipart/form-data"),
    ] {
        refused(request, status, words).await;
    }
    assert_eq!((stored_jobs(&app).await, stored_files(&app)), (1, 1));

    let _worker = app.worker();
    app.job_in(&id, "succeeded").await;
    expect(app.request(Method::DELETE, &format!("/api/jobs/{id}")), 204).await;
    assert_eq!(stored_files(&app), 0);
}
