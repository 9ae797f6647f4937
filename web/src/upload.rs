//! Submitting a job with a file: the file streams into the store, and then the job is accepted with it as its `input`.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use axum::{
    body::Body,
    extract::{self, FromRequest, Request, multipart::MultipartError},
    http::{StatusCode, header::CONTENT_LENGTH},
};
use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use reportq_shared::{digest, job::Job, store::NewJob};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tower_http::timeout::TimeoutError;

use crate::{App, Error, auth::User, edge, submit};

/// The most bytes of a form that are not the file's, and so the most that its parser holds.
const MAX_REST: usize = 1024 * 1024;

const MAX_FILES: usize = 100;

/// The params that say which files a job has.
pub(crate) const FILE_PARAMS: [&str; 3] = ["input", "file_name", "more_files"];

/// axum's `Multipart`, under the limits on an upload. It is for the routes in `Routes::uploads`.
pub struct Multipart {
    fields: extract::Multipart,
    /// Bytes that have arrived and were not handed on as the file's.
    rest: Arc<AtomicUsize>,
}

impl FromRequest<Arc<App>> for Multipart {
    type Rejection = Error;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, Error> {
        let length = edge::text(request.headers(), CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
        check_size(app, length.unwrap_or(0).saturating_sub(MAX_REST as u64))?;
        let rest = Arc::new(AtomicUsize::new(0));
        let (arrived, patience) = (rest.clone(), app.settings.client_timeout);
        let request = request.map(|body| {
            let chunks = body.into_data_stream().map_err(move |error| match cause::<TimeoutError>(&error) {
                Some(_) => Error::too_slow(patience),
                None => Error::new(StatusCode::BAD_REQUEST, "The upload was cut short."),
            });
            Body::from_stream(chunks.and_then(move |chunk| {
                std::future::ready(if arrived.fetch_add(chunk.len(), Relaxed) > MAX_REST {
                    Err(Error::too_large(format!("Beside its file, the form is over the limit of {MAX_REST} bytes.")))
                } else {
                    Ok(chunk)
                })
            }))
        });
        let fields = extract::Multipart::from_request(request, app).await.map_err(|_| {
            Error::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Expected multipart/form-data with a field named file.")
        })?;
        Ok(Self { fields, rest })
    }
}

/// Makes a param of a form's field, from its name and its text, or says what is wrong. Null leaves it unset.
pub type ReadField = fn(&str, Option<String>) -> Result<Value, String>;

/// Takes the fields `file` and the job's other params, in any order. A refusal or a repeat leaves no file.
pub async fn job(
    app: &App,
    user: &User,
    kind: &str,
    form: Multipart,
    read_field: ReadField,
    idempotency: Option<&str>,
) -> Result<Job, Error> {
    let mut upload = Upload::begin(app, user, kind, idempotency).await?;
    let read = upload.read(form, read_field).await;
    upload.finish(read).await
}

pub struct Upload<'a> {
    app: &'a App,
    user: &'a User,
    kind: &'a str,
    params: Map<String, Value>,
    input: Option<String>,
    /// The names of the files after the first.
    more_files: Vec<String>,
    /// Of all the files together.
    size: u64,
    /// The key, and the hash of the files.
    idempotency: Option<(&'a str, Sha256)>,
}

impl<'a> Upload<'a> {
    /// Whatever can refuse the job does so before its file is read, a database that is down included.
    pub async fn begin(app: &'a App, user: &'a User, kind: &'a str, key: Option<&'a str>) -> Result<Self, Error> {
        submit::require_offered(&app.registry, kind).map_err(Error::not_found)?;
        user.require_kind(app, kind)?;
        app.backlog.recount(app).await?;
        app.backlog.require_room(app).await?;
        Ok(Self {
            app,
            user,
            kind,
            params: Map::new(),
            input: None,
            more_files: Vec::new(),
            size: 0,
            idempotency: key.map(|key| (key, Sha256::new())),
        })
    }

