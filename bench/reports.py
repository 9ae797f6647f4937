"""Reports: beside Polars on the command line, and from upload to result through each interface."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import BIN, HERE, TOOLS, Figures, Site, median_ms, p95_ms, wait_for

POLARS = [sys.executable, str(HERE / "peers/tables.py")]
WITH_POLARS = os.environ | {"PYTHONPATH": str(TOOLS / "python")}

# Rows that make about 200 MB; the workbook is half a sheet.
ROWS = {
    "plain": 2_900_000,
    "wide": 190_000,
    "quoted": 2_400_000,
    "distinct": 2_700_000,
    "cp1252": 2_900_000,
    "european": 3_000_000,
    "xlsx": 500_000,
}


def table(shape: str, rows: int | None = None) -> Path:
    rows = rows or ROWS[shape]
    path = TOOLS / f"{shape}-{rows}.{'xlsx' if shape == 'xlsx' else 'csv'}"
    if not path.exists():
        subprocess.run([*POLARS, "make", shape, str(path), str(rows)], env=WITH_POLARS, check=True)
        os.sync()
    return path


TOTALS: dict[Path, float] = {}


def command_line(shape: str, ours: bool, rows: int | None = None) -> Figures:
    path = table(shape, rows)
    reportq = [str(BIN / "reportq"), "report", str(path), "--json", "--group-by=Region", "--measure=Amount"]
    began = time.perf_counter()
    child = subprocess.Popen(reportq if ours else [*POLARS, "report", shape, str(path)], stdout=-1, env=WITH_POLARS)
    assert child.stdout
    total = float(json.load(child.stdout)["total"])
    peak = os.wait4(child.pid, 0)[2].ru_maxrss / 1024
    seconds = time.perf_counter() - began
    assert abs(TOTALS.setdefault(path, total) - total) < 1, "the totals differ"
    return {"MB/s": path.stat().st_size / 1e6 / seconds, "seconds": seconds, "peak MiB": peak}


def upload(site: Site, path: Path, route: str = "/api/reports") -> str:
    """Returns the job's id."""
    head = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="{path.name}"\r\n\r\n'.encode()
    tail = b"\r\n--cut--\r\n"

    def body() -> Iterator[bytes]:
        yield head
        with path.open("rb") as file:
            yield from iter(partial(file.read, 1 << 20), b"")
        yield tail

    size = str(len(head) + path.stat().st_size + len(tail))
    answer = site.send("POST", route, body(), Content_Type="multipart/form-data; boundary=cut", Content_Length=size)
    return answer.headers["Location"].rpartition("/")[2]


def finish(site: Site, job: str, pause: float = 0.002) -> None:
    wait_for(lambda: site.get(f"/api/jobs/{job}")["state"] == "succeeded", pause)


def interfaces(rows: int, times: int) -> Figures:
    path = table("plain", rows)
    with Site() as site:
        site.web()
        site.worker()

        def page() -> None:
            finish(site, job := upload(site, path, "/reports"))
            assert b'class="report"' in site.send("GET", f"/jobs/{job}").read()

        def run(*words: object) -> None:
            subprocess.run([BIN / "reportq", *map(str, words)], env=site.env, capture_output=True, check=True)

        def upload_alone() -> float:
            began = time.perf_counter()
            job = upload(site, path)
            took = time.perf_counter() - began
            finish(site, job)
            return 1000 * took

        return {
            "upload alone ms": min(upload_alone() for _ in range(3)),
            "reportq report ms": median_ms(lambda: run("report", path, "--out", site.home / "out"), times),
            "API ms": median_ms(lambda: finish(site, upload(site, path)), times),
            "page ms": median_ms(page, times),
            "submit --wait ms": median_ms(lambda: run("submit", path, "--wait"), times),
        }


def under_load() -> Figures:
    """Two 200 MB reports run all the time, on a worker of four slots."""
    with Site(concurrency=4) as site:
        site.web()
        site.worker()
        finish(site, first := upload(site, table("plain")))
        again = json.dumps({"kind": "report", "params": site.get(f"/api/jobs/{first}")["params"]})
        done = threading.Event()

        def report_after_report() -> None:
            while not done.is_set():
                finish(site, site.post("/api/jobs", again)["id"], pause=0.02)

        threads = [threading.Thread(target=report_after_report) for _ in range(2)]
        for thread in threads:
            thread.start()
        time.sleep(0.5)
        figures = {
            "probe, submit to done, p95 ms": p95_ms(lambda: finish(site, site.post("/api/jobs")["id"]), 200),
            "jobs page p95 ms": p95_ms(lambda: site.send("GET", "/jobs").read(), 200),
        }
        done.set()
        for thread in threads:
            thread.join()
        return figures
