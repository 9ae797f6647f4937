//! Headless Chromium or Firefox, driven as a person would: by the words on the page.

use std::process::Command;

use fantoccini::{
    Client, ClientBuilder, Locator,
    actions::{InputSource, MouseActions, PointerAction},
    elements::Element,
    wd::WindowHandle,
};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};

use crate::{App, Process, TOKEN, free_port, tools, until};

/// Each method that looks for something waits for it.
pub struct Browser {
    pub client: Client,
    driver_url: String,
    _processes: Vec<Process>,
    profile: tempfile::TempDir,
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
        let options =
            json!({ "binary": chromium, "args": flags, "prefs": { "download.default_directory": profile.path() } });
        let (client, driver_url) = connect(port, "goog:chromeOptions", options).await;
        Some(Self { client, driver_url, _processes: vec![driver], profile })
    }

    /// It has no [`Self::devtools`].
    pub async fn firefox() -> Option<Self> {
        let (firefox, geckodriver) = (tools::program(&["firefox-esr", "firefox"])?, tools::program(&["geckodriver"])?);
        let (port, marionette, profile) = (free_port(), free_port(), tempfile::tempdir().unwrap());
        let preferences = [
            ("marionette.port", json!(marionette)),
            ("browser.download.folderList", json!(2)),
            ("browser.download.dir", json!(profile.path())),
            // Firefox looks up no name but loopback's, so its own services are never called.
            ("network.dns.disabled", json!(true)),
        ];
        let preferences = preferences.map(|(name, value)| format!("user_pref(\"{name}\", {value});\n"));
        std::fs::write(profile.path().join("user.js"), preferences.concat()).unwrap();
        // Started by its driver, Firefox would outlive the test.
        let mut firefox = Command::new(firefox);
        let mut browser = Process::start(firefox.args(["--headless", "--marionette", "--profile"]).arg(profile.path()));
        browser.listening_on(marionette).await;
        let flags = ["--connect-existing".into(), format!("--port={port}"), format!("--marionette-port={marionette}")];
        let mut driver = Process::start(Command::new(geckodriver).args(flags));
        driver.listening_on(port).await;
        let (client, driver_url) = connect(port, "moz:firefoxOptions", json!({})).await;
        Some(Self { client, driver_url, _processes: vec![driver, browser], profile })
    }

    /// A browser that has signed in to `app` with the operator's token.
    pub async fn signed_in(app: &App) -> Option<Self> {
        let browser = Self::start().await?;
        browser.open(&app.public_url("/")).await;
        browser.enter_token().await;
        Some(browser)
    }

    /// Signs in, from the sign-in page.
    pub async fn enter_token(&self) {
        self.fill("[name=token]", TOKEN).await;
        self.press("Sign in").await;
        self.find("#page").await;
    }

    /// Signs in at [`App::provider`], from the sign-in page.
    pub async fn enter_login(&self, login: &str) {
        self.press("Sign in with your account").await;
        self.fill("[name=login]", login).await;
        self.press("Continue").await;
    }

    /// Opens a window and turns to it. Returns the one that was in use.
    pub async fn new_window(&self) -> WindowHandle {
        let (old, new) = (self.client.window().await.unwrap(), self.client.new_window(false).await.unwrap().handle);
        self.client.switch_to_window(new).await.unwrap();
        old
    }

    /// Waits until the browser has saved a file called `name`, and returns its content.
    pub async fn saved(&self, name: &str) -> Vec<u8> {
        let read = async || std::fs::read(self.profile.path().join(name)).ok().filter(|content| !content.is_empty());
        until(&format!("{name} to be saved"), read).await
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

    pub async fn point_at(&self, css: &str) {
        let onto = PointerAction::MoveToElement { element: self.find(css).await, duration: None, x: 0.0, y: 0.0 };
        self.client.perform_actions(MouseActions::new("mouse".into()).then(onto)).await.unwrap();
    }

    /// Clicks twice, 150 ms apart. WebDriver itself would wait for the next page in between.
    pub async fn double_press(&self, label: &str) {
        let button =
            format!("[...document.querySelectorAll('button')].find(button => button.innerText === {})", json!(label));
        self.sees(label).await;
        self.eval(&format!("void [0, 150].forEach(delay => setTimeout(() => {button}.click(), delay))")).await;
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

async fn connect(port: u16, name: &str, options: Value) -> (Client, String) {
    let driver_url = format!("http://127.0.0.1:{port}");
    let mut builder = ClientBuilder::new(HttpConnector::new());
    // The certificate of `App::ingress` is signed by nobody.
    builder.capabilities([(name.into(), options), ("acceptInsecureCerts".into(), true.into())].into_iter().collect());
    (builder.connect(&driver_url).await.unwrap(), driver_url)
}
