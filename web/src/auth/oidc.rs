//! Sign-in through an OpenID Connect provider: the authorization code flow with PKCE.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::{
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::CookieJar;
use futures::TryFutureExt;
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest,
    HttpResponse, IdToken, IssuerUrl, Nonce, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
    core::{
        CoreAuthPrompt, CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
};
use reportq_shared::digest;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use subtle::ConstantTimeEq;

use super::{
    Role, User,
    seal::{cookie, remove_cookie, set_cookie},
    sign_in::{self, SignIn},
};
use crate::{App, Error, snapshots::Snapshots};

pub const CALLBACK: &str = "/sign-in/callback";
const PENDING: &str = "reportq_sign_in";
const PENDING_TERM: Duration = Duration::from_secs(15 * 60);
const ASK_WHO: &str = "reportq_ask_who";
/// The longest that browsers keep a cookie.
const ASK_WHO_TERM: Duration = Duration::from_hours(400 * 24);

/// The provider's addresses and keys, as last read.
pub struct Provider(Snapshots<(), CoreProviderMetadata>);

impl Default for Provider {
    fn default() -> Self {
        Self(Snapshots::new(Duration::from_mins(10)))
    }
}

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

/// Each sign-in has a cookie of its own, so that two tabs can be at it at once.
fn pending_cookie(state: &str) -> String {
    format!("{PENDING}_{}", &digest(state)[..12])
}

/// The provider's own session outlives ours, and would let the next person in as the last. This cookie has it ask.
pub fn ask_who_next(app: &App, headers: &HeaderMap) -> Option<CookieJar> {
    app.settings.oidc.issuer.is_some().then(|| set_cookie(app, headers, ASK_WHO, "yes".into(), ASK_WHO_TERM))
}

pub async fn begin(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Query(form): Query<SignIn>,
) -> Result<Response, Error> {
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let scopes = app.settings.oidc.scopes.split_whitespace().map(|scope| Scope::new(scope.into()));
    let client = client(&app, true).await?;
    let mut request = client
        .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
        .add_scopes(scopes)
        .set_pkce_challenge(challenge);
    if cookie(&headers, ASK_WHO).is_some() {
        request = request.add_prompt(CoreAuthPrompt::Login);
    }
    let (url, state, nonce) = request.url();
    let name = pending_cookie(state.secret());
    let pending = app.gate.seals.seal(PENDING, &Pending { state, nonce, verifier, next: form.next }, PENDING_TERM);
    Ok((set_cookie(&app, &headers, &name, pending, PENDING_TERM), Redirect::to(url.as_str())).into_response())
}

#[derive(Deserialize)]
pub struct Callback {
    #[serde(default)]
    state: String,
    code: Option<AuthorizationCode>,
    error: Option<String>,
    error_description: Option<String>,
}

pub async fn finish(
    State(app): State<Arc<App>>,
    method: Method,
    headers: HeaderMap,
    Query(callback): Query<Callback>,
) -> Response {
    if method == Method::HEAD {
        return StatusCode::OK.into_response();
    }
    let name = pending_cookie(&callback.state);
    let pending = cookie(&headers, &name).and_then(|sealed| app.gate.seals.open::<Pending>(PENDING, &sealed));
    let ours = |(pending, _): &(Pending, _)| pending.state.secret().as_bytes().ct_eq(callback.state.as_bytes()).into();
    let Some((pending, _)) = pending.filter(ours) else {
        let detail = "This sign-in has expired, or began in another browser. Sign in again.";
        return sign_in::page(&app, "/", Some(Error::new(StatusCode::BAD_REQUEST, detail)));
    };
    let (next, finished) = (pending.next.clone(), remove_cookie(&app, &headers, &name));
    match identify(&app, callback, pending).await {
        Ok(user) => {
            let asked = cookie(&headers, ASK_WHO).map(|_| remove_cookie(&app, &headers, ASK_WHO));
            (finished, asked, sign_in::begin(&app, &headers, &user, &next)).into_response()
        }
        // Another account may do better.
        Err(refusal) => {
            (finished, ask_who_next(&app, &headers), sign_in::page(&app, &next, Some(refusal))).into_response()
        }
    }
}

