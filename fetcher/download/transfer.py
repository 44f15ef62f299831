"""One download in flight, as the thread that runs it and the watchdog both see it."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from fetcher.download.messages import Failure, FailureKind, Request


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
    def __init__(self, request: Request, limits: Limits, may_send: Callable[[], bool]) -> None:
        self.request = request
        self.limits = limits
        self._may_send = may_send
        self._started = time.monotonic()
        self.socket: socket.socket | None = None
        self.interruption: Halt | None = None
        self.sent = False
        self.address = ""
        self.status = 0
        self.wire_bytes = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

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
