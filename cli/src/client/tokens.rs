//! `reportq tokens`.

use anyhow::Result;
use reportq_shared::{policy::Role, store::Token};
use reportq_web::auth::programs::{CreatedToken, NewToken};
use reqwest::Method;
use serde_json::json;

use super::{
    Api,
    table::{local, table, titled},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the tokens, without their secrets
    List,
    /// Make a token, and show it this once
    Create {
        /// What jobs and the record of actions call it
        name: String,
        /// submitter, viewer or operator
        #[arg(long, default_value = "submitter", value_parser = role)]
        role: Role,
        /// The only kinds that it may submit, whatever role their policies ask for
        #[arg(long, visible_alias = "kind", value_delimiter = ',')]
        kinds: Option<Vec<String>>,
        /// Gets a signed POST when one of its jobs ends
        #[arg(long, value_name = "URL")]
        webhook: Option<String>,
    },
    /// Revoke a token, at once
    Revoke { name: String },
}

fn role(word: &str) -> serde_json::Result<Role> {
    serde_json::from_value(word.into())
}

pub async fn run(api: &Api, args: Args) -> Result<()> {
    match args.command.unwrap_or(Command::List) {
        Command::List => api.print(&api.get(&["tokens"]).await?, |tokens: &Vec<Token>| {
            let row = |Token { name, role, kinds, webhook, created_at, created_by, .. }| {
                let kinds = kinds.map_or("as its role allows".into(), |kinds: Vec<String>| kinds.join(","));
                [name, role.as_str().into(), kinds, local(created_at), created_by, webhook.unwrap_or_default()]
            };
            titled(["NAME", "ROLE", "KINDS", "CREATED", "BY", "WEBHOOK"], tokens.iter().cloned().map(row), "No tokens.")
        }),
        Command::Create { name, role, kinds, webhook } => {
            let request = api.request(Method::POST, &["tokens"]).json(&NewToken { name, role, kinds, webhook });
            api.print(&api.call(request).await?, |created: &CreatedToken| {
                let secrets = [("token", Some(&created.token)), ("webhook_secret", created.webhook_secret.as_ref())];
                let secrets = secrets.into_iter().filter_map(|(name, secret)| Some([name.into(), secret?.clone()]));
                table(secrets) + "\nKeep this now: it is not shown again."
            })
        }
        Command::Revoke { name } => {
            api.send(api.request(Method::DELETE, &["tokens", &name])).await?;
            api.print(&json!({ "revoked": name }), |_| format!("Revoked {name}."))
        }
    }
}
