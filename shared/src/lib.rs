//! ReportQ's job store, queues, file store, settings and telemetry.
