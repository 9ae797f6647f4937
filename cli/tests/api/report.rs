//! Reports through the API and through `reportq submit`.

use reportq_testkit::{Stack, on_every_stack};
use reqwest::multipart::{Form, Part};

use super::*;

/// More for the table in `roles.rs`.
pub const ROUTES: &[(&str, &str)] = &[
    ("POST /reports", "sto"),
    ("POST /reports/sample", "sto"),
    ("POST /jobs/{id}/again", "so"),
    ("POST /api/reports", "sto"),
    ("POST /api/reports/sample", "sto"),
];

on_every_stack!(an_upload_becomes_a_report_with_downloads);

async fn an_upload_becomes_a_report_with_downloads(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let _running = (app.web().await, app.worker());
    // Large enough to be stored in several parts.
    let table = format!("{TABLE}{}", "Westernmost,0.01\n".repeat(100_000));
    let options = [("group_by", "Region"), ("date", ""), ("header_line", "1")];
    let id = app.report("C:\\Users\\me\\sales.csv", table, &options).await;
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
}

#[tokio::test]
async fn options_come_in_any_order_and_a_bad_one_leaves_no_file() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let post = |form| app.request(Method::POST, "/api/reports").multipart(form);
    let keyed = |form| post(form).header("Idempotency-Key", "may");
    let id = accepted(keyed(form(TABLE).text("measure", "Amount"))).await;
    let table = Part::text(TABLE).file_name("sales.csv");
    assert_eq!(accepted(keyed(Form::new().text("measure", "Amount").part("file", table))).await, id);

    let reading = |input| app.submitting(json!({ "kind": "report", "params": { "input": input } }));
    for (request, status, words) in [
        (keyed(form(TABLE)), 409, "Idempotency-Key"),
        (post(form(TABLE).text("decimal", "dot")), 422, "point or comma"),
        (post(form(TABLE).text("gruop_by", "Region")), 422, "gruop_by"),
        (reading("../token"), 422, "inside the file store"),
        (reading("/token"), 422, "inside the file store"),
    ] {
        refused(request, status, words).await;
    }
    assert_eq!((stored_jobs(&app).await, stored_files(&app)), (1, 1));
}

#[tokio::test]
async fn reportq_submit_waits_for_the_report() {
    let app = App::embedded().await;
    std::fs::write(app.home.path().join("sales.csv"), TABLE).unwrap();
    std::fs::write(app.home.path().join("empty.csv"), "").unwrap();
    let _web = app.web().await;
    let queued = run_json(&app, "submit sales.csv --idempotency-key k", 0);
    assert_eq!(queued["state"], "queued");

    let _worker = app.worker();
    assert_eq!(run_json(&app, "submit sales.csv --idempotency-key k --wait", 0)["id"], queued["id"]);
    let (summary, _) = run(&app, "submit sales.csv --measure Amount --out made", 0);
    assert!(summary.contains("succeeded") && summary.contains("314.75"), "{summary}");
    assert!(std::fs::read_to_string(app.home.path().join("made/breakdown.csv")).unwrap().contains("300.25"));
    assert_eq!(run_json(&app, "submit empty.csv --wait", 1)["state"], "failed");
    assert!(run(&app, "submit sales.csv --measure Nope --wait", 1).1.contains("Nope"));
    assert!(run(&app, "submit absent.csv", 1).1.contains("cannot read absent.csv"));
}

#[tokio::test]
async fn several_files_make_one_titled_report_and_go_with_their_job() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let header = "Month,Region,Item,Amount\n";
    std::fs::write(app.home.path().join("jan.csv"), format!("{header}2026-01,North,Tea,10\n2026-01,South,Tea,5\n"))
        .unwrap();
    std::fs::write(app.home.path().join("feb.csv"), format!("{header}2026-02,North,Jam,4\n2026-02,West,Tea,70\n"))
        .unwrap();
    let flags = "--title Winter --group-by Region --group-by Item --where Region!=West";
    let job = run_json(&app, &format!("submit jan.csv feb.csv {flags} --out made"), 0);
    let report: Value =
        serde_json::from_slice(&std::fs::read(app.home.path().join("made/report.json")).unwrap()).unwrap();
    assert_eq!((&report["total"], &report["comparison"]["previous"]), (&json!("19"), &json!("15")));
    assert_eq!((&report["breakdowns"][1]["column"], &report["parts"][1]["name"]), (&json!("Item"), &json!("feb.csv")));
    assert_eq!(run_json(&app, &format!("report jan.csv feb.csv {flags} --out here"), 0), report);
    assert!(["made", "here"].iter().all(|folder| app.home.path().join(folder).join("Winter.xlsx").exists()));

    let id = job["id"].as_str().unwrap();
    let workbook = expect(app.request(Method::GET, &format!("/api/jobs/{id}/files/report.xlsx")), 200).await;
    assert!(super::header(&workbook, "content-disposition").ends_with("Winter.xlsx"));
    assert!(app.request(Method::DELETE, &format!("/api/jobs/{id}")).send().await.unwrap().status().is_success());
    assert_eq!(stored_files(&app), 0);
}
