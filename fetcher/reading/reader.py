"""The parent's side of a reading process."""

import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from queue import SimpleQueue

import fetcher
from fetcher.outcomes import Outcome, Verdict
from fetcher.reading.reading import Order, Reading

Done = Callable[[Reading | Verdict], None]
_ORDERS_AT_ONCE = 32


@dataclass(slots=True)
class _Task:
    order: Order
    done: Done
    deaths: int = 0


class Reader:
    """Starts its process on first use, and again after each death. Answers come on its own thread."""

    def __init__(self, cpu_seconds: float) -> None:
        self._cpu_seconds = cpu_seconds
        self._tasks: SimpleQueue[_Task] = SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=self._serve, name="reader", daemon=True).start()

    def submit(self, order: Order, done: Done) -> None:
        self._tasks.put(_Task(order, done))

    def _serve(self) -> None:
        waiting: deque[_Task] = deque()
        while True:
            if not waiting:
                waiting.append(self._tasks.get())
            while len(waiting) < _ORDERS_AT_ONCE and not self._tasks.empty():
                waiting.append(self._tasks.get())
            process = self._living_process()
            answers: list[Reading | Verdict] = []
            try:
                self._connection.send(([task.order for task in waiting], self._cpu_seconds))
                while len(answers) < len(waiting):
                    answers.append(self._connection.recv())
            except (EOFError, OSError):
                if verdict := self._blame(waiting[len(answers)], process.wait()):
                    answers.append(verdict)
            # All at once, so that the shift's thread is woken once.
            for answer in answers:
                waiting.popleft().done(answer)

    def _blame(self, task: _Task, exit_status: int) -> Verdict | None:
        if exit_status == -signal.SIGPROF:
            return Verdict(Outcome.FAILED, f"reading it took more than {self._cpu_seconds:g} s")
        # The process may have been killed for no fault of the page, so the page gets another try.
        task.deaths += 1
        return Verdict(Outcome.FAILED, "reading it crashed the parser") if task.deaths > 1 else None

    def _living_process(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._connection, theirs = Pipe()
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "fetcher.reading.child", str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env=os.environ | {"PYTHONPATH": str(Path(fetcher.__file__).parent.parent), **_ONE_THREAD},
                )
        return self._process


# A thread pool for numpy would eat the memory limit, and nothing here needs one.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
