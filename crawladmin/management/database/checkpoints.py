"""Copies SQLite's write-ahead log into the database, beside the writers.

Left to itself, SQLite has whoever commits do that, and wait for the disk. And under two busy writers the log
is never empty, so it never starts afresh, and every commit pays.
"""

import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from django.db import connection

from crawladmin.database import KEPT_LOG_BYTES

_INTERVAL_SECONDS = 3
_WAIT_SECONDS = 3


class Checkpoints:
    def __init__(self) -> None:
        self.copying = threading.Thread()
        self._due_at = 0.0

    def keep_up(self) -> None:
        if connection.vendor != "sqlite" or self.copying.is_alive():
            return
        database = Path(connection.settings_dict["NAME"])
        log = database.with_name(f"{database.name}-wal")
        is_long = log.exists() and log.stat().st_size > KEPT_LOG_BYTES
        if is_long or time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _INTERVAL_SECONDS
            self.copying = threading.Thread(
                target=_copy, args=(database, is_long), name="checkpoint", daemon=True
            )
            self.copying.start()


def _copy(database: Path, starts_afresh: bool) -> None:
    # A full disk is reported by those who write.
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(database, _WAIT_SECONDS)) as own:
        is_busy, logged, _ = own.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if is_busy or not starts_afresh:
            return
        # The last step shuts the writers out, so it must have little to copy and no long reader to wait for.
        _, _, copied = own.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if copied >= logged:
            own.execute("PRAGMA wal_checkpoint(RESTART)")
