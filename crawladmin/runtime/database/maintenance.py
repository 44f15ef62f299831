"""The supervisor's upkeep of the database: checkpoints, compaction and planner statistics."""

import time
from contextlib import closing, suppress
from threading import Thread

from django.apps import apps
from django.db import connection
from django.db.models import Sum

from crawladmin.crawls.models import Crawl, Tally
from crawladmin.db import disk, sql
from crawladmin.db.concurrency import OUTAGES, is_shared
from crawladmin.db.space.sqlite import CompactionProcess, current_log, unused_bytes
from crawladmin.db.space.wal import WriteAheadLog
from fetcher.outcomes import Outcome

_CHECKPOINT_SECONDS = 3
_WORTH_BYTES = 32 * 1000**2
_WORTH_BYTES_WHEN_SHORT = 1000**2
_FREE_SPACE_SECONDS = 2
_RETRY_SECONDS = 300
_GROWTH = 3
_LEAST_URLS = 2000  # fewer are quick to read under any plan


class Checkpoints:
    """Copies SQLite's write-ahead log into the database, on a thread beside the writers.

    By default whoever commits does that, and waits for the disk. Under two busy writers the log is then
    never empty, so it never restarts, and every commit pays.
    """

    def __init__(self) -> None:
        self.copying = Thread()
        self._due_at = 0.0

    def tick(self) -> None:
        if self.copying.is_alive() or (log := current_log()) is None:
            return
        if (is_long := log.is_long()) or time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _CHECKPOINT_SECONDS
            self.copying = Thread(target=_checkpoint, args=(log, is_long), name="checkpoint", daemon=True)
            self.copying.start()


def _checkpoint(log: WriteAheadLog, is_long: bool) -> None:
    if is_long:
        log.restart()
    else:
        log.copy()
        log.reserve()


class FreeSpace:
    """Compacts the SQLite file whenever it has many free pages: during a long deletion, or after one."""

    def __init__(self) -> None:
        self._compaction: CompactionProcess | None = None
        self._left = 0  # what the last compaction did not free
        self._started_at = self._check_at = 0.0

    def tick(self) -> None:
        now = time.monotonic()
        if now < self._check_at or not current_log() or (self._compaction and self._compaction.is_running()):
            return
        self._check_at = now + _FREE_SPACE_SECONDS
        unused = unused_bytes()
        if self._compaction:
            self._compaction.close()
            self._compaction, self._left = None, unused
            self._check_at += now - self._started_at  # the writers get at least half of the time
            return
        self._left = 0 if now > self._started_at + _RETRY_SECONDS else min(self._left, unused)
        if unused - self._left >= (_WORTH_BYTES_WHEN_SHORT if disk.shortage() else _WORTH_BYTES):
            self._compaction, self._started_at = CompactionProcess(), now


class Statistics:
    """Runs ANALYZE on PostgreSQL as a crawl grows.

    Autovacuum waits until a tenth of a table has changed. Until then the planner takes a new crawl beside a
    large one for empty, and reads all of that crawl's URLs to find one.
    """

    def __init__(self) -> None:
        self._sampled_at_size: dict[int, int] = {}
        self.sampling = Thread()

    def tick(self) -> None:
        if not is_shared() or self.sampling.is_alive():
            return
        totals = Tally.objects.filter(crawl__in=Crawl.running(), host=Tally.WHOLE_CRAWL, name__in=Outcome)
        sizes = dict(totals.values_list("crawl_id").annotate(Sum("count")))
        if any(
            size >= max(_LEAST_URLS, _GROWTH * self._sampled_at_size.get(pk, 0)) for pk, size in sizes.items()
        ):
            self._sampled_at_size |= sizes
            # It takes seconds on large tables, and the supervisor's tick must not wait.
            self.sampling = Thread(target=_analyze, name="statistics", daemon=True)
            self.sampling.start()


def _analyze() -> None:
    tables = [model._meta.db_table for model in apps.get_models() if hasattr(model, "crawl_id")]
    with suppress(*OUTAGES), closing(connection):
        sql.run(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
