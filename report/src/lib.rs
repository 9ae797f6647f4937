//! Table in, report out.
#![allow(dead_code, unused_imports)]
mod error;
pub mod limits;
mod model;
mod options;
mod render;
mod value;

pub use error::Error;
pub use model::*;
pub use options::{NONE, Options};
pub use render::format;
pub use value::Decimal;

pub const CSS: &str = "";
pub const SAMPLE: &str = include_str!("../assets/sample.csv");

pub fn make(_: &std::path::Path, _: &str, _: &Options, _: &(dyn Fn(f64) -> bool + Sync)) -> Result<Report, Error> {
    Err(Error::Output("the reader is not written yet".into()))
}

impl Report {
    pub fn files(&self) -> Result<Vec<(&'static str, Vec<u8>)>, Error> {
        Err(Error::Output("the writers are not written yet".into()))
    }
    pub fn json(&self) -> Result<Vec<u8>, Error> {
        serde_json::to_vec(self).map_err(|e| Error::Output(e.to_string()))
    }
    pub fn summary(&self) -> String {
        String::new()
    }
    pub fn body_html(&self) -> String {
        String::new()
    }
}
