//! The guarantees of `docs/guarantees.md`, tried on real processes.

mod control;
mod failures;
mod field;
mod kinds;
mod outages;
mod poison;
mod retention;
mod rig;
#[cfg(unix)]
mod seeded;
#[cfg(unix)]
mod signals;
mod vandal;
