"""What an operator meets: a million stored jobs, start-up, idling, and steady load."""

import json
import threading
import time
from functools import partial

from harness import Figures, Site, cpu_seconds, memory_mib, p95, p95_ms, timed, wait_for

READS = [
    "/",
    "/dashboard",
    "/jobs",
    "/jobs?state=failed",
    "/jobs?kind=report",
    "/poison",
    "/workers",
    "/queues",
    "/api/stats",
    "/api/jobs?limit=500",
    "/api/jobs?state=succeeded&cursor=200000",
    "/api/poison",
]


def million(postgres: bool) -> Figures:
    """1,000,000 jobs that really ran, 100,000 of them into the poison queue."""
    with Site(concurrency=256, max_attempts=1, log="error") as site:
        if postgres:
            site.use_postgres()
        web = site.web()
        site.flood(100_000, json.dumps({"kind": "probe", "params": {"fail_attempts": 1}}))
        site.flood(900_000)
        worker = site.worker()
        site.drain(900_000)
        wait_for(lambda: site.count("failed") == 100_000)
        time.sleep(5)

        def read(path: str) -> None:
            site.send("GET", path).read()

        figures = {f"first {path} ms": 1000 * timed(partial(read, path)) for path in ("/dashboard", "/poison")}
        figures |= {f"{path} p95 ms": p95_ms(partial(read, path), 40) for path in READS}
        figures["search with no match p95 ms"] = p95_ms(partial(read, "/api/jobs?q=absent"), 5)

        for streams in (1, 100):
            opened = [site.send("GET", "/dashboard", Accept="text/event-stream") for _ in range(streams)]
            before = cpu_seconds(web)
            time.sleep(10)
            figures[f"web CPU %, {streams} open dashboards"] = 10 * (cpu_seconds(web) - before)
            for stream in opened:
                stream.close()

        order = json.dumps({"action": "replay", "jobs": {"matching": {"state": "failed"}}})
        replay, submits = threading.Thread(target=site.post, args=("/api/actions", order)), []
        began = time.perf_counter()
        replay.start()
        while replay.is_alive():
            submits.append(1000 * timed(partial(site.post, "/api/jobs")))
        figures["replay all s"] = time.perf_counter() - began
        assert site.count("failed") == 0 and worker.poll() is None
        return figures | {"submit meanwhile p95 ms": p95(submits), "submit meanwhile worst ms": max(submits)}


def idle() -> Figures:
    with Site() as site:
        began = time.perf_counter()
        web = site.web()
        site.send("GET", "/readyz")
        ready = time.perf_counter() - began
        both = web, site.worker()
        time.sleep(1)
        before = cpu_seconds(*both)
        time.sleep(10)
        cpu = 10 * (cpu_seconds(*both) - before)
        return {"start to ready, empty folder, ms": 1000 * ready, "CPU %": cpu, "MiB": memory_mib("VmRSS", *both)}


def steady() -> Figures:
    """A burst of 500 probes every second for ten minutes."""
    with Site(concurrency=32) as site:
        both, figures, began = (site.web(), site.worker()), {}, time.monotonic()
        for second in range(1, 601):
            site.flood(500)
            time.sleep(max(0, began + second - time.monotonic()))
            if second in (60, 300, 600):
                logs = sum(log.stat().st_size for log in (site.home / "data").glob("*-wal"))
                figures[f"MiB at {second} s"] = memory_mib("VmRSS", *both)
                figures[f"both WALs, MiB at {second} s"] = logs / 2**20
        wait_for(lambda: site.count("succeeded") == 300_000)
        return figures
