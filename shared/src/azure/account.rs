//! From the settings to a queue service and a container: a connection string, or the identity settings of Functions.
//!
//! No error here repeats a value, since any part of one may be a secret.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures::future::join_all;
use secrecy::ExposeSecret;
use url::Url;

use super::{Cause, Container, QueueService, credential::Credential, entra::Entra, link::Link};
use crate::{
    config::Config,
    runtime::settings::{Identity, Storage},
};

/// The emulator's published account.
const EMULATOR: &str = "devstoreaccount1";
const EMULATOR_KEY: &str = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

const CONTAINER: &str = "reportq";

/// What the settings put in Azure: the queues, the files, both or neither. Making one sends no request.
pub struct Account {
    pub queues: Option<QueueService>,
    pub container: Option<Container>,
}

struct Endpoints {
    queue: Option<Url>,
    blob: Option<Url>,
    credential: Credential,
}

impl Account {
    pub fn new(storage: &Storage) -> Result<Self> {
        let endpoints = match storage.connection_string()? {
            Some((setting, text)) => Some(connection_string(text).with_context(|| format!("{setting} is not valid"))?),
            None if storage.identity.is_set() => Some(identity(&storage.identity)?),
            None => None,
        };
        let container = match (&storage.files, &endpoints) {
            (Some(files), _) if is_url(files.expose_secret()) => {
                Some(container_url(files.expose_secret(), endpoints.as_ref()).context("REPORTQ_FILES is not valid")?)
            }
            (None, Some(Endpoints { blob, credential, .. })) => {
                let blob = blob.as_ref().context(
                    "the storage settings name no Blob endpoint; add BlobEndpoint or \
                     AzureWebJobsStorage__blobServiceUri, or set REPORTQ_FILES to a folder or a container's URL",
                )?;
                Some((join(blob, CONTAINER), credential.clone()))
            }
            _ => None,
        };
        let queues = endpoints.map(|Endpoints { queue, credential, .. }| {
            let missing = "the storage settings name no queue endpoint; \
                           add QueueEndpoint or AzureWebJobsStorage__queueServiceUri";
            anyhow::Ok((queue.context(missing)?, credential))
        });
        let queues = queues.transpose()?;
        let http = client(queues.iter().chain(&container).any(|(url, _)| url.scheme() == "https"))?;
        let queues = queues.map(|(url, credential)| QueueService(Link::to_queues(http.clone(), url, credential)));
        let container = container.map(|(url, credential)| Container::new(Link::to_container(http, url, credential)));
        Ok(Self { queues, container: container.transpose()? })
    }

    /// Creates what is missing, and fails if the settings can never work. An outage is only logged.
    pub async fn reach(&self, config: &Config) -> Result<()> {
        let mut queues = Vec::new();
        if let Some(service) = &self.queues {
            for queue in config.queues.values().filter(|queue| !queue.on_demand) {
                queues.extend(service.pair(&queue.storage_name)?);
            }
        }
        let queues = join_all(queues.iter().map(async |queue| match queue.reach().await {
            // An identity with the least rights may not read the depth.
            Err(failure) if failure.cause == Cause::Denied => Ok(&queue.link),
            reached => reached.map(|()| &queue.link),
        }));
        let container =
            join_all(self.container.iter().map(async |container| container.reach().await.map(|()| &container.link)));
        let (queues, container) = tokio::join!(queues, container);
        for reached in queues.into_iter().chain(container) {
            match reached {
                Ok(link) => tracing::info!("using {link}"),
                Err(failure) if failure.cause == Cause::Outage => tracing::warn!("{failure}"),
                Err(failure) => return Err(failure.into()),
            }
        }
        Ok(())
    }
}

