//! The pages, in headless Chromium.

mod dashboard;
mod every_page;
mod live;
mod report;
