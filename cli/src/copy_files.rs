//! `reportq copy-files`: brings uploads and results along when the file store moves.

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use reportq_shared::{redact::redact, sharing};
use secrecy::SecretString;

use crate::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// Where the files are now: a folder or a container's URL. It is left as it is
    from: SecretString,
    #[command(flatten)]
    settings: Settings,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(args: Args) -> Result<ExitCode> {
    let copied = sharing::copy_files(&args.settings.shared.storage, args.from).await;
    println!("Copied {} files.", copied.map_err(|error| anyhow!(redact(&format!("{error:#}"))))?);
    Ok(ExitCode::SUCCESS)
}
