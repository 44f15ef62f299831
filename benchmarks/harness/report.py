"""Markdown tables on standard output; progress and failures on standard error."""

import os
import platform
import sys
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

import psutil


class Failed(SystemExit):
    """The run proves nothing."""

    def __init__(self, message: str) -> None:
        super().__init__(f"FAILED: {message}")


def expect_exactly(what: str, found: Iterable[str], expected: Set[str]) -> None:
    counts = Counter(found)
    faults = {
        "missing": expected - counts.keys(),
        "unexpected": counts.keys() - expected,
        "repeated": {url for url, count in counts.items() if count > 1},
    }
    lines = [f"{len(urls):,} {fault}, such as {min(urls)}" for fault, urls in faults.items() if urls]
    if lines:
        raise Failed(f"{what}: {'; '.join(lines)}")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_heading(title: str) -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    print(
        f"{title}\n\nHardware: {len(os.sched_getaffinity(0))} cores of {next(models, platform.machine())}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, Linux, Python {platform.python_version()}. "
        f"Load average at the start: {os.getloadavg()[0]:.1f}.\n",
        flush=True,
    )


def print_table(rows: Sequence[dict[str, str]]) -> None:
    if rows:
        for cells in (list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)):
            print(f"| {' | '.join(cells)} |")
        print(flush=True)


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f}"
