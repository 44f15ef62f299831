"""The program that gives an SQLite file's free pages back to the disk. A kill at any moment is safe.

A file with incremental auto-vacuum is truncated, a few pages at a time. Only a rewrite can give a file that
mode, and that needs room for a copy and shuts the writers out. Where it cannot be had, holes are punched
in place of the free pages.

It has a process of its own because it opens the database as a plain file, and closing that would drop the
locks of every connection in the process.
"""

import fcntl
import os
import shutil
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from crawladmin.db.space import blocks
from crawladmin.db.space.freelist import Freelist
from crawladmin.db.space.wal import RESERVED_BYTES, WriteAheadLog

# Of rows. A larger file would keep the writers out for longer than a lease.
MOST_REWRITTEN_BYTES = 500 * 1000**2
_MOST_COPIED_IN_MEMORY = 250 * 1000**2
_WRITES_FOR_EACH_MOVE = 4  # the page, its parent and their entries in the pointer map
STEP_SECONDS = 0.1
PATIENCE_SECONDS = 30


class Compaction:
    def __init__(self, path: Path, database: sqlite3.Connection, descriptor: int) -> None:
        self._path = path
        self._database = database
        self._descriptor = descriptor
        self._log = WriteAheadLog(path)
        self._page_bytes = self._read("page_size")

    def run(self) -> None:
        self._log.restart(shrink=True)
        if self._read("auto_vacuum"):
            self._vacuum_incrementally()
        elif self._read("freelist_count") and not self._rewrite(MOST_REWRITTEN_BYTES):
            has_holes = self._punch_holes()
            if not (self._rewrite(MOST_REWRITTEN_BYTES if has_holes else sys.maxsize) or has_holes):
                raise OSError("this file system has no sparse files, and no room for a copy of the database")
        _wait_for(lambda: self._log.restart(shrink=True))

    def _vacuum_incrementally(self) -> None:
        while self._read("freelist_count"):
            _wait_for(self._log.make_room)
            pages = self._log.step_bytes() // (_WRITES_FOR_EACH_MOVE * self._page_bytes)
            started_at = time.monotonic()
            self._database.executescript(f"BEGIN IMMEDIATE; PRAGMA incremental_vacuum({pages}); COMMIT")
            time.sleep(time.monotonic() - started_at)  # other writers only poll for their turn

    def _rewrite(self, most_bytes: int) -> bool:
        used = (self._read("page_count") - self._read("freelist_count")) * self._page_bytes
        is_in_memory = used <= _MOST_COPIED_IN_MEMORY
        status = os.fstat(self._descriptor)
        holes = max(status.st_size - status.st_blocks * 512, 0)
        # The log takes one copy. Beside it lies first the temporary one, and then what fills the holes.
        needed = 1.1 * (used + (min(used, holes) if is_in_memory else used)) + RESERVED_BYTES
        if used > most_bytes or needed > shutil.disk_usage(self._path.parent).free:
            return False
        _wait_for(self._log.restart)
        self._database.execute(f"PRAGMA temp_store = {'MEMORY' if is_in_memory else 'FILE'}")
        self._database.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
        return True

    def _punch_holes(self) -> bool:
        """Frees the disk blocks of the free pages. Returns whether the file system supports that."""
        freelist, done = Freelist(self._descriptor, self._page_bytes), set[int]()
        while True:
            _wait_for(self._lock_with_log_copied)
            trunks = [each for each in freelist.trunks(self._read("freelist_count")) if each not in done]
            deadline = time.monotonic() + STEP_SECONDS
            can_punch = True
            while trunks and can_punch and time.monotonic() < deadline:
                done.add(trunk := trunks.pop())
                ranges = freelist.unused_ranges(trunk)
                can_punch = all(blocks.punch_hole(self._descriptor, *each) for each in ranges)
            self._database.rollback()
            if not (trunks and can_punch):
                return can_punch
            time.sleep(STEP_SECONDS)

    def _lock_with_log_copied(self) -> bool:
        """Takes the write lock with the log fully checkpointed, so that no reader needs a freed page."""
        if self._log.copy():
            self._database.execute("BEGIN IMMEDIATE")
            if self._log.copy():
                return True
            self._database.rollback()
        return False

    def _read(self, pragma: str) -> int:
        return int(self._database.execute(f"PRAGMA {pragma}").fetchone()[0])


def _wait_for(attempt: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not attempt():
        if time.monotonic() > deadline:
            raise TimeoutError("a long read, such as a backup, is using the database")
        time.sleep(0.05)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(path: Path) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with (path.parent / "locks" / "compaction").open("a") as lock, path.open("r+b") as file:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(sqlite3.connect(path, timeout=PATIENCE_SECONDS, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = NORMAL")
            Compaction(path, database, file.fileno()).run()


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except (OSError, ValueError, sqlite3.Error) as error:
        sys.exit(str(error))
