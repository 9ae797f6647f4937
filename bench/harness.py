"""Processes on loopback, an HTTP client, and readings from /proc. Linux only."""

import http.client
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent / "target"
BIN = TARGET / "release"
TOOLS = TARGET / "bench"
TOKEN = os.urandom(24).hex()
PROBE = json.dumps({"kind": "probe", "params": {}})

T = TypeVar("T")
Figures = dict[str, float]
Child = subprocess.Popen[bytes]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for(check: Callable[[], T | None], pause: float = 0.02, limit: float = 600) -> T:
    began = time.monotonic()
    while time.monotonic() - began < limit:
        try:
            if found := check():
                return found
        except OSError:
            pass
        time.sleep(pause)
    sys.exit(f"nothing happened in {limit} s")


def timed(work: Callable[[], object]) -> float:
    """Seconds."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_ms(work: Callable[[], object], times: int) -> float:
    return 1000 * statistics.median(timed(work) for _ in range(times))


def p95(samples: list[float]) -> float:
    return sorted(samples)[int(len(samples) * 0.95)]


def p95_ms(work: Callable[[], object], times: int) -> float:
    return 1000 * p95([timed(work) for _ in range(times)])


def memory_mib(field: str, *children: Child) -> float:
    """The sum of VmHWM (the peak) or VmRSS (now)."""
    statuses = (Path(f"/proc/{child.pid}/status").read_text() for child in children)
    return sum(int(status.split(f"{field}:")[1].split()[0]) for status in statuses) / 1024


def cpu_seconds(*children: Child) -> float:
    stats = (Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split() for child in children)
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


class Site(ExitStack):
    """A fresh folder and port, and the processes that use them. They end when it does."""

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.port = free_port()
        self.env = {
            "PATH": os.environ["PATH"],
            "REPORTQ_DATA_DIR": str(self.home / "data"),
            "REPORTQ_LISTEN": f"127.0.0.1:{self.port}",
            "REPORTQ_TOKEN": TOKEN,
        } | {f"REPORTQ_{name.upper()}": str(value) for name, value in settings.items()}

    def start(self, *command: object, port: int | None = None, user: str | None = None) -> Child:
        with (self.home / "log").open("ab") as log:
            words = [str(word) for word in command]
            child = subprocess.Popen(words, env=self.env, cwd=self.home, stdout=log, stderr=log, user=user)
        self.callback(child.wait)
        self.callback(child.kill)
        if port:
            wait_for(lambda: socket.create_connection(("127.0.0.1", port)).detach(), pause=0.002)
        return child

    def web(self) -> Child:
        return self.start(BIN / "reportq-web", port=self.port)

    def worker(self) -> Child:
        return self.start(BIN / "reportq-worker")

    def use_postgres(self) -> None:
        """Debian's server, with its default settings."""
        programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), free_port()
        user, folder = "postgres" if os.geteuid() == 0 else None, self.home / "postgres"
        folder.mkdir()
        if user:
            self.home.chmod(0o755)
            shutil.chown(folder, user)
        self.start(programs / "initdb", "-D", folder, "-U", "bench", "-A", "trust", "-E", "UTF8", user=user).wait()
        server = self.start(programs / "postgres", "-D", folder, "-p", port, "-k", "", user=user)
        self.callback(server.wait)
        self.callback(server.send_signal, 3)
        wait_for(lambda: self.start(programs / "pg_isready", "-h", "127.0.0.1", "-p", port).wait() == 0)
        self.env["REPORTQ_DATABASE_URL"] = f"postgres://bench@127.0.0.1:{port}/postgres"

    def send(self, method: str, path: str, body: Any = None, **headers: str) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=600, blocksize=1 << 20)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, {"Authorization": f"Bearer {TOKEN}"} | named)
        response = connection.getresponse()
        assert response.status < 400, (path, response.status, response.read())
        return response

    def get(self, path: str) -> Any:
        return json.load(self.send("GET", path))

    def post(self, path: str, body: str = PROBE) -> Any:
        return json.load(self.send("POST", path, body, Content_Type="application/json"))

    def count(self, state: str) -> int:
        return int(self.get("/api/stats")["jobs"][state])

    def flood(self, count: int, body: str = PROBE, token: str = TOKEN) -> float:
        """Submits over 64 connections, and returns the rate."""
        (self.home / "body").write_text(body)
        headers = ["-H", f"Authorization: Bearer {token}", "-H", "Content-Type: application/json"]
        url = f"http://127.0.0.1:{self.port}/api/jobs"
        command = ["h2load", "--h1", "-c64", f"-n{count}", "-d", str(self.home / "body"), *headers, url]
        began = time.perf_counter()
        output = subprocess.check_output(command, text=True)
        assert re.search(rf"\b{count} 2xx", output), output
        return count / (time.perf_counter() - began)

    def drain(self, until: int) -> float:
        """The rate from the first success that is seen until `until` have succeeded."""
        first = wait_for(lambda: self.count("succeeded"), pause=0.05)
        began = time.perf_counter()
        last = wait_for(lambda: done if (done := self.count("succeeded")) >= until else 0, pause=0.05)
        return (last - first) / (time.perf_counter() - began)
