//! Tokens, on an emulator that demands them over HTTPS. Every source of tokens is a mock on loopback.

use std::{os::unix::fs::PermissionsExt, process::Command, time::Duration};

use reportq_testkit::{App, Azurite, Process, free_port, tools};

use crate::support::{certificate, endpoints, refused, run, whole_path};

const PROOF: &str = "the-right-proof";

/// How every token from the issuer starts.
const TOKEN_START: &str = "eyJhbGciOiJub25lIn0";

struct Tenant {
    issuer: Process,
    url: String,
    app: App,
}

impl Tenant {
    async fn start(token_seconds: u32) -> Option<Self> {
        let (mut app, port) = (App::embedded().await, free_port());
        let [certificate, key] = certificate(app.home.path())?;
        let flags = ["--oauth", "basic", "--cert", &certificate, "--key", &key];
        app.azurite = Some(Azurite::start_with(free_port(), free_port(), &flags).await?);
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/azure/issuer.mjs");
        let args = [script, &port.to_string(), &certificate, &key, &token_seconds.to_string()];
        let mut issuer = Process::start(Command::new(tools::program(&["node"])?).args(args));
        issuer.listening_on(port).await;

        let ([queue, blob], url) = (endpoints(&app, "https"), format!("https://127.0.0.1:{port}"));
        app.set("AzureWebJobsStorage__queueServiceUri", queue).set("AzureWebJobsStorage__blobServiceUri", blob);
        app.set("SSL_CERT_FILE", certificate).set("AZURE_AUTHORITY_HOST", &url);
        // With these two set, managed identity asks the mock and not the machine's metadata address.
        app.set("IDENTITY_ENDPOINT", format!("{url}/identity")).set("IDENTITY_HEADER", PROOF);
        Some(Self { issuer, url, app })
    }

    /// Doctor finds every operation working, with `source`. Returns what the issuer was last asked.
    async fn signs_in_with(&self, source: &str) -> String {
        let (healthy, said) = run(&self.app, &["doctor"]).await;
        assert!(healthy && said.contains(source), "{said}");
        self.issuer.log().lines().last().unwrap_or_default().into()
    }
}

#[tokio::test]
async fn a_managed_identity_works_across_the_expiry_of_its_token() {
    let Some(mut tenant) = Tenant::start(5).await else { return };
    let app = &mut tenant.app;
    app.set("AzureWebJobsStorage__credential", "managedidentity").set("AzureWebJobsStorage__clientId", "my-client");
    app.set("REPORTQ_LOG", "trace");
    let (web, worker) = (app.web().await, app.worker());
    whole_path(app).await;
    tokio::time::sleep(Duration::from_secs(7)).await;
    whole_path(app).await;

    let asked = tenant.issuer.log();
    assert!(asked.lines().count() >= 4 && asked.lines().all(|line| line.contains("client_id=my-client")), "{asked}");
    let logs = web.log() + &worker.log();
    assert!(!logs.contains(TOKEN_START) && !logs.contains(PROOF));
}

#[tokio::test]
async fn each_source_of_tokens_signs_in() {
    // So short a token is one that the library by itself would fetch again for every request.
    let Some(mut tenant) = Tenant::start(280).await else { return };
    assert!(!tenant.signs_in_with("the managed identity").await.contains("client_id"));
    assert_eq!(tenant.issuer.log().lines().count(), 1);

    let file = tenant.app.home.path().join("federated-token");
    std::fs::write(&file, PROOF).unwrap();
    let app = &mut tenant.app;
    app.set("AZURE_TENANT_ID", "tenant")
        .set("AZURE_CLIENT_ID", "app")
        .set("AZURE_FEDERATED_TOKEN_FILE", file.display());
    assert!(tenant.signs_in_with("the workload identity").await.contains("client_assertion=the-right-proof"));

    tenant.app.set("AzureWebJobsStorage__tenantId", "other").set("AzureWebJobsStorage__clientSecret", PROOF);
    let asked = tenant.signs_in_with("the client secret").await;
    assert!(asked.starts_with("/other/oauth2/v2.0/token") && asked.contains("client_secret=the-right-proof"));

    tenant.app.set("AzureWebJobsStorage__clientSecret", "s3cret");
    assert!(!refused(&tenant.app, &["no token for the client secret", "AADSTS7000215"]).await.contains("s3cret"));
}

#[tokio::test]
async fn with_no_other_setting_az_is_asked_once() {
    let Some(mut tenant) = Tenant::start(3600).await else { return };
    let az = tenant.app.home.path().join("az");
    let script = format!(
        r#"#!/bin/sh
node -e 'fetch("{}/{PROOF}").then((answer) => answer.json()).then((token) =>
  console.log(JSON.stringify({{ accessToken: token.access_token, expires_on: +token.expires_on, tokenType: "Bearer" }})))'"#,
        tenant.url
    );
    std::fs::write(&az, script).unwrap();
    std::fs::set_permissions(&az, PermissionsExt::from_mode(0o700)).unwrap();
    let app = &mut tenant.app;
    app.env.remove("IDENTITY_ENDPOINT");
    app.set("PATH", format!("{}:{}", app.home.path().display(), std::env::var("PATH").unwrap()));
    app.set("NODE_EXTRA_CA_CERTS", app.env["SSL_CERT_FILE"].clone());
    tenant.signs_in_with("az login").await;
    assert_eq!(tenant.issuer.log().lines().count(), 1);
}

#[tokio::test]
async fn a_missing_role_is_named_and_an_absent_issuer_is_an_outage() {
    let Some(mut tenant) = Tenant::start(3600).await else { return };
    tenant.app.set("AzureWebJobsStorage__queueServiceUri", format!("{}/no-role", tenant.url));
    let (healthy, said) = run(&tenant.app, &["doctor"]).await;
    let named = |operation, role| said.lines().any(|line| line.contains(operation) && line.contains(role));
    assert!(!healthy && named("update a message", "role Storage Queue Data Contributor"), "{said}");
    assert!(named("add a message", "role Storage Queue Data Message Sender"), "{said}");

    tenant.issuer.kill();
    let web = tenant.app.web().await;
    tenant.app.probe(serde_json::json!({})).await;
    assert!(web.log().contains("Entra ID gave no token"));
}
