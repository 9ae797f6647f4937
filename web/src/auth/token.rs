//! Checks the operator's token, and limits guesses at it.

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use axum::{
    extract::ConnectInfo,
    http::{StatusCode, header::AUTHORIZATION, request::Parts},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::Error;

/// Guesses are counted over this long, and then forgotten.
pub const LOCKOUT: Duration = Duration::from_secs(60);
const MOST_GUESSES: u32 = 10;

/// A token this long is past guessing, so it works through a lock-out: behind a proxy, everyone has one address.
const STRONG: usize = 16;

/// What the record of actions calls its holder.
pub const OPERATOR: &str = "operator";

pub fn generate() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(random())
}

pub fn random() -> Vec<u8> {
    cookie::Key::generate().master()[..33].to_vec()
}

pub struct Token {
    /// Hashes are compared, so that time does not tell the length either.
    hash: [u8; 32],
    strong: bool,
    /// When counting began, and each address's guesses since.
    guesses: Mutex<(Instant, HashMap<Option<IpAddr>, Guesses>)>,
}

#[derive(Default)]
struct Guesses {
    count: u32,
    last: [u8; 32],
}

impl Token {
    pub fn new(token: &SecretString) -> Self {
        let token = token.expose_secret();
        let guesses = Mutex::new((Instant::now(), HashMap::new()));
        Self { hash: Sha256::digest(token).into(), strong: token.len() >= STRONG, guesses }
    }

    pub fn check(&self, offered: &str, request: &Parts) -> Result<(), Error> {
        let hash: [u8; 32] = Sha256::digest(offered.trim()).into();
        let right = bool::from(hash.ct_eq(&self.hash));
        if right && self.strong {
            return Ok(());
        }
        let (since, by_address) = &mut *self.guesses.lock().unwrap_or_else(PoisonError::into_inner);
        if since.elapsed() > LOCKOUT {
            (*since, *by_address) = (Instant::now(), HashMap::new());
        }
        let address = request.extensions.get::<ConnectInfo<IpAddr>>().map(|peer| peer.0);
        let guesses = by_address.entry(address).or_default();
        if guesses.count >= MOST_GUESSES {
            let detail = format!("This address has reached the limit of {MOST_GUESSES} failed sign-ins a minute.");
            return Err(Error::new(StatusCode::TOO_MANY_REQUESTS, detail));
        }
        if right {
            return Ok(());
        }
        // A program that repeats an outdated token is not guessing.
        if std::mem::replace(&mut guesses.last, hash) != hash || !request.headers.contains_key(AUTHORIZATION) {
            guesses.count += 1;
            tracing::warn!(address = address.map(display), "a wrong token was offered");
        }
        let detail = if request.headers.contains_key(AUTHORIZATION) {
            "That token is wrong, or has been revoked."
        } else {
            "That is not the operator's token."
        };
        Err(Error::new(StatusCode::UNAUTHORIZED, detail))
    }
}
