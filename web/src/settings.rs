//! The web process's settings.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use reportq_shared::runtime::settings::{Storage, address, duration, write_once};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// The web address
    #[arg(long, env = "REPORTQ_LISTEN", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
    /// The address that browsers use, such as https://reports.example.com [default: from REPORTQ_LISTEN]
    #[arg(long, env = "REPORTQ_PUBLIC_URL", value_parser = origin)]
    pub public_url: Option<Url>,
    /// The operator's token [default: made on first start and kept in the data folder]
    #[arg(long, env = "REPORTQ_TOKEN", hide_env_values = true, allow_hyphen_values = true)]
    pub token: Option<SecretString>,
    /// How long a browser stays signed in
    #[arg(long, env = "REPORTQ_SESSION", default_value = "12h", value_parser = duration)]
    pub session: Duration,
    /// The largest upload, such as 500MB
    #[arg(long, env = "REPORTQ_MAX_UPLOAD", default_value = "4GB", value_parser = size)]
    pub max_upload: u64,
    /// The number of queued jobs at which submits are refused
    #[arg(long, env = "REPORTQ_MAX_BACKLOG", default_value = "5000000", value_parser = value_parser!(i64).range(1..))]
    pub max_backlog: i64,
    /// How long a client may take over a request's head or JSON, or stay silent in an upload
    #[arg(long, env = "REPORTQ_CLIENT_TIMEOUT", default_value = "30s", value_parser = duration)]
    pub client_timeout: Duration,
    #[command(flatten)]
    pub oidc: Oidc,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Oidc {
    /// An OpenID Connect provider, exactly as its tokens name it [default: sign-in by the token alone]
    #[arg(
        long = "oidc-issuer",
        env = "REPORTQ_OIDC_ISSUER",
        requires = "oidc_client_id",
        value_parser = issuer
    )]
    pub issuer: Option<String>,
    /// ReportQ's id at the provider
    #[arg(id = "oidc_client_id", long = "oidc-client-id", env = "REPORTQ_OIDC_CLIENT_ID", requires = "issuer")]
    pub client_id: Option<String>,
    /// ReportQ's secret at the provider [default: none, for a public client]
    #[arg(
        id = "oidc_client_secret",
        long = "oidc-client-secret",
        env = "REPORTQ_OIDC_CLIENT_SECRET",
        hide_env_values = true
    )]
    pub client_secret: Option<SecretString>,
    /// The scopes to ask for beside openid
    #[arg(long = "oidc-scopes", env = "REPORTQ_OIDC_SCOPES", default_value = "profile email")]
    pub scopes: String,
    /// The ID token's claim that lists submitter, viewer or operator
    #[arg(long = "oidc-roles-claim", env = "REPORTQ_OIDC_ROLES_CLAIM", default_value = "roles")]
    pub roles_claim: String,
}

impl Settings {
    /// Where browsers find web, with no slash at the end.
    pub fn url(&self) -> String {
        self.public_url.as_ref().map_or_else(|| Self::local_url(self.listen), |url| url.origin().ascii_serialization())
    }

    /// Where a program on this machine finds a server that listens on `address`.
    pub fn local_url(mut address: SocketAddr) -> String {
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        format!("http://{address}")
    }

    /// The operator's token. `fresh` becomes it when none is set and none is kept.
    pub fn token_or(&self, fresh: &str, storage: &Storage) -> Result<SecretString> {
        if self.token.is_none() {
            ensure!(!storage.is_postgres(), "with PostgreSQL, set REPORTQ_TOKEN, to the same value on every web");
            write_once(&storage.data_folder()?.join("token"), fresh).context("cannot write to REPORTQ_DATA_DIR")?;
        }
        Self::find_token(self.token.as_ref(), &storage.data_dir)
    }

    /// The token that is `set`, else the one that web keeps in the data folder.
    pub fn find_token(set: Option<&SecretString>, data_dir: &Path) -> Result<SecretString> {
        let file = data_dir.join("token");
        let token = match set {
            Some(token) => token.expose_secret().to_owned(),
            None => std::fs::read_to_string(&file)
                .with_context(|| format!("REPORTQ_TOKEN is not set, and {} cannot be read", file.display()))?,
        };
        let token = token.trim();
        let fits_a_header = !token.is_empty() && token.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        ensure!(fits_a_header, "REPORTQ_TOKEN must be printable ASCII, and not empty");
        Ok(token.into())
    }
}

fn origin(text: &str) -> Result<Url, String> {
    let bare = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && bare(url));
    url.ok_or_else(|| "expected a URL with no path, such as https://reports.example.com".into())
}

/// Over plain HTTP, anyone on the way could hand us their own signing keys.
fn issuer(text: &str) -> Result<String, String> {
    let local =
        |url: &Url| url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "https" || local(url));
    url.map(|_| text.to_owned()).ok_or_else(|| "expected an https: URL, or an http: URL on loopback".into())
}

fn size(text: &str) -> Result<u64, String> {
    let bytes = parse_size::parse_size(text).ok().filter(|bytes| *bytes > 0);
    bytes.ok_or_else(|| "expected a size such as 500MB or 4GB".into())
}
