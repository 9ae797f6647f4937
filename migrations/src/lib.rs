//! ReportQ's schema, one list of steps per database.
//!
//! A database records how many steps it has taken, so a released step never changes: add a new one at the end.
//! Words in braces, such as `{serial}`, stand for what the two databases spell differently.

/// The job store on SQLite.
pub const SQLITE: &[&str] = &[
    concat!(include_str!("../sql/001_jobs.sql"), include_str!("../sql/001_counts_sqlite.sql")),
    concat!(
        include_str!("../sql/002_jobs.sql"),
        include_str!("../sql/002_counts_sqlite.sql"),
        include_str!("../sql/002_confirmations.sql"),
        include_str!("../sql/002_schedules.sql"),
        include_str!("../sql/002_tokens.sql"),
        include_str!("../sql/002_webhooks_sqlite.sql"),
        include_str!("../sql/002_kinds.sql"),
    ),
];

/// The job store on PostgreSQL.
pub const POSTGRES: &[&str] = &[
    concat!(include_str!("../sql/001_jobs.sql"), include_str!("../sql/001_counts_postgres.sql")),
    concat!(
        include_str!("../sql/002_jobs.sql"),
        include_str!("../sql/002_counts_postgres.sql"),
        include_str!("../sql/002_confirmations.sql"),
        include_str!("../sql/002_schedules.sql"),
        include_str!("../sql/002_tokens.sql"),
        include_str!("../sql/002_webhooks_postgres.sql"),
        include_str!("../sql/002_kinds.sql"),
        include_str!("../sql/002_submit_postgres.sql"),
    ),
];

/// Gives the job store on PostgreSQL a schema of its own.
pub const OWN_SCHEMA: &str = include_str!("../sql/own_schema_postgres.sql");

/// The embedded queues' own SQLite file. It starts empty, since each queue makes its table when it is first opened.
pub const QUEUE: &[&str] = &[""];

/// One embedded queue's table and its index, whose names go in place of `{queue}` and `{index}`.
pub const QUEUE_TABLE: &str =
    concat!(include_str!("../sql/001_queue.sql"), "CREATE INDEX IF NOT EXISTS {index} ON {queue} (visible_at);");
