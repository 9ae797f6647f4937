//! A page's address also serves it as server-sent events: the whole page, again whenever it changes.
//!
//! So there is one template and one check of access per page. `assets/live.js` is the other end.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{FromRequestParts, Query},
    http::{Uri, header::ACCEPT, request::Parts},
    response::{Html, IntoResponse, Response, Sse, sse::Event},
};
use futures::{StreamExt, stream};
use reportq_shared::new_id;
use serde::Deserialize;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{App, Error, auth::User, edge, submit};

/// How often a stream renders its page.
pub const TICK: Duration = Duration::from_secs(1);

/// A stream ends after this long, which proxies allow. The browser then opens another, with the cookie that it has by then.
const TERM: Duration = Duration::from_secs(30);

/// A signed-in user's request for a page.
#[derive(Clone)]
pub struct Visit {
    pub app: Arc<App>,
    pub user: User,
    pub uri: Uri,
    /// A stream makes do with shared snapshots. A page that is loaded reads afresh, so it shows what was just done.
    pub streaming: bool,
    pub hints: Hints,
    /// The mark of the job that the page shows.
    pub mark: Option<watch::Receiver<String>>,
    /// For the address of a form that submits a job, as in `/probes?once=…`. See [`Self::form_key`].
    pub once: String,
    request: Arc<Parts>,
}

/// What any page's query may hold.
#[derive(Clone, Default, Deserialize)]
pub struct Hints {
    /// Word of the action that led here: see [`Visit::done`].
    pub done: Option<String>,
    /// Ends a stream after one event. Browsers allow six connections to a host, so only one tab keeps its stream.
    brief: Option<String>,
    /// Says that the script will take only the frame, so that what is costly to render can be left out.
    pub settled: Option<String>,
    once: Option<String>,
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Error> {
        Ok(Self {
            app: app.clone(),
            user: User::from_request_parts(request, app).await?,
            uri: request.uri.clone(),
            streaming: edge::text(&request.headers, ACCEPT) == Some("text/event-stream"),
            hints: Query::<Hints>::try_from_uri(&request.uri).unwrap_or_default().0,
            mark: None,
            once: new_id(),
            request: Arc::new(request.clone()),
        })
    }
}

impl Visit {
    /// The idempotency key of the form that was sent, so that a double click makes one job.
    pub fn form_key(&self) -> Option<String> {
        self.hints.once.as_ref().map(|once| format!("{}{once}", submit::FORM_KEY))
    }

    /// Answers with what `render` gives: once, or as a stream that ends with the session or at the first error.
    pub async fn live<A, Page>(self, args: A, render: fn(Self, A) -> Page) -> Result<Response, Error>
    where
        A: Clone + Send + 'static,
        Page: Future<Output = Result<String, Error>> + Send + 'static,
    {
        let first = render(self.clone(), args.clone()).await?;
        if !self.streaming {
            return Ok(Html(first).into_response());
        }
        let (term, retry) = if self.hints.brief.is_some() { (Duration::ZERO, 2 * TICK) } else { (TERM, TICK / 2) };
        let end = self.app.stop.clone().run_until_cancelled_owned(sleep(term));
        let later = stream::unfold((self, args), move |(mut visit, args)| async move {
            match &mut visit.mark {
                Some(mark) => _ = timeout(TICK, mark.changed()).await,
                None => sleep(TICK).await,
            }
            User::from_request_parts(&mut (*visit.request).clone(), &visit.app).await.ok()?;
            let page = render(visit.clone(), args.clone()).await.ok()?;
            Some((page, (visit, args)))
        });
        let mut sent = String::new();
        let pages = stream::iter([first]).chain(later.take_until(end));
        // A page that has not changed is sent as null, so that silence can only mean a fault.
        let changes = pages.map(move |page| (std::mem::replace(&mut sent, page.clone()) != page).then_some(page));
        let events = changes.map(move |page| Event::default().retry(retry).json_data(page));
        // The header keeps nginx from buffering the stream.
        Ok(([("x-accel-buffering", "no")], Sse::new(events)).into_response())
    }
}
