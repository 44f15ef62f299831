"""The time by the database's clock, in seconds since 1970, so that machines need not agree."""

import time

from django.db import connection

_RESYNC_SECONDS = 30
_SAMPLES = 3
_TICKING = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_offset = 0.0
_synced_at = float("-inf")


def ticks() -> float:
    """Like `time.monotonic`, but it goes on while the machine is suspended."""
    return time.clock_gettime(_TICKING)


def now() -> float:
    global _offset, _synced_at
    if connection.vendor == "sqlite":
        return time.time()
    if ticks() - _synced_at > _RESYNC_SECONDS:
        # A reading is only as good as its round trip is short.
        _, _offset = min(_reading() for _ in range(_SAMPLES))
        _synced_at = ticks()
    return ticks() + _offset


def _reading() -> tuple[float, float]:
    """The round trip, and how far the database's clock is ahead of our ticks."""
    connection.ensure_connection()
    # Past Django's cursor, so that a screen's count of queries does not depend on when it is asked.
    with connection.wrap_database_errors:
        asked_at = ticks()
        (seconds,) = connection.connection.execute("SELECT EXTRACT(EPOCH FROM clock_timestamp())").fetchone()
    answered_at = ticks()
    return answered_at - asked_at, float(seconds) - (asked_at + answered_at) / 2
