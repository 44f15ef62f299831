"""What a job needs to delete rows on a nearly full disk, and to give their space back."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate, takewhile
from typing import Any

from crawladmin.db.concurrency import is_shared
from crawladmin.db.space import postgresql
from crawladmin.db.space.log import LARGEST_STEP_BYTES
from crawladmin.db.space.sqlite import CompactionProcess, current_log

_INDEX_BYTES = 32 * 1024  # the pages of tables and indexes that deleting one row may change
_POLL_SECONDS = 0.05


def fitting(rows: Sequence[Any]) -> Sequence[Any]:
    """The first rows, as many as one step may delete. Each ends with its size: SQLite logs what it erases."""
    room = log.step_bytes() if (log := current_log()) else LARGEST_STEP_BYTES
    totals = accumulate((row[-1] or 0) + _INDEX_BYTES for row in rows)
    return rows[: max(1, len(list(takewhile(lambda total: total <= room, totals))))]


def give_back() -> Iterator[None]:
    if is_shared():
        yield from postgresql.vacuum()
    elif current_log():
        with closing(CompactionProcess()) as compaction:
            while compaction.is_running():
                time.sleep(_POLL_SECONDS)
                yield
