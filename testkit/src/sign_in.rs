//! What stands around web where people sign in: a TLS proxy and an OpenID Connect provider.

use std::process::Command;

use crate::{App, Process, free_port, tools};

const CLIENT_SECRET: &str = "secret-at-the-provider";

fn node(script: &str) -> Option<Command> {
    let mut node = Command::new(tools::program(&["node"])?);
    node.arg(format!("{}/js/{script}", env!("CARGO_MANIFEST_DIR")));
    Some(node)
}

impl App {
    /// Where browsers find web.
    pub fn public_url(&self, path: &str) -> String {
        self.env.get("REPORTQ_PUBLIC_URL").map_or_else(|| self.url(path), |origin| format!("{origin}{path}"))
    }

    /// Starts a TLS proxy that holds each answer back for 250 ms, and makes it the public address.
    pub async fn ingress(&mut self) -> Option<Process> {
        let (port, key, certificate) = (free_port(), self.home.path().join("key"), self.home.path().join("cert"));
        let mut openssl = Command::new(tools::program(&["openssl"])?);
        openssl.args("req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1".split(' '));
        assert!(openssl.arg("-keyout").arg(&key).arg("-out").arg(&certificate).output().unwrap().status.success());
        let mut node = node("ingress.mjs")?;
        let mut proxy =
            Process::start(node.args([port, self.port, 250].map(|n| n.to_string())).args([key, certificate]));
        proxy.listening_on(port).await;
        self.set("REPORTQ_PUBLIC_URL", format!("https://127.0.0.1:{port}"));
        Some(proxy)
    }

    /// Starts a provider, and sets web to use it. `js/provider.mjs` says how to sign in there.
    pub async fn provider(&mut self) -> Option<Process> {
        let (modules, port) = (tools::npm("oidc-provider@8.8.1")?, free_port());
        let mut node = node("provider.mjs")?;
        node.arg(modules).args([&port.to_string(), &self.public_url("/sign-in/callback"), CLIENT_SECRET]);
        let mut provider = Process::start(&mut node);
        provider.listening_on(port).await;
        self.set("REPORTQ_OIDC_ISSUER", format!("http://localhost:{port}"));
        self.set("REPORTQ_OIDC_CLIENT_ID", "reportq").set("REPORTQ_OIDC_CLIENT_SECRET", CLIENT_SECRET);
        Some(provider)
    }
}
