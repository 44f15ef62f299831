"""Long work on a crawl, run by django-q on the jobs queue.

A job is a generator. It yields between short steps, holding no transaction, and its `done`, `total` and
`result` are then saved. After a kill or a failure it is called again with what was last saved.
`crawls/apps.py` and `search/apps.py` map each kind of job to its function.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from crawladmin.crawls.models import Job
from crawladmin.db import disk, sql
from crawladmin.db.concurrency import OUTAGES, is_outage
from crawladmin.db.file_locks import file_lock
from crawladmin.db.space.sqlite import current_log

logger = logging.getLogger(__name__)

Steps = Iterator[None]
MAX_STALLS = 3
QUICK_RETRIES = 2  # a command waits for these, and then reports the failure
INDEXING = "index"  # the indexer runs this kind itself
_OUTAGE_SECONDS = 2
_PATIENCE_SECONDS = 30
_REST_SHARE = 0.25
SAVE_SECONDS = 0.25
_kinds: dict[str, str] = {}


class GivingUp(Exception):
    """A job cannot go on, through no fault in the code. The message is shown to the operator."""


def register(kind: str, function_path: str) -> None:
    """Call in an app's `ready()`. Only the process that runs the job imports its function."""
    _kinds[kind] = function_path


def request(crawl_id: int, kind: str, **arguments: Any) -> Job:
    """Starts a job. It replaces any earlier one of its kind, which stops at its next step."""
    Job.objects.filter(crawl_id=crawl_id, kind=kind).delete()
    return Job.objects.create(crawl_id=crawl_id, kind=kind, arguments=arguments)


def ensure(crawl_id: int, kind: str) -> None:
    """Starts a job, unless one of its kind is open or will be tried again."""
    if not Job.objects.filter(crawl_id=crawl_id, kind=kind).exclude(state=Job.State.DONE).exists():
        request(crawl_id, kind)


def close(job: Job) -> None:
    """Marks it done. Call in the transaction that finds no work left, so that new work starts a new job."""
    Job.objects.filter(pk=job.pk).update(state=Job.State.DONE)


def fail(job: Job, error: BaseException) -> None:
    """Marks it failed, to be retried later. It stays open through a short outage of the database."""
    is_explained = (
        isinstance(error, (GivingUp, OSError, sqlite3.OperationalError, *OUTAGES)) or disk.shortage()
    )
    trace = None if is_explained or job.failures else error
    logger.warning("The %s job failed, and will be tried again: %s", job.kind, error, exc_info=trace)
    row = Job.objects.filter(pk=job.pk, state=Job.State.OPEN)
    if is_outage(error) and job.failures < QUICK_RETRIES:
        time.sleep(_OUTAGE_SECONDS)
        row.update(failures=F("failures") + 1, stalls=0)
    else:
        message = str(error) or type(error).__name__
        row.update(failures=F("failures") + 1, state=Job.State.FAILED, error=message, ended_at=timezone.now())


def retry(failed: QuerySet[Job]) -> None:
    """Reopens failed jobs. Each keeps its error until it succeeds, so that the operator still sees it."""
    failed.filter(state=Job.State.FAILED).update(state=Job.State.OPEN, stalls=0)


def retry_failed(crawl_id: int) -> None:
    """Reopens a crawl's failed jobs at the operator's request, and resets their backoff."""
    Job.objects.filter(crawl_id=crawl_id, state=Job.State.FAILED).update(
        state=Job.State.OPEN, stalls=0, failures=1, error=""
    )


def awaited(crawl_id: int) -> QuerySet[Job]:
    """Returns the crawl's jobs that are open, or about to be retried."""
    is_retried_soon = Q(state=Job.State.FAILED, failures__lte=QUICK_RETRIES)
    return Job.objects.filter(Q(state=Job.State.OPEN) | is_retried_soon, crawl_id=crawl_id)


def is_served(only_crawl_id: int | None, kind: str, crawl_id: int) -> bool:
    """Whether a supervisor runs the job. One for a single crawl also runs deletions, for their space."""
    return only_crawl_id in (None, crawl_id) or kind == "delete"


def open_jobs(only_crawl_id: int | None = None) -> list[tuple[int, str, int]]:
    """Returns the id, kind and crawl of each job that `run_job` can run, oldest first."""
    # Plain SQL, since supervisors poll it.
    statement = "SELECT id, kind, crawl_id FROM crawls_job WHERE state = 'open' AND kind <> %s ORDER BY id"
    found = sql.rows(statement, INDEXING)
    return [(pk, kind, crawl_id) for pk, kind, crawl_id in found if is_served(only_crawl_id, kind, crawl_id)]


def check_stalls(stalls: int) -> None:
    if stalls >= MAX_STALLS:
        raise GivingUp(f"its worker died {MAX_STALLS} times at the same step")


def lock_name(kind: str, crawl_id: int) -> str:
    return f"{kind}-{crawl_id}"


@contextmanager
def writing_step() -> Iterator[None]:
    """A job's transaction. It sleeps afterwards, since on SQLite other writers only poll for their turn."""
    _wait_for_room()
    with transaction.atomic():
        started_at = time.monotonic()
        yield
    if connection.vendor == "sqlite":
        time.sleep((time.monotonic() - started_at) * _REST_SHARE)


def _wait_for_room() -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not connection.in_atomic_block and (log := current_log()) and not log.make_room():
        if time.monotonic() > deadline:
            raise GivingUp(
                log.lack_of_room()
                or "The disk is nearly full, and a long read such as a backup keeps the log from shrinking."
            )
        time.sleep(0.05)


def run_job(job_id: int) -> None:
    still_open = Job.objects.filter(pk=job_id, state=Job.State.OPEN)
    try:
        _run_if_free(still_open)
    except OUTAGES as error:
        logger.warning("A job must wait for the database: %s", error)
        with suppress(*OUTAGES):
            still_open.update(stalls=0)


def _run_if_free(still_open: QuerySet[Job]) -> None:
    if (job := still_open.first()) is None:
        return
    with file_lock(lock_name(job.kind, job.crawl_id)) as held:
        if not held or (job := still_open.first()) is None:
            return
        try:
            check_stalls(job.stalls)
            still_open.update(stalls=job.stalls + 1)
            _run_steps(job)
        except Exception as error:
            fail(job, error)


def _run_steps(job: Job) -> None:
    row = Job.objects.filter(pk=job.pk)
    saved_at = float("-inf")
    for _ in import_string(_kinds[job.kind])(job):
        if time.monotonic() - saved_at >= SAVE_SECONDS:
            if not row.update(done=job.done, total=job.total, result=job.result, stalls=0):
                return
            saved_at = time.monotonic()
    row.update(
        state=Job.State.DONE,
        error="",
        done=job.total,
        total=job.total,
        result=job.result,
        ended_at=timezone.now(),
    )
