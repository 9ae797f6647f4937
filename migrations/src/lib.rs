//! ReportQ's schema, one list of steps per database.
//!
//! A database records how many steps it has taken, so a released step never changes: add a new one at the end.
//! `{serial}` stands for the database's own auto-numbered primary key.

/// The job store on SQLite.
pub const SQLITE: &[&str] =
    &[concat!(include_str!("../sql/001_jobs.sql"), include_str!("../sql/001_counts_sqlite.sql"))];

/// The job store on PostgreSQL.
pub const POSTGRES: &[&str] =
    &[concat!(include_str!("../sql/001_jobs.sql"), include_str!("../sql/001_counts_postgres.sql"))];

/// The embedded queues' own SQLite file. It starts empty, since each queue makes its table when it is first opened.
pub const QUEUE: &[&str] = &[""];

/// One embedded queue's table, whose name goes in place of `{queue}`.
pub const QUEUE_TABLE: &str = include_str!("../sql/001_queue.sql");
