"""Tells a frozen process from one that is merely slow."""

import os
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

STOPPED = "Tt"  # by a signal, or by a debugger
ASLEEP = "SI"
PROC = Path("/proc")  # where it is missing, as on macOS, ps is asked instead


class ProcessStatus(NamedTuple):
    pid: int
    state: str  # the letter that ps shows
    cpu_time: str  # only to be compared


def statuses_of(pids: Iterable[int]) -> list[ProcessStatus]:
    """Returns the status of each of these processes that still exists."""
    if not (PROC / "self" / "stat").exists():
        wanted = set(pids)
        return [status for _, status in _ask_ps() if status.pid in wanted]
    found = []
    for pid in pids:
        with suppress(OSError, IndexError):
            fields = (PROC / str(pid) / "stat").read_bytes().rpartition(b")")[2].decode().split()
            found.append(ProcessStatus(pid, fields[0], f"{fields[11]} {fields[12]}"))
    return found


def members_of(group_id: int) -> list[int]:
    if not (PROC / "self" / "stat").exists():
        return [status.pid for group, status in _ask_ps() if group == group_id]
    found = []
    for name in filter(str.isdigit, os.listdir(PROC)):  # noqa: PTH208
        with suppress(OSError):
            found += [int(name)] * (os.getpgid(int(name)) == group_id)
    return found


def _ask_ps() -> Iterator[tuple[int, ProcessStatus]]:
    """Yields each process's group id and status."""
    with suppress(OSError):
        listing = subprocess.run(
            ["ps", "-ax", "-o", "pgid=,pid=,stat=,time="], capture_output=True, text=True
        )
        for group, pid, state, cpu_time in map(str.split, listing.stdout.splitlines()):
            yield int(group), ProcessStatus(int(pid), state[0], cpu_time)


class FreezeDetector:
    """Counts the checks in a row that find a process in one state, having used no CPU time.

    It counts checks and not seconds, so a suspended or overloaded machine makes no process seem frozen.
    """

    def __init__(self) -> None:
        self._checks: Counter[ProcessStatus] = Counter()

    def check(self, pids: Iterable[int]) -> None:
        self._checks = Counter({status: self._checks[status] + 1 for status in statuses_of(pids)})

    def longest(self, states: str) -> int:
        """Returns the most checks in a row that have found any process idle in one of these states."""
        return max((count for status, count in self._checks.items() if status.state in states), default=0)
