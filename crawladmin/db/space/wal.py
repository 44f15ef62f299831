"""SQLite's write-ahead log, kept to a size that suits the room on the disk."""

import math
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from crawladmin.database import KEPT_LOG_BYTES
from crawladmin.db import disk
from crawladmin.db.space import blocks

# Always allocated, so that a crawl can still be deleted when something else has filled the disk.
RESERVED_BYTES = 2 * 1024**2
LARGEST_STEP_BYTES = 32 * 1024**2
_LEAST_ROOM_BYTES = 2 * RESERVED_BYTES
_WAIT_SECONDS = 3


class WriteAheadLog:
    def __init__(self, database: Path) -> None:
        self._database = database
        self._path = database.with_name(f"{database.name}-wal")

    def is_long(self) -> bool:
        return self._size() > self._limit()

    def step_bytes(self) -> int:
        """Returns how much one transaction of a job may write."""
        room = shutil.disk_usage(self._database.parent).free // 8
        return min(room + RESERVED_BYTES // 4, LARGEST_STEP_BYTES)

    def copy(self) -> bool:
        """Checkpoints without blocking writers. Returns whether the whole log is now in the database."""
        with suppress(sqlite3.OperationalError), closing(self._connect()) as own:
            is_busy, logged, copied = own.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if not is_busy and copied < logged:
                is_busy, _, copied = own.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            return not is_busy and copied >= logged
        return False

    def restart(self, *, shrink: bool = False) -> bool:
        """Makes the next commit write from the log's start. Returns False if a long reader prevents that."""
        # This shuts the writers out, so it must have little to copy and no long reader to wait for.
        if not self.copy():
            return False
        # With room to spare the file is kept, since a log that has to grow is slower.
        shrinks = self._size() > RESERVED_BYTES and (shrink or self._limit() < KEPT_LOG_BYTES)
        with suppress(sqlite3.OperationalError), closing(self._connect()) as own:
            mode = "TRUNCATE" if shrinks else "RESTART"
            is_busy, _, _ = own.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
            self.reserve()
            return not is_busy
        return False

    def make_room(self) -> bool:
        """Call before a step. Returns False if the disk is nearly full and the log must not grow now."""
        if disk.spare_bytes(self._database.parent) > 0:
            if self.is_long():
                self.restart()
            return True
        return self.restart() or self._size() < self.step_bytes()

    def lack_of_room(self) -> str | None:
        """Returns advice for the operator if the disk has no room to checkpoint the log."""
        growth = self._size()
        with suppress(sqlite3.OperationalError), closing(self._connect()) as own:
            (size,) = own.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
            growth = max(size - self._database.stat().st_size, 0)
        missing = growth + _LEAST_ROOM_BYTES - shutil.disk_usage(self._database.parent).free
        if missing <= 0:
            return None
        return (
            f"The disk of {self._database.parent} is full. Free {math.ceil(missing / 1e6)} MB there, or move "
            f"the folder to a larger disk. Do not delete {self._path.name}, which is part of the database."
        )

    def reserve(self) -> None:
        # SQLite holds no lock on this file, so closing it drops none.
        with suppress(FileNotFoundError), self._path.open("r+b") as file:
            blocks.reserve(file.fileno(), RESERVED_BYTES)

    def _size(self) -> int:
        with suppress(FileNotFoundError):
            return self._path.stat().st_size
        return 0

    def _limit(self) -> int:
        room = disk.spare_bytes(self._database.parent) + self._size()
        return min(max(room // 4, RESERVED_BYTES), KEPT_LOG_BYTES)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._database, timeout=_WAIT_SECONDS)
