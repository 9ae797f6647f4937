//! From a file to its report, and running it again.

use reportq_testkit::{App, Browser, Stack, on_every_stack};
use serde_json::json;

use crate::every_page::audit;

const SALES: &str =
    "Region,Item,Amount,\"Cost, net\"\nNorth,<b>Tea</b>,10.25,1.5\nSouth,Cake,1310.00,2.5\nNorth,Cake,5.10,4.25\n";

on_every_stack!(a_picked_file_becomes_a_report_without_a_reload);

async fn pick(browser: &Browser, app: &App, content: &str) {
    let path = app.home.path().join("sales.csv");
    std::fs::write(&path, content).unwrap();
    browser.fill("[name=file]", path.to_str().unwrap()).await;
}

async fn a_picked_file_becomes_a_report_without_a_reload(stack: Stack) {
    let Some(app) = App::new(stack).await else { return };
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    pick(&browser, &app, SALES).await;
    browser.fill("[name=group_by]", "Item").await;
    browser.fill("[name=measure]", "Amount").await;
    browser.press("Make the report").await;
    browser.sees("Waiting for a worker").await;
    browser.eval("window.unreloaded = true").await;

    let _worker = app.worker();
    let text = browser.sees("Amount by Item").await;
    assert!(text.contains("1,325.35") && text.contains("<b>Tea</b>"), "{text}");
    assert_eq!(browser.eval("window.unreloaded").await, true);
    let download = "fetch(document.querySelector('a[href$=\"report.json\"]').href).then(file => file.json())";
    assert_eq!(browser.eval(download).await["total"], "1325.35");
}

#[tokio::test]
async fn a_wrong_column_brings_up_the_real_ones_and_needs_no_new_upload() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.report("sales.csv", SALES, &[("group_by", "item"), ("measure", "Price")]).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.sees("The file has no “Price”").await;
    audit(&browser).await;
    browser.find("[name=measure]").await.select_by_label("Cost, net").await.unwrap();
    browser.press("Run again").await;
    assert!(browser.sees("Cost, net by Item").await.contains("8.25"));

    browser.find("[name=group_by]").await.select_by_label("Region").await.unwrap();
    browser.press("Run again").await;
    assert!(browser.sees("Cost, net by Region").await.contains("5.75"));
    audit(&browser).await;
    browser.press("Reports").await;
    browser.sees("3 rows · Cost, net by Region").await;
    audit(&browser).await;
}

#[tokio::test]
async fn a_wrong_sheet_brings_up_the_real_ones() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let first = app.report("sales.csv", SALES, &[("group_by", "Region")]).await;
    app.job_in(&first, "succeeded").await;
    let workbook = app.request(reqwest::Method::GET, &format!("/api/jobs/{first}/files/report.xlsx")).send().await;
    let id = app.report("sales.xlsx", workbook.unwrap().bytes().await.unwrap(), &[("sheet", "March")]).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.sees("The file has no “March”").await;
    browser.find("[name=sheet]").await.select_by_label("Breakdown").await.unwrap();
    browser.press("Run again").await;
    browser.find(".report").await;
    assert_eq!(browser.eval("document.querySelector('[name=sheet]').value").await, "Breakdown");

    // The columns of one sheet are not carried to another, where they would fail the job.
    browser.find("[name=group_by]").await.select_by_label("Region").await.unwrap();
    browser.find("[name=sheet]").await.select_by_label("Columns").await.unwrap();
    browser.sees("Another sheet has its own columns").await;
    browser.press("Run again").await;
    browser.sees("Sheet “Columns”").await;
}

