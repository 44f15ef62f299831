"""Keeps as many shifts going as there are workers and hosts that are due."""

import logging
import socket
import time

from django.conf import settings
from django.db import transaction

from crawladmin.crawling.shifts.host_leases import count_due_hosts
from crawladmin.crawling.shifts.lease import LeaseMonitor
from crawladmin.crawls.models import Shift
from crawladmin.db import clock, disk
from crawladmin.runtime.supervision.cluster import Cluster

logger = logging.getLogger(__name__)

_PICK_UP_SECONDS = 8
_DISMISSAL_SECONDS = 3
# Left to itself, glibc keeps freed blocks of up to 32 MB for reuse, separately for each of many threads.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**20), "MALLOC_TRIM_THRESHOLD_": str(4 * 2**20)}


class FetchWorkers:
    def __init__(
        self, supervisor_id: int, workers: int, only_crawl_id: int | None, warnings: socket.socket
    ) -> None:
        self._supervisor_id = supervisor_id
        self._workers = workers
        self._only_crawl_id = only_crawl_id
        # A shift that waits for its last slow request needs a process, but must not hold up its successor.
        self.cluster = Cluster(
            f"fetch-{supervisor_id}", 2 * workers, "crawladmin.crawling.shifts.shift", warnings, **_ALLOCATOR
        )
        self._first_lease_seconds = max(settings.LEASE_SECONDS, 2 * _PICK_UP_SECONDS)
        self._leases = LeaseMonitor(self._first_lease_seconds)
        self._unanswered_since: float | None = None
        self._shortage: str | None = None

    def top_up(self, running_ids: list[int]) -> None:
        self.cluster.ensure_running()
        shifts = list(Shift.objects.all())
        self._leases.take_over_expired(has_shifts=bool(shifts))
        mine = [shift for shift in shifts if shift.supervisor_id == self._supervisor_id]
        self._restart_if_stuck([shift.pid for shift in mine])
        room = min(self._workers - sum(not each.leaving for each in mine), self.cluster.workers - len(mine))
        served = [crawl_id for crawl_id in running_ids if self._only_crawl_id in (None, crawl_id)]
        if room <= 0 or not served or self._is_short_of_disk():
            return
        working = sum(
            not each.leaving and each.only_crawl_id in (None, self._only_crawl_id) for each in shifts
        )
        due = sum(count_due_hosts(crawl_id, clock.now(), 4 * (working + room)) for crawl_id in served)
        if due > working:
            self._send(min(room, due - working))

    def dismiss(self) -> None:
        """Lets the shifts store what they have and give back their hosts."""
        mine = Shift.objects.filter(supervisor_id=self._supervisor_id)
        mine.filter(pid=None).delete()
        mine.update(dismissed=True)
        deadline = time.monotonic() + _DISMISSAL_SECONDS
        while mine.exists() and time.monotonic() < deadline:
            time.sleep(0.02)

    def _send(self, count: int) -> None:
        # All at once, so that the first to start leaves the others their share.
        with transaction.atomic():
            for _ in range(count):
                shift = Shift.objects.create(
                    supervisor_id=self._supervisor_id,
                    only_crawl_id=self._only_crawl_id,
                    expires_at=clock.now() + self._first_lease_seconds,
                )
                self.cluster.send("crawladmin.crawling.shifts.shift.run_shift", shift.pk)

    def _restart_if_stuck(self, pids: list[int | None]) -> None:
        """A worker that is killed while idle takes the lock of django-q's queue with it."""
        if None not in pids or not self.cluster.is_up():
            self._unanswered_since = None
        elif self._unanswered_since is None:
            self._unanswered_since = time.monotonic()
        elif time.monotonic() > self._unanswered_since + _PICK_UP_SECONDS:
            logger.warning("The fetch workers do not answer, and are being restarted.")
            self.dismiss()
            self.cluster.kill()
            self.cluster.forget_tasks()
            self._unanswered_since = None

    def _is_short_of_disk(self) -> bool:
        shortage = disk.shortage()
        if shortage and not self._shortage:
            logger.warning(shortage)
        self._shortage = shortage
        return bool(shortage)
