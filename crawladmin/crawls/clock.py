"""The time by the database's clock, in seconds since 1970, so that machines need not agree."""

import time

from django.db import connection

_RESYNC_SECONDS = 30
_offset = 0.0
_synced_at = float("-inf")


def now() -> float:
    global _offset, _synced_at
    if connection.vendor == "sqlite":
        return time.time()
    if time.monotonic() - _synced_at > _RESYNC_SECONDS:
        with connection.cursor() as cursor:
            cursor.execute("SELECT EXTRACT(EPOCH FROM clock_timestamp())")
            database_time = float(cursor.fetchone()[0])
        _synced_at = time.monotonic()
        _offset = database_time - _synced_at
    return time.monotonic() + _offset
