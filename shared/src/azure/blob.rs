//! One container of Azure Blob Storage, through `object_store`.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use http::{Method, StatusCode};
use object_store::{
    BackoffConfig, ClientOptions, ObjectStore, RetryConfig, StaticCredentialProvider,
    azure::{AzureCredential, MicrosoftAzureBuilder},
    client::{HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService},
};

use super::{Cause, Failure, account::join, link::Link};
use crate::files::{self, FileError};

#[derive(Clone)]
pub struct Container {
    objects: Arc<dyn ObjectStore>,
    pub(super) link: Link,
}

impl Container {
    pub(super) fn new(link: Link) -> anyhow::Result<Self> {
        let (endpoint, name) = link.url.as_str().rsplit_once('/').expect("a container's URL has a path");
        let backoff = BackoffConfig { max_backoff: Duration::from_secs(1), ..Default::default() };
        let objects = MicrosoftAzureBuilder::new()
            .with_endpoint(endpoint.into())
            .with_container_name(name)
            .with_retry(RetryConfig { backoff, max_retries: 3, retry_timeout: Duration::from_secs(3) })
            .with_http_connector(link.clone())
            // The link signs. Given no credential at all, the library would pick the machine's managed identity.
            .with_skip_signature(true)
            .with_account("unused")
            .with_credentials(Arc::new(StaticCredentialProvider::new(AzureCredential::SASToken(Vec::new()))))
            .build()?;
        Ok(Self { objects: Arc::new(objects), link })
    }

    /// One harmless request, which creates the container if it is missing.
    pub(crate) async fn reach(&self) -> Result<(), Failure> {
        self.unless_gone(Method::GET, "_reportq/absent").await
    }

    /// Where it is and how it signs in.
    pub fn describe(&self) -> String {
        self.link.to_string()
    }

    async fn unless_gone(&self, method: Method, path: &str) -> Result<(), Failure> {
        match self.link.ask(method, join(&self.link.url, path).as_str()).await {
            Err(failure) if failure.cause != Cause::Gone => Err(failure),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl files::Container for Container {
    fn objects(&self) -> Arc<dyn ObjectStore> {
        self.objects.clone()
    }

    fn address(&self) -> String {
        self.link.url.to_string()
    }

    /// The library deletes only through Blob Batch, whose inner requests the link could not sign.
    async fn delete(&self, path: &str) -> Result<(), FileError> {
        Ok(self.unless_gone(Method::DELETE, path).await?)
    }
}

impl From<Failure> for FileError {
    fn from(failure: Failure) -> Self {
        Self::Unavailable(failure.to_string())
    }
}

impl HttpConnector for Link {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Link {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        self.send(request).await.or_else(|failure| match failure.cause {
            Cause::Gone => {
                let mut response = HttpResponse::new(Vec::new().into());
                *response.status_mut() = StatusCode::NOT_FOUND;
                Ok(response)
            }
            // The kind that the library tries again. Every blob request of ours is safe to repeat.
            Cause::Outage => Err(HttpError::new(HttpErrorKind::Request, FileError::from(failure))),
            _ => Err(HttpError::new(HttpErrorKind::Unknown, FileError::from(failure))),
        })
    }
}
