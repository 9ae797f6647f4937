"""Whether webhooks keep up with a stream of jobs."""

import asyncio
import json
import threading
import time

from harness import Figures, Site, free_port, p95, wait_for


class Receiver(threading.Thread):
    """Answers each notice at once, and keeps the time at which it came."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.port = free_port()
        self.arrivals: list[float] = []

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        length = 0
        while line := await reader.readline():
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif line == b"\r\n":
                await reader.readexactly(length)
                self.arrivals.append(time.perf_counter())
                writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    async def serve(self) -> None:
        await (await asyncio.start_server(self.converse, "127.0.0.1", self.port)).serve_forever()

    def run(self) -> None:
        asyncio.run(self.serve())


def webhooks(postgres: bool, per_second: int = 1000, seconds: int = 10) -> Figures:
    """A steady stream of a token's jobs on the default slots, and then a backlog of them."""
    with Site() as site:
        if postgres:
            site.use_postgres()
        site.web()
        site.worker()
        receiver = Receiver()
        receiver.start()
        program = {"name": "bench", "role": "operator", "webhook": f"http://127.0.0.1:{receiver.port}/"}
        token = site.post("/api/tokens", json.dumps(program))["token"]

        began, submitted = time.perf_counter(), []
        for tenth in range(10 * seconds):
            time.sleep(max(0, began + tenth / 10 - time.perf_counter()))
            submitted += [time.perf_counter()] * (per_second // 10)
            site.flood(per_second // 10, token=token)
        wait_for(lambda: len(receiver.arrivals) >= len(submitted))
        delays = [arrival - submit for arrival, submit in zip(receiver.arrivals, submitted)]
        steady = len(submitted) / (receiver.arrivals[-1] - began)

        began = time.perf_counter()
        site.flood(len(submitted), token=token)
        wait_for(lambda: len(receiver.arrivals) >= 2 * len(submitted))
        return {
            f"notices of {per_second} offered/s": steady,
            "submit to notice p95 ms": 1000 * p95(delays),
            "notices of a backlog/s": len(submitted) / (receiver.arrivals[-1] - began),
        }
