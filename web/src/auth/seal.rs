//! Values that a browser keeps for us and can neither read nor change: sessions, sign-in codes and sign-ins under way.
//!
//! The key derives from the operator's token, so a new token ends them all, and from a random secret in the database,
//! so a cookie is no help in guessing a weak token. Every web process has both.

use std::time::Duration;

use axum::http::HeaderMap;
use axum_extra::extract::CookieJar;
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use cookie::{Cookie, Key, SameSite};
use reportq_shared::{Time, store::Store};
use secrecy::{ExposeSecret, SecretString};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha512};

use crate::{App, edge};

pub struct Seals(Key);

impl Seals {
    pub async fn load(token: &SecretString, store: &Store) -> anyhow::Result<Self> {
        Ok(Self::new(token, &store.fact_or("cookie secret", &super::token::generate()).await?))
    }

    fn new(token: &SecretString, secret: &str) -> Self {
        Self(Key::from(&Sha512::new_with_prefix(secret).chain_update(token.expose_secret()).finalize()))
    }

    /// Text that is safe in a URL, and that opens for `term` and for this `purpose` alone.
    pub fn seal(&self, purpose: &'static str, value: &impl Serialize, term: Duration) -> String {
        let plain = serde_json::json!([(Time::now() + term).0, value]).to_string();
        let mut jar = cookie::CookieJar::new();
        jar.private_mut(&self.0).add((purpose, plain));
        let sealed = jar.get(purpose).and_then(|cookie| BASE64_STANDARD.decode(cookie.value()).ok());
        BASE64_URL_SAFE_NO_PAD.encode(sealed.expect("the jar holds it as Base64"))
    }

    /// The value, and how much of its term is left.
    pub fn open<T: DeserializeOwned>(&self, purpose: &'static str, sealed: &str) -> Option<(T, Duration)> {
        let sealed = BASE64_STANDARD.encode(BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?);
        let plain = cookie::CookieJar::new().private(&self.0).decrypt(Cookie::new(purpose, sealed))?;
        let (until, value) = serde_json::from_str(plain.value()).ok()?;
        Some((value, Time(until).since(Time::now()))).filter(|(_, left)| !left.is_zero())
    }
}

/// The value of the request's cookie `name`.
pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    CookieJar::from_headers(headers).get(name).map(|cookie| cookie.value().to_owned())
}

/// Sets a cookie in the answer to a request with these `headers`.
pub fn set_cookie(app: &App, headers: &HeaderMap, name: &str, value: String, term: Duration) -> CookieJar {
    let proxied = edge::text(headers, "x-forwarded-proto").is_some_and(|scheme| scheme.starts_with("https"));
    let cookie = Cookie::build((name.to_owned(), value))
        .path("/")
        .http_only(true)
        // Under `Strict`, a link to a job from a chat or an e-mail would arrive signed out.
        .same_site(SameSite::Lax)
        .secure(proxied || app.settings.url().starts_with("https:"))
        .max_age(cookie::time::Duration::seconds(term.as_secs_f64().ceil() as i64));
    CookieJar::new().add(cookie)
}

pub fn remove_cookie(app: &App, headers: &HeaderMap, name: &str) -> CookieJar {
    set_cookie(app, headers, name, String::new(), Duration::ZERO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seal_opens_only_for_its_purpose_its_key_and_its_term() {
        let (ours, theirs) = (Seals::new(&"ours".into(), "secret"), Seals::new(&"theirs".into(), "secret"));
        let sealed = ours.seal("code", &7, Duration::from_secs(600));
        assert_eq!(ours.open("code", &sealed).map(|(value, _)| value), Some(7));
        assert_eq!(ours.open::<u8>("session", &sealed), None);
        assert_eq!(theirs.open::<u8>("code", &sealed), None);
        assert_eq!(ours.open::<u8>("code", &ours.seal("code", &7, Duration::ZERO)), None);
    }
}