async fn identify(app: &App, callback: Callback, pending: Pending) -> Result<User, Error> {
    let Some(code) = callback.code else {
        let why: Vec<String> = [callback.error, callback.error_description].into_iter().flatten().collect();
        return Err(Error::forbidden(format!("The provider refused: {}.", why.join(": ").trim_end_matches('.'))));
    };
    let (subject, name, claims) = redeem(client(app, false).await?, code, pending).await.map_err(|error| {
        tracing::warn!(cause = ?format!("{error:#}"), "a sign-in failed");
        Error::forbidden("The provider did not confirm the sign-in. ReportQ's log says why.")
    })?;
    let roles = find(&claims.others, &app.settings.oidc.roles_claim).map(roles).unwrap_or_default();
    let Some(&role) = roles.iter().max() else {
        return Err(Error::forbidden(format!(
            "{name} has no role here. Ask for submitter, viewer or operator, or sign in with another account."
        )));
    };
    Ok(User {
        name,
        role,
        submits: roles.iter().any(|role| *role != Role::Viewer),
        subject: Some(subject),
        kinds: None,
    })
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Claims {
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl openidconnect::AdditionalClaims for Claims {}

/// The subject, the name and the other claims of the verified ID token.
async fn redeem(client: Client, code: AuthorizationCode, pending: Pending) -> Result<(String, String, Claims)> {
    let tokens = client.exchange_code(code)?.set_pkce_verifier(pending.verifier).request_async(&fetch).await?;
    let token: IdToken<Claims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm> =
        tokens.id_token().context("the answer has no ID token")?.to_string().parse()?;
    // OpenID Connect Core, 3.1.3.7: a token must name us, and any other audience must be trusted. It is when the
    // provider says, in `azp`, that it issued the token to us. The library leaves `azp` to its caller.
    let claims = token.claims(&client.id_token_verifier().set_other_audience_verifier_fn(|_| true), &pending.nonce)?;
    match claims.authorized_party() {
        Some(party) => ensure!(party == client.client_id(), "the ID token was issued to {party:?}"),
        None => ensure!(claims.audiences().len() == 1, "the ID token has several audiences and no azp claim"),
    }
    let names = [
        claims.preferred_username().map(|name| name.as_str()),
        claims.email().map(|email| email.as_str()),
        claims.name().and_then(|name| name.get(None)).map(|name| name.as_str()),
    ];
    let subject = claims.subject().as_str();
    let name = names.into_iter().flatten().next().unwrap_or(subject);
    Ok((subject.into(), name.into(), claims.additional_claims().clone()))
}

/// The claim at a `path` such as `realm_access.roles`. A claim's own name may hold dots too, as a URL does.
fn find<'a>(claims: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    let inside = |(name, claim): (&String, &'a Value)| {
        find(claim.as_object()?, path.strip_prefix(name.as_str())?.strip_prefix('.')?)
    };
    claims.get(path).or_else(|| claims.iter().find_map(inside))
}

/// Those of our roles that a claim lists or is, in any case.
fn roles(claim: &Value) -> Vec<Role> {
    let words = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice).iter().filter_map(Value::as_str);
    words.filter_map(|word| serde_json::from_value(word.to_lowercase().into()).ok()).collect()
}

/// Anyone can begin a sign-in, so that may `reuse` what the provider last said. Finishing one asks again, so that
/// rotated keys work at once. Nothing is asked at the start, which a provider that is down must not stop.
async fn client(app: &App, reuse: bool) -> Result<Client, Error> {
    let settings = &app.settings.oidc;
    let (issuer, id) = (settings.issuer.clone(), settings.client_id.clone());
    let (issuer, id) =
        issuer.zip(id).ok_or_else(|| Error::not_found("No provider is set: see REPORTQ_OIDC_ISSUER."))?;
    let unavailable =
        |error: anyhow::Error| Error::unavailable("sign-in provider", format!("REPORTQ_OIDC_ISSUER: {error:#}"));
    let discover = async { Ok(CoreProviderMetadata::discover_async(IssuerUrl::new(issuer)?, &fetch).await?) };
    let provider = app.gate.provider.0.get((), reuse, discover.map_err(unavailable)).await?;
    let secret = settings.client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose_secret().into()));
    let back = RedirectUrl::new(app.settings.url() + CALLBACK).map_err(|error| unavailable(error.into()))?;
    Ok(CoreClient::from_provider_metadata((*provider).clone(), ClientId::new(id), secret).set_redirect_uri(back))
}

/// Follows no redirect, which could carry the client's secret elsewhere.
async fn fetch(request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(Duration::from_secs(10));
    let response = http.build()?.execute(request.try_into()?).await?;
    let (head, body) = axum::http::Response::from(response).into_parts();
    Ok(HttpResponse::from_parts(head, http_body_util::BodyExt::collect(body).await?.to_bytes().into()))
}
