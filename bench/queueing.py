"""Submitting, draining and recovering, beside BullMQ, River and Microsoft's Node SDK."""

import json
import statistics
import time
from datetime import datetime
from functools import partial

from harness import BIN, TOOLS, Child, Figures, Site, cpu_seconds, free_port, memory_mib, wait_for

AZURITE_KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
RIVER = TOOLS / "river/target/release/river-bench"

# Each of BullMQ's entries, and its setting for Redis's fsync.
BULLMQ = {"BullMQ, fsync always": "always", "BullMQ, fsync every second": "everysec"}


def serve(site: Site, system: str) -> list[Child]:
    """ReportQ's web, or a peer behind the same routes."""
    if system == "ReportQ":
        return [site.web()]
    if system == "River":
        return [site.start(RIVER, "serve", port=site.port)]
    port = free_port()
    site.env["REDIS_PORT"] = str(port)
    durable = ["--save", "", "--appendonly", "yes", "--appendfsync", BULLMQ[system]]
    redis = site.start("redis-server", "--bind", "127.0.0.1", "--port", port, *durable, port=port)
    return [redis, site.start("node", TOOLS / "bullmq.mjs", "serve", port=site.port)]


def work(site: Site, system: str) -> Child:
    if system == "ReportQ":
        return site.worker()
    return site.start(RIVER, "work") if system == "River" else site.start("node", TOOLS / "bullmq.mjs", "work")


def started_after(site: Site, job: str, moment: float) -> float | None:
    """Seconds from `moment` to the latest attempt's start, which is known to the millisecond."""
    for attempt in site.get(f"/api/jobs/{job}")["attempts"][-1:]:
        start = datetime.fromisoformat(attempt["started_at"]).timestamp() + 0.0005
        if start > moment - 0.001:
            return start - moment
    return None


def sleeper(ms: int) -> str:
    return json.dumps({"kind": "probe", "params": {"sleep_ms": ms}})


def lone_start_ms(site: Site, idle: float, times: int) -> float:
    """From a submit to its job's start, after `idle` seconds of nothing."""
    waits = []
    for _ in range(times):
        time.sleep(idle)
        asked = time.time()
        job = site.post("/api/jobs")["id"]
        time.sleep(0.02)
        waits.append(wait_for(partial(started_after, site, job, asked)))
    return 1000 * statistics.median(waits)


def throughput(system: str, jobs: int, slots: int, postgres: bool = False) -> Figures:
    with Site(concurrency=slots) as site:
        if postgres:
            site.use_postgres()
        processes = serve(site, system)
        submits = site.flood(jobs)
        processes.append(work(site, system))
        drained = site.drain(jobs)
        return {
            "submits/s": submits,
            "drained/s": drained,
            "whole path/s": 1 / (1 / submits + 1 / drained),
            "lone start ms": lone_start_ms(site, 0.1, 40),
            "lone start after 2 s ms": lone_start_ms(site, 2, 3),
            "peak MiB": memory_mib("VmHWM", *processes),
        }


def submit_while_draining(postgres: bool, jobs: int = 50_000) -> Figures:
    with Site(concurrency=256) as site:
        if postgres:
            site.use_postgres()
        site.web()
        site.worker()
        began = time.perf_counter()
        submits = site.flood(jobs)
        wait_for(lambda: site.count("succeeded") == jobs)
        return {"submits/s": submits, "finished/s": jobs / (time.perf_counter() - began)}


def recovery(system: str) -> Figures:
    with Site() as site:
        serve(site, system)
        victim, job = work(site, system), site.post("/api/jobs", sleeper(600_000))["id"]
        wait_for(lambda: started_after(site, job, 0))
        work(site, system)
        time.sleep(1)
        victim.kill()
        return {"running again s": wait_for(partial(started_after, site, job, time.time()), pause=0.2)}


def use_azurite(site: Site) -> None:
    connection = f"DefaultEndpointsProtocol=http;AccountName=devstoreaccount1;AccountKey={AZURITE_KEY}"
    for service in ("blob", "queue"):
        port, quiet = free_port(), ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "-s"]
        address = [f"--{service}Host", "127.0.0.1", f"--{service}Port", port]
        site.start(TOOLS / f"node_modules/.bin/azurite-{service}", *address, *quiet, port=port)
        connection += f";{service.title()}Endpoint=http://127.0.0.1:{port}/devstoreaccount1"
    site.env["AzureWebJobsStorage"] = connection


def on_azurite(ours: bool, jobs: int = 1000) -> Figures:
    with Site(concurrency=256) as site:
        use_azurite(site)
        sdk = ["node", TOOLS / "azure-sdk.mjs"]
        worker = site.start(BIN / "reportq-worker") if ours else site.start(*sdk, "work")
        time.sleep(2)
        before = cpu_seconds(worker)
        assert site.start(*sdk, "send", jobs).wait() == 0
        figures = {"CPU ms/job": 1000 * (cpu_seconds(worker) - before) / jobs, "peak MiB": memory_mib("VmHWM", worker)}
        if ours:
            site.web()
            assert site.count("succeeded") == jobs
        return figures


def drain_backlog(stored: int, measured: int) -> Figures:
    with Site(concurrency=256) as site:
        site.web()
        submits = site.flood(stored)
        site.worker()
        return {"submits/s": submits, "drained/s": site.drain(measured)}


def scaling() -> Figures:
    """Jobs that wait 200 ms each, on workers of 8 slots that share PostgreSQL."""

    def rate(workers: int) -> float:
        with Site(concurrency=8) as site:
            site.use_postgres()
            site.web()
            site.flood(320 * workers, sleeper(200))
            for _ in range(workers):
                site.worker()
            return site.drain(320 * workers)

    one, four = rate(1), rate(4)
    return {"1 worker jobs/s": one, "4 workers jobs/s": four, "ratio": four / one}
