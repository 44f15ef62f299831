"""A download in flight, and the watchdog thread that ends it from outside."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

from fetcher.download.buffer import BodyBuffer
from fetcher.download.downloader import DownloadError, Failure, FailureKind, Request, Response

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.05

# requests passes nothing of its caller's down to a connection, which finds the transfer here.
current_transfer: ContextVar[Transfer] = ContextVar("current_transfer")


@dataclass(frozen=True, slots=True)
class Timeouts:
    connect_seconds: float
    idle_seconds: float
    total_seconds: float


@dataclass(eq=False, slots=True)
class Transfer:
    """One download's clock and progress, shared by the thread that runs it and the watchdog."""

    request: Request
    buffer: BodyBuffer
    timeouts: Timeouts
    may_send: Callable[[], bool]
    sock: socket.socket | None = None
    interruption: DownloadError | None = None
    reuses_connection: bool = True
    sent: bool = False
    address: str = ""
    status: int = 0
    headers: list[tuple[str, str]] = field(default_factory=list)  # as sent; urllib3 regroups its own
    wire_bytes: int = 0
    waited_seconds: float = 0.0  # for memory
    _started: float = field(default_factory=time.monotonic)
    _paused_after: float | None = None

    def run(self, fetch: Callable[[Transfer], Response]) -> Response | Failure:
        """Calls `fetch` with this as the current transfer, and turns whatever it raises into a failure."""
        try:
            with current_transfer.set(self):
                return fetch(self)
        except DownloadError as error:
            kind, reason = error.kind, error.reason
        except Exception:  # one bad page must cost that page alone
            is_secret = self.request.payload is not None  # as a webhook's address is
            logger.exception("Unexpected error downloading %r", "a POST" if is_secret else self.request.url)
            kind, reason = FailureKind.NO_ANSWER, "an unexpected error; the log has more"
        if self.interruption:  # whatever else went wrong was only its effect
            kind, reason = self.interruption.kind, self.interruption.reason
        return Failure(kind, reason, self.address, self.seconds, self.wire_bytes, self.status)

    @property
    def seconds(self) -> float:
        """The time so far, without the pauses, which are no fault of the server's."""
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
            time.sleep(_POLL_SECONDS)
        self.waited_seconds += _POLL_SECONDS

    def check_may_send(self) -> None:
        self.check_uninterrupted()
        if not self.may_send():
            raise self.worker_stopped()

    def check_uninterrupted(self) -> None:
        if self.interruption:
            raise DownloadError(self.interruption.kind, self.interruption.reason)

    def worker_stopped(self) -> DownloadError:
        if self.sent:
            return DownloadError(FailureKind.ABORTED, "the worker stopped during the download")
        return DownloadError(FailureKind.NOT_SENT, "the worker stopped before the request was sent")

    def interrupt(self, cause: DownloadError) -> None:
        """Wakes the downloading thread from any wait on its socket. The first cause is the one reported."""
        self.interruption = self.interruption or cause
        if sock := self.sock:
            with suppress(OSError):
                # SSLSocket's own shutdown would take its TLS state from under the other thread.
                socket.socket.shutdown(sock, socket.SHUT_RDWR)


class Watchdog:
    """Enforces the total deadline, which socket timeouts cannot: each dripped byte starts them afresh.

    Its thread lives only while there are transfers, so an idle worker pays nothing.
    """

    def __init__(self, may_send: Callable[[], bool]) -> None:
        self._may_send = may_send
        self._lock = threading.Lock()
        self._transfers: set[Transfer] = set()
        self._running = False

    @contextmanager
    def watching(self, transfer: Transfer) -> Iterator[None]:
        with self._lock:
            if not self._running:
                threading.Thread(target=self._run, name="download-watchdog", daemon=True).start()
                self._running = True
            self._transfers.add(transfer)
        try:
            yield
        finally:
            with self._lock:
                self._transfers.remove(transfer)

    def abort(self) -> None:
        with self._lock:
            for transfer in self._transfers:
                transfer.interrupt(DownloadError(FailureKind.ABORTED, "the download was cancelled"))

    def _run(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            permitted = self._is_permitted()
            with self._lock:
                if not self._transfers:
                    self._running = False
                    return
                for transfer in self._transfers:
                    if cause := _cause_to_end(transfer, permitted):
                        transfer.interrupt(cause)

    def _is_permitted(self) -> bool:
        try:
            return self._may_send()
        except Exception:  # were this thread to die, no deadline would hold again
            logger.exception("Cannot tell whether downloads may go on")
            return False


def _cause_to_end(transfer: Transfer, permitted: bool) -> DownloadError | None:
    if transfer.interruption:  # again, since its socket may not have been open the first time
        return transfer.interruption
    if not permitted:
        return transfer.worker_stopped()
    limit = transfer.timeouts.total_seconds
    if transfer.seconds > limit:
        return DownloadError(FailureKind.TOO_SLOW, f"not finished after {limit:g} seconds")
    return None
