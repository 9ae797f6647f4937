//! Starts the real services and processes that ReportQ's tests run on, all on loopback.
//!
//! A function that returns `None` found an outside program missing: it has printed a skip, or under `CI=true` panicked.

mod app;
mod azurite;
mod browser;
mod clock;
mod link;
mod postgres;
mod process;
pub mod proxy;
mod report;
mod sign_in;
mod sqlite;
pub mod tools;

use std::time::{Duration, Instant};

pub use app::{App, Stack, TABLE, TOKEN, accepted, form};
pub use azurite::{AZURITE_KEY, Azurite};
pub use browser::Browser;
pub use clock::Clock;
pub use link::Link;
pub use postgres::Postgres;
pub use process::Process;
pub use sqlite::on_sqlite;

/// A port that nothing listens on, and that no other test is given while this process lives.
///
/// It is below the range that the system hands to outgoing connections, so a server can restart on it.
pub fn free_port() -> u16 {
    static RESERVED: std::sync::Mutex<Vec<std::net::UdpSocket>> = std::sync::Mutex::new(Vec::new());
    loop {
        let port = fastrand::u16(15_000..32_000);
        if let Ok(reservation) = std::net::UdpSocket::bind(("127.0.0.1", port))
            && std::net::TcpListener::bind(("127.0.0.1", port)).is_ok()
        {
            RESERVED.lock().unwrap().push(reservation);
            return port;
        }
    }
}

/// Polls until `check` gives something. Panics after a minute, naming `what` it waited for.
pub async fn until<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// Turns each `async fn name(stack: Stack)` into one test per [`Stack`].
#[macro_export]
macro_rules! on_every_stack {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn embedded() {
                super::$test($crate::Stack::Embedded).await
            }

            #[tokio::test]
            async fn postgres_and_azurite() {
                super::$test($crate::Stack::Scaled).await
            }
        }
    )*};
}
