//! A page's address also serves it as server-sent events: the whole page, again whenever it changes.
//!
//! So there is one template and one check of access per page. `assets/live.js` is the other end.

use std::{future::ready, sync::Arc, time::Duration};

use axum::{
    extract::{FromRequestParts, Query},
    http::{Uri, header::ACCEPT, request::Parts},
    response::{Html, IntoResponse, Response, Sse, sse::Event},
};
use futures::{StreamExt, stream};
use serde::Deserialize;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{App, Error, auth::User, edge};

/// How often a stream renders its page.
pub const TICK: Duration = Duration::from_secs(1);

/// A stream ends after this long. The browser then opens another, which checks its session again.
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
}

/// What any page's query may hold.
#[derive(Clone, Default, Deserialize)]
pub struct Hints {
    /// The action that led here, for `frame::notice`.
    pub done: Option<String>,
    /// Ends a stream after one event. Browsers allow six connections to a host, so only one tab keeps its stream.
    brief: Option<String>,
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
        })
    }
}

impl Visit {
    /// Answers with what `render` gives: once, or as a stream that ends at the first error.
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
            let page = render(visit.clone(), args.clone()).await.ok()?;
            Some((page, (visit, args)))
        });
        let mut sent = String::new();
        let pages = stream::iter([first]).chain(later.take_until(end));
        let changes = pages.filter(move |page| ready(std::mem::replace(&mut sent, page.clone()) != *page));
        let events = changes.map(move |page| Event::default().retry(retry).json_data(page));
        // The header keeps nginx from buffering the stream.
        Ok(([("x-accel-buffering", "no")], Sse::new(events)).into_response())
    }
}
