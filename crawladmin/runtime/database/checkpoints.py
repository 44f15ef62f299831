"""Copies SQLite's write-ahead log into the database, beside the writers.

Left to itself, SQLite has whoever commits do that, and wait for the disk. And under two busy writers the log
is never empty, so it never starts afresh, and every commit pays.
"""

import threading
import time

from crawladmin.db.space.sqlite import current_log
from crawladmin.db.space.wal import WriteAheadLog

_INTERVAL_SECONDS = 3


class Checkpoints:
    def __init__(self) -> None:
        self.copying = threading.Thread()
        self._due_at = 0.0

    def keep_up(self) -> None:
        if self.copying.is_alive() or (log := current_log()) is None:
            return
        if (is_long := log.is_long()) or time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _INTERVAL_SECONDS
            self.copying = threading.Thread(target=_copy, args=(log, is_long), name="checkpoint", daemon=True)
            self.copying.start()


def _copy(log: WriteAheadLog, is_long: bool) -> None:
    if is_long:
        log.restart()
    else:
        log.copy()
        log.reserve()
