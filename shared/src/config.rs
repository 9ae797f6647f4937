//! The queues, and each kind's policy: what the kinds declare, overridden by the file that `REPORTQ_CONFIG` names.

use std::{collections::BTreeMap, num::NonZeroU32, ops::Range, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Deserializer, de::Error};
use toml::Spanned;

use crate::{
    Settings,
    message::{self, Message},
    policy::{DEFAULT_QUEUE, Policy, Role},
    runtime::settings::{duration, queue_name},
    schedule::{self, Schedule},
};

/// The kinds that a program has, each with the policy that it declares.
pub type Kinds = BTreeMap<String, Policy>;

#[derive(Debug, Default)]
pub struct Config {
    pub queues: BTreeMap<String, QueueConfig>,
    pub kinds: Kinds,
    /// By name.
    pub schedules: Vec<Schedule>,
}

#[derive(Clone, Debug, Default)]
pub struct QueueConfig {
    /// Its name in the storage account, such as `reports-mail`.
    pub storage_name: String,
    /// In each worker. Without it, `REPORTQ_CONCURRENCY`.
    pub slots: Option<u32>,
    /// The kind whose params a message becomes when it is not ours.
    pub default_kind: Option<String>,
    /// No process creates or polls it until it has had a job.
    pub on_demand: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    queues: BTreeMap<Spanned<String>, QueueSection>,
    kinds: BTreeMap<Spanned<String>, KindSection>,
    schedules: BTreeMap<Spanned<String>, schedule::Section>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct QueueSection {
    slots: Option<NonZeroU32>,
    name: Option<String>,
    default_kind: Option<Spanned<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct KindSection {
    queue: Option<Spanned<String>>,
    tries: Option<NonZeroU32>,
    #[serde(deserialize_with = "span_of_time")]
    timeout: Option<Duration>,
    #[serde(deserialize_with = "span_of_time")]
    keep: Option<Duration>,
    submit: Option<Role>,
    at_once: Option<NonZeroU32>,
    per_second: Option<Spanned<f64>>,
}

/// What is wrong with the file, and at which of its bytes.
pub(crate) type Mistake = (Range<usize>, String);

impl Config {
    pub fn load(settings: &Settings, kinds: Kinds) -> Result<Self> {
        let mut config = Self::declared(settings, kinds)?;
        if let Some(path) = &settings.jobs.config {
            let text = std::fs::read_to_string(path);
            let text = text.with_context(|| format!("cannot read REPORTQ_CONFIG, {}", path.display()))?;
            config.read(&text, &settings.storage.queue).map_err(|(bytes, why)| {
                let line = line_at(&text, &bytes);
                anyhow!("REPORTQ_CONFIG, {}, line {line}: {why}", path.display())
            })?;
        }
        Ok(config)
    }

    /// A kind that this program lacks has the default policy.
    pub fn policy(&self, kind: &str) -> &Policy {
        static DEFAULT: std::sync::LazyLock<Policy> = std::sync::LazyLock::new(Policy::default);
        self.kinds.get(kind).unwrap_or(&DEFAULT)
    }

    /// Reads a message from `queue`, or says what was expected.
    pub fn decode(&self, queue: &str, text: &str) -> Result<Message, String> {
        match self.queues.get(queue).and_then(|queue| queue.default_kind.as_deref()) {
            Some(default_kind) => message::decode_or(text, default_kind, |kind| self.kinds.contains_key(kind)),
            None => message::decode(text),
        }
    }

    /// The default queue, and each that a kind names.
    fn declared(settings: &Settings, kinds: Kinds) -> Result<Self> {
        let (base, default_kind) = (&settings.storage.queue, settings.jobs.default_kind.clone());
        let is_known = default_kind.as_ref().is_none_or(|kind| kinds.contains_key(kind));
        ensure!(is_known, "REPORTQ_DEFAULT_KIND must be one of: {}", names(&kinds));
        let default = QueueConfig { storage_name: base.clone(), default_kind, ..QueueConfig::default() };
        let mut queues = BTreeMap::from([(DEFAULT_QUEUE.to_owned(), default)]);
        for (kind, policy) in kinds.iter().filter(|(_, policy)| policy.queue() != DEFAULT_QUEUE) {
            let storage_name = format!("{base}-{}", policy.queue());
            // A queue that may never be used must not keep a deployment with a long name from starting.
            if !policy.queue_on_demand {
                queue_name(&storage_name).map_err(|why| anyhow!("the queue of {kind}, {storage_name}: {why}"))?;
            }
            let queue = queues.entry(policy.queue().into()).or_default();
            queue.storage_name = storage_name;
            queue.slots = queue.slots.max(policy.queue_slots);
            queue.on_demand |= policy.queue_on_demand;
        }
        Ok(Self { queues, kinds, schedules: Vec::new() })
    }

    fn read(&mut self, text: &str, base: &str) -> Result<(), Mistake> {
        let file: File =
            toml::from_str(text).map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()))?;
        let places: Vec<Spanned<String>> = file.queues.keys().cloned().collect();
        for (name, section) in file.queues {
            self.read_queue(&name, section, base)?;
        }
        for name in &places {
            self.require_own_storage(name)?;
        }
        for (name, section) in file.schedules {
            self.schedules.push(section.read(&name, line_at(text, &name.span()), &self.kinds)?);
        }
        file.kinds.into_iter().try_for_each(|(name, section)| self.read_kind(&name, section))
    }

