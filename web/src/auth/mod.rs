//! Who is calling, and what they may do.

mod oidc;
pub mod programs;
mod seal;
mod sign_in;
mod token;

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header::AUTHORIZATION, request::Parts},
};
pub use reportq_shared::policy::Role;
use reportq_shared::{
    job::{Job, is_name},
    runtime::settings::Storage,
    store::{Store, TokenFinder},
};
use serde::{Deserialize, Serialize};
pub use sign_in::{announce, ask_to_sign_in, routes};
pub use token::LOCKOUT;
use utoipa::ToSchema;

use crate::{App, Error, Settings, edge};

/// As an extractor, it refuses a request that has neither a token nor a session.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    /// What the record of actions calls them.
    pub name: String,
    /// The highest that they hold.
    pub role: Role,
    /// True also for a viewer who is a submitter as well.
    submits: bool,
    /// The provider's id for them, which owns their jobs because a name can pass to someone else. A program's
    /// token has a random one, and the operator's has none.
    pub subject: Option<String>,
    /// The only kinds that a program's token may submit.
    kinds: Option<Vec<String>>,
}

impl User {
    fn with_token() -> Self {
        Self { name: token::OPERATOR.into(), role: Role::Operator, submits: true, subject: None, kinds: None }
    }

    /// The only owner whose jobs this user may see, or `None` when they may see all.
    pub fn owner(&self) -> Option<&str> {
        self.subject.as_deref().filter(|_| self.role == Role::Submitter)
    }

    /// Whose uploads they may name as a job's input, or `None` for any file. A viewer may read jobs, but not inputs.
    pub fn uploader(&self) -> Option<&str> {
        self.subject.as_deref().filter(|_| self.role != Role::Operator)
    }

    /// Whether they may submit another job on this one's input.
    pub fn may_rerun(&self, job: &Job) -> bool {
        self.submits && self.uploader().is_none_or(|uploader| job.owner.as_deref() == Some(uploader))
    }

    /// Another submitter's job is as absent as one that does not exist.
    pub async fn job(&self, app: &App, id: &str) -> Result<Job, Error> {
        let job = if is_name(id) { app.services.store.job(id).await? } else { None };
        let job = job.filter(|job| self.owner().is_none_or(|owner| job.owner.as_deref() == Some(owner)));
        let job = job.ok_or_else(|| Error::not_found("There is no such job. It may have been deleted."))?;
        tracing::Span::current().record("job.id", id);
        Ok(job)
    }

    pub fn require_submit(&self) -> Result<(), Error> {
        require(self.submits, "submitter or operator")
    }

    /// A token's own list of kinds decides, if it has one, and else the kind's policy.
    pub fn require_kind(&self, app: &App, kind: &str) -> Result<(), Error> {
        self.require_submit()?;
        let least = app.services.config.policy(kind).submit.unwrap_or(Role::Submitter);
        match &self.kinds {
            Some(kinds) if kinds.iter().any(|allowed| allowed == kind) => Ok(()),
            Some(kinds) => Err(Error::forbidden(format!("This token may submit only: {}.", kinds.join(", ")))),
            None if self.role >= least => Ok(()),
            None => Err(Error::forbidden(format!("Submitting a {kind} job needs the role {}.", least.as_str()))),
        }
    }

    pub fn require_viewer(&self) -> Result<(), Error> {
        require(self.role >= Role::Viewer, "viewer or operator")
    }

    pub fn require_operator(&self) -> Result<(), Error> {
        require(self.role == Role::Operator, "operator")
    }
}

fn require(held: bool, roles: &str) -> Result<(), Error> {
    if held { Ok(()) } else { Err(Error::forbidden(format!("This needs the role {roles}."))) }
}

impl FromRequestParts<Arc<App>> for User {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Error> {
        let credentials = edge::text(&request.headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        if let Some((_, token)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            if let Some(program) = programs::recognise(app, token).await? {
                return Ok(program);
            }
            return app.gate.token.check(token, request).map(|()| Self::with_token());
        }
        let missing = || Error::new(StatusCode::UNAUTHORIZED, "Send Authorization: Bearer <token>, or sign in.");
        sign_in::session(app, &request.headers).await?.ok_or_else(missing)
    }
}

/// The secrets that let a caller in.
pub struct Gate {
    token: token::Token,
    programs: TokenFinder,
    pub seals: seal::Seals,
    provider: oidc::Provider,
}

impl Gate {
    pub async fn new(settings: &Settings, storage: &Storage, store: &Store) -> anyhow::Result<Self> {
        let token = settings.token_or(&token::generate(), storage)?;
        Ok(Self {
            token: token::Token::new(&token),
            programs: TokenFinder::new(store),
            seals: seal::Seals::load(&token, store).await?,
            provider: Default::default(),
        })
    }
}
