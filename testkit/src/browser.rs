//! Headless Chromium, driven as a person would: by the words on the page.

use std::process::Command;

use fantoccini::{Client, ClientBuilder, Locator, elements::Element};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};

use crate::{App, Process, TOKEN, free_port, tools, until};

/// Each method that looks for something waits for it.
pub struct Browser {
    pub client: Client,
    driver_url: String,
    _driver: Process,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub async fn start() -> Option<Self> {
        // On GitHub's Ubuntu runners only Chrome has a sandbox that works.
        let chromium = tools::program(&["google-chrome", "chromium", "chromium-browser", "chrome"])?;
        let (port, profile) = (free_port(), tempfile::tempdir().unwrap());
        let mut driver = Process::start(Command::new(tools::program(&["chromedriver"])?).arg(format!("--port={port}")));
        driver.listening_on(port).await;

        // Over a pipe, Chromium ends when its driver does.
        let flags = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update --window-size=1280,1000";
        let mut flags: Vec<String> = flags.split(' ').map(Into::into).collect();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        // Chromium's sandbox does not start as root.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
            flags.push("--no-sandbox".into());
        }
        let options = json!({ "binary": chromium, "args": flags });
        let driver_url = format!("http://127.0.0.1:{port}");
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".into(), options)].into_iter().collect());
        let client = builder.connect(&driver_url).await.unwrap();
        Some(Self { client, driver_url, _driver: driver, _profile: profile })
    }

    /// A browser that has signed in to `app` with the operator's token.
    pub async fn signed_in(app: &App) -> Option<Self> {
        let browser = Self::start().await?;
        browser.open(&app.url("/")).await;
        browser.fill("[name=token]", TOKEN).await;
        browser.press("Sign in").await;
        browser.find("form[action='/sign-out']").await;
        Some(browser)
    }

    pub async fn open(&self, url: &str) {
        self.client.goto(url).await.unwrap();
    }

    pub async fn find(&self, css: &str) -> Element {
        until(css, async || self.client.find(Locator::Css(css)).await.ok()).await
    }

    /// Types into a field, or gives a file input a path.
    pub async fn fill(&self, css: &str, text: &str) {
        self.find(css).await.send_keys(text).await.unwrap();
    }

    pub async fn click(&self, css: &str) {
        self.click_first(Locator::Css(css), css).await;
    }

    /// Clicks the first enabled button, link or summary that reads `label`.
    pub async fn press(&self, label: &str) {
        let path = format!("(//button[not(@disabled)] | //a | //summary)[normalize-space() = \"{label}\"]");
        self.click_first(Locator::XPath(&path), label).await;
    }

    async fn click_first(&self, locator: Locator<'_>, what: &str) {
        until(&format!("a click on {what}"), async || self.client.find(locator).await.ok()?.click().await.ok()).await;
    }

    /// Waits until the page shows `words`, and returns all of its text.
    pub async fn sees(&self, words: &str) -> String {
        until(&format!("the page to show {words:?}"), async || {
            let text = self.client.execute("return document.body.innerText", Vec::new()).await.ok()?;
            text.as_str().filter(|text| text.contains(words)).map(Into::into)
        })
        .await
    }

    /// The value of a JavaScript expression, awaited if it is a promise.
    pub async fn eval(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
    }

    /// Sends a DevTools command, such as `Emulation.setEmulatedMedia`.
    pub async fn devtools(&self, command: &str, params: Value) {
        let session = self.client.session_id().await.unwrap().unwrap();
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = http.post(format!("{}/session/{session}/goog/cdp/execute", self.driver_url));
        request.json(&json!({ "cmd": command, "params": params })).send().await.unwrap().error_for_status().unwrap();
    }
}
