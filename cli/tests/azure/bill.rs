//! Azure bills each request, so they are counted on the wire.

use std::time::{Duration, Instant};

use reportq_testkit::{
    App, Azurite, Stack,
    proxy::{Call, Proxy},
    until,
};
use serde_json::json;

use crate::support::{STORAGE, accept_probes, succeeded};

const CALLS: [Call; 7] =
    [Call::Put, Call::Get, Call::Update, Call::Delete, Call::PoisonPut, Call::PoisonGet, Call::Other];

/// Stands before both services.
struct Meter([Proxy; 2]);

impl Meter {
    fn before(app: &mut App) -> Self {
        let azurite = app.azurite.as_ref().unwrap();
        let proxies = [azurite.blob_port, azurite.queue_port].map(Proxy::start);
        app.set(STORAGE, Azurite::connection_string_for(proxies[0].port, proxies[1].port));
        Self(proxies)
    }

    fn count(&self, calls: &[Call]) -> usize {
        self.0.iter().flat_map(|proxy| calls.iter().map(|call| proxy.seen(*call).len())).sum()
    }
}

#[tokio::test]
async fn under_load_a_job_costs_a_put_a_delete_and_a_share_of_a_receive() {
    const JOBS: usize = 640;
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let services = app.services().await;
    let meter = Meter::before(&mut app);
    app.set("REPORTQ_CONCURRENCY", 32).set("REPORTQ_LEASE", "5m");
    // Jobs of several lengths free their slots one by one, which tempts a worker to make small receives.
    for round in 0..JOBS / 8 {
        accept_probes(&services, 8, json!({ "sleep_ms": round % 5 * 20 })).await;
    }
    let (began, _web) = (Instant::now(), app.web().await);
    until("a backlog", async || (meter.count(&[Call::Put]) >= JOBS / 2).then_some(())).await;
    let _worker = app.worker();
    succeeded(&services, JOBS).await;
    until("the last delete", async || (meter.count(&[Call::Delete]) >= JOBS).then_some(())).await;

    // The rest does not grow with the jobs: a few at each start, and web's look for lost messages every 2 s.
    let (all, rest) = (meter.count(&CALLS), meter.count(&[Call::Other]));
    let (each, per_job) = (CALLS.map(|call| (call, meter.count(&[call]))), (all - rest) as f64 / JOBS as f64);
    println!("{per_job:.3} requests a job: {each:?}");
    assert!((2.0..=2.1).contains(&per_job), "{per_job}: {each:?}");
    assert!(rest as u64 <= 20 + began.elapsed().as_secs() / 2, "{each:?}");
}

#[tokio::test]
async fn an_idle_system_makes_one_request_every_two_seconds() {
    let Some(mut app) = App::new(Stack::Azurite).await else { return };
    let meter = Meter::before(&mut app);
    let (_web, worker) = (app.web().await, app.worker());
    worker.logs("worker started").await;
    until("the worker to back off", async || (meter.count(&[Call::Get]) >= 6).then_some(())).await;

    let (began, before) = (Instant::now(), meter.count(&CALLS));
    tokio::time::sleep(Duration::from_secs(7)).await;
    let made = meter.count(&CALLS) - before;
    assert!(made as u64 <= began.elapsed().as_secs() / 2 + 1, "{made} requests in {:?}", began.elapsed());
    app.job_in(&app.probe(json!({})).await, "succeeded").await;
}