    fn read_queue(&mut self, name: &Spanned<String>, section: QueueSection, base: &str) -> Result<(), Mistake> {
        let is_default = name.get_ref() == DEFAULT_QUEUE;
        if is_default && section.name.is_some() {
            return Err((name.span(), "REPORTQ_QUEUE names the default queue".into()));
        }
        let usual_name = if is_default { base.to_owned() } else { format!("{base}-{name}") };
        let storage_name = queue_name(&section.name.unwrap_or(usual_name)).map_err(|why| (name.span(), why))?;
        if !crate::job::is_name(name.get_ref()) {
            return Err((name.span(), "a queue is called by 1 to 64 of A-Z a-z 0-9 _ -".into()));
        }
        let default_kind = section.default_kind.map(|kind| one_of(&self.kinds, "kind", &kind)).transpose()?;
        let queue = self.queues.entry(name.get_ref().clone()).or_default();
        queue.storage_name = storage_name;
        queue.slots = section.slots.map(u32::from).or(queue.slots);
        queue.default_kind = default_kind.or(queue.default_kind.take());
        Ok(())
    }

    fn require_own_storage(&self, name: &Spanned<String>) -> Result<(), Mistake> {
        let pair = |queue: &QueueConfig| [queue.storage_name.clone(), poison_name(&queue.storage_name)];
        let ours = pair(&self.queues[name.get_ref()]);
        for (other, queue) in self.queues.iter().filter(|(other, _)| *other != name.get_ref()) {
            if let Some(shared) = pair(queue).iter().find(|theirs| ours.contains(theirs)) {
                return Err((name.span(), format!("the queues {name} and {other} would both use {shared}")));
            }
        }
        Ok(())
    }

    fn read_kind(&mut self, name: &Spanned<String>, section: KindSection) -> Result<(), Mistake> {
        let kind = one_of(&self.kinds, "kind", name)?;
        let queue = section.queue.map(|queue| one_of(&self.queues, "queue", &queue)).transpose()?;
        if let Some(rate) = section.per_second.as_ref().filter(|rate| !(1e-6..=1e6).contains(rate.get_ref())) {
            return Err((rate.span(), "per_second is from 0.000001 to 1000000".into()));
        }
        let policy = self.kinds.entry(kind).or_default();
        policy.queue = queue.or(policy.queue.take());
        policy.tries = section.tries.map(u32::from).or(policy.tries);
        policy.timeout = section.timeout.or(policy.timeout);
        policy.keep = section.keep.or(policy.keep);
        policy.submit = section.submit.or(policy.submit);
        policy.at_once = section.at_once.map(u32::from).or(policy.at_once);
        policy.per_second = section.per_second.map(Spanned::into_inner).or(policy.per_second);
        Ok(())
    }
}

/// Where the failures of the queue with this name in the storage account go.
pub fn poison_name(storage_name: &str) -> String {
    format!("{storage_name}-poison")
}

fn line_at(text: &str, bytes: &Range<usize>) -> usize {
    text[..bytes.start].matches('\n').count() + 1
}

pub(crate) fn one_of<T>(known: &BTreeMap<String, T>, what: &str, name: &Spanned<String>) -> Result<String, Mistake> {
    if known.contains_key(name.get_ref()) {
        return Ok(name.get_ref().clone());
    }
    Err((name.span(), format!("there is no {what} \"{name}\"; the {what}s are: {}", names(known))))
}

fn names<T>(map: &BTreeMap<String, T>) -> String {
    map.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
}

fn span_of_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    duration(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn load(text: &str) -> Result<Config> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        let settings =
            Settings::parse_from(["test", "--queue=reports", &format!("--config={}", file.path().display())]);
        let mail = Policy { queue: Some("mail".into()), tries: Some(3), per_second: Some(5.0), ..Policy::default() };
        Config::load(&settings, Kinds::from([("mail".into(), mail), ("probe".into(), Policy::default())]))
    }

    #[test]
    fn the_file_overrides_only_what_it_names() {
        let config = load("[queues.old]\nname = 'orders'\n[kinds.mail]\nper_second = 2\ntimeout = '30s'").unwrap();
        let Policy { tries, per_second, timeout, .. } = *config.policy("mail");
        assert_eq!((tries, per_second, timeout), (Some(3), Some(2.0), Some(Duration::from_secs(30))));
        let names: Vec<_> = config.queues.values().map(|queue| queue.storage_name.as_str()).collect();
        assert_eq!(names, ["reports", "reports-mail", "orders"]);
    }

    #[test]
    fn a_mistake_is_refused_with_its_line() {
        for (text, wanted) in [
            ("[kinds.mail]\ntrys = 1", "line 2: unknown field `trys`"),
            ("\n\n[kinds.male]", "line 3: there is no kind \"male\"; the kinds are: mail, probe"),
            ("[kinds.probe]\n\nqueue = 'bulk'", "line 3: there is no queue \"bulk\""),
            ("[queues.old]\ndefault_kind = 'order'", "line 2: there is no kind \"order\""),
            ("[kinds.mail]\nat_once = 0", "line 2: "),
            ("[kinds.mail]\nper_second = -1", "line 2: per_second"),
            ("[kinds.mail]\nkeep = 'long'", "line 2: expected a duration"),
            ("[queues.poison]", "line 1: the queues poison and default would both use reports-poison"),
            ("[queues.Mail]", "line 1: a queue's name"),
        ] {
            let error = load(text).unwrap_err().to_string();
            assert!(error.contains(wanted), "{text}: {error}");
        }
    }
}
