"""Telling a frozen process from one that is merely slow."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

STOPPED = "Tt"  # by a signal, or by a debugger
ASLEEP = "SI"
_PROC = Path("/proc")


class Status(NamedTuple):
    pid: int
    state: str  # the letter that ps shows
    cpu_time: str  # only to be compared


def statuses_of(pids: Iterable[int]) -> list[Status]:
    """Those that have ended are left out."""
    if not (_PROC / "self" / "stat").exists():
        wanted = set(pids)
        return [status for _, status in _ask_ps() if status.pid in wanted]
    found = []
    for pid in pids:
        with suppress(OSError, IndexError):
            fields = (_PROC / str(pid) / "stat").read_bytes().rpartition(b")")[2].decode().split()
            found.append(Status(pid, fields[0], f"{fields[11]} {fields[12]}"))
    return found


def members_of(group_id: int) -> list[int]:
    if not (_PROC / "self" / "stat").exists():
        return [status.pid for group, status in _ask_ps() if group == group_id]
    found = []
    for name in filter(str.isdigit, os.listdir(_PROC)):  # noqa: PTH208
        with suppress(OSError):
            found += [int(name)] * (os.getpgid(int(name)) == group_id)
    return found


def _ask_ps() -> Iterator[tuple[int, Status]]:
    """Each process with its group, for a system with no /proc."""
    with suppress(OSError):
        listing = subprocess.run(
            ["ps", "-ax", "-o", "pgid=,pid=,stat=,time="], capture_output=True, text=True
        )
        for group, pid, state, cpu_time in map(str.split, listing.stdout.splitlines()):
            yield int(group), Status(int(pid), state[0], cpu_time)


class Stillness:
    """Counts the looks in a row that find a process in one state, having used no CPU time.

    It counts looks and not seconds, so a suspended or overloaded machine makes no process seem frozen.
    """

    def __init__(self) -> None:
        self._looks: dict[Status, int] = {}

    def look(self, pids: Iterable[int]) -> None:
        self._looks = {status: self._looks.get(status, 0) + 1 for status in statuses_of(pids)}

    def longest(self, states: str) -> int:
        return max((looks for status, looks in self._looks.items() if status.state in states), default=0)
