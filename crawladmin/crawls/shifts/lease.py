"""A shift's right to ask its hosts.

Only the holder of a live lease sends a host anything. A lease is lost only when another process takes it
over, after it expired by the database's clock. The holder stops sending earlier than that, by its own
monotonic clock, and every transaction of its begins by renewing the lease, so a lost one stores nothing.
"""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

from crawladmin.crawls import clock, sql
from crawladmin.crawls.machines import sharing
from crawladmin.crawls.models import Shift

logger = logging.getLogger(__name__)

_SAFE_SHARE = 0.9


class LeaseLost(Exception):
    pass


class Lease:
    def __init__(self, shift: Shift) -> None:
        self.shift_id = shift.pk
        self.supervisor_id = shift.supervisor_id
        self.only_crawl_id = shift.only_crawl_id
        self.leaving = False
        self._valid_until = 0.0

    @classmethod
    def begin(cls, shift_id: int) -> "Lease | None":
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
            _take_over(self.shift_id, float("inf"))


def take_over_expired() -> None:
    now = clock.now()
    expired = sql.rows("SELECT id FROM crawls_shift WHERE expires_at < %s", now)
    if expired and sharing.cut_off_frozen_shifts():
        logger.warning("A worker froze in the middle of a transaction, which was rolled back.")
    for (shift_id,) in expired:
        with transaction.atomic():
            if sql.rows(f"SELECT 1 FROM crawls_shift s WHERE id = %s{sharing.unless_locked('s')}", shift_id):
                _take_over(shift_id, now)


def _take_over(shift_id: int, expired_before: float) -> None:
    if not sql.run("DELETE FROM crawls_shift WHERE id = %s AND expires_at < %s", shift_id, expired_before):
        return
    # Nobody knows when its last requests ended, so each host is treated as if it had answered just now.
    now = clock.now()
    sql.run(
        "UPDATE crawls_host SET shift_id = NULL, answered_at = %s, "
        "next_at = CASE WHEN next_at > %s + pause THEN next_at ELSE %s + pause END WHERE shift_id = %s",
        *(now, now, now, shift_id),
    )
    sql.run("UPDATE crawls_quotause SET shift_id = NULL, ended_at = %s WHERE shift_id = %s", now, shift_id)
