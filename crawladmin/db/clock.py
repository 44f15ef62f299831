"""The time by the database's clock, in seconds since 1970, so that machines need not agree."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from django.db import connection

TOLERANCE_SECONDS = 1.0  # a smaller step of the clock is no jump
_RESYNC_SECONDS = 0.25  # so long may two processes disagree after a jump
_TICKING = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_offset = _synced_at = -math.inf


class Jump(NamedTuple):
    """A step of the clock: the same moment as it read before the step, and after."""

    before: float
    after: float

    @property
    def seconds(self) -> float:
        """Negative if the clock went back."""
        return self.after - self.before


class JumpDetector:
    def __init__(self) -> None:
        self._least, self._most = _offset_range(now)

    def look(self) -> Jump | None:
        """Returns the jump since the last call, if there was one."""
        least, most = _offset_range(now)
        seconds = max(least - self._most, 0) + min(most - self._least, 0)
        self._least, self._most = least, most
        if abs(seconds) < TOLERANCE_SECONDS:
            return None
        after = now()
        return Jump(after - seconds, after)


def ticks() -> float:
    """Like `time.monotonic`, but it goes on while the machine is suspended."""
    return time.clock_gettime(_TICKING)


def now() -> float:
    global _offset, _synced_at
    if connection.vendor == "sqlite":
        return time.time()
    if ticks() - _synced_at > _RESYNC_SECONDS:
        connection.ensure_connection()
        # The offset moves only as far as a reading proves it wrong, so a slow round trip does no harm.
        least, most = _offset_range(_database_time)
        _offset, _synced_at = min(max(_offset, least), most), ticks()
    return ticks() + _offset


def _offset_range(read: Callable[[], float]) -> tuple[float, float]:
    """Returns bounds on how far that clock is ahead of `ticks`, as in Cristian's algorithm."""
    asked_at = ticks()
    seconds = read()
    return seconds - ticks(), seconds - asked_at


def _database_time() -> float:
    # Past Django's cursor, so that a screen's count of queries does not depend on when it is asked.
    with connection.wrap_database_errors:
        (seconds,) = connection.connection.execute("SELECT EXTRACT(EPOCH FROM clock_timestamp())").fetchone()
    return float(seconds)
