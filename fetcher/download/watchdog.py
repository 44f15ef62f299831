"""The total deadline, which socket timeouts cannot give: each dripped byte starts them afresh."""

import logging
import threading
import time
from collections.abc import Callable

from fetcher.download.messages import FailureKind, Request
from fetcher.download.transfer import Halt, Transfer

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.05


class Watchdog:
    """Its thread lives only while there are transfers, so an idle worker pays nothing."""

    def __init__(self, may_send: Callable[[], bool]) -> None:
        self._may_send = may_send
        self._lock = threading.Lock()
        self._transfers: set[Transfer] = set()
        self._running = False

    def watch(self, transfer: Transfer) -> None:
        with self._lock:
            self._transfers.add(transfer)
            if not self._running:
                threading.Thread(target=self._run, name="download-watchdog", daemon=True).start()
                self._running = True

    def release(self, transfer: Transfer) -> None:
        """Once this returns, the transfer's socket is safe to use again."""
        with self._lock:
            self._transfers.discard(transfer)

    def abort(self, predicate: Callable[[Request], bool]) -> None:
        with self._lock:
            in_flight = list(self._transfers)
        chosen = {transfer for transfer in in_flight if predicate(transfer.request)}
        with self._lock:
            for transfer in chosen & self._transfers:
                transfer.interrupt(Halt(FailureKind.ABORTED, "the download was cancelled"))

    def _run(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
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


def _cause_to_end(transfer: Transfer, permitted: bool) -> Halt | None:
    if transfer.interruption:  # again, since its socket may not have been open the first time
        return transfer.interruption
    if not permitted:
        return transfer.withdrawal()
    limit = transfer.limits.total_seconds
    if transfer.seconds > limit:
        return Halt(FailureKind.TOO_SLOW, f"not finished after {limit:g} seconds")
    return None
