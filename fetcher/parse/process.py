"""The parent's side of a reading process."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from queue import SimpleQueue

import fetcher
from fetcher.outcomes import Outcome, Verdict
from fetcher.parse.parsed_page import ParsedPage, ParseRequest
from fetcher.processes import ASLEEP, STOPPED, FreezeDetector

logger = logging.getLogger(__name__)

Done = Callable[[ParsedPage | Verdict], None]
_ORDERS_AT_ONCE = 32
_BYTES_AT_ONCE = 2 * 1024**2
_LOOK_SECONDS = 1.0
_STOPPED_LOOKS = 3
_HUNG_LOOKS = 30
# A thread pool for numpy would eat the memory limit, and nothing here needs one.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(slots=True)
class _Task:
    load: Callable[[], ParseRequest]
    size: int
    done: Done
    deaths: int = 0


class ParserProcess:
    """Starts its process on first use, and again after each death. Answers come on its own thread."""

    def __init__(self, cpu_seconds: float) -> None:
        self._cpu_seconds = cpu_seconds
        self._tasks: SimpleQueue[_Task] = SimpleQueue()
        self._parser: _Parser | None = None
        threading.Thread(target=self._serve, name="reader", daemon=True).start()

    def submit(self, load: Callable[[], ParseRequest], size: int, done: Done) -> None:
        """`load` is called when the order's turn has come, so that a waiting body need not be in memory."""
        self._tasks.put(_Task(load, size, done))

    def _serve(self) -> None:
        waiting: deque[_Task] = deque()
        while True:
            if not waiting:
                waiting.append(self._tasks.get())
            size = sum(task.size for task in waiting)
            while len(waiting) < _ORDERS_AT_ONCE and size < _BYTES_AT_ONCE and not self._tasks.empty():
                waiting.append(self._tasks.get())
                size += waiting[-1].size
            answers = self._read(waiting)
            # All at once, so that the shift's thread is woken once.
            while answers:
                waiting.popleft().done(answers.popleft())

    def _read(self, tasks: deque[_Task]) -> deque[ParsedPage | Verdict]:
        """The answers to the first of these tasks, and to all unless the process dies."""
        answers: deque[ParsedPage | Verdict] = deque()
        if self._parser is None or self._parser.process.poll() is not None:
            try:
                self._parser = _Parser()
            except OSError as error:
                logger.warning("A parser could not be started, and will be tried again: %s", error)
                time.sleep(_LOOK_SECONDS)
                return answers
        parser = self._parser
        try:
            parser.has_orders = True
            parser.connection.send(([task.load() for task in tasks], self._cpu_seconds))
            while len(answers) < len(tasks):
                answers.append(parser.connection.recv())
                parser.answered += 1
        except EOFError, OSError:
            parser.process.kill()
            exit_status = parser.process.wait()
            if not parser.was_stopped and (verdict := self._blame(tasks[len(answers)], exit_status)):
                answers.append(verdict)
        parser.has_orders = False
        return answers

    def _blame(self, task: _Task, exit_status: int) -> Verdict | None:
        if exit_status == -signal.SIGPROF:
            return Verdict(Outcome.FAILED, f"reading it took more than {self._cpu_seconds:g} s")
        # The process may have been killed for no fault of the page, so the page gets another try.
        task.deaths += 1
        return Verdict(Outcome.FAILED, "reading it crashed the parser") if task.deaths > 1 else None


class _Parser:
    """One process, which is killed if it freezes. Its own limit on CPU time ends one that spins."""

    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "fetcher.parse.child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": str(Path(fetcher.__file__).parent.parent), **_ONE_THREAD},
            )
        self.has_orders = False
        self.answered = 0
        self.was_stopped = False  # from outside, so through no fault of a page
        threading.Thread(target=self._watch, name="parser-watch", daemon=True).start()

    def _watch(self) -> None:
        detector, answered, silent_looks = FreezeDetector(), 0, 0
        while self.process.poll() is None:
            detector.check([self.process.pid])
            silent_looks = silent_looks + 1 if self.has_orders and answered == self.answered else 0
            answered = self.answered
            self.was_stopped = detector.longest(STOPPED) >= _STOPPED_LOOKS
            # One that is slow or starved is ready to run, or waits for the disk. It is not asleep.
            if self.was_stopped or min(silent_looks, detector.longest(ASLEEP)) >= _HUNG_LOOKS:
                logger.warning("A parser froze, and is being replaced.")
                self.process.kill()
                self.process.wait()
                return
            time.sleep(_LOOK_SECONDS)
