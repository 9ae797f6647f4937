//! Finds a kind of job by its name.

use std::collections::BTreeMap;

use anyhow::Context as _;
use futures::{FutureExt, future::BoxFuture};
use serde_json::Value;

use crate::{Context, Job, JobError, Policy, Schema, State};

#[derive(Default)]
pub struct Registry(BTreeMap<&'static str, Kind>);

struct Kind {
    policy: Policy,
    params_schema: fn() -> Option<Schema>,
    start: fn(&mut State) -> BoxFuture<'_, anyhow::Result<()>>,
    validate: fn(&Value) -> Result<(), String>,
    run: fn(Value, &Context) -> BoxFuture<'_, Result<Value, JobError>>,
}

impl Registry {
    pub fn add<J: Job>(&mut self) {
        let kind = Kind {
            policy: J::policy(),
            params_schema: J::params_schema,
            start: |state| J::start(state).boxed(),
            validate: |params| parse::<J>(params).map(drop),
            run: |params, context| {
                async move { parse::<J>(&params).map_err(JobError::Permanent)?.run(context).await }.boxed()
            },
        };
        assert!(self.0.insert(J::KIND, kind).is_none(), "two kinds are called {}", J::KIND);
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.0.keys().copied().collect()
    }

    /// What each kind declares.
    pub fn policies(&self) -> BTreeMap<String, Policy> {
        self.0.iter().map(|(name, kind)| (name.to_string(), kind.policy.clone())).collect()
    }

    /// For a program that changes what a kind declares. The configuration file still overrides it.
    pub fn policy_mut(&mut self, kind: &str) -> Option<&mut Policy> {
        self.0.get_mut(kind).map(|kind| &mut kind.policy)
    }

    pub fn params_schema(&self, kind: &str) -> Option<Schema> {
        (self.0.get(kind)?.params_schema)()
    }

    /// Takes the start-up step of each kind that is `wanted`.
    pub async fn start(&self, state: &mut State, wanted: impl Fn(&str) -> bool) -> anyhow::Result<()> {
        for (name, kind) in &self.0 {
            if wanted(name) {
                (kind.start)(state).await.with_context(|| format!("the kind {name} cannot start"))?;
            }
        }
        Ok(())
    }

    pub fn has(&self, kind: &str) -> bool {
        self.0.contains_key(kind)
    }

    /// The error lists the kinds that there are.
    pub fn knows(&self, kind: &str) -> Result<(), String> {
        self.find(kind).map(drop)
    }

    pub fn validate(&self, kind: &str, params: &Value) -> Result<(), String> {
        (self.find(kind)?.validate)(params)
    }

    /// An unknown kind is a passing error, because a newer worker that has it may be rolling out.
    pub async fn run(&self, kind: &str, params: Value, context: &Context) -> Result<Value, JobError> {
        (self.find(kind).map_err(JobError::Passing)?.run)(params, context).await
    }

    fn find(&self, kind: &str) -> Result<&Kind, String> {
        self.0
            .get(kind)
            .ok_or_else(|| format!("Unknown job kind \"{kind}\". The kinds are: {}.", self.kinds().join(", ")))
    }
}

fn parse<J: Job>(params: &Value) -> Result<J, String> {
    let job = J::deserialize(params).map_err(|error| format!("Bad params for a {} job: {error}.", J::KIND))?;
    job.validate().map(|()| job)
}
