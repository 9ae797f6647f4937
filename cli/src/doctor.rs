//! `reportq doctor`: prints what works and what to change.

use std::process::ExitCode;

use anyhow::Result;
use reportq_shared::doctor::{Process, SignIn, Verdict, examine};

use crate::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// Try only what this process needs [default: both]
    #[arg(long)]
    role: Option<Process>,
    /// Make the database accept this queue and these files in place of ones that are gone for good
    #[arg(long)]
    adopt: bool,
    #[command(flatten)]
    settings: Settings,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(args: &Args) -> Result<ExitCode> {
    let Settings { shared, web, .. } = &args.settings;
    let sign_in = SignIn { has_token: web.token.is_some(), issuer: web.oidc.issuer.as_deref() };
    let findings = examine(shared, sign_in, args.role, args.adopt).await;
    for finding in &findings {
        let verdict = match finding.verdict {
            Verdict::Fine => "ok",
            Verdict::Note => "note",
            Verdict::Fault => "FAIL",
        };
        println!("{verdict:<5} {:<9} {}", finding.subject, finding.text);
    }
    let healthy = findings.iter().all(|finding| finding.verdict != Verdict::Fault);
    Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
