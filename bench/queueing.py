"""Submitting, draining and recovering, beside BullMQ and Microsoft's Node SDK."""

import json
import statistics
import time
from datetime import datetime
from functools import partial

from harness import BIN, TOOLS, Child, Figures, Site, cpu_seconds, free_port, memory_mib, wait_for

AZURITE_KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
SYSTEMS = {"ReportQ": None, "BullMQ, fsync always": "always", "BullMQ, fsync every second": "everysec"}


def serve(site: Site, fsync: str | None) -> list[Child]:
    """ReportQ's web; or, given Redis's fsync setting, Redis and BullMQ behind the same routes."""
    if fsync is None:
        return [site.web()]
    port = free_port()
    site.env["REDIS_PORT"] = str(port)
    durable = ["--save", "", "--appendonly", "yes", "--appendfsync", fsync]
    redis = site.start("redis-server", "--bind", "127.0.0.1", "--port", port, *durable, port=port)
    return [redis, site.start("node", TOOLS / "bullmq.mjs", "serve", port=site.port)]


def work(site: Site, fsync: str | None) -> Child:
    return site.worker() if fsync is None else site.start("node", TOOLS / "bullmq.mjs", "work")


def started_after(site: Site, job: str, moment: float) -> float | None:
    """Seconds from `moment` to the latest attempt's start, which is known to the millisecond."""
    for attempt in site.get(f"/api/jobs/{job}")["attempts"][-1:]:
        start = datetime.fromisoformat(attempt["started_at"]).timestamp() + 0.0005
        if start > moment - 0.001:
            return start - moment
    return None


def sleeper(ms: int) -> str:
    return json.dumps({"kind": "probe", "params": {"sleep_ms": ms}})


def throughput(fsync: str | None) -> Figures:
    with Site(concurrency=256) as site:
        processes = serve(site, fsync)
        submits = site.flood(100_000)
        processes.append(work(site, fsync))
        drained, waits = site.drain(100_000), []
        for _ in range(40):
            time.sleep(0.1)
            asked = time.time()
            job = site.post("/api/jobs")["id"]
            time.sleep(0.02)
            waits.append(wait_for(partial(started_after, site, job, asked)))
        lone, peak = 1000 * statistics.median(waits), memory_mib("VmHWM", *processes)
        return {"submits/s": submits, "drained/s": drained, "lone start ms": lone, "peak MiB": peak}


def recovery(fsync: str | None) -> Figures:
    with Site() as site:
        serve(site, fsync)
        victim, job = work(site, fsync), site.post("/api/jobs", sleeper(600_000))["id"]
        wait_for(lambda: started_after(site, job, 0))
        work(site, fsync)
        time.sleep(1)
        victim.kill()
        return {"running again s": wait_for(partial(started_after, site, job, time.time()), pause=0.2)}


def on_azurite(ours: bool, jobs: int = 1000) -> Figures:
    with Site(concurrency=256) as site:
        connection = f"DefaultEndpointsProtocol=http;AccountName=devstoreaccount1;AccountKey={AZURITE_KEY}"
        for service in ("blob", "queue"):
            port, quiet = free_port(), ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "-s"]
            address = [f"--{service}Host", "127.0.0.1", f"--{service}Port", port]
            site.start(TOOLS / f"node_modules/.bin/azurite-{service}", *address, *quiet, port=port)
            connection += f";{service.title()}Endpoint=http://127.0.0.1:{port}/devstoreaccount1"
        site.env["AzureWebJobsStorage"] = connection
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


def drain(stored: int, measured: int, postgres: bool = False, **settings: object) -> Figures:
    with Site(**settings) as site:
        if postgres:
            site.use_postgres()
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
