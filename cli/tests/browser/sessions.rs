//! A session that ends loses nothing, and says what did not happen.

use reportq_testkit::{App, Browser, TABLE};
use serde_json::json;

/// As a browser does when the cookie's term is over.
async fn expire(browser: &Browser) {
    browser.client.delete_cookie("reportq_session").await.unwrap();
}

pub async fn pick(browser: &Browser, app: &App, name: &str, content: &str) {
    let path = app.home.path().join(name);
    std::fs::write(&path, content).unwrap();
    browser.fill("#file", path.to_str().unwrap()).await;
}

#[tokio::test]
async fn a_form_comes_back_after_sign_in_with_its_choices() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    browser.press("Overview").await;
    browser.click("[value=failing]").await;
    browser.fill("[name=count]", "2").await;
    let count = browser.eval("document.querySelector('[name=count]').value").await;
    expire(&browser).await;
    browser.press("Send").await;
    browser.sees("nothing was done").await;
    browser.enter_token().await;
    browser.sees("“Send” did not happen").await;
    assert_eq!(app.get("/api/jobs").await["jobs"], json!([]));
    browser.press("Send").await;
    browser.sees(&format!("Submitted {} probes", count.as_str().unwrap())).await;
    assert_eq!(app.get("/api/jobs").await["jobs"][0]["params"]["fail_attempts"], 1_000_000);
}

#[tokio::test]
async fn a_download_leads_through_sign_in_back_to_its_report() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let id = app.report("sales.csv", TABLE, &[]).await;
    browser.open(&app.url(&format!("/jobs/{id}"))).await;
    browser.sees("314.75").await;
    expire(&browser).await;
    browser.click("#downloads a[href*='report.json']").await;
    browser.enter_token().await;
    assert!(browser.sees("did not happen").await.contains("314.75"));

    browser.eval(&format!("location.assign('/jobs/{id}/files/report.json?name=März; 100%25.json')")).await;
    assert!(String::from_utf8(browser.saved("März; 100%.json").await).unwrap().contains("314.75"));
}

#[tokio::test]
async fn an_upload_outlasts_its_session_and_the_next_one_asks_for_a_sign_in() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let end_session = async || {
        let cookie = browser.client.get_named_cookie("reportq_session").await.unwrap().stripped().to_string();
        app.http.post(app.url("/sign-out")).header("cookie", cookie).send().await.unwrap();
        browser.sees("Your session has ended").await
    };
    let line = json!({ "offline": false, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 100_000 });
    browser.devtools("Network.enable", json!({})).await;
    browser.devtools("Network.emulateNetworkConditions", line).await;
    pick(&browser, &app, "slow.csv", &format!("Region,Amount\n{}", "North,1.50\n".repeat(100_000))).await;
    browser.press("Make the report").await;
    browser.find("#sending progress:not([value='0'])").await;
    assert!(end_session().await.contains("Uploading"));
    browser.enter_token().await;
    browser.sees("150,000").await;

    browser.press("Reports").await;
    pick(&browser, &app, "sales.csv", TABLE).await;
    end_session().await;
    browser.press("Make the report").await;
    browser.enter_token().await;
    assert!(browser.sees("“Make the report” did not happen").await.contains("Choose the file again"));
}
