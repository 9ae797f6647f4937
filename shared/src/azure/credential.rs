//! The three ways to sign a request: the account's key, a SAS, or a token from Entra ID.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use object_store::{
    azure::{AzureAccessKey, AzureAuthorizer, AzureCredential, split_sas},
    client::HttpRequest,
};

use super::{Cause, Failure, entra::Entra};

#[derive(Clone)]
pub enum Credential {
    Key { account: String, key: Arc<AzureCredential> },
    Sas(Arc<AzureCredential>),
    Entra(Arc<Entra>),
}

impl Credential {
    pub fn key(account: &str, key: &str) -> Result<Self> {
        let key = AzureAccessKey::try_new(key).ok().context("AccountKey is not Base64; copy the whole key again")?;
        Ok(Self::Key { account: account.into(), key: AzureCredential::AccessKey(key).into() })
    }

    pub fn sas(query: &str) -> Result<Self> {
        let sas = Self::Sas(AzureCredential::SASToken(split_sas(query).unwrap_or_default()).into());
        ensure!(sas.sas_field("sig").is_some(), "the SAS is not a query string with a sig field; copy all of it again");
        Ok(sas)
    }

    /// One field of a SAS, such as its expiry `se`.
    pub fn sas_field(&self, name: &str) -> Option<&str> {
        let Self::Sas(sas) = self else { return None };
        let AzureCredential::SASToken(fields) = &**sas else { return None };
        fields.iter().find(|(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    /// The queue library has no Shared Key signer, so `object_store`'s signs for both services.
    pub async fn sign(&self, request: &mut HttpRequest) -> Result<(), Failure> {
        let signed = match self {
            Self::Key { account, key } => AzureAuthorizer::new(key, account).try_authorize(request),
            Self::Sas(sas) => AzureAuthorizer::new(sas, "").try_authorize(request),
            Self::Entra(entra) => AzureAuthorizer::new(&*entra.token().await?, "").try_authorize(request),
        };
        signed.map_err(|error| Failure::new(Cause::Refused, format!("cannot sign a request: {error}")))
    }
}

impl std::fmt::Display for Credential {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Key { .. } => "the account key",
            Self::Sas(_) => "a SAS",
            Self::Entra(entra) => entra.source,
        })
    }
}
