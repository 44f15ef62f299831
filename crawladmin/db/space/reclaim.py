"""Deleting rows on a nearly full disk, and returning their space to the file system."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import accumulate, takewhile
from typing import Any

from django.apps import apps
from django.db import OperationalError

from crawladmin.db import sql
from crawladmin.db.concurrency import is_shared
from crawladmin.db.space.compaction import MOST_REWRITTEN_BYTES
from crawladmin.db.space.sqlite import CompactionProcess, current_log
from crawladmin.db.space.wal import LARGEST_STEP_BYTES

logger = logging.getLogger(__name__)

_INDEX_BYTES = 32 * 1024  # the pages of tables and indexes that deleting one row may change
_LEAST_TABLE_BYTES = 1000**2
_POLL_SECONDS = 0.05


def rows_that_fit(rows: Sequence[Any]) -> Sequence[Any]:
    """Returns as many rows as one step may delete. Each ends with its size: SQLite logs what it erases."""
    room = log.step_bytes() if (log := current_log()) else LARGEST_STEP_BYTES
    totals = accumulate((row[-1] or 0) + _INDEX_BYTES for row in rows)
    return rows[: max(1, len(list(takewhile(lambda total: total <= room, totals))))]


def reclaim_space(used_bytes: Callable[[], int]) -> Iterator[None]:
    """Job steps that shrink the database. `used_bytes` estimates the size of the rows that remain."""
    if is_shared():
        yield from _vacuum_tables(used_bytes())
    elif current_log():
        with closing(CompactionProcess()) as compaction:
            while compaction.is_running():
                time.sleep(_POLL_SECONDS)
                yield


def _vacuum_tables(used_bytes: int) -> Iterator[None]:
    """A plain VACUUM frees rows for reuse, and cuts only empty ends off. A full one locks and copies."""
    tables = [model._meta.db_table for model in apps.get_models()]
    statement = "SELECT name, pg_total_relation_size(name) FROM unnest(%s::text[]) AS name ORDER BY 2"
    sizes = {name: size for name, size in sql.rows(statement, tables) if size >= _LEAST_TABLE_BYTES}
    rewrites = used_bytes <= min(MOST_REWRITTEN_BYTES, 0.75 * sum(sizes.values()))
    for table in sizes:
        for options in ("ANALYZE", "FULL")[: 1 + rewrites]:
            # Everyone else would queue behind a request for the table's lock.
            sql.run("SET lock_timeout = '2s'")
            try:
                sql.run(f"VACUUM ({options}) {table}")
            except OperationalError as error:
                logger.warning("The table %s keeps its size for now: %s", table, error)
            finally:
                sql.run("RESET lock_timeout")
            yield
