//! Starts the real services and processes that ReportQ's tests run on.
