"""The one process that writes page indexes. Crawls take turns, a few hundred pages at a time."""

import logging
import time
from collections.abc import Collection
from contextlib import nullcontext, suppress

from django.db import connection

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Crawl, Job
from crawladmin.db import sql
from crawladmin.db.concurrency import OUTAGES
from crawladmin.db.file_locks import file_lock
from crawladmin.search import upkeep
from crawladmin.search.index import schema, storage
from crawladmin.search.index.storage import IndexDamaged, watching_for_damage
from crawladmin.search.index.writer import PageWriter

logger = logging.getLogger(__name__)

IDLE_SECONDS = 3.0
COMMIT_SECONDS = 1.0
MAX_COMMIT_SECONDS = 10.0
_PAGES_FOR_EACH_SECOND = 100
MAX_OPEN_WRITERS = 8
_POLL_SECONDS = 0.1
_INSPECT_SECONDS = 5.0


def run_indexer() -> None:
    """The django-q task."""
    with file_lock(upkeep.INDEXER_LOCK) as held:
        if not held:
            return
        try:
            index_until_idle(None, IDLE_SECONDS)
        except OUTAGES as error:  # the supervisor sends this task again
            logger.warning("Indexing was interrupted, and will be tried again: %s", error)
            connection.close()
            time.sleep(IDLE_SECONDS)


def index_until_idle(only_crawl_id: int | None, idle_seconds: float) -> None:
    """The caller holds the indexer's lock."""
    writers = _Writers(is_patient=idle_seconds > 0)
    busy_at, inspect_at = time.monotonic(), 0.0
    try:
        while True:
            wanted = set(upkeep.crawls_with_changes(only_crawl_id))
            if time.monotonic() >= inspect_at:
                wanted.update(writers.reopen(upkeep.crawls_to_rebuild(only_crawl_id)))
                inspect_at = time.monotonic() + _INSPECT_SECONDS
            if writers.take_turns(wanted):
                busy_at = time.monotonic()
            elif time.monotonic() - busy_at >= idle_seconds and not writers.has_uncommitted():
                return
            else:
                time.sleep(_POLL_SECONDS)
    finally:
        writers.close_all()


def _patience(writer: PageWriter) -> float:
    """Each commit makes a segment, and merging those costs as much as indexing. So fast crawls make fewer."""
    return min(COMMIT_SECONDS + writer.uncommitted_pages / _PAGES_FOR_EACH_SECOND, MAX_COMMIT_SECONDS)


class _Writers:
    def __init__(self, is_patient: bool) -> None:
        self._is_patient = is_patient
        self._open: dict[int, PageWriter] = {}
        self._unfinished: set[int] = set()
        self._unproven: set[int] = set()  # opened, with nothing committed yet

    def take_turns(self, wanted: set[int]) -> bool:
        """Gives whether any crawl had work."""
        states = dict(sql.rows("SELECT id, state FROM crawls_crawl WHERE state <> 'deleting'"))
        for crawl_id in self._open.keys() - states.keys():
            self._close(crawl_id)
            storage.remove(crawl_id)
        turns = sorted((wanted | self._unfinished | self._open.keys()) & states.keys())
        self._unfinished = {
            crawl_id for crawl_id in turns if self._turn(crawl_id, expects_more=states[crawl_id] == "running")
        }
        return bool(self._unfinished)

    def reopen(self, crawl_ids: Collection[int]) -> Collection[int]:
        for crawl_id in crawl_ids:
            if not storage.is_intact(storage.folder_of(crawl_id) / storage.PAGES):
                self._close(crawl_id)
        return crawl_ids

    def has_uncommitted(self) -> bool:
        return any(writer.uncommitted_since for writer in self._open.values())

    def close_all(self) -> None:
        for crawl_id in list(self._open):
            self._close(crawl_id)

    def _turn(self, crawl_id: int, expects_more: bool) -> bool:
        try:
            if crawl_id in self._open and self._open[crawl_id].is_condemned:
                self._close(crawl_id)
            if crawl_id not in self._open:
                note_attempt(crawl_id)
                self._unproven.add(crawl_id)
            folder = storage.folder_of(crawl_id) / storage.PAGES
            # An index that cannot be created is not a damaged one.
            is_new = storage.read_note(crawl_id, storage.PAGES) is None
            with nullcontext() if is_new else watching_for_damage(crawl_id, storage.PAGES, folder):
                return self._write(crawl_id, expects_more and self._is_patient)
        except IndexDamaged:
            self._close(crawl_id)
            return True
        except KeyboardInterrupt, SystemExit:
            raise
        except BaseException as error:  # a panic in tantivy is no Exception
            self._close(crawl_id)
            note_failure(crawl_id, error)
            return False

    def _write(self, crawl_id: int, expects_more: bool) -> bool:
        if crawl_id not in self._open:
            self._open[crawl_id] = PageWriter(crawl_id)
        writer = self._open[crawl_id]
        wrote = writer.write_some()
        # Each writer has threads and memory of its own, so those past the limit last for one turn.
        must_close = len(self._open) > MAX_OPEN_WRITERS
        if since := writer.uncommitted_since:
            is_finished = not wrote and (not expects_more or writer.is_quiet)
            if must_close or is_finished or time.monotonic() - since >= _patience(writer):
                writer.commit()
        if crawl_id in self._unproven and not writer.uncommitted_since:
            self._unproven.remove(crawl_id)
            note_success(crawl_id)
        if must_close:
            self._close(crawl_id)
        return wrote

    def _close(self, crawl_id: int) -> None:
        if writer := self._open.pop(crawl_id, None):
            with suppress(ValueError):  # its files are gone; whatever it had not committed is read again
                writer.close()


_STALLS = "stalls"


def note_attempt(crawl_id: int) -> None:
    """Counts the attempts in a row that committed nothing, since a process that dies can report nothing."""
    stalls = (storage.read_note(crawl_id, _STALLS) or {}).get("count", 0)
    jobs.check_stalls(stalls)
    storage.folder_of(crawl_id).mkdir(parents=True, exist_ok=True)
    storage.write_note(crawl_id, _STALLS, count=stalls + 1)


def note_success(crawl_id: int) -> None:
    storage.condemn(crawl_id, _STALLS)
    for job in Job.objects.filter(crawl_id=crawl_id, kind=jobs.INDEXING, state=Job.State.OPEN):
        job.delete()


def note_failure(crawl_id: int, error: BaseException) -> None:
    with suppress(OSError):
        storage.condemn(crawl_id, _STALLS)
    # What a failed commit wrote may be what fills the disk now.
    with suppress(OSError, ValueError):
        schema.open_index(storage.folder_of(crawl_id) / storage.PAGES).writer(
            num_threads=1
        ).garbage_collect_files()
    if Crawl.visible().filter(pk=crawl_id).exists():
        job, _ = Job.objects.get_or_create(crawl_id=crawl_id, kind=jobs.INDEXING)
        # tantivy reports what the file system refuses as a ValueError.
        jobs.fail(job, jobs.GivingUp(error) if isinstance(error, ValueError) else error)
