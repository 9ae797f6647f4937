//! Where the database, the queue and the files are.

use std::path::{Path, PathBuf};

use anyhow::Context;
use secrecy::SecretString;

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
    /// The work queue; failures go to <name>-poison
    #[arg(long, env = "REPORTQ_QUEUE", value_name = "REPORTQ_QUEUE", default_value = "reports", value_parser = queue_name)]
    pub queue: String,
    /// A folder or a container's URL for files [default: the account's container reportq, else the data folder]
    #[arg(long, env = "REPORTQ_FILES", value_name = "REPORTQ_FILES", hide_env_values = true)]
    pub files: Option<SecretString>,
}

impl Storage {
    /// The data folder, created if it is missing.
    pub fn data_folder(&self) -> anyhow::Result<&Path> {
        crate::services::private_folder(&self.data_dir)
            .with_context(|| format!("cannot create REPORTQ_DATA_DIR, {}", self.data_dir.display()))?;
        Ok(&self.data_dir)
    }

    pub fn is_postgres(&self) -> bool {
        use secrecy::ExposeSecret;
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
