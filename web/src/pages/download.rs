//! `/jobs/{id}/files/{name}`: a job's file for a person, who must get a page and not a file when something is wrong.

use axum::{
    extract::{Path, Query, State},
    http::{StatusCode, header::CONTENT_DISPOSITION},
    response::{IntoResponse, Redirect, Response},
};
use reportq_shared::job::is_name;
use serde::Deserialize;

use super::live::Visit;
use crate::{Error, api};

#[derive(Deserialize)]
pub struct SaveAs {
    name: Option<String>,
}

pub async fn file(
    visit: Result<Visit, Error>,
    Path((id, name)): Path<(String, String)>,
    Query(save_as): Query<SaveAs>,
) -> Result<Response, Error> {
    let Visit { app, user, .. } = match visit {
        // Coming back to the file itself would leave the sign-in page on the screen.
        Err(refusal) if refusal.status == StatusCode::UNAUTHORIZED && is_name(&id) => {
            return Ok(Redirect::to(&format!("/sign-in?next=/jobs/{id}&unsent")).into_response());
        }
        visit => visit?,
    };
    // A link may choose the name, but not the type.
    let extension = name.rfind('.').map_or(name.as_str(), |dot| &name[dot..]);
    let saved = save_as.name.filter(|saved| saved.ends_with(extension)).unwrap_or_else(|| name.clone());
    let disposition = api::results::attachment(&saved);
    let file = api::results::get_file(State(app), user, Path((id, name))).await?;
    Ok(([(CONTENT_DISPOSITION, disposition)], file).into_response())
}
