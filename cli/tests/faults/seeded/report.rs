//! The reports among a run's jobs.

use super::load::Upload;

pub const MADE: Upload = Upload {
    route: "/api/reports",
    content: reportq_testkit::TABLE,
    makes: Some(("report.json", r#""total":"314.75""#)),
};

pub const REFUSED: Upload = Upload { route: "/api/reports", content: "\n", makes: None };
