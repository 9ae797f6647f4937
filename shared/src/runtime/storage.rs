//! Where the database, the queue and the files are.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use secrecy::{ExposeSecret, SecretString};

// Secrets are checked where they are used, because a refusal by the parser would print the value.
#[derive(Clone, Debug, clap::Args)]
pub struct Storage {
    /// Home of whatever is embedded
    #[arg(long, env = "REPORTQ_DATA_DIR", default_value = "./reportq-data")]
    pub data_dir: PathBuf,
    /// A sqlite: or postgres: URL [default: SQLite in the data folder]
    #[arg(long, env = "REPORTQ_DATABASE_URL", hide_env_values = true)]
    pub database_url: Option<SecretString>,
    /// An Azure Storage connection string [default: the embedded queue and files]
    #[arg(long, env = "AzureWebJobsStorage", hide_env_values = true)]
    pub storage: Option<SecretString>,
    /// The connection string to use when AzureWebJobsStorage is not set in any form
    #[arg(long, env = "AZURE_STORAGE_CONNECTION_STRING", hide_env_values = true)]
    pub storage_connection_string: Option<SecretString>,
    /// The work queue; failures go to <name>-poison
    #[arg(long, env = "REPORTQ_QUEUE", default_value = "reports", value_parser = queue_name)]
    pub queue: String,
    /// A folder or a container's URL for files [default: the account's container reportq, else the data folder]
    #[arg(long, env = "REPORTQ_FILES", hide_env_values = true)]
    pub files: Option<SecretString>,
    #[command(flatten, next_help_heading = "Storage with Entra ID")]
    pub identity: Identity,
}

// The names are those of an identity-based connection in Azure Functions.
#[derive(Clone, Debug, clap::Args)]
pub struct Identity {
    /// The storage account, in Azure's public cloud
    #[arg(long = "storage-account-name", env = "AzureWebJobsStorage__accountName")]
    pub account_name: Option<String>,
    /// The queue service's URL, in place of the account's name
    #[arg(long = "storage-queue-service-uri", env = "AzureWebJobsStorage__queueServiceUri", hide_env_values = true)]
    pub queue_service_uri: Option<String>,
    /// The Blob service's URL, in place of the account's name
    #[arg(long = "storage-blob-service-uri", env = "AzureWebJobsStorage__blobServiceUri", hide_env_values = true)]
    pub blob_service_uri: Option<String>,
    /// managedidentity, workloadidentity, clientsecret or azurecli [default: the one that has its settings]
    #[arg(long = "storage-credential", env = "AzureWebJobsStorage__credential")]
    pub credential: Option<String>,
    /// The client id of a user-assigned identity or an app
    #[arg(id = "storage_client_id", long = "storage-client-id", env = "AzureWebJobsStorage__clientId")]
    pub client_id: Option<String>,
    /// A user-assigned identity's resource id, in place of its client id
    #[arg(long = "storage-resource-id", env = "AzureWebJobsStorage__managedIdentityResourceId")]
    pub managed_identity_resource_id: Option<String>,
    /// The app's tenant
    #[arg(long = "storage-tenant-id", env = "AzureWebJobsStorage__tenantId")]
    pub tenant_id: Option<String>,
    /// The app's secret
    #[arg(
        id = "storage_client_secret",
        long = "storage-client-secret",
        env = "AzureWebJobsStorage__clientSecret",
        hide_env_values = true
    )]
    pub client_secret: Option<SecretString>,
    /// The file that holds a workload identity's token
    #[arg(long = "storage-token-file", env = "AzureWebJobsStorage__tokenFilePath")]
    pub token_file_path: Option<PathBuf>,
}

impl Identity {
    pub fn is_set(&self) -> bool {
        let Self { account_name, queue_service_uri, blob_service_uri, credential, client_id, .. } = self;
        [account_name, queue_service_uri, blob_service_uri, credential, client_id].iter().any(|value| value.is_some())
    }
}

impl Storage {
    /// The data folder, created if it is missing, and closed to other users.
    pub fn data_folder(&self) -> Result<&Path> {
        let folder = &self.data_dir;
        create_folder(folder).with_context(|| format!("cannot create REPORTQ_DATA_DIR, {}", folder.display()))?;
        #[cfg(unix)]
        make_private(folder)?;
        Ok(folder)
    }

