//! Stands between ReportQ and a server, and does to their TCP connections what a bad network does.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    runtime::Runtime,
};

pub struct Link {
    pub port: u16,
    faults: Arc<Mutex<Faults>>,
    /// Its own, so that a test may block.
    runtime: Option<Runtime>,
}

#[derive(Clone, Copy, Default)]
struct Faults {
    /// Only connections that were opened in the latest era carry anything.
    era: u32,
    delay: Duration,
    withheld: Option<&'static str>,
}

impl Link {
    /// Listens on a free port of loopback, and passes connections to the port `target`.
    pub fn start(target: u16) -> Self {
        let listener = std::net::TcpListener::bind(("127.0.0.1", 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let (port, faults) = (listener.local_addr().unwrap().port(), Arc::<Mutex<Faults>>::default());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(serve(listener, target, faults.clone()));
        Self { port, faults, runtime: Some(runtime) }
    }

    /// The connections that are open now carry nothing more, not even their end. New ones work, as after a failover.
    pub fn silence_open_connections(&self) {
        self.faults.lock().unwrap().era += 1;
    }

    /// Each request takes this much longer to arrive.
    pub fn delay(&self, delay: Duration) {
        self.faults.lock().unwrap().delay = delay;
    }

    /// A connection goes silent once it carries this text.
    pub fn withhold(&self, text: &'static str) {
        self.faults.lock().unwrap().withheld = Some(text);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

async fn serve(listener: std::net::TcpListener, target: u16, faults: Arc<Mutex<Faults>>) {
    let listener = TcpListener::from_std(listener).unwrap();
    while let Ok((client, _)) = listener.accept().await {
        let Ok(server) = TcpStream::connect(("127.0.0.1", target)).await else { continue };
        _ = (client.set_nodelay(true), server.set_nodelay(true));
        let ((from_client, to_client), (from_server, to_server)) = (client.into_split(), server.into_split());
        let era = faults.lock().unwrap().era;
        tokio::spawn(carry(from_client, to_server, faults.clone(), era, true));
        tokio::spawn(carry(from_server, to_client, faults.clone(), era, false));
    }
}

async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, faults: Arc<Mutex<Faults>>, era: u32, requests: bool) {
    let mut buffer = vec![0; 1 << 20];
    loop {
        let length = from.read(&mut buffer).await.unwrap_or(0);
        let (bytes, faults) = (&buffer[..length], *faults.lock().unwrap());
        if faults.era != era || faults.withheld.is_some_and(|text| String::from_utf8_lossy(bytes).contains(text)) {
            return std::future::pending().await;
        }
        if requests && !faults.delay.is_zero() {
            tokio::time::sleep(faults.delay).await;
        }
        if length == 0 || to.write_all(bytes).await.is_err() {
            return;
        }
    }
}
