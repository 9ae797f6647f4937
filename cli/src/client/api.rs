//! Finding the server, calling it, and printing its answer.

use std::{
    io::{ErrorKind, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use reportq_shared::job::Job;
use reportq_web::Settings as Web;
use reqwest::{Method, RequestBuilder, Response, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::{Serialize, de::DeserializeOwned};

const SERVER: &str = "Server";

#[derive(clap::Args)]
pub struct Connection {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// Where ReportQ is [default: from REPORTQ_LISTEN]
    #[arg(long, env = "REPORTQ_URL", global = true, hide_env_values = true, help_heading = SERVER)]
    url: Option<Url>,
    /// The web address on this machine
    #[arg(id = "address", long = "listen", env = "REPORTQ_LISTEN", default_value = "127.0.0.1:8080", global = true, help_heading = SERVER)]
    listen: String,
    /// A token [default: the operator's, in the data folder]
    #[arg(long, env = "REPORTQ_TOKEN", global = true, hide_env_values = true, allow_hyphen_values = true, help_heading = SERVER)]
    token: Option<SecretString>,
    /// The data folder
    #[arg(long, env = "REPORTQ_DATA_DIR", default_value = "./reportq-data", global = true, help_heading = SERVER)]
    data_dir: PathBuf,
}

/// The errors that have an exit status of their own.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Unauthorized(String),
}

pub struct Api {
    http: reqwest::Client,
    url: Url,
    token: SecretString,
    json: bool,
}

impl Api {
    pub fn new(connection: Connection) -> Result<Self> {
        let Connection { json, url, listen, token, data_dir } = connection;
        let token = Web::find_token(token.as_ref(), &data_dir);
        let token = token.map_err(|error| Failure::Unauthorized(format!("{error:#}")))?;
        let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(10));
        let (url, http) = match url {
            Some(url) => (url, http),
            None => (
                listen
                    .parse()
                    .map_or(format!("http://{listen}"), Web::local_url)
                    .parse()
                    .context("bad REPORTQ_LISTEN")?,
                http.no_proxy(),
            ),
        };
        anyhow::ensure!(url.scheme().starts_with("http"), "REPORTQ_URL must begin with http:// or https://");
        Ok(Self { http: http.build()?, url, token, json })
    }

    /// The address of a page or an API call. Each of `segments` is escaped.
    pub fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.url.clone();
        _ = url.path_segments_mut().map(|mut path| _ = path.clear().extend(segments));
        url
    }

    pub fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        self.http.request(method, self.url(&[&["api"], segments].concat())).bearer_auth(self.token.expose_secret())
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let (server, error) = (self.url.origin().ascii_serialization(), anyhow!(error));
            Failure::Unavailable(format!("cannot reach {server} ({}); is ReportQ running?", error.root_cause()))
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem: serde_json::Value = response.json().await.unwrap_or_default();
        let detail = problem["detail"].as_str().map_or_else(|| format!("the server answered {status}"), str::to_owned);
        Err(match status.as_u16() {
            401 | 429 => Failure::Unauthorized(format!("{detail} Check REPORTQ_TOKEN.")).into(),
            500.. => Failure::Unavailable(detail).into(),
            _ => anyhow!(detail),
        })
    }

    pub async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        Ok(self.send(request).await?.json().await?)
    }

    pub async fn get<T: DeserializeOwned>(&self, segments: &[&str]) -> Result<T> {
        self.call(self.request(Method::GET, segments)).await
    }

    /// The job once it has ended, or as it stands after `longest`.
    pub async fn wait(&self, id: &str, longest: Duration) -> Result<Job> {
        let wait = format!("{}ms", longest.as_millis());
        self.call(self.request(Method::GET, &["jobs", id]).query(&[("wait", wait)])).await
    }

    /// Prints `value` under `--json`, and else what `for_people` makes of it.
    pub fn print<T: Serialize>(&self, value: &T, for_people: impl FnOnce(&T) -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(value)? } else { for_people(value) };
        match writeln!(std::io::stdout(), "{}", text.trim_end()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }
}
