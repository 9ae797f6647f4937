//! Accepts connections. This is `axum::serve` with what it lacks: a limit on slow clients, and a lingering close.

use std::{convert::Infallible, net::IpAddr, pin::Pin, sync::Arc, time::Duration};

use axum::serve::Listener;
use futures::FutureExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{self, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::timeout,
};
use tokio_util::task::TaskTracker;

use crate::{App, edge};

const LINGER: Duration = Duration::from_secs(5);

/// Returns once asked to stop, after the requests under way have ended or run out of time.
pub async fn serve(mut listener: TcpListener, routes: edge::Routes, app: Arc<App>) {
    let open = TaskTracker::new();
    while let Some((stream, peer)) = app.stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        open.spawn(converse(stream, peer.ip(), routes.clone(), app.clone()));
    }
    drop(listener);
    open.close();
    _ = timeout(app.shared.jobs.stop_grace, open.wait()).await;
}

async fn converse(mut stream: TcpStream, peer: IpAddr, routes: edge::Routes, app: Arc<App>) {
    _ = stream.set_nodelay(true);
    let (patience, stop) = (app.settings.client_timeout, app.stop.child_token());
    let service =
        service_fn(move |request| edge::handle(app.clone(), routes.clone(), peer, request).map(Ok::<_, Infallible>));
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
