//! ReportQ's database schema.