pub(super) fn client(tls: bool) -> Result<reqwest::Client> {
    let builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(4))
        .read_timeout(Duration::from_secs(10))
        // Azurite closes a connection after 5 idle seconds, and a request that met the closing would fail.
        .pool_idle_timeout(Duration::from_secs(3))
        .no_gzip()
        .no_deflate();
    let builder = if tls { builder } else { builder.tls_certs_only([]) };
    builder.build().context("cannot set up HTTPS; install the system's CA certificates")
}

fn connection_string(text: &str) -> Result<Endpoints> {
    let mut parts = HashMap::new();
    for part in text.split(';').map(str::trim).filter(|part| !part.is_empty()) {
        let (key, value) = part.split_once('=').context("expected Key=Value parts with ; between them")?;
        ensure!(parts.insert(key.trim().to_lowercase(), value.trim()).is_none(), "it gives one key twice");
    }
    let part = |key: &str| parts.get(&key.to_lowercase()).copied().filter(|value| !value.is_empty());

    if part("UseDevelopmentStorage").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        let host =
            endpoint("DevelopmentStorageProxyUri", part("DevelopmentStorageProxyUri").unwrap_or("http://127.0.0.1"))?;
        let at = |port| {
            let mut url = host.join(&format!("/{EMULATOR}")).ok()?;
            url.set_port(Some(port)).ok().map(|()| url)
        };
        return Ok(Endpoints {
            queue: at(10001),
            blob: at(10000),
            credential: Credential::key(EMULATOR, EMULATOR_KEY)?,
        });
    }

    let credential = match (part("SharedAccessSignature"), part("AccountName"), part("AccountKey")) {
        (Some(sas), ..) => Credential::sas(sas)?,
        (None, Some(name), Some(key)) => Credential::key(name, key)?,
        _ => bail!(
            "it needs AccountName and AccountKey, or SharedAccessSignature, or UseDevelopmentStorage=true; \
             for Entra ID, unset it and set AzureWebJobsStorage__accountName"
        ),
    };
    let given = |key| part(key).map(|url| endpoint(key, url)).transpose();
    let (queue, blob) = (given("QueueEndpoint")?, given("BlobEndpoint")?);
    // An emulator has the account in its path, and no sibling in the cloud.
    let account = part("AccountName").filter(|_| queue.iter().chain(&blob).all(|url| url.path() == "/"));
    let protocol = part("DefaultEndpointsProtocol").unwrap_or("https");
    let suffix = part("EndpointSuffix").unwrap_or("core.windows.net");
    let derived = |service| account.map(|account| derive(protocol, account, service, suffix));
    Ok(Endpoints {
        queue: queue.map(Ok).or_else(|| derived("queue")).transpose()?,
        blob: blob.map(Ok).or_else(|| derived("blob")).transpose()?,
        credential,
    })
}

fn identity(identity: &Identity) -> Result<Endpoints> {
    let service = |service, given: &Option<String>| {
        let setting = format!("AzureWebJobsStorage__{service}ServiceUri");
        let url = match (given, &identity.account_name) {
            (Some(url), _) => endpoint(&setting, url)?,
            (None, Some(account)) => derive("https", account, service, "core.windows.net")?,
            (None, None) => return Ok(None),
        };
        ensure!(url.scheme() == "https", "{setting} must start with https://, since Entra ID tokens travel over it");
        Ok(Some(url))
    };
    let (queue, blob) = (service("queue", &identity.queue_service_uri)?, service("blob", &identity.blob_service_uri)?);
    ensure!(queue.is_some(), "set AzureWebJobsStorage__accountName or AzureWebJobsStorage__queueServiceUri");
    Ok(Endpoints { queue, blob, credential: Credential::Entra(Entra::new(identity)?.into()) })
}

