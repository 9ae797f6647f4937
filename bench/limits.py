"""How closely three workers keep to a kind's `per_second`, and how soon another group has its turn."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from harness import Figures, Site, wait_for
from queueing import started_after, use_azurite


def in_group(group: object) -> str:
    return json.dumps({"kind": "probe", "group": str(group)})


def limited(per_second: int, postgres: bool, azurite: bool = False) -> Site:
    """A site whose web is up."""
    site = Site(concurrency=256, config="limits.toml", max_backlog=2_000_000, log="warn")
    (site.home / "limits.toml").write_text(f"kinds.probe.per_second = {per_second}")
    if postgres:
        site.use_postgres()
    if azurite:
        use_azurite(site)
    site.web()
    return site


def start_workers(site: Site) -> None:
    for _ in range(3):
        site.worker()
    wait_for(lambda: site.count("succeeded"))
    time.sleep(2)


def rate_over(site: Site, seconds: int) -> float:
    """From one success to another, so that a low rate is not rounded."""

    def next_success() -> tuple[int, float]:
        before = site.count("succeeded")
        return wait_for(lambda: done if (done := site.count("succeeded")) > before else 0), time.perf_counter()

    first, began = next_success()
    time.sleep(seconds)
    last, ended = next_success()
    return (last - first) / (ended - began)


def rate(per_second: int, postgres: bool, azurite: bool = False) -> Figures:
    seconds = 30 if per_second < 100 else 10
    with limited(per_second, postgres, azurite) as site:
        site.flood(64 + per_second * (seconds + 10))
        start_workers(site)
        return {f"% of {per_second} a second": 100 * rate_over(site, seconds) / per_second}


def rates(postgres: bool, azurite: bool = False) -> Figures:
    """Azurite cannot carry 2,000 jobs a second."""
    figures: Figures = {}
    for per_second in (1, 5, 100) if azurite else (1, 5, 100, 2000):
        figures |= rate(per_second, postgres, azurite)
    return figures


def many_groups(postgres: bool) -> Figures:
    with limited(2000, postgres) as site, ThreadPoolExecutor(8) as pool:
        list(pool.map(partial(site.post, "/api/jobs"), (in_group(job % 10_000) for job in range(40_000))))
        start_workers(site)
        return {"% of 2000 a second, 10,000 groups": 100 * rate_over(site, 10) / 2000}


def uneven_groups(postgres: bool) -> Figures:
    """One group has a backlog, and 50 others each submit a job now and then."""
    with limited(2000, postgres) as site, ThreadPoolExecutor(1) as pool:
        site.flood(40_000, in_group("bulk"))
        start_workers(site)
        measured = pool.submit(rate_over, site, 10)
        while not measured.done():
            site.post("/api/jobs", in_group(random.randrange(50)))
            time.sleep(0.002)
        return {"% of 2000 a second, uneven groups": 100 * measured.result() / 2000}


def groups(postgres: bool) -> Figures:
    return many_groups(postgres) | uneven_groups(postgres)


def behind_a_million(postgres: bool, azurite: bool = False) -> Figures:
    """One group has a million jobs in line at 100 a second, and another submits one job, 20 times."""
    with limited(100, postgres, azurite) as site:
        site.flood(1_000_000, in_group("bulk"))
        start_workers(site)
        waits = []
        for _ in range(20):
            asked = time.time()
            waits.append(wait_for(partial(started_after, site, site.post("/api/jobs", in_group("other"))["id"], asked)))
            time.sleep(0.13)
        return {"another group's start, worst ms": 1000 * max(waits), "% of 100 a second": rate_over(site, 10)}
