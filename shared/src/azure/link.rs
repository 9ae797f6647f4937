//! The way that every storage request takes: wait for a connection, sign, send, and create what is missing.

use std::{sync::Arc, time::Duration};

use http::{Method, header::CONTENT_LENGTH};
use object_store::client::{HttpRequest, HttpRequestBody, HttpResponse, HttpService};
use tokio::{sync::Semaphore, time::timeout};
use url::Url;

use super::{
    Cause, Failure,
    account::join,
    credential::Credential,
    failure::{Asked, Service},
};

/// The newest that Azurite 3.35 accepts. Azure keeps serving old versions.
pub const API_VERSION: &str = "2025-11-05";

/// At 10 ms a request, this many carry more than one queue's 2,000 messages a second.
const CONNECTIONS: usize = 32;

#[derive(Clone)]
pub struct Link {
    service: Service,
    /// The queue service, one queue, or the container.
    pub url: Url,
    pub credential: Credential,
    http: reqwest::Client,
    connections: Arc<Semaphore>,
    /// Whether `url` is ours to create when it is missing.
    ours: bool,
}

impl Link {
    pub fn to_queues(http: reqwest::Client, url: Url, credential: Credential) -> Self {
        let connections = Semaphore::new(CONNECTIONS).into();
        Self { service: Service::Queue, url, credential, http, connections, ours: false }
    }

    pub fn to_queue(&self, name: &str) -> Self {
        Self { url: join(&self.url, name), ours: true, ..self.clone() }
    }

    pub fn to_container(http: reqwest::Client, url: Url, credential: Credential) -> Self {
        Self { service: Service::Blob, ours: true, ..Self::to_queues(http, url, credential) }
    }

    /// Any answer but a success is a failure. The only request that is repeated is one that found its home missing.
    pub async fn send(&self, request: HttpRequest) -> Result<HttpResponse, Failure> {
        match self.once(request.clone()).await {
            Err(failure) if failure.cause == Cause::NotCreated && self.ours => {
                self.create().await?;
                self.once(request).await
            }
            answer => answer,
        }
    }

    /// Sends a request with no body, of a kind that neither library makes.
    pub async fn ask(&self, method: Method, url: &str) -> Result<HttpResponse, Failure> {
        self.send(bare(method, url)?).await
    }

    async fn create(&self) -> Result<(), Failure> {
        let query = if self.service == Service::Blob { "?restype=container" } else { "" };
        match self.once(bare(Method::PUT, &format!("{}{query}", self.url))?).await {
            Err(failure) if matches!(failure.cause, Cause::Denied | Cause::Refused) => {
                let text = format!("{} does not exist, so create it, or let ReportQ do so: {failure}", self.url);
                Err(Failure::new(Cause::NotCreated, text))
            }
            Err(failure) if failure.cause != Cause::Exists => Err(failure),
            _ => Ok(()),
        }
    }

    async fn once(&self, mut request: HttpRequest) -> Result<HttpResponse, Failure> {
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let asked = Asked { service: self.service, url: &self.url, credential: &self.credential, method, uri };
        self.credential.sign(&mut request).await?;
        let exchange = async {
            let _connection = self.connections.acquire().await;
            let response = self.http.call(request).await.map_err(|error| asked.unanswered(&error))?;
            if response.status().is_success() && self.service == Service::Blob {
                return Ok(response);
            }
            let (head, body) = response.into_parts();
            let body = body.bytes().await.map_err(|error| asked.unanswered(&error))?;
            match head.status.is_success() {
                true => Ok(HttpResponse::from_parts(head, body.into())),
                false => Err(asked.refused(&head, &String::from_utf8_lossy(&body))),
            }
        };
        let patience = Duration::from_secs(if self.service == Service::Queue { 5 } else { 10 });
        timeout(patience, exchange).await.unwrap_or_else(|late| Err(asked.unanswered(&late)))
    }
}

fn bare(method: Method, url: &str) -> Result<HttpRequest, http::Error> {
    let request = http::Request::builder().method(method).uri(url);
    request.header("x-ms-version", API_VERSION).header(CONTENT_LENGTH, 0).body(HttpRequestBody::empty())
}

impl std::fmt::Display for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} with {}", self.url, self.credential)
    }
}

impl std::fmt::Debug for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
