"""Gives SQLite's free pages back whenever there are many: during a long deletion, or after an old one."""

import time

from crawladmin.db import disk
from crawladmin.db.space.sqlite import CompactionProcess, current_log, unused_bytes

_WORTH_BYTES = 32 * 1000**2
_WORTH_BYTES_WHEN_SHORT = 1000**2
_LOOK_SECONDS = 2
_RETRY_SECONDS = 300


class FreeSpace:
    def __init__(self) -> None:
        self._compaction: CompactionProcess | None = None
        self._left = 0  # what the last compaction did not free
        self._started_at = self._look_at = 0.0

    def keep_up(self) -> None:
        now = time.monotonic()
        if now < self._look_at or not current_log() or (self._compaction and self._compaction.is_running()):
            return
        self._look_at = now + _LOOK_SECONDS
        unused = unused_bytes()
        if self._compaction:
            self._compaction.close()
            self._compaction, self._left = None, unused
            self._look_at += now - self._started_at  # the writers get at least half of the time
            return
        self._left = 0 if now > self._started_at + _RETRY_SECONDS else min(self._left, unused)
        if unused - self._left >= (_WORTH_BYTES_WHEN_SHORT if disk.shortage() else _WORTH_BYTES):
            self._compaction, self._started_at = CompactionProcess(), now
