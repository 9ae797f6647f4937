//! Tokens for programs.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use reportq_shared::store::Token;

use super::Shared;
use crate::{
    Error,
    auth::{
        User,
        programs::{self, CreatedToken, NewToken},
    },
};

/// Make a token for a program
#[utoipa::path(post, path = "/api/tokens", tag = "tokens", request_body = NewToken, responses((status = 201, description = "Made", body = CreatedToken)))]
pub async fn create_token(
    State(app): Shared,
    user: User,
    Json(new): Json<NewToken>,
) -> Result<(StatusCode, Json<CreatedToken>), Error> {
    Ok((StatusCode::CREATED, Json(programs::create(&app, &user, new).await?)))
}

/// List the tokens, without their secrets
#[utoipa::path(get, path = "/api/tokens", tag = "tokens", responses((status = 200, description = "By name", body = [Token])))]
pub async fn list_tokens(State(app): Shared, user: User) -> Result<Json<Vec<Token>>, Error> {
    user.require_operator()?;
    Ok(Json(app.services.store.tokens().await?))
}

/// Revoke a token, at once and on every web
#[utoipa::path(delete, path = "/api/tokens/{name}", tag = "tokens", params(("name" = String, Path)), responses((status = 204, description = "Revoked")))]
pub async fn revoke_token(State(app): Shared, user: User, Path(name): Path<String>) -> Result<StatusCode, Error> {
    programs::revoke(&app, &user, &name).await.map(|()| StatusCode::NO_CONTENT)
}