    async fn read(&mut self, Multipart { mut fields, rest }: Multipart, read_field: ReadField) -> Result<(), Error> {
        while let Some(field) = fields.next_field().await? {
            match field.name().unwrap_or_default().to_owned().as_str() {
                "file" => {
                    // Some clients send a whole path. A browser sends an empty name when no file was chosen.
                    let name = field.file_name().unwrap_or("upload").rsplit(['/', '\\']).next().unwrap_or_default();
                    let name: String = name.chars().filter(|c| !c.is_control()).take(255).collect();
                    if !name.is_empty() {
                        let chunks = field.inspect_ok(|chunk| _ = rest.fetch_sub(chunk.len(), Relaxed));
                        self.store(&name, chunks.err_into()).await?;
                    }
                }
                name if FILE_PARAMS.contains(&name) => {
                    return Err(Error::invalid(format!("The form cannot set {name}.")));
                }
                name => {
                    let text = Some(field.text().await?).filter(|text| !text.is_empty());
                    let value =
                        read_field(name, text).map_err(|why| Error::invalid(format!("Bad field {name}: {why}.")))?;
                    if !value.is_null() {
                        self.set(name, value);
                    }
                }
            }
        }
        Ok(())
    }

    /// A field that is repeated becomes an array.
    fn set(&mut self, name: &str, value: Value) {
        match self.params.get_mut(name) {
            None => _ = self.params.insert(name.into(), value),
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = json!([first, value]),
        }
    }

    pub async fn store(&mut self, name: &str, chunks: impl Stream<Item = Result<Bytes, Error>>) -> Result<(), Error> {
        if 1 + self.more_files.len() == MAX_FILES {
            return Err(Error::too_large(format!("The upload is over the limit of {MAX_FILES} files.")));
        }
        if let (Some(_), Some((_, content))) = (&self.input, &mut self.idempotency) {
            // The same bytes, divided otherwise, are other content.
            content.update(self.size.to_le_bytes());
        }
        let app = self.app;
        let chunks = chunks.and_then(|chunk| {
            self.size += chunk.len() as u64;
            if let Some((_, content)) = &mut self.idempotency {
                content.update(&chunk);
            }
            std::future::ready(check_size(app, self.size).map(|()| chunk))
        });
        if let Some(first) = &self.input {
            app.services.files.upload_further(first, self.more_files.len(), chunks).await?;
            self.more_files.push(name.into());
        } else {
            self.input = Some(app.services.files.upload(chunks).await?);
            self.params.insert("file_name".into(), name.into());
        }
        Ok(())
    }

    /// Accepts the job, unless reading its form failed.
    pub async fn finish(self, read: Result<(), Error>) -> Result<Job, Error> {
        let Self { app, user, kind, mut params, input, more_files, idempotency, .. } = self;
        let Some(input) = input else {
            return read.and(Err(Error::invalid("Choose a file: the form's field named file is missing.")));
        };
        if !more_files.is_empty() {
            params.insert("more_files".into(), more_files.into());
        }
        params.sort_keys();
        let idempotency = idempotency.map(|(key, content)| {
            (key.to_owned(), digest(content.chain_update(json!([kind, params]).to_string()).finalize()))
        });
        params.insert("input".into(), input.clone().into());
        let new = NewJob { kind: kind.into(), params: params.into(), idempotency, ..NewJob::default() };
        let job = async {
            read?;
            submit::accept(app, user, new).await
        }
        .await;
        if !job.as_ref().is_ok_and(|job| job.params["input"] == input) {
            app.services.withdraw_upload(&input).await;
        }
        job
    }
}

fn check_size(app: &App, size: u64) -> Result<(), Error> {
    let limit = app.settings.max_upload;
    if size > limit {
        return Err(Error::too_large(format!("The upload is over the limit of {limit} bytes (REPORTQ_MAX_UPLOAD).")));
    }
    Ok(())
}

impl From<MultipartError> for Error {
    fn from(error: MultipartError) -> Self {
        let malformed = || Self::new(StatusCode::BAD_REQUEST, format!("The form is malformed: {}.", error.body_text()));
        cause::<Self>(&error).cloned().unwrap_or_else(malformed)
    }
}

/// The first error of type `E` in a chain.
fn cause<'a, E: std::error::Error + 'static>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a E> {
    std::iter::successors(Some(error), |error| error.source()).find_map(|error| error.downcast_ref())
}
