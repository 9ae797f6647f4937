//! Being asked to stop.

use tokio_util::sync::CancellationToken;

/// Set by `reportq up` for its children: the end of standard input then means stop, on every system.
pub const SUPERVISED: &str = "REPORTQ_SUPERVISED";

/// A token that is cancelled on Ctrl-C or SIGTERM, or when the supervisor goes. Signals are caught from now on.
pub fn on_request() -> std::io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    let signalled = stop.clone();
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        signalled.cancel();
    });
    if std::env::var_os(SUPERVISED).is_some() {
        let orphaned = stop.clone();
        std::thread::spawn(move || {
            _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            orphaned.cancel();
        });
    }
    Ok(stop)
}
