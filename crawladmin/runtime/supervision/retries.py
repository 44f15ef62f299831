"""Opens failed jobs again: at a start, when their wait is over, or when the disk has much more room."""

import shutil
import time

from django.conf import settings
from django.db import transaction

from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Job, Queue

CHECK_SECONDS = 1
_ROOM_FACTOR = 1.5
_LEAST_GAIN_BYTES = 1000**2


class Retries:
    def __init__(self, only_crawl_id: int | None) -> None:
        self._only_crawl_id = only_crawl_id
        self._least_free: dict[int, int] | None = None  # bytes, since each job failed
        self._check_at = 0.0

    def tick(self) -> None:
        if time.monotonic() < self._check_at:
            return
        self._check_at = time.monotonic() + CHECK_SECONDS
        self._retry_due()
        if self._only_crawl_id is None:
            _resume_after_recoveries()

    def _retry_due(self) -> None:
        failed = Job.objects.filter(state=Job.State.FAILED)
        free, waiting = shutil.disk_usage(settings.DATA_DIR).free, {}
        for job in failed.only("kind", "crawl", "state", "failures", "ended_at"):
            if not jobs.is_served(self._only_crawl_id, job.kind, job.crawl_id):
                continue
            least_free = min((self._least_free or {}).get(job.pk, free), free)
            has_room = free > _ROOM_FACTOR * least_free + _LEAST_GAIN_BYTES
            if self._least_free is None or has_room or _has_waited(job):
                jobs.retry(failed.filter(pk=job.pk))
            else:
                waiting[job.pk] = least_free
        self._least_free = waiting


def _has_waited(job: Job) -> bool:
    # A failure in the future means that the clock was set back.
    return job.retry_at is None or not 0 < job.retry_at - time.time() <= job.retry_seconds


def _resume_after_recoveries() -> None:
    """A crawl may have finished for want of the URLs that its failed job has now queued."""
    for job in Job.objects.filter(state=Job.State.DONE, failures__gt=0).only("crawl"):
        with transaction.atomic():
            if Queue.objects.filter(crawl_id=job.crawl_id, size__gt=0).exists():
                control.reopen_if_finished(job.crawl)
            Job.objects.filter(pk=job.pk).update(failures=0)
