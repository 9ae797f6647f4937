//! The report in each release's data folder.

use reportq_testkit::{App, accepted};
use reqwest::Method;
use serde_json::json;

const TABLE: &str = "Date,Region,Amount\n2024-03-01,North,10.50\n2024-03-02,South,20.25\n2024-04-01,North,1.00\n";

pub async fn store(app: &App) {
    app.job_in(&app.report("sales.csv", TABLE, &[]).await, "succeeded").await;
}

/// Its files are served, its page is made from the stored `report.json`, and its upload can be run again.
pub async fn is_whole(app: &App) {
    let job = app.get("/api/jobs?kind=report").await["jobs"][0].take();
    let id = job["id"].as_str().unwrap();
    for (file, holds) in
        [("report.json", "31.75"), ("report.html", "31.75"), ("breakdown.csv", "20.25"), ("report.xlsx", "PK")]
    {
        assert!(app.download(id, file).await.contains(holds), "{file}");
    }
    let page = app.request(Method::GET, &format!("/jobs/{id}")).send().await.unwrap().text().await.unwrap();
    assert!(page.contains("Amount by Region") && page.contains("20.25"), "{page}");

    let again = accepted(app.submitting(json!({ "kind": "report", "params": job["params"] }))).await;
    assert_eq!(app.job_in(&again, "succeeded").await["result"]["total"], "31.75");
}
