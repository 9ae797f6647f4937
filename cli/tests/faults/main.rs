//! The guarantees of `docs/guarantees.md`, tried on real processes.

mod abilities;
#[cfg(target_os = "linux")]
mod clocks;
mod control;
mod crowds;
mod database;
mod failures;
mod field;
mod kinds;
mod limits;
mod outages;
mod outcomes;
mod poison;
mod producers;
mod queues;
mod restores;
mod retention;
mod rig;
#[cfg(unix)]
mod seeded;
#[cfg(unix)]
mod signals;
mod vandal;
mod webs;