#[tokio::test]
async fn a_report_is_filtered_titled_and_made_again_from_new_files() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let month = |month: u8, north: u8| {
        let rows = [("North,Paid", north), ("South,Paid", 30), ("West,Paid", 7), ("North,Cancelled", 100)];
        rows.map(|(about, amount)| format!("2026-0{month},{about},{amount}\n")).concat()
    };
    let header = "Month,Region,Status,Amount\n";
    let id = app.report("sales.csv", format!("{header}{}{}", month(1, 50), month(2, 10)), &[]).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.sees("2 rows, worth 200, have “Cancelled”").await;
    audit(&browser).await;
    browser.press("Leave out “Cancelled”").await;
    browser.sees("February 2026: 47, down 46.0% on January. North fell by 40").await;

    browser.fill("[name=title]", "Monthly sales").await;
    browser.find("[name=where]:has([value='Region!=West'])").await.select_by_value("Region!=West").await.unwrap();
    browser.press("Run again").await;
    browser.sees("which leaves out 4 rows, worth 214").await;
    browser.press("Download Excel").await;
    assert!(browser.saved("Monthly sales.xlsx").await.starts_with(b"PK"));

    browser.press("Same report from a new file").await;
    browser.sees("Like “Monthly sales”").await;
    audit(&browser).await;
    let drop = "(contents => { const dataTransfer = new DataTransfer();
        contents.forEach((content, at) => dataTransfer.items.add(new File([content], `part ${at}.csv`)));
        document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true })) })";
    browser
        .eval(&format!("{drop}({})", json!([month(2, 10), month(3, 20)].map(|rows| header.to_owned() + &rows))))
        .await;
    let text = browser.sees("March 2026: 50, up 25.0% on February").await;
    assert!(text.contains("Monthly sales") && text.contains("part 1.csv"), "{text}");
}

#[tokio::test]
async fn a_legacy_encoding_is_picked_from_a_list() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.report("cities.csv", &b"City,Amount\n\xA3\xF3d\x9F,1\nPozna\xF1,2\n"[..], &[]).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.click("#again summary").await;
    browser.find("[name=encoding]").await.select_by_value("windows-1250").await.unwrap();
    browser.press("Run again").await;
    browser.sees("Łódź").await;
}

#[tokio::test]
async fn another_reading_takes_one_click() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.report("days.csv", "Date,Amount\n01/02/2024,1\n03/04/2024,2\n", &[]).await;
    let first_date = async || {
        browser.find(".report").await;
        browser.eval("fetch(`/api${location.pathname}/files/report.json`).then(file => file.json())").await["first_date"]
            .to_string()
    };
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    let before = first_date().await;
    browser.click("#readings button").await;
    browser.find(&format!("#heading:not(:has([value='{id}']))")).await;
    let mut dates = [before, first_date().await];
    dates.sort();
    assert_eq!(dates, ["\"2024-01-02\"", "\"2024-02-01\""]);
}

#[tokio::test]
async fn a_dropped_file_is_sent_at_once_and_a_refusal_says_why() {
    let mut app = App::embedded().await;
    app.set("REPORTQ_MAX_UPLOAD", "100");
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let drop = async |content: &str| {
        let script = "(content => { const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([content], 'scan.csv'));
            document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true })) })";
        browser.eval(&format!("{script}({})", json!(content))).await
    };
    drop(&"x".repeat(101)).await;
    browser.sees("over the limit of 100 bytes").await;
    drop("%PDF-1.7\n").await;
    let text = browser.sees("not a table").await;
    assert!(text.contains("Upload another file") && !text.contains("Run again"), "{text}");
    browser.open(&app.url("/poison")).await;
    browser.sees("not a table").await;
}

#[tokio::test]
async fn the_upload_and_the_sample_work_without_javascript() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true })).await;
    browser.open(&app.url("/")).await;
    pick(&browser, &app, SALES).await;
    browser.press("Make the report").await;
    assert!(browser.sees("1,325.35").await.contains(" UTC"), "no script has rewritten the times");
    browser.press("Reports").await;
    browser.press("Try the sample").await;
    browser.find(".report svg").await;
    browser.sees("sample.csv").await;
}
