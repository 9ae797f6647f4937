//! Accepts connections. This is `axum::serve` with what it lacks: a limit on slow clients, and a lingering close.

use std::{convert::Infallible, net::IpAddr, pin::Pin, sync::Arc, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::{ConnectInfo, Request},
    http::Response,
    serve::Listener,
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{self, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::timeout,
};
use tokio_util::task::TaskTracker;
use tower::{Service, ServiceExt};

use crate::App;

const LINGER: Duration = Duration::from_secs(5);

/// Returns once asked to stop, after the requests under way have ended or run out of time.
pub async fn serve<S, B>(mut listener: TcpListener, site: S, app: Arc<App>)
where
    S: Service<Request, Response = Response<B>, Error = Infallible, Future: Send> + Clone + Send + 'static,
    B: HttpBody<Data: Send, Error = axum::Error> + Send + 'static,
{
    let open = TaskTracker::new();
    while let Some((stream, peer)) = app.stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        open.spawn(converse(stream, peer.ip(), site.clone(), app.clone()));
    }
    drop(listener);
    open.close();
    _ = timeout(app.shared.jobs.stop_grace, open.wait()).await;
}

async fn converse<S, B>(mut stream: TcpStream, peer: IpAddr, site: S, app: Arc<App>)
where
    S: Service<Request, Response = Response<B>, Error = Infallible, Future: Send> + Clone + Send + 'static,
    B: HttpBody<Data: Send, Error = axum::Error> + Send + 'static,
{
    _ = stream.set_nodelay(true);
    let (patience, stop) = (app.settings.client_timeout, app.stop.child_token());
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        site.clone().oneshot(request.map(Body::new))
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_buf_size(128 * 1024)
        .serve_connection(TokioIo::new(&mut stream), service);
    if stop.run_until_cancelled(&mut connection).await.is_none() {
        Pin::new(&mut connection).graceful_shutdown();
        _ = connection.await;
        return;
    }
    drop(connection);
    // Closing on a client that is still sending would reset the connection before it has read the refusal.
    _ = stream.shutdown().await;
    stop.run_until_cancelled(timeout(LINGER, io::copy(&mut stream, &mut io::sink()))).await;
}
