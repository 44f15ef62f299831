"""A shift's lease: its exclusive right, for a limited time, to send requests to its hosts.

A lease that goes unrenewed for its whole length is taken over by another process. Both sides time that by
their own monotonic clocks, and the holder stops sending earlier. Each of the holder's transactions begins by
renewing the lease, so a shift that has lost it stores nothing (fencing).
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Greatest

from crawladmin.crawls.models import Host, QuotaUse, Shift
from crawladmin.db import clock, concurrency, sql
from crawladmin.db.concurrency import LeaseLost

logger = logging.getLogger(__name__)

_SAFE_SHARE = 0.9  # the holder sends requests for only this share of the lease's length


class Lease:
    def __init__(self, shift: Shift) -> None:
        self.shift_id = shift.pk
        self.supervisor_id = shift.supervisor_id
        self.only_crawl_id = shift.only_crawl_id
        self.leaving = False  # the shift takes no more work
        self._row = Shift.objects.filter(pk=shift.pk)
        self._valid_until = 0.0

    @classmethod
    def begin(cls, shift_id: int) -> Lease | None:
        """Claims the shift for this process. Returns None if its task was delivered twice, or too late."""
        row = Shift.objects.filter(pk=shift_id)
        if row.filter(pid=None).update(pid=os.getpid()) and (shift := row.first()):
            return cls(shift)
        return None

    def is_valid(self) -> bool:
        return clock.ticks() < self._valid_until

    def is_dismissed(self) -> bool:
        return bool(
            sql.rows("SELECT 1 FROM crawls_shift WHERE id = %s AND dismissed", self.shift_id)
        )  # polled

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Opens a transaction that renews the lease. Raises `LeaseLost`."""
        with transaction.atomic():
            began_at = clock.ticks()
            self._renew()
            yield
            # A long wait, say for a frozen worker's lock, must not cost this shift its lease.
            if clock.ticks() - began_at > settings.LEASE_SECONDS / 2:
                self._renew()

    def _renew(self) -> None:
        valid_until = clock.ticks() + _SAFE_SHARE * settings.LEASE_SECONDS
        # Plain SQL, since this runs four times a batch.
        statement = "UPDATE crawls_shift SET expires_at = %s, leaving = %s WHERE id = %s"
        if not sql.run(statement, clock.now() + settings.LEASE_SECONDS, self.leaving, self.shift_id):
            self._valid_until = 0.0
            raise LeaseLost
        transaction.on_commit(lambda: setattr(self, "_valid_until", valid_until))

    def publish_reserved(self, pages_by_crawl: dict[int, int]) -> None:
        """Tells other shifts how much of each crawl's page limit this one has reserved."""
        self._row.update(holding=pages_by_crawl)

    def reserved_by_others(self, crawl_id: int) -> int:
        others = Shift.objects.exclude(pk=self.shift_id).values_list("holding", flat=True)
        return sum(reserved.get(str(crawl_id), 0) for reserved in others)

    def end(self) -> None:
        """Gives up whatever is still leased."""
        self._valid_until = 0.0
        with transaction.atomic():
            _take_over(self.shift_id)


class LeaseMonitor:
    """Takes over expired leases. It times each by this process's clock, from when it saw it renewed."""

    def __init__(self, first_lease_seconds: float) -> None:
        self._first_lease_seconds = first_lease_seconds  # for a shift that no worker has begun
        self._deadlines: dict[tuple[int, float], float] | None = None

    def take_over_expired(self, *, has_shifts: bool = True) -> None:
        leases = Shift.objects.values_list("pk", "expires_at", "pid") if has_shifts else []
        self._deadlines = {(pk, until): self._deadline(pk, until, pid) for pk, until, pid in leases}
        expired = [lease for lease, deadline in self._deadlines.items() if deadline <= clock.ticks()]
        if expired and concurrency.cut_off_frozen_shifts():
            logger.warning("A worker froze in the middle of a transaction, which was rolled back.")
        for shift_id, until in expired:
            with transaction.atomic():
                unrenewed = Shift.objects.filter(pk=shift_id, expires_at=until)
                if unrenewed.select_for_update(no_key=True, skip_locked=True).first():
                    _take_over(shift_id)

    def _deadline(self, shift_id: int, until: float, pid: int | None) -> float:
        length = settings.LEASE_SECONDS if pid else self._first_lease_seconds
        if self._deadlines is None:  # at the first look, only the clock can tell how much is left
            return clock.ticks() + min(until - clock.now(), length)
        return self._deadlines.get((shift_id, until)) or clock.ticks() + length


def _take_over(shift_id: int) -> None:
    if not Shift.objects.filter(pk=shift_id).delete()[0]:
        return
    # Nobody knows when its last requests ended, so each host is treated as if it had answered just now.
    now = clock.now()
    next_at = Greatest("next_at", F("pause") + now)
    Host.objects.filter(shift=shift_id).update(shift=None, answered_at=now, next_at=next_at)
    QuotaUse.objects.filter(shift=shift_id).update(shift=None, ended_at=now)
