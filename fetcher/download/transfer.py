"""One download in flight, as the thread that runs it and the watchdog both see it."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fetcher.download.buffer import BodyBuffer
from fetcher.download.messages import Failure, FailureKind, Request

_WAIT_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Limits:
    connect_seconds: float
    idle_seconds: float
    total_seconds: float


class Halt(Exception):
    """Ends a download. It is no OSError, so that it passes through requests and urllib3 unchanged."""

    def __init__(self, kind: FailureKind, reason: str) -> None:
        self.kind = kind
        self.reason = reason


class Transfer:
    def __init__(
        self, request: Request, buffer: BodyBuffer, limits: Limits, may_send: Callable[[], bool]
    ) -> None:
        self.request = request
        self.buffer = buffer
        self.limits = limits
        self._may_send = may_send
        self._started = time.monotonic()
        self._paused_after: float | None = None
        self.waited_seconds = 0.0
        self.socket: socket.socket | None = None
        self.interruption: Halt | None = None
        self.sent = False
        self.address = ""
        self.status = 0
        self.wire_bytes = 0

    @property
    def seconds(self) -> float:
        """Less the pauses, which are no fault of the server's."""
        paused_after = self._paused_after
        return time.monotonic() - self._started if paused_after is None else paused_after

    @contextmanager
    def paused(self) -> Iterator[None]:
        outer, seconds = self._paused_after, self.seconds
        self._paused_after = seconds
        try:
            yield
        finally:
            self._started, self._paused_after = time.monotonic() - seconds, outer

    def wait_for_room(self) -> None:
        self.check_uninterrupted()
        with self.paused():
            time.sleep(_WAIT_SECONDS)
        self.waited_seconds += _WAIT_SECONDS

    def check_may_send(self) -> None:
        self.check_uninterrupted()
        if not self._may_send():
            raise self.withdrawal()

    def check_uninterrupted(self) -> None:
        if self.interruption:
            raise Halt(self.interruption.kind, self.interruption.reason)

    def withdrawal(self) -> Halt:
        if self.sent:
            return Halt(FailureKind.ABORTED, "the worker stopped during the download")
        return Halt(FailureKind.NOT_SENT, "the worker stopped before the request was sent")

    def interrupt(self, cause: Halt) -> None:
        """Wakes the downloading thread from any wait on its socket. The first cause stands."""
        self.interruption = self.interruption or cause
        if sock := self.socket:
            with suppress(OSError):
                # SSLSocket's own shutdown would take its TLS state from under the other thread.
                socket.socket.shutdown(sock, socket.SHUT_RDWR)

    def failure(self, halt: Halt) -> Failure:
        # After an interruption, whatever else went wrong was only its effect.
        cause = self.interruption or halt
        return Failure(cause.kind, cause.reason, self.address, self.seconds, self.wire_bytes, self.status)
