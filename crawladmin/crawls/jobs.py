"""Long work on a crawl, run by django-q on the jobs queue.

A job is a generator. It yields between short steps, holding no transaction, and its `done`, `total` and
`result` are then saved. After a kill it is called again with what was last saved.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from crawladmin.crawls import sql
from crawladmin.crawls.locks import file_lock
from crawladmin.crawls.machines.sharing import OUTAGES, is_outage
from crawladmin.crawls.models import Job

logger = logging.getLogger(__name__)

Steps = Iterator[None]
MAX_STALLS = 3
_REST_SHARE = 0.25
_SAVE_SECONDS = 0.25
_kinds: dict[str, str] = {}


class GivingUp(Exception):
    """A job cannot go on, through no fault in the code. The message is shown to the operator."""


def register(kind: str, function_path: str) -> None:
    """Apps name their jobs in `ready()`. Only the process that runs one imports it."""
    _kinds[kind] = function_path


def request(crawl_id: int, kind: str, **arguments: Any) -> Job:
    """Starts a job. It replaces any earlier one of its kind, which stops at its next step."""
    Job.objects.filter(crawl_id=crawl_id, kind=kind).delete()
    return Job.objects.create(crawl_id=crawl_id, kind=kind, arguments=arguments)


def ensure(crawl_id: int, kind: str) -> None:
    """Starts a job, unless one of its kind is open."""
    if not Job.objects.filter(crawl_id=crawl_id, kind=kind, state=Job.State.OPEN).exists():
        request(crawl_id, kind)


def close(job: Job) -> None:
    """Call in the transaction that finds nothing left, so that whoever brings more sees no open job."""
    Job.objects.filter(pk=job.pk).update(state=Job.State.DONE)


def retry_failed(crawl_id: int) -> None:
    Job.objects.filter(crawl_id=crawl_id, state=Job.State.FAILED).update(
        state=Job.State.OPEN, stalls=0, error=""
    )


def open_jobs() -> list[tuple[int, str, int]]:
    """The id, kind and crawl of each, oldest first."""
    return sql.rows("SELECT id, kind, crawl_id FROM crawls_job WHERE state = 'open' ORDER BY id")


def lock_name(kind: str, crawl_id: int) -> str:
    return f"{kind}-{crawl_id}"


@contextmanager
def writing_step() -> Iterator[None]:
    """A job's transaction. It rests afterwards, since on SQLite other writers only poll for their turn."""
    with transaction.atomic():
        started_at = time.monotonic()
        yield
    if connection.vendor == "sqlite":
        time.sleep((time.monotonic() - started_at) * _REST_SHARE)


def run_job(job_id: int) -> None:
    still_open = Job.objects.filter(pk=job_id, state=Job.State.OPEN)
    try:
        _run_if_free(still_open)
    except OUTAGES as error:
        # A busy, full or restarting database is no fault of the job, which is sent again.
        logger.warning("A job was interrupted, and will go on: %s", error)
        with suppress(*OUTAGES):
            still_open.update(stalls=0)


def _run_if_free(still_open: QuerySet[Job]) -> None:
    if (job := still_open.first()) is None:
        return
    with file_lock(lock_name(job.kind, job.crawl_id)) as held:
        if not held or (job := still_open.first()) is None:
            return
        try:
            if job.stalls >= MAX_STALLS:
                raise RuntimeError(f"its worker died {MAX_STALLS} times at the same step")
            still_open.update(stalls=job.stalls + 1)
            _run_steps(job)
        except Exception as error:
            if is_outage(error):
                raise
            if not isinstance(error, GivingUp):
                logger.exception("The %s job failed", job.kind)
            still_open.update(state=Job.State.FAILED, error=str(error), ended_at=timezone.now())


def _run_steps(job: Job) -> None:
    row = Job.objects.filter(pk=job.pk)
    saved_at = float("-inf")
    for _ in import_string(_kinds[job.kind])(job):
        if time.monotonic() - saved_at >= _SAVE_SECONDS:
            if not row.update(done=job.done, total=job.total, result=job.result, stalls=0):
                return
            saved_at = time.monotonic()
    row.update(
        state=Job.State.DONE, done=job.total, total=job.total, result=job.result, ended_at=timezone.now()
    )
