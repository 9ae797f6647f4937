//! Wakes an idle worker on this machine at once. Best effort: a lost nudge costs one poll interval.

use std::path::PathBuf;

pub struct Nudge {
    #[cfg_attr(not(unix), expect(dead_code))]
    path: PathBuf,
    #[cfg(unix)]
    listener: std::sync::OnceLock<Option<tokio::net::UnixDatagram>>,
}

#[cfg(unix)]
impl Nudge {
    pub fn new(path: PathBuf) -> Self {
        Self { path, listener: std::sync::OnceLock::new() }
    }

    pub fn send(&self) {
        if let Ok(socket) = std::os::unix::net::UnixDatagram::unbound()
            && socket.set_nonblocking(true).is_ok()
        {
            _ = socket.send_to(&[0], &self.path);
        }
    }

    /// The newest worker takes over the socket, and the others go on polling.
    pub async fn wait(&self) {
        let listener = self.listener.get_or_init(|| {
            _ = std::fs::remove_file(&self.path);
            tokio::net::UnixDatagram::bind(&self.path).ok()
        });
        match listener {
            Some(socket) if socket.recv(&mut [0]).await.is_ok() => while socket.try_recv(&mut [0]).is_ok() {},
            _ => std::future::pending().await,
        }
    }
}

#[cfg(not(unix))]
impl Nudge {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn send(&self) {}

    pub async fn wait(&self) {
        std::future::pending().await
    }
}
