//! Asking for a report.

use reqwest::{
    Method,
    multipart::{Form, Part},
};

use crate::{App, accepted};

impl App {
    /// Uploads a table for a report and returns the job's id.
    pub async fn report(&self, name: &str, table: impl Into<Vec<u8>>, options: &[(&str, &str)]) -> String {
        let form = Form::new().part("file", Part::bytes(table.into()).file_name(name.to_owned()));
        let form = options.iter().fold(form, |form, (name, value)| form.text(name.to_string(), value.to_string()));
        accepted(self.request(Method::POST, "/api/reports").multipart(form)).await
    }
}