/// A container signs in with the SAS in its URL, or else as the account does.
fn container_url(text: &str, account: Option<&Endpoints>) -> Result<(Url, Credential)> {
    let (url, sas) = text.split_once('?').map_or((text, None), |(url, sas)| (url, Some(sas)));
    let url = endpoint("a container's URL", url)?;
    ensure!(url.path() != "/", "its URL must end in the container's name");
    let credential = match (sas, account) {
        (Some(sas), _) => Credential::sas(sas)?,
        (None, Some(account)) => account.credential.clone(),
        (None, None) => bail!("add a SAS to its URL, or set AzureWebJobsStorage"),
    };
    ensure!(url.scheme() == "https" || !matches!(credential, Credential::Entra(_)), "Entra ID needs an https:// URL");
    Ok((url, credential))
}

fn is_url(text: &str) -> bool {
    text.contains("://") || text.contains("sig=")
}

fn derive(protocol: &str, account: &str, service: &str, suffix: &str) -> Result<Url> {
    let valid = (3..=24).contains(&account.len()) && account.bytes().all(|byte| byte.is_ascii_alphanumeric());
    ensure!(valid, "a storage account's name is 3 to 24 letters and digits");
    endpoint(
        "the endpoint made of DefaultEndpointsProtocol and EndpointSuffix",
        &format!("{protocol}://{account}.{service}.{suffix}"),
    )
}

/// What passes here holds no secret, so messages may show it.
fn endpoint(what: &str, text: &str) -> Result<Url> {
    let plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none() && url.password().is_none();
    let url = Url::parse(text.trim_end_matches('/')).ok().filter(plain);
    url.with_context(|| format!("{what} must be an http:// or https:// URL with no query or password"))
}

pub(super) fn join(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(path.split('/'));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    fn urls(text: &str) -> [String; 2] {
        let Endpoints { queue, blob, .. } = connection_string(text).unwrap();
        [queue, blob].map(|url| url.map(String::from).unwrap_or_default())
    }

    #[test]
    fn every_form_of_connection_string_gives_its_endpoints() {
        for (text, queue, blob) in [
            (
                "AccountName=abc;AccountKey=a2V5",
                "https://abc.queue.core.windows.net/",
                "https://abc.blob.core.windows.net/",
            ),
            (
                " accountname=abc ;; ACCOUNTKEY=a2V5cw==;DefaultEndpointsProtocol=http;EndpointSuffix=x.cn;FileEndpoint=?;",
                "http://abc.queue.x.cn/",
                "http://abc.blob.x.cn/",
            ),
            ("QueueEndpoint=https://q.example/;SharedAccessSignature=?sv=1&sig=a%2B", "https://q.example/", ""),
            ("AccountName=abc;AccountKey=a2V5;QueueEndpoint=http://host:1/abc/", "http://host:1/abc", ""),
            (
                "UseDevelopmentStorage=true",
                "http://127.0.0.1:10001/devstoreaccount1",
                "http://127.0.0.1:10000/devstoreaccount1",
            ),
            (
                "UseDevelopmentStorage=true;DevelopmentStorageProxyUri=http://azurite:9",
                "http://azurite:10001/devstoreaccount1",
                "http://azurite:10000/devstoreaccount1",
            ),
        ] {
            assert_eq!(urls(text), [queue, blob], "{text}");
        }
    }

    #[test]
    fn a_bad_connection_string_says_why_and_repeats_nothing() {
        for (text, reason) in [
            ("s3cret", "Key=Value"),
            ("s3cret==", "needs AccountName and AccountKey"),
            ("AccountName=abc;AccountKey=s3cret!", "Base64"),
            ("AccountName=abc;AccountKey=a2V5;accountkey=s3cret", "twice"),
            ("AccountName=s3cret/;AccountKey=a2V5", "3 to 24"),
            ("AccountName=abc;SharedAccessSignature=s3cret", "sig"),
            ("QueueEndpoint=https://q.example/?sig=s3cret;SharedAccessSignature=sig=x", "QueueEndpoint"),
        ] {
            let error = format!("{:#}", connection_string(text).err().unwrap());
            assert!(error.contains(reason) && !error.contains("s3cret"), "{text}: {error}");
        }
    }
}