    /// The folder for files that are not in a container, created if it is missing.
    pub(crate) fn files_folder(&self) -> Result<PathBuf> {
        let folder = match &self.files {
            Some(files) => files.expose_secret().into(),
            None => self.data_folder()?.join("files"),
        };
        ensure!(!folder.as_os_str().is_empty(), "REPORTQ_FILES is empty; give it a folder or a container's URL");
        create_folder(&folder).context("cannot create the folder for files; check REPORTQ_FILES")?;
        Ok(folder)
    }

    /// The database's URL, unless it is the default.
    pub(crate) fn database_url(&self) -> Result<Option<&str>> {
        let Some(text) = self.database_url.as_ref().map(ExposeSecret::expose_secret) else { return Ok(None) };
        if let Some(file) = text.strip_prefix("sqlite:") {
            let file = file.trim_start_matches('/');
            let lasts = !(file.is_empty() || file.starts_with(":memory:") || file.contains("mode=memory"));
            ensure!(lasts, "REPORTQ_DATABASE_URL must name a file, since web and worker cannot share SQLite's memory");
            return Ok(Some(text));
        }
        ensure!(self.is_postgres(), "REPORTQ_DATABASE_URL must start with sqlite: or postgres:");
        let url = url::Url::parse(text).ok().filter(|url| url.fragment().is_none() && !url.path().contains('@'));
        let url = url.context("REPORTQ_DATABASE_URL is not a valid URL; percent-encode any / ? # in its password")?;
        // The driver ignores what it does not know, so a slip of the pen would turn verification off.
        let known = [
            "sslmode",
            "ssl-mode",
            "sslrootcert",
            "ssl-root-cert",
            "ssl-ca",
            "sslcert",
            "ssl-cert",
            "sslkey",
            "ssl-key",
        ];
        let unknown = |name: &str| name.to_lowercase().starts_with("ssl") && !known.contains(&name);
        ensure!(
            !url.query_pairs().any(|(name, _)| unknown(&name)),
            "REPORTQ_DATABASE_URL has an unknown TLS parameter; use sslmode, sslrootcert, sslcert and sslkey"
        );
        Ok(Some(text))
    }

    /// The connection string that applies, and the name of its setting.
    pub(crate) fn connection_string(&self) -> Result<Option<(&str, &str)>> {
        let fallback = self.storage_connection_string.as_ref().filter(|_| !self.identity.is_set());
        let given = [("AzureWebJobsStorage", self.storage.as_ref()), ("AZURE_STORAGE_CONNECTION_STRING", fallback)];
        let mut given = given.into_iter().filter_map(|(name, text)| Some((name, text?.expose_secret().trim())));
        match (given.clone().find(|(_, text)| !text.is_empty()), given.next()) {
            // A secret that failed to arrive must not send jobs to a queue that nobody reads.
            (None, Some((name, _))) if !self.identity.is_set() => {
                bail!("{name} is empty; give it a connection string, or unset it to use the embedded queue")
            }
            (found, _) => Ok(found),
        }
    }

    pub fn is_postgres(&self) -> bool {
        let scheme = self.database_url.as_ref().and_then(|url| url.expose_secret().split_once(':'));
        matches!(scheme, Some(("postgres" | "postgresql", _)))
    }
}

/// Makes the file with this content, durably, unless it exists. Of processes that start at once, one wins.
pub fn write_once(file: &Path, content: &str) -> std::io::Result<()> {
    if !file.exists() {
        let mut fresh = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        fresh.write_all(content.as_bytes())?;
        fresh.as_file().sync_all()?;
        _ = fresh.persist_noclobber(file);
    }
    Ok(())
}

/// Only its owner can enter a new folder. On Windows it inherits its parent's access list.
fn create_folder(path: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

#[cfg(unix)]
fn make_private(folder: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = folder.metadata()?.permissions().mode();
    // The sticky bit marks a folder that is everyone's, such as /tmp.
    ensure!(
        mode & 0o1000 == 0,
        "REPORTQ_DATA_DIR, {}, is common to all users; name a folder inside it",
        folder.display()
    );
    if mode & 0o077 != 0
        && let Err(error) = std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))
    {
        tracing::warn!("other users can enter REPORTQ_DATA_DIR, since it belongs to another: {error}");
    }
    Ok(())
}

/// Azure's rule, less the 7 characters of `-poison`.
pub fn queue_name(name: &str) -> Result<String, String> {
    let word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let valid = (3..=56).contains(&name.len()) && name.split('-').all(word);
    valid.then(|| name.to_owned()).ok_or_else(|| {
        "a queue's name is 3 to 56 lowercase letters, digits and single hyphens, with no hyphen at either end".into()
    })
}
