//! What all the jobs in one worker share.

use std::{
    any::{Any, TypeId, type_name},
    collections::HashMap,
};

use reportq_core::files::Files;

use crate::{JobError, threads::Threads};

/// An HTTP client or a connection pool belongs here: as a field, or put in by a kind's [`crate::Job::start`].
pub struct State {
    pub files: Files,
    pub threads: Threads,
    own: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl State {
    pub fn new(files: Files) -> Self {
        Self { files, threads: Threads::default(), own: HashMap::new() }
    }

    /// Keeps one value of each type.
    pub fn insert<T: Any + Send + Sync>(&mut self, value: T) {
        self.own.insert(TypeId::of::<T>(), Box::new(value));
    }

    /// Fails in a worker where no start-up step has inserted one.
    pub fn get<T: Any>(&self) -> Result<&T, JobError> {
        let value = self.own.get(&TypeId::of::<T>()).and_then(|value| value.downcast_ref());
        value.ok_or_else(|| JobError::Passing(format!("This worker has no {}.", type_name::<T>())))
    }
}
