//! Uploading a table, and downloading its report.

use reportq_testkit::{Stack, on_every_stack};

use super::*;

on_every_stack!(an_upload_becomes_a_report_with_downloads);

async fn an_upload_becomes_a_report_with_downloads(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let _running = (app.web().await, app.worker());
    // Large enough to be stored in several parts.
    let table = format!("{SALES}{}", "Westernmost,0.01\n".repeat(100_000));
    let options = [("group_by", "Region"), ("date", ""), ("header_line", "1")];
    let id = app.upload("C:\\Users\\me\\sales.csv", table, &options).await;
    let params = app.job_in(&id, "succeeded").await["params"].clone();
    assert_eq!(
        params,
        json!({ "input": params["input"], "file_name": "sales.csv", "group_by": "Region", "header_line": 1 })
    );

    let result = expect(app.request(Method::GET, &format!("/api/jobs/{id}/result")), 303).await;
    let report = app.get(header(&result, "location")).await;
    assert_eq!((&report["rows"], &report["total"]), (&json!(100_003), &json!("1314.75")));
    let download = |name| app.request(Method::GET, &format!("/api/jobs/{id}/files/{name}"));
    for (name, kind) in [("report.html", "text/html"), ("breakdown.csv", "text/csv"), ("report.xlsx", "spreadsheet")] {
        let response = expect(download(name), 200).await;
        assert!(header(&response, "content-type").contains(kind), "{name}");
        assert!(header(&response, "content-security-policy").starts_with("sandbox;"), "{name}");
        assert!(!response.bytes().await.unwrap().is_empty());
    }
    refused(download("..%2F..%2Ftoken"), 404, "no file").await;
}

#[tokio::test]
async fn a_repeat_or_a_refusal_leaves_no_file() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let keyed = |form| upload(&app, form).header("Idempotency-Key", "may");
    let id = accepted(keyed(file(SALES).text("measure", "Amount"))).await;
    let table = || Part::text(SALES).file_name("sales.csv");
    assert_eq!(accepted(keyed(Form::new().text("measure", "Amount").part("file", table()))).await, id);

    let cut_short = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\na,b";
    let post = || app.request(Method::POST, "/api/reports");
    for (request, status, words) in [
        (keyed(file(SALES.replace("300", "301")).text("measure", "Amount")), 409, "Idempotency-Key"),
        (keyed(file(SALES)), 409, "Idempotency-Key"),
        (upload(&app, file(SALES).text("decimal", "dot")), 422, "point or comma"),
        (upload(&app, file(SALES).text("gruop_by", "Region")), 422, "gruop_by"),
        (upload(&app, file(SALES).text("input", "theirs.csv")), 422, "input"),
        (upload(&app, file(SALES).part("file", table())), 422, "one file"),
        (upload(&app, Form::new().text("measure", "Amount")), 422, "Choose a file"),
        (upload(&app, Form::new().part("file", Part::text("").file_name(""))), 422, "Choose a file"),
        (post().header("content-type", "multipart/form-data; boundary=b").body(cut_short), 400, "malformed"),
        (post().body(SALES), 415, "multipart/form-data"),
    ] {
        refused(request, status, words).await;
    }
    assert_eq!((stored_jobs(&app).await, stored_files(&app)), (1, 1));

    let _worker = app.worker();
    app.job_in(&id, "succeeded").await;
    expect(app.request(Method::DELETE, &format!("/api/jobs/{id}")), 204).await;
    assert_eq!(stored_files(&app), 0);
}
