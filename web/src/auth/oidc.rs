//! Sign-in through an OpenID Connect provider: the authorization code flow with PKCE.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::{
    extract::{Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest,
    HttpResponse, IdToken, IssuerUrl, Nonce, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use subtle::ConstantTimeEq;

use super::{
    Role, User,
    seal::{cookie, set_cookie},
    sign_in::{self, SignIn},
};
use crate::{App, Error};

pub const CALLBACK: &str = "/sign-in/callback";
const PENDING: &str = "reportq_sign_in";
const PENDING_TERM: Duration = Duration::from_secs(15 * 60);

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

/// A sign-in under way. The browser keeps it, so any web process can finish it.
#[derive(Serialize, Deserialize)]
struct Pending {
    state: CsrfToken,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
    next: String,
}

pub async fn begin(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Query(form): Query<SignIn>,
) -> Result<Response, Error> {
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let scopes = app.settings.web.oidc.scopes.split_whitespace().map(|scope| Scope::new(scope.into()));
    let (url, state, nonce) = discover(&app)
        .await?
        .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
        .add_scopes(scopes)
        .set_pkce_challenge(challenge)
        .url();
    let pending = app.gate.seals.seal(PENDING, &Pending { state, nonce, verifier, next: form.next }, PENDING_TERM);
    Ok((set_cookie(&app, &headers, PENDING, pending, PENDING_TERM), Redirect::to(url.as_str())).into_response())
}

#[derive(Deserialize)]
pub struct Callback {
    #[serde(default)]
    state: String,
    code: Option<AuthorizationCode>,
    error: Option<String>,
}

pub async fn finish(State(app): State<Arc<App>>, headers: HeaderMap, Query(callback): Query<Callback>) -> Response {
    let pending = cookie(&headers, PENDING).and_then(|sealed| app.gate.seals.open::<Pending>(PENDING, &sealed));
    let ours = |(pending, _): &(Pending, _)| pending.state.secret().as_bytes().ct_eq(callback.state.as_bytes()).into();
    let Some((pending, _)) = pending.filter(ours) else {
        let detail = "This sign-in has expired, or began in another browser. Sign in again.";
        return sign_in::page(&app, "/", Some(Error::new(StatusCode::BAD_REQUEST, detail)));
    };
    let next = pending.next.clone();
    let answer = match identify(&app, callback, pending).await {
        Ok(user) => sign_in::begin(&app, &headers, &user, &next),
        Err(refusal) => sign_in::page(&app, &next, Some(refusal)),
    };
    (set_cookie(&app, &headers, PENDING, String::new(), Duration::ZERO), answer).into_response()
}

async fn identify(app: &App, callback: Callback, pending: Pending) -> Result<User, Error> {
    let refused = || Error::forbidden(format!("The provider refused: {}.", callback.error.unwrap_or_default()));
    let code = callback.code.ok_or_else(refused)?;
    let (subject, name, claims) = redeem(discover(app).await?, code, pending).await.map_err(|error| {
        tracing::warn!(cause = ?format!("{error:#}"), "a sign-in failed");
        Error::forbidden("The provider did not confirm the sign-in. ReportQ's log says why.")
    })?;
    let claim = &app.settings.web.oidc.roles_claim;
    let roles = claims.others.get(claim).map(roles).unwrap_or_default();
    let Some(&role) = roles.iter().max() else {
        return Err(Error::forbidden(format!("{name} has no role here. Ask for submitter, viewer or operator.")));
    };
    Ok(User { name, role, submits: roles.iter().any(|role| *role != Role::Viewer), subject: Some(subject) })
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Claims {
    #[serde(flatten)]
    others: HashMap<String, Value>,
}

impl openidconnect::AdditionalClaims for Claims {}

/// The subject, the name and the other claims of the verified ID token.
async fn redeem(client: Client, code: AuthorizationCode, pending: Pending) -> Result<(String, String, Claims)> {
    let tokens = client.exchange_code(code)?.set_pkce_verifier(pending.verifier).request_async(&fetch).await?;
    let token: IdToken<Claims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm> =
        tokens.id_token().context("the answer has no ID token")?.to_string().parse()?;
    let claims = token.claims(&client.id_token_verifier(), &pending.nonce)?;
    let name = claims.preferred_username().map(|name| name.as_str()).or(claims.email().map(|email| email.as_str()));
    let subject = claims.subject().as_str();
    Ok((subject.into(), name.unwrap_or(subject).into(), claims.additional_claims().clone()))
}

/// Those of our roles that a claim lists or is, in any case.
fn roles(claim: &Value) -> Vec<Role> {
    let words = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice).iter().filter_map(Value::as_str);
    words.filter_map(|word| serde_json::from_value(word.to_lowercase().into()).ok()).collect()
}

/// Asked at each sign-in, so that rotated keys need no restart and a provider that is down does not stop the start.
async fn discover(app: &App) -> Result<Client, Error> {
    let settings = &app.settings.web.oidc;
    let (issuer, id) = (settings.issuer.clone(), settings.client_id.clone());
    let (issuer, id) =
        issuer.zip(id).ok_or_else(|| Error::not_found("No provider is set: see REPORTQ_OIDC_ISSUER."))?;
    let client = async {
        let provider = CoreProviderMetadata::discover_async(IssuerUrl::new(issuer)?, &fetch).await?;
        let secret = settings.client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose_secret().into()));
        let back = RedirectUrl::new(app.settings.web.url() + CALLBACK)?;
        anyhow::Ok(CoreClient::from_provider_metadata(provider, ClientId::new(id), secret).set_redirect_uri(back))
    };
    client.await.map_err(|error| Error::unavailable("sign-in provider", format!("REPORTQ_OIDC_ISSUER: {error:#}")))
}

/// Follows no redirect, which could carry the client's secret elsewhere.
async fn fetch(request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(Duration::from_secs(10));
    let response = http.build()?.execute(request.try_into()?).await?;
    let (head, body) = axum::http::Response::from(response).into_parts();
    Ok(HttpResponse::from_parts(head, http_body_util::BodyExt::collect(body).await?.to_bytes().into()))
}
