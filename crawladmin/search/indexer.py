"""The one process that writes page indexes. Crawls take turns, a few hundred pages at a time."""

import logging
import time
from contextlib import nullcontext, suppress

from django.db import connection

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Crawl, Job
from crawladmin.db.concurrency import OUTAGES
from crawladmin.db.file_locks import file_lock
from crawladmin.search import upkeep
from crawladmin.search.index import schema, storage
from crawladmin.search.index.storage import IndexDamaged, detecting_damage
from crawladmin.search.index.writer import PageWriter

logger = logging.getLogger(__name__)

IDLE_SECONDS = 3.0
MAX_OPEN_WRITERS = 8
_POLL_SECONDS = 0.1
_INSPECT_SECONDS = 5.0
_STALLS = "stalls"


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
    writers = _Writers(delays_commits=idle_seconds > 0)
    busy_at, inspect_at = time.monotonic(), 0.0
    try:
        while True:
            wanted = set(upkeep.crawls_with_changes(only_crawl_id))
            if time.monotonic() >= inspect_at:
                for crawl_id in upkeep.crawls_to_rebuild(only_crawl_id):
                    wanted.add(crawl_id)
                    if not storage.is_intact(storage.pages_folder(crawl_id)):
                        writers.close(crawl_id)
                inspect_at = time.monotonic() + _INSPECT_SECONDS
            if writers.take_turns(wanted):
                busy_at = time.monotonic()
            elif time.monotonic() - busy_at >= idle_seconds and not writers.has_uncommitted():
                return
            else:
                time.sleep(_POLL_SECONDS)
    finally:
        writers.close_all()


class _Writers:
    def __init__(self, delays_commits: bool) -> None:
        self._delays_commits = delays_commits
        self._open: dict[int, PageWriter] = {}
        self._unfinished: set[int] = set()
        self._unproven: set[int] = set()  # opened, with nothing committed yet

    def take_turns(self, wanted: set[int]) -> bool:
        """Gives each crawl one turn, round robin. Returns whether any had work."""
        states = Crawl.states()
        for crawl_id in self._open.keys() - states.keys():
            self.close(crawl_id)
            storage.remove(crawl_id)
        crawl_ids = sorted((wanted | self._unfinished | self._open.keys()) & states.keys())
        self._unfinished = {pk for pk in crawl_ids if self._turn(pk, states[pk] == Crawl.State.RUNNING)}
        return bool(self._unfinished)

    def has_uncommitted(self) -> bool:
        return any(writer.uncommitted_since for writer in self._open.values())

    def close_all(self) -> None:
        for crawl_id in list(self._open):
            self.close(crawl_id)

    def _turn(self, crawl_id: int, expects_more: bool) -> bool:
        try:
            if crawl_id in self._open and self._open[crawl_id].is_invalidated:
                self.close(crawl_id)
            if crawl_id not in self._open:
                note_attempt(crawl_id)
                self._unproven.add(crawl_id)
            folder = storage.pages_folder(crawl_id)
            # An index that cannot be created is not a damaged one.
            is_new = storage.read_manifest(crawl_id, storage.PAGES) is None
            with nullcontext() if is_new else detecting_damage(crawl_id, storage.PAGES, folder):
                return self._write(crawl_id, expects_more and self._delays_commits)
        except IndexDamaged:
            self.close(crawl_id)
            return True
        except KeyboardInterrupt, SystemExit:
            raise
        except BaseException as error:  # a panic in tantivy is no Exception
            self.close(crawl_id)
            note_failure(crawl_id, error)
            return False

    def _write(self, crawl_id: int, expects_more: bool) -> bool:
        if crawl_id not in self._open:
            self._open[crawl_id] = PageWriter(crawl_id)
        writer = self._open[crawl_id]
        wrote = writer.write_some()
        # Each writer has threads and memory of its own, so those past the limit last for one turn.
        must_close = len(self._open) > MAX_OPEN_WRITERS
        if writer.uncommitted_since and (must_close or writer.is_commit_due(wrote, expects_more)):
            writer.commit()
        if crawl_id in self._unproven and not writer.uncommitted_since:
            self._unproven.remove(crawl_id)
            note_success(crawl_id)
        if must_close:
            self.close(crawl_id)
        return wrote

    def close(self, crawl_id: int) -> None:
        if writer := self._open.pop(crawl_id, None):
            with suppress(ValueError):  # its files are gone; whatever it had not committed is read again
                writer.close()


def note_attempt(crawl_id: int) -> None:
    """Counts the attempts in a row that committed nothing, since a process that dies can report nothing."""
    stalls = (storage.read_manifest(crawl_id, _STALLS) or {}).get("count", 0)
    jobs.check_stalls(stalls)
    storage.folder_of(crawl_id).mkdir(parents=True, exist_ok=True)
    storage.write_manifest(crawl_id, _STALLS, count=stalls + 1)


def note_success(crawl_id: int) -> None:
    storage.invalidate(crawl_id, _STALLS)
    for job in Job.objects.filter(crawl_id=crawl_id, kind=jobs.INDEXING, state=Job.State.OPEN):
        job.delete()


def note_failure(crawl_id: int, error: BaseException) -> None:
    """Gives the crawl a failed job, which is retried like any other, but by the indexer."""
    with suppress(OSError):
        storage.invalidate(crawl_id, _STALLS)
    # What a failed commit wrote may be what fills the disk now.
    with suppress(OSError, ValueError):
        schema.open_index(storage.pages_folder(crawl_id)).writer(num_threads=1).garbage_collect_files()
    if Crawl.visible().filter(pk=crawl_id).exists():
        job, _ = Job.objects.get_or_create(crawl_id=crawl_id, kind=jobs.INDEXING)
        # tantivy reports what the file system refuses as a ValueError.
        jobs.fail(job, jobs.GivingUp(error) if isinstance(error, ValueError) else error)
