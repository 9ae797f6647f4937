//! ReportQ's pages and JSON API.
