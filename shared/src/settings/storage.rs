//! Where the database, the queue and the files are.

use std::path::{Path, PathBuf};

use anyhow::Context;
use secrecy::{ExposeSecret, SecretString};

// Secrets are checked where they are used, because a refusal by the parser would print the value.
#[derive(Clone, Debug, clap::Args)]
pub struct Storage {
    /// Home of whatever is embedded
    #[arg(long, env = "REPORTQ_DATA_DIR", value_name = "REPORTQ_DATA_DIR", default_value = "./reportq-data")]
    pub data_dir: PathBuf,
    /// A sqlite: or postgres: URL [default: SQLite in the data folder]
    #[arg(long, env = "REPORTQ_DATABASE_URL", value_name = "REPORTQ_DATABASE_URL", hide_env_values = true)]
    pub database_url: Option<SecretString>,
    /// An Azure Storage connection string [default: the embedded queue and files]
    #[arg(long, env = "AzureWebJobsStorage", value_name = "AzureWebJobsStorage", hide_env_values = true)]
    pub storage: Option<SecretString>,
    /// The connection string to use when AzureWebJobsStorage is not set in any form
    #[arg(
        long,
        env = "AZURE_STORAGE_CONNECTION_STRING",
        value_name = "AZURE_STORAGE_CONNECTION_STRING",
        hide_env_values = true
    )]
    pub storage_connection_string: Option<SecretString>,
    /// The work queue; failures go to <name>-poison
    #[arg(long, env = "REPORTQ_QUEUE", value_name = "REPORTQ_QUEUE", default_value = "reports", value_parser = queue_name)]
    pub queue: String,
    /// A folder or a container's URL for files [default: the account's container reportq, else the data folder]
    #[arg(long, env = "REPORTQ_FILES", value_name = "REPORTQ_FILES", hide_env_values = true)]
    pub files: Option<SecretString>,
    #[command(flatten, next_help_heading = "Storage with Entra ID")]
    pub identity: Identity,
}

// The names are those of an identity-based connection in Azure Functions.
#[derive(Clone, Debug, clap::Args)]
pub struct Identity {
    /// The storage account, in Azure's public cloud
    #[arg(long = "storage-account-name", env = "AzureWebJobsStorage__accountName", value_name = "NAME")]
    pub account_name: Option<String>,
    /// The queue service's URL, in place of the account's name
    #[arg(
        long = "storage-queue-service-uri",
        env = "AzureWebJobsStorage__queueServiceUri",
        value_name = "URI",
        hide_env_values = true
    )]
    pub queue_service_uri: Option<String>,
    /// The Blob service's URL, in place of the account's name
    #[arg(
        long = "storage-blob-service-uri",
        env = "AzureWebJobsStorage__blobServiceUri",
        value_name = "URI",
        hide_env_values = true
    )]
    pub blob_service_uri: Option<String>,
    /// managedidentity, workloadidentity, clientsecret or azurecli [default: the one that has its settings]
    #[arg(long = "storage-credential", env = "AzureWebJobsStorage__credential", value_name = "CREDENTIAL")]
    pub credential: Option<String>,
    /// The client id of a user-assigned identity or an app
    #[arg(long = "storage-client-id", env = "AzureWebJobsStorage__clientId", value_name = "ID")]
    pub client_id: Option<String>,
    /// A user-assigned identity's resource id, in place of its client id
    #[arg(long = "storage-resource-id", env = "AzureWebJobsStorage__managedIdentityResourceId", value_name = "ID")]
    pub managed_identity_resource_id: Option<String>,
    /// The app's tenant
    #[arg(long = "storage-tenant-id", env = "AzureWebJobsStorage__tenantId", value_name = "ID")]
    pub tenant_id: Option<String>,
    /// The app's secret
    #[arg(
        long = "storage-client-secret",
        env = "AzureWebJobsStorage__clientSecret",
        value_name = "SECRET",
        hide_env_values = true
    )]
    pub client_secret: Option<SecretString>,
    /// The file that holds a workload identity's token
    #[arg(long = "storage-token-file", env = "AzureWebJobsStorage__tokenFilePath", value_name = "FILE")]
    pub token_file_path: Option<PathBuf>,
}

impl Identity {
    pub fn is_set(&self) -> bool {
        let Self { account_name, queue_service_uri, blob_service_uri, credential, client_id, .. } = self;
        [account_name, queue_service_uri, blob_service_uri, credential, client_id].iter().any(|value| value.is_some())
    }
}

impl Storage {
    /// The data folder, created if it is missing.
    pub fn data_folder(&self) -> anyhow::Result<&Path> {
        crate::services::private_folder(&self.data_dir)
            .with_context(|| format!("cannot create REPORTQ_DATA_DIR, {}", self.data_dir.display()))?;
        Ok(&self.data_dir)
    }

    /// The connection string that applies, and the name of its setting.
    pub(crate) fn connection_string(&self) -> anyhow::Result<Option<(&str, &str)>> {
        let fallback = self.storage_connection_string.as_ref().filter(|_| !self.identity.is_set());
        let given = [("AzureWebJobsStorage", self.storage.as_ref()), ("AZURE_STORAGE_CONNECTION_STRING", fallback)];
        let mut given = given.into_iter().filter_map(|(name, text)| Some((name, text?.expose_secret().trim())));
        match (given.clone().find(|(_, text)| !text.is_empty()), given.next()) {
            // A secret that failed to arrive must not send jobs to a queue that nobody reads.
            (None, Some((name, _))) if !self.identity.is_set() => {
                anyhow::bail!("{name} is empty; give it a connection string, or unset it to use the embedded queue")
            }
            (found, _) => Ok(found),
        }
    }

    pub fn is_postgres(&self) -> bool {
        self.database_url.as_ref().is_some_and(|url| url.expose_secret().starts_with("postgres"))
    }
}

/// Azure's rule, less the 7 characters of `-poison`.
fn queue_name(name: &str) -> Result<String, String> {
    let word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let valid = (3..=56).contains(&name.len()) && name.split('-').all(word);
    valid.then(|| name.to_owned()).ok_or_else(|| {
        "a queue's name is 3 to 56 lowercase letters, digits and single hyphens, with no hyphen at either end".into()
    })
}
