//! Tokens from Entra ID. The settings choose one source; none is tried on the off chance.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use azure_core::{
    credentials::TokenCredential,
    error::ErrorKind,
    http::{ClientOptions, RetryOptions, Transport},
};
use azure_identity::{
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions, DeveloperToolsCredential,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
    WorkloadIdentityCredentialOptions,
};
use object_store::azure::AzureCredential;
use secrecy::ExposeSecret;

use super::{Cause, Failure, account::client, failure::causes};
use crate::{Time, runtime::settings::Identity};

const SCOPE: &str = "https://storage.azure.com/.default";

/// `az` alone can take several seconds.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Entra {
    pub source: &'static str,
    issuer: Arc<dyn TokenCredential>,
    token: Mutex<Option<Token>>,
    asking: tokio::sync::Mutex<()>,
}

/// The library keeps no token from `az`, and in a token's last five minutes asks its other sources on every request.
#[derive(Clone)]
struct Token {
    bearer: Arc<AzureCredential>,
    expires_at: Time,
    renew_at: Time,
}

impl Token {
    /// Five minutes before it expires, or halfway there if that is later.
    fn put_off_renewal(&mut self) {
        self.renew_at = self.expires_at - (self.expires_at.since(Time::now()) / 2).min(Duration::from_secs(300));
    }
}

impl Entra {
    pub fn new(identity: &Identity) -> Result<Self> {
        let (source, issuer) = choose(identity).context("cannot sign in to Entra ID")?;
        Ok(Self { source, issuer, token: Mutex::default(), asking: tokio::sync::Mutex::default() })
    }

    pub async fn token(&self) -> Result<Arc<AzureCredential>, Failure> {
        if let Some(bearer) = self.held_until(|token| token.renew_at) {
            return Ok(bearer);
        }
        let renewed = tokio::time::timeout(PATIENCE, self.renew()).await.unwrap_or_else(|_| {
            Err(Failure::new(Cause::Outage, format!("Entra ID gave no token for {} in time", self.source)))
        });
        renewed.or_else(|failure| self.held_until(|token| token.expires_at).ok_or(failure))
    }

    fn held_until(&self, end: fn(&Token) -> Time) -> Option<Arc<AzureCredential>> {
        let token = self.token.lock().unwrap();
        token.as_ref().filter(|token| Time::now() < end(token)).map(|token| token.bearer.clone())
    }

    async fn renew(&self) -> Result<Arc<AzureCredential>, Failure> {
        let _turn = self.asking.lock().await;
        if let Some(bearer) = self.held_until(|token| token.renew_at) {
            return Ok(bearer);
        }
        // Other requests go on with the old token meanwhile, and also if this fails.
        self.token.lock().unwrap().iter_mut().for_each(Token::put_off_renewal);
        let issued = self.issuer.get_token(&[SCOPE], None).await.map_err(|error| self.failure(&error))?;
        let bearer = Arc::new(AzureCredential::BearerToken(issued.token.secret().into()));
        let expires_at = Time(issued.expires_on.unix_timestamp() * 1000);
        let mut token = Token { bearer: bearer.clone(), expires_at, renew_at: expires_at };
        token.put_off_renewal();
        *self.token.lock().unwrap() = Some(token);
        Ok(bearer)
    }

    fn failure(&self, error: &azure_core::Error) -> Failure {
        let passing = causes(error).filter_map(|cause| cause.downcast_ref()).any(|cause: &azure_core::Error| {
            matches!(cause.kind(), ErrorKind::Connection | ErrorKind::Io)
                || cause.http_status().is_some_and(|status| matches!(u16::from(status), 408 | 410 | 429 | 500..))
        });
        let said = error.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        let (cause, fix) = match passing {
            true => (Cause::Outage, "check the network"),
            false => (Cause::Refused, "check the AzureWebJobsStorage__ settings"),
        };
        Failure::new(cause, format!("Entra ID gave no token for {}; {fix} ({said})", self.source))
    }
}

fn choose(identity: &Identity) -> Result<(&'static str, Arc<dyn TokenCredential>)> {
    // The variables that Azure's own libraries and platforms use.
    let standard = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let client_id = identity.client_id.clone().or_else(|| standard("AZURE_CLIENT_ID"));
    let tenant_id = identity.tenant_id.clone().or_else(|| standard("AZURE_TENANT_ID"));
    let secret = identity.client_secret.as_ref().map(|secret| secret.expose_secret().to_owned());
    let secret = secret.or_else(|| standard("AZURE_CLIENT_SECRET"));
    let token_file_path =
        identity.token_file_path.clone().or_else(|| standard("AZURE_FEDERATED_TOKEN_FILE").map(Into::into));
    let transport = Some(Transport::new(Arc::new(client(true)?)));
    let client_options = ClientOptions { transport, retry: RetryOptions::none(), ..Default::default() };

    let asked = identity.credential.as_deref().map(str::to_lowercase);
    let implied = match () {
        () if secret.is_some() => "clientsecret",
        () if token_file_path.is_some() => "workloadidentity",
        // Container Apps and App Service set this once the app has an identity.
        () if standard("IDENTITY_ENDPOINT").is_some() => "managedidentity",
        () => "azurecli",
    };
    Ok(match asked.as_deref().unwrap_or(implied) {
        "managedidentity" => {
            let user_assigned_id = match identity.managed_identity_resource_id.clone() {
                Some(_) if identity.client_id.is_some() => {
                    bail!("set AzureWebJobsStorage__clientId or __managedIdentityResourceId, not both")
                }
                Some(resource) => Some(UserAssignedId::ResourceId(resource)),
                None => client_id.map(UserAssignedId::ClientId),
            };
            let options = ManagedIdentityCredentialOptions { user_assigned_id, client_options };
            ("the managed identity", ManagedIdentityCredential::new(Some(options))?)
        }
        "workloadidentity" => {
            let credential_options = ClientAssertionCredentialOptions { client_options };
            let options =
                WorkloadIdentityCredentialOptions { credential_options, client_id, tenant_id, token_file_path };
            ("the workload identity", WorkloadIdentityCredential::new(Some(options))?)
        }
        "clientsecret" => {
            let (Some(tenant), Some(client), Some(secret)) = (tenant_id, client_id, secret) else {
                bail!("a client secret needs AzureWebJobsStorage__tenantId, __clientId and __clientSecret")
            };
            let options = ClientSecretCredentialOptions { client_options };
            ("the client secret", ClientSecretCredential::new(&tenant, client, secret.into(), Some(options))?)
        }
        "azurecli" => ("the developer's `az login`", DeveloperToolsCredential::new(None)?),
        _ => bail!("AzureWebJobsStorage__credential is managedidentity, workloadidentity, clientsecret or azurecli"),
    })
}
