"""Reproduces the figures in docs/performance.md. Usage: python3 bench/run.py [--rounds N] [NAME...]

Needs Linux, Node, and Debian's redis-server, nghttp2-client and postgresql. The peers and the generated tables
go under target/bench. ReportQ and its peers take turns, and each figure is the median of the rounds.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial

import limits
import notices
import operating
import queueing
import reports
from harness import HERE, TOOLS, Figures

Contenders = dict[str, Callable[[], Figures]]

# Whether each has PostgreSQL, and Azurite.
STACKS = {"sqlite": (False, False), "postgres": (True, False), "azurite": (True, True)}


def beside_polars(shape: str) -> Contenders:
    return {name: partial(reports.command_line, shape, name == "ReportQ") for name in ("ReportQ", "Polars")}


BENCHMARKS: dict[str, Contenders] = {
    "jobs": {name: partial(queueing.throughput, name, 100_000, 256) for name in ("ReportQ", *queueing.BULLMQ)},
    "two-slots": {name: partial(queueing.throughput, name, 10_000, 2) for name in ("ReportQ", *queueing.BULLMQ)},
    "postgres": {name: partial(queueing.throughput, name, 50_000, 256, True) for name in ("ReportQ", "River")},
    "few-postgres": {name: partial(queueing.throughput, name, 4_000, 2, True) for name in ("ReportQ", "River")},
    "recovery": {name: partial(queueing.recovery, name) for name in ("ReportQ", "BullMQ, fsync always")},
    "azure": {"ReportQ": partial(queueing.on_azurite, True), "Node SDK": partial(queueing.on_azurite, False)},
    "backlog": {"ReportQ": partial(queueing.drain_backlog, 1_000_000, 200_000)},
    "both-sqlite": {"ReportQ": partial(queueing.submit_while_draining, False)},
    "both-postgres": {"ReportQ": partial(queueing.submit_while_draining, True)},
    "scaling": {"ReportQ": queueing.scaling},
    **{f"limits-rate-{name}": {"ReportQ": partial(limits.rates, *stack)} for name, stack in STACKS.items()},
    **{f"limits-turn-{name}": {"ReportQ": partial(limits.behind_a_million, *stack)} for name, stack in STACKS.items()},
    "limits-groups-sqlite": {"ReportQ": partial(limits.groups, False)},
    "limits-groups-postgres": {"ReportQ": partial(limits.groups, True)},
    "webhooks-sqlite": {"ReportQ": partial(notices.webhooks, False)},
    "webhooks-postgres": {"ReportQ": partial(notices.webhooks, True)},
    **{f"report-{shape}": beside_polars(shape) for shape in reports.ROWS},
    "report-2gb": {"ReportQ": partial(reports.command_line, "plain", True, 28_000_000)},
    "upload-20kb": {"ReportQ": partial(reports.interfaces, 290, 30)},
    "upload-200mb": {"ReportQ": partial(reports.interfaces, reports.ROWS["plain"], 3)},
    "under-load": {"ReportQ": reports.under_load},
    "million-sqlite": {"ReportQ": partial(operating.million, False)},
    "million-postgres": {"ReportQ": partial(operating.million, True)},
    "idle": {"ReportQ": operating.idle},
    "steady": {"ReportQ": operating.steady},
}


def install() -> None:
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=HERE.parent, check=True)
    shutil.copytree(HERE / "peers", TOOLS, dirs_exist_ok=True)
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=TOOLS / "river", check=True)
    if not (TOOLS / "python").exists():
        subprocess.run(["npm", "install", "--silent"], cwd=TOOLS, check=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target=python", "-r", "requirements.txt"]
        subprocess.run(pip, cwd=TOOLS, check=True)


def show(name: str, rounds: list[dict[str, Figures]]) -> None:
    print(f"\n{name}")
    for figure in rounds[0]["ReportQ"]:
        medians = {system: statistics.median(each[system][figure] for each in rounds) for system in rounds[0]}
        ours = medians.pop("ReportQ")
        line = f"  {figure:44}{ours:12,.2f}"
        for system, theirs in medians.items():
            line += f"   {system}: {theirs:,.2f} ({ours / theirs if figure.endswith('/s') else theirs / ours:.2f}x)"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"a name or its start: {', '.join(BENCHMARKS)}")
    args = parser.parse_args()
    chosen = [name for name in BENCHMARKS if name.startswith(tuple(args.names or [""]))]
    if not chosen:
        parser.error("no benchmark has that name")
    install()
    for name in chosen:
        rounds = 1 if name.startswith(("limits", "million", "steady")) else args.rounds
        show(name, [{system: measure() for system, measure in BENCHMARKS[name].items()} for _ in range(rounds)])


if __name__ == "__main__":
    main()
