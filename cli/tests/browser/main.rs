//! The pages, in headless Chromium, and their main flows in Firefox too.

mod dashboard;
mod every_page;
mod forms;
mod live;
mod people;
mod report;
mod sessions;
