//! The Job trait and ReportQ's job kinds.
