"""A shift's right to ask its hosts.

Only the holder of a live lease sends a host anything. A lease is lost only when another process takes it
over, after it went unrenewed for its whole length. Both sides time that by their own monotonic clocks. The
holder stops sending earlier, and every transaction of its begins by renewing, so a lost lease stores nothing.
"""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

from crawladmin.crawls.models import Shift
from crawladmin.db import clock, concurrency, sql
from crawladmin.db.concurrency import LeaseLost

logger = logging.getLogger(__name__)

_SAFE_SHARE = 0.9


class Lease:
    def __init__(self, shift: Shift) -> None:
        self.shift_id = shift.pk
        self.supervisor_id = shift.supervisor_id
        self.only_crawl_id = shift.only_crawl_id
        self.leaving = False
        self._valid_until = 0.0

    @classmethod
    def begin(cls, shift_id: int) -> Lease | None:
        """None if the task was delivered twice, or too late."""
        row = Shift.objects.filter(pk=shift_id)
        if row.filter(pid=None).update(pid=os.getpid()) and (shift := row.first()):
            return cls(shift)
        return None

    def is_valid(self) -> bool:
        return clock.ticks() < self._valid_until

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """A transaction of the shift's."""
        with transaction.atomic():
            began_at = clock.ticks()
            self._renew()
            yield
            # It waited for a frozen worker's lock, say, and must not pay for that with its own lease.
            if clock.ticks() - began_at > settings.LEASE_SECONDS / 2:
                self._renew()

    def _renew(self) -> None:
        valid_until = clock.ticks() + _SAFE_SHARE * settings.LEASE_SECONDS
        statement = "UPDATE crawls_shift SET expires_at = %s, leaving = %s WHERE id = %s"
        if not sql.run(statement, clock.now() + settings.LEASE_SECONDS, self.leaving, self.shift_id):
            self._valid_until = 0.0
            raise LeaseLost
        transaction.on_commit(lambda: setattr(self, "_valid_until", valid_until))

    def declare_holding(self, holding: dict[int, int]) -> None:
        sql.run("UPDATE crawls_shift SET holding = %s WHERE id = %s", json.dumps(holding), self.shift_id)

    def held_by_others(self, crawl_id: int) -> int:
        others = Shift.objects.exclude(pk=self.shift_id).values_list("holding", flat=True)
        return sum(holding.get(str(crawl_id), 0) for holding in others)

    def end(self) -> None:
        """Gives up whatever is still leased."""
        self._valid_until = 0.0
        with transaction.atomic():
            _take_over(self.shift_id)


class LeaseMonitor:
    """Times each lease by this process's ticks, from when it was last seen renewed."""

    def __init__(self, first_lease_seconds: float) -> None:
        self._first_lease_seconds = first_lease_seconds  # for a shift that no worker has begun
        self._deadlines: dict[tuple[int, float], float] | None = None

    def take_over_expired(self, *, has_shifts: bool = True) -> None:
        leases = sql.rows("SELECT id, expires_at, pid FROM crawls_shift") if has_shifts else []
        self._deadlines = {(pk, until): self._deadline(pk, until, pid) for pk, until, pid in leases}
        expired = [lease for lease, deadline in self._deadlines.items() if deadline <= clock.ticks()]
        if expired and concurrency.cut_off_frozen_shifts():
            logger.warning("A worker froze in the middle of a transaction, which was rolled back.")
        unrenewed = (
            f"SELECT 1 FROM crawls_shift s WHERE id = %s AND expires_at = %s{concurrency.unless_locked('s')}"
        )
        for shift_id, until in expired:
            with transaction.atomic():
                if sql.rows(unrenewed, shift_id, until):
                    _take_over(shift_id)

    def _deadline(self, shift_id: int, until: float, pid: int | None) -> float:
        length = settings.LEASE_SECONDS if pid else self._first_lease_seconds
        if self._deadlines is None:  # at the first look, only the clock can tell how much is left
            return clock.ticks() + min(until - clock.now(), length)
        return self._deadlines.get((shift_id, until)) or clock.ticks() + length


def _take_over(shift_id: int) -> None:
    if not sql.run("DELETE FROM crawls_shift WHERE id = %s", shift_id):
        return
    # Nobody knows when its last requests ended, so each host is treated as if it had answered just now.
    now = clock.now()
    sql.run(
        "UPDATE crawls_host SET shift_id = NULL, answered_at = %s, "
        "next_at = CASE WHEN next_at > %s + pause THEN next_at ELSE %s + pause END WHERE shift_id = %s",
        *(now, now, now, shift_id),
    )
    sql.run("UPDATE crawls_quotause SET shift_id = NULL, ended_at = %s WHERE shift_id = %s", now, shift_id)
