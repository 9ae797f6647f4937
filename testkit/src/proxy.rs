//! Stands before Azurite, and does what Azure does on a bad day and the emulator never does.

use std::sync::{Arc, Mutex};

use http_body_util::BodyExt;
use hyper::{Method, Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use reqwest::{Body, Url};
use tokio::{net::TcpListener, runtime::Runtime, sync::Notify};

use crate::free_port;

/// What a request asks of the work queue, or of the poison queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Put,
    Get,
    Update,
    Delete,
    PoisonPut,
    PoisonGet,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Answers with this status and error code, and does not pass the request on.
    Refuse(u16, &'static str),
    /// Passes the request on, and then answers with this status and error code.
    FailAfter(u16, &'static str),
    /// Passes the request on, and then closes the connection.
    DropAnswer,
    /// Keeps the request until [`Proxy::heal`].
    HoldRequest,
    /// Passes the request on, and keeps its answer until [`Proxy::heal`].
    HoldAnswer,
    /// Reports a superseded receipt as Azure does, with 404 in place of the emulator's 400.
    StaleAsNotFound,
}

/// One request, recorded as it arrived.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub call: Call,
    pub url: Url,
    pub version: String,
    pub request_bytes: usize,
    /// The status that the caller was given. `None` while it is held, or if it was dropped.
    pub status: Option<u16>,
    /// The body of the emulator's answer to a put.
    pub answer: String,
}

pub struct Proxy {
    pub port: u16,
    shared: Arc<Shared>,
    /// Its own, so that a test may block.
    runtime: Option<Runtime>,
}

struct Shared {
    target: u16,
    client: reqwest::Client,
    rules: Mutex<Vec<Rule>>,
    exchanges: Mutex<Vec<Exchange>>,
    healed: Notify,
}

struct Rule {
    call: Option<Call>,
    fault: Fault,
    times: usize,
}

impl Proxy {
    /// Listens on a free port of loopback, and passes requests to the port `target`.
    pub fn start(target: u16) -> Self {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let (rules, exchanges, healed) = Default::default();
        let shared = Arc::new(Shared { target, client, rules, exchanges, healed });
        let port = free_port();
        let listener = std::net::TcpListener::bind(("127.0.0.1", port)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(shared.clone().serve(listener));
        Self { port, shared, runtime: Some(runtime) }
    }

    /// The next `times` requests of one kind meet `fault`.
    pub fn inject(&self, call: Call, fault: Fault, times: usize) {
        self.shared.rules.lock().unwrap().push(Rule { call: Some(call), fault, times });
    }

    /// Every request gets 503.
    pub fn go_down(&self) {
        let rule = Rule { call: None, fault: Fault::Refuse(503, "ServerBusy"), times: usize::MAX };
        self.shared.rules.lock().unwrap().push(rule);
    }

    /// Ends every fault, and lets go of what is held.
    pub fn heal(&self) {
        self.shared.rules.lock().unwrap().clear();
        self.shared.healed.notify_waiters();
    }

    /// The requests of one kind so far, oldest first.
    pub fn seen(&self, call: Call) -> Vec<Exchange> {
        self.shared.exchanges.lock().unwrap().iter().filter(|exchange| exchange.call == call).cloned().collect()
    }

    pub fn statuses(&self, call: Call) -> Vec<u16> {
        self.seen(call).iter().filter_map(|exchange| exchange.status).collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Shared {
    async fn serve(self: Arc<Self>, listener: std::net::TcpListener) {
        let listener = TcpListener::from_std(listener).unwrap();
        while let Ok((stream, _)) = listener.accept().await {
            _ = stream.set_nodelay(true);
            let shared = self.clone();
            // A task of its own, so that a held request arrives even after its caller has given up.
            let service = service_fn(move |request| {
                let exchange = tokio::spawn(shared.clone().exchange(request));
                async { exchange.await? }
            });
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    /// An error closes the connection.
    async fn exchange(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>, Failure> {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let url = Url::parse(&format!("http://127.0.0.1:{}{}", self.target, head.uri))?;
        let call = classify(&head.method, url.path());
        let healed = self.healed.notified();
        let fault = self.fault_for(call);
        let version = head.headers.get("x-ms-version").and_then(|version| version.to_str().ok()).unwrap_or_default();
        let index = self.record(Exchange {
            call,
            url: url.clone(),
            version: version.into(),
            request_bytes: body.len(),
            status: None,
            answer: String::new(),
        });
        let pass_on = async {
            let answer = self.client.request(head.method, url).headers(head.headers).body(body).send().await?;
            let (head, body) = Response::from(answer).into_parts();
            let body = body.collect().await?.to_bytes();
            if matches!(call, Call::Put | Call::PoisonPut) {
                self.exchanges.lock().unwrap()[index].answer = String::from_utf8_lossy(&body).into();
            }
            Ok::<_, Failure>(Response::from_parts(head, Body::from(body)))
        };
        let response = match fault {
            None => pass_on.await?,
            Some(Fault::Refuse(status, code)) => refusal(status, code),
            Some(Fault::FailAfter(status, code)) => pass_on.await.map(|_| refusal(status, code))?,
            Some(Fault::DropAnswer) => pass_on.await.and(Err("dropped".into()))?,
            Some(Fault::HoldRequest) => {
                healed.await;
                pass_on.await?
            }
            Some(Fault::HoldAnswer) => tokio::join!(pass_on, healed).0?,
            Some(Fault::StaleAsNotFound) => match pass_on.await? {
                response if response.status() == 400 => refusal(404, "MessageNotFound"),
                response => response,
            },
        };
        self.exchanges.lock().unwrap()[index].status = Some(response.status().as_u16());
        Ok(response)
    }

    fn fault_for(&self, call: Call) -> Option<Fault> {
        let mut rules = self.rules.lock().unwrap();
        let rule = rules.iter_mut().find(|rule| rule.times > 0 && rule.call.is_none_or(|wanted| wanted == call))?;
        rule.times -= 1;
        Some(rule.fault)
    }

    fn record(&self, exchange: Exchange) -> usize {
        let mut exchanges = self.exchanges.lock().unwrap();
        exchanges.push(exchange);
        exchanges.len() - 1
    }
}

fn classify(method: &Method, path: &str) -> Call {
    let ["", _account, queue, "messages", message @ ..] = &path.split('/').collect::<Vec<_>>()[..] else {
        return Call::Other;
    };
    match (method.as_str(), queue.ends_with("-poison"), message.len()) {
        ("POST", false, 0) => Call::Put,
        ("GET", false, 0) => Call::Get,
        ("PUT", false, 1) => Call::Update,
        ("DELETE", false, 1) => Call::Delete,
        ("POST", true, 0) => Call::PoisonPut,
        ("GET", true, 0) => Call::PoisonGet,
        _ => Call::Other,
    }
}

fn refusal(status: u16, code: &str) -> Response<Body> {
    let xml = format!(
        r#"<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code><Message>Injected.</Message></Error>"#
    );
    let head = Response::builder().status(status).header("x-ms-error-code", code);
    head.header("content-type", "application/xml").body(xml.into()).unwrap()
}
