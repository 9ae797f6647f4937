//! The pages, in headless Chromium, and their main flows in Firefox too.

mod confirming;
mod dashboard;
mod every_page;
mod forms;
mod live;
mod many_kinds;
mod people;
mod report;
mod sessions;
mod warnings;
