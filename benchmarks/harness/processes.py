"""Commands, with the wall time, CPU time and memory of all their processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from benchmarks.harness.report import Failed

ROOT = Path(__file__).resolve().parents[2]
_REAPER = Path(__file__).with_name("reaper.py")
_SAMPLE_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Usage:
    seconds: float
    cpu_seconds: float
    # The peak of all processes together, with shared pages counted once. Sampled, so a brief peak shows
    # only as far as the largest process reached it alone.
    peak_bytes: int

    @classmethod
    def side_by_side(cls, usages: Sequence[Self]) -> Self:
        return cls(
            max(usage.seconds for usage in usages),
            sum(usage.cpu_seconds for usage in usages),
            sum(usage.peak_bytes for usage in usages),
        )


class Running:
    """A command in the background. Leaving the `with` block ends it."""

    def __init__(self, command: Sequence[object], environment: Mapping[str, str] | None = None) -> None:
        self._command = [str(part) for part in command]
        self._folder = tempfile.TemporaryDirectory(prefix="crawladmin-run-")
        self._output, self._report = (Path(self._folder.name, name) for name in ("output", "report"))
        self._peak_bytes = 0
        self._ended = threading.Event()
        self.started_at = time.time()
        with self._output.open("w") as output:
            self._reaper = subprocess.Popen(
                [sys.executable, "-IS", _REAPER, self._report, *self._command],
                cwd=ROOT,
                env=_own_environment() | dict(environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._process = psutil.Process(self._reaper.pid)
        threading.Thread(target=self._sample_memory, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._reaper.terminate()
        self._reaper.wait()
        self._ended.set()
        self._folder.cleanup()

    def output(self) -> str:
        return self._output.read_text(errors="replace")

    def wait(self, statuses: Sequence[int] = (0,)) -> Usage:
        self._reaper.wait()
        if not self._report.exists():
            raise self._failure("could not be run")
        status, seconds, cpu_seconds, largest = map(float, self._report.read_text().split())
        if status not in statuses or "\nTraceback (" in f"\n{self.output()}":
            raise self._failure(f"ended with status {status:.0f}")
        return Usage(seconds, cpu_seconds, max(self._peak_bytes, int(largest)))

    def stop(self, statuses: Sequence[int] = (0, 130)) -> Usage:
        self._reaper.terminate()
        return self.wait(statuses)

    def wait_until(self, condition: Callable[[], object], pause: float = 0.25) -> None:
        while not condition():
            if self._reaper.poll() is not None and not condition():
                raise self._failure("ended too soon")
            time.sleep(pause)

    def cpu_seconds(self) -> float:
        """So far."""
        return cpu_seconds_of(self._process)

    def largest_process_bytes(self) -> int:
        """As of now, and less mapped files, which the system frees at will."""
        sizes = [0]
        for process in self._process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                sizes.append(memory.rss - memory.shared)
        return max(sizes)

    def _failure(self, what: str) -> Failed:
        return Failed(f"`{' '.join(self._command)[:300]}` {what}:\n{self.output()[-3000:]}")

    def _sample_memory(self) -> None:
        while not self._ended.wait(_SAMPLE_SECONDS):
            with suppress(psutil.Error):
                total = sum(each.memory_full_info().pss for each in self._process.children(recursive=True))
                self._peak_bytes = max(self._peak_bytes, total)


def run(
    command: Sequence[object], environment: Mapping[str, str] | None = None, statuses: Sequence[int] = (0,)
) -> Usage:
    with Running(command, environment) as running:
        return running.wait(statuses)


def cpu_seconds_of(root: psutil.Process) -> float:
    """Of the process and all below it, living or ended."""
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="crawladmin-benchmark-") as name:
        yield Path(name)


def _own_environment() -> dict[str, str]:
    """Without the variables that would lead a crawler to a proxy or to a real installation."""
    return {
        name: value
        for name, value in os.environ.items()
        if not (name.lower().endswith("_proxy") or name.startswith("CRAWLADMIN_") or name == "DATABASE_URL")
    }
