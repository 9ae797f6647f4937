//! Tokens for programs: making one, and recognising it.

use axum::http::StatusCode;
use base64::{Engine, prelude::BASE64_STANDARD};
use reportq_shared::{Time, digest, job::is_name, new_id, store::Token};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{Role, User, token};
use crate::{App, Error, submit};

/// Spares the database the other tokens, and lets a secret scanner find ours.
const PREFIX: &str = "rq_";

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// What jobs and the record of actions call it.
    #[schema(pattern = "^[A-Za-z0-9_-]{1,64}$")]
    pub name: String,
    pub role: Role,
    /// It may then submit exactly these, whatever role their policies ask for.
    pub kinds: Option<Vec<String>>,
    /// An http: or https: URL, which gets a POST when one of its jobs ends.
    #[schema(format = "uri", pattern = "^https?://", max_length = 2048)]
    pub webhook: Option<String>,
}

/// The two secrets are shown this once.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub about: Token,
    pub token: String,
    pub webhook_secret: Option<String>,
}

/// The program that holds this token, unless it is unknown or revoked.
pub(super) async fn recognise(app: &App, offered: &str) -> Result<Option<User>, Error> {
    let offered = offered.trim();
    if !offered.starts_with(PREFIX) {
        return Ok(None);
    }
    // A token is 264 random bits, so a fast hash is as good as a slow one.
    let token = app.gate.programs.find(digest(offered)).await?;
    Ok(token.map(|Token { name, role, kinds, owner, .. }| User {
        name,
        role,
        submits: role != Role::Viewer || kinds.is_some(),
        subject: Some(owner),
        kinds,
    }))
}

pub async fn create(app: &App, user: &User, new: NewToken) -> Result<CreatedToken, Error> {
    user.require_operator()?;
    if user.kinds.is_some() {
        return Err(Error::forbidden("A token that is limited to some kinds cannot make tokens."));
    }
    let NewToken { name, role, kinds, webhook } = new;
    if !is_name(&name) {
        return Err(Error::invalid("A token's name is 1 to 64 letters, digits, hyphens and underscores."));
    }
    for kind in kinds.iter().flatten() {
        submit::require_offered(&app.registry, kind).map_err(Error::invalid)?;
    }
    let webhook = webhook.as_deref().map(check_webhook).transpose()?;

    let token = [PREFIX, &token::generate()].concat();
    let webhook_secret = webhook.as_ref().map(|_| format!("whsec_{}", BASE64_STANDARD.encode(token::random())));
    let (owner, created_by) = (format!("token-{}", new_id()), user.name.clone());
    let about = Token { name, role, kinds, webhook, owner, created_at: Time::now(), created_by };
    let store = &app.services.store;
    if about.name == token::OPERATOR || !store.add_token(&about, &digest(&token), webhook_secret.as_deref()).await? {
        return Err(Error::new(StatusCode::CONFLICT, format!("There is a token called {} already.", about.name)));
    }
    tracing::info!(token = about.name, user = ?user.name, "create token");
    Ok(CreatedToken { about, token, webhook_secret })
}

pub async fn revoke(app: &App, user: &User, name: &str) -> Result<(), Error> {
    user.require_operator()?;
    if !app.services.store.revoke_token(name, &user.name).await? {
        return Err(Error::not_found("There is no such token."));
    }
    tracing::info!(token = name, user = ?user.name, "revoke token");
    Ok(())
}

fn check_webhook(text: &str) -> Result<String, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && text.len() <= 2048);
    url.map(String::from).ok_or_else(|| Error::invalid("webhook must be an http: or https: URL of up to 2048 bytes."))
}
