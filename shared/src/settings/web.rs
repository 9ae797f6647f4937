//! The web process's settings.

use std::{net::SocketAddr, time::Duration};

use secrecy::SecretString;

use super::{address, duration};

#[derive(Clone, Debug, clap::Args)]
pub struct Web {
    /// The web address
    #[arg(long, env = "REPORTQ_LISTEN", value_name = "REPORTQ_LISTEN", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
    /// The operator's token [default: made on first start and kept in the data folder]
    #[arg(long, env = "REPORTQ_TOKEN", value_name = "REPORTQ_TOKEN", hide_env_values = true)]
    pub token: Option<SecretString>,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Retention {
    /// How long a finished probe is kept
    #[arg(long, env = "REPORTQ_KEEP_PROBES", value_name = "REPORTQ_KEEP_PROBES", default_value = "7d", value_parser = duration)]
    pub keep_probes: Duration,
    /// How long a finished report, or a job of any other kind, is kept with its files
    #[arg(long, env = "REPORTQ_KEEP_REPORTS", value_name = "REPORTQ_KEEP_REPORTS", default_value = "400d", value_parser = duration)]
    pub keep_reports: Duration,
}
