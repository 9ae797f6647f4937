//! Every page is accessible and fits its window, in light and dark, on a desktop and on a phone.

use reportq_testkit::{App, Browser, tools};
use serde_json::json;

/// Checks the page that is open.
pub async fn audit(browser: &Browser) {
    let Some(modules) = tools::npm("axe-core@4.14.1") else { return };
    let axe = std::fs::read_to_string(modules.join("axe-core/axe.min.js")).unwrap();
    browser.client.execute(&axe, Vec::new()).await.unwrap();
    let url = browser.client.current_url().await.unwrap();
    for (scheme, width) in [("dark", 360), ("light", 1280)] {
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        browser.devtools("Emulation.setEmulatedMedia", media).await;
        let screen = json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        browser.devtools("Emulation.setDeviceMetricsOverride", screen).await;
        let run = "axe.run({ preload: false, resultTypes: ['violations'] })
                      .then(found => found.violations.flatMap(rule => rule.nodes.map(node => `${rule.id}: ${node.html}`)))";
        assert_eq!(browser.eval(run).await, json!([]), "{url} in {scheme}");
        let overflow =
            browser.eval("document.documentElement.scrollWidth - document.documentElement.clientWidth").await;
        assert_eq!(overflow, 0, "{url} is wider than {width} px");
        let cut_off =
            "[...document.querySelectorAll('#nav a')].some(link => link.getBoundingClientRect().right > innerWidth)";
        assert_eq!(browser.eval(cut_off).await, false, "{url} cuts its navigation off at {width} px");
        // To look at the pages: SCREENSHOTS=/some/folder cargo test --test browser
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            let name = format!("{}-{width}.png", url.path().replace('/', "_"));
            std::fs::write(std::path::Path::new(&folder).join(name), browser.client.screenshot().await.unwrap())
                .unwrap();
        }
    }
}

#[tokio::test]
async fn with_no_jobs() {
    let app = App::embedded().await;
    let _web = app.web().await;
    let Some(browser) = Browser::signed_in(&app).await else { return };
    for (path, words) in [
        ("/jobs", "No jobs yet"),
        ("/poison", "Nothing has failed"),
        ("/workers", "No worker is running"),
        ("/jobs/none", "There is no such job"),
        ("/sign-in", "Operator’s token"),
    ] {
        browser.open(&app.url(path)).await;
        browser.sees(words).await;
        audit(&browser).await;
    }
}

#[tokio::test]
async fn with_jobs_in_every_state() {
    let app = App::embedded().await;
    let _running = (app.web().await, app.worker());
    let Some(browser) = Browser::signed_in(&app).await else { return };
    let (running, failed) =
        (app.probe(json!({ "sleep_ms": 600_000 })).await, app.probe(json!({ "fail_attempts": 9 })).await);
    app.services().await.queues.default.work.send("unbroken!".repeat(200)).await.unwrap();
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
    app.job_in(&failed, "failed").await;
    app.services().await.store.set_paused(None, true, "someone").await.unwrap();
    app.post(&format!("/api/jobs/{}/cancel", app.probe(json!({})).await)).await;
    app.probe(json!({})).await;

    for (path, words) in [
        ("/dashboard", "The probe failed on purpose"),
        ("/jobs", "Undecodable message"),
        ("/poison", "unbroken!"),
        ("/workers", &running),
        ("/queues", "Other queues"),
        (&format!("/jobs/{running}"), "Attempt 1 is running"),
        (&format!("/jobs/{failed}"), "Attempt 5 failed"),
    ] {
        browser.open(&app.url(path)).await;
        browser.sees(words).await;
        audit(&browser).await;
    }
    browser.press("Discard").await;
    browser.sees("Discard 1 job?").await;
    audit(&browser).await;
}
