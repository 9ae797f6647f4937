//! ReportQ's worker: receive, claim, run, settle.
