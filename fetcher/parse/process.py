"""Runs the parser process: sends it requests in batches, and replaces it when it dies or freezes."""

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
from fetcher.reasons import Code

logger = logging.getLogger(__name__)

Callback = Callable[[ParsedPage | Verdict], None]
_BATCH_REQUESTS = 32
_BATCH_BYTES = 2 * 1024**2
CHECK_SECONDS = 1.0  # between checks of whether the process is frozen
STOPPED_CHECKS = 3  # it is replaced after so many checks in a row find it stopped by a signal
HUNG_CHECKS = 30  # or asleep with requests unanswered
# A thread pool for numpy would eat the memory limit, and nothing here needs one.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(slots=True)
class _Pending:
    load: Callable[[], ParseRequest]
    size: int
    done: Callback
    crashes: int = 0


class ParserProcess:
    """Starts its process on first use, and again after each death. Answers come on its own thread."""

    def __init__(self, cpu_seconds: float) -> None:
        self._cpu_seconds = cpu_seconds
        self._queue: SimpleQueue[_Pending] = SimpleQueue()
        self._child: _Child | None = None
        threading.Thread(target=self._serve, name="parser", daemon=True).start()

    def submit(self, load: Callable[[], ParseRequest], size: int, done: Callback) -> None:
        """`load` is called when the request's turn has come, so that a waiting body need not be in memory."""
        self._queue.put(_Pending(load, size, done))

    def _serve(self) -> None:
        waiting: deque[_Pending] = deque()
        while True:
            if not waiting:
                waiting.append(self._queue.get())
            size = sum(pending.size for pending in waiting)
            while len(waiting) < _BATCH_REQUESTS and size < _BATCH_BYTES and not self._queue.empty():
                waiting.append(self._queue.get())
                size += waiting[-1].size
            answers = self._parse(waiting)
            # All at once, so that the shift's thread is woken once.
            while answers:
                waiting.popleft().done(answers.popleft())

    def _parse(self, batch: deque[_Pending]) -> deque[ParsedPage | Verdict]:
        """Returns the results in order. They stop short if the process dies."""
        answers: deque[ParsedPage | Verdict] = deque()
        if self._child is None or self._child.process.poll() is not None:
            try:
                self._child = _Child()
            except OSError as error:
                logger.warning("A parser could not be started, and will be tried again: %s", error)
                time.sleep(CHECK_SECONDS)
                return answers
        child = self._child
        try:
            child.is_busy = True
            child.connection.send(([pending.load() for pending in batch], self._cpu_seconds))
            while len(answers) < len(batch):
                answers.append(child.connection.recv())
                child.answered += 1
        except EOFError, OSError:
            child.process.kill()
            exit_status = child.process.wait()
            if not child.was_stopped and (verdict := self._crash_verdict(batch[len(answers)], exit_status)):
                answers.append(verdict)
        child.is_busy = False
        return answers

    def _crash_verdict(self, pending: _Pending, exit_status: int) -> Verdict | None:
        if exit_status == -signal.SIGPROF:
            return Verdict(Outcome.FAILED, Code.PARSER_TIME(f"{self._cpu_seconds:g}"))
        # The process may have been killed for no fault of the page, so the page gets another try.
        pending.crashes += 1
        return Verdict(Outcome.FAILED, Code.PARSER_CRASH()) if pending.crashes > 1 else None


class _Child:
    """A parser process, which is killed if it freezes. Its own limit on CPU time ends one that spins."""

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
        self.is_busy = False
        self.answered = 0
        self.was_stopped = False  # from outside, so through no fault of a page
        threading.Thread(target=self._watch, name="parser-watch", daemon=True).start()

    def _watch(self) -> None:
        detector, answered, silent_checks = FreezeDetector(), 0, 0
        while self.process.poll() is None:
            detector.check([self.process.pid])
            silent_checks = silent_checks + 1 if self.is_busy and answered == self.answered else 0
            answered = self.answered
            self.was_stopped = detector.longest(STOPPED) >= STOPPED_CHECKS
            # One that is slow or starved is ready to run, or waits for the disk. It is not asleep.
            if self.was_stopped or min(silent_checks, detector.longest(ASLEEP)) >= HUNG_CHECKS:
                logger.warning("A parser froze, and is being replaced.")
                self.process.kill()
                self.process.wait()
                return
            time.sleep(CHECK_SECONDS)
