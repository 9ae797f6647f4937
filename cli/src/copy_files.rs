//! `reportq copy-files`: brings uploads and results along when the file store moves.

use std::{path::Path, process::ExitCode};

use anyhow::{Result, anyhow, ensure};
use reportq_shared::{redact::redact, sharing};
use secrecy::{ExposeSecret, SecretString};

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
    // Opening a folder would create it, and the data folder would bring the database and the token along.
    let from = args.from.expose_secret();
    ensure!(
        from.contains("://") || Path::new(from).join("_reportq").is_dir(),
        "FROM must be a container's URL, or a folder that has _reportq in it, such as reportq-data/files"
    );
    let copied = sharing::copy_files(&args.settings.shared.storage, args.from).await;
    println!("Copied {} files.", copied.map_err(|error| anyhow!(redact(&format!("{error:#}"))))?);
    Ok(ExitCode::SUCCESS)
}
