//! Past one machine: signing in to storage, `reportq doctor`, PostgreSQL, other SDKs, the bill and many workers.

mod answers;
mod bill;
mod doctor;
// Only on Linux does a variable choose the certificates that a process trusts.
#[cfg(target_os = "linux")]
mod entra;
mod files;
#[cfg(unix)]
mod pgbouncer;
mod postgres;
mod sas;
mod scaling;
mod sdks;
mod sharing;
mod start;
mod support;
mod transfers;
