//! State that batches update one at a time, in the order of the file.

use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Aligned so that neighbours, which other threads are updating, share no cache line.
#[repr(align(128))]
pub struct Turn<T> {
    state: Mutex<State<T>>,
    moved: Condvar,
}

struct State<T> {
    next: u64,
    waiting: u32,
    value: T,
}

impl<T> Turn<T> {
    pub fn new(value: T) -> Self {
        Self { state: Mutex::new(State { next: 0, waiting: 0, value }), moved: Condvar::new() }
    }

    /// Waits until every earlier batch has had its turn.
    pub fn take(&self, batch: u64) -> Held<'_, T> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.waiting += 1;
        state = self.moved.wait_while(state, |state| state.next < batch).unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        Held { state, moved: &self.moved }
    }

    /// Lets everyone through, so that no thread waits for one that has panicked.
    pub fn abandon(&self) {
        self.take(0).state.next = u64::MAX;
    }

    pub fn into_inner(self) -> T {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner).value
    }
}

pub struct Held<'a, T> {
    state: MutexGuard<'a, State<T>>,
    moved: &'a Condvar,
}

impl<T> Drop for Held<'_, T> {
    fn drop(&mut self) {
        self.state.next = self.state.next.saturating_add(1);
        if self.state.waiting > 0 {
            self.moved.notify_all();
        }
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state.value
    }
}

impl<T> DerefMut for Held<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state.value
    }
}
