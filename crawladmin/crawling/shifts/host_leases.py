"""Leases a shift its fair share of each crawl's due hosts, and releases those that are idle.

The plain SQL here needs SQLite's index hint (`+column`), or runs for each host or in the supervisor's loop.
"""

import math
from collections import Counter
from collections.abc import Callable

from django.db.models import Q

from crawladmin.crawling import clock_jumps
from crawladmin.crawling.shifts.hosts import LeasedHost, Permit, QueueBuffer
from crawladmin.crawling.shifts.lease import Lease
from crawladmin.crawling.stored_times import TimeCorrection
from crawladmin.crawls.models import Crawl, Host
from crawladmin.db import clock, sql
from crawladmin.db.concurrency import unless_locked
from crawladmin.frontier import quotas
from crawladmin.frontier.fetch_task import FetchTask

MAX_HOSTS = 1000
CLAIM_AHEAD = 1.0  # seconds before its pause ends that a host may be leased
KEEP_AHEAD = 2.0  # a host that must wait longer than this is released
TURN_SECONDS = 2.0  # how long a host is kept from a crawl that this shift does not serve
_HOSTS = sql.table(Host)
_SAVED = ("shift_id", "answered_at", "next_at", "asked_until", "pause", "crawl_delay", "backoff", "address")
_DUE = (
    "FROM crawls_queue q JOIN crawls_host h ON h.id = q.host_id "
    "WHERE q.crawl_id = %s AND q.due_at <= %s AND h.next_at <= %s"
)


def count_due_hosts(crawl_id: int, now: float, limit: int) -> int:
    statement = f"SELECT COUNT(DISTINCT host_id) FROM (SELECT q.host_id {_DUE} LIMIT %s) due"
    return int(sql.rows(statement, crawl_id, now, now + CLAIM_AHEAD, limit)[0][0])


class HostLeases:
    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        self.hosts: dict[int, LeasedHost] = {}
        self.unused_permits: list[Permit] = []
        self.live_shifts = 1
        self.has_work = True  # some host is due, though perhaps another shift has it
        self._yielded_until: dict[int, float] = {}  # by host id: left to other shifts until then

    def balance(self, crawl_ids: list[int], now: float) -> None:
        """Leases more hosts, or marks some to be released. Call in a transaction."""
        shifts = [only for (only,) in sql.rows("SELECT only_crawl_id FROM crawls_shift WHERE NOT leaving")]
        self.live_shifts = max(1, len(shifts))
        self.has_work = False
        self._yield_shared_hosts(shifts, now)
        staying = [host for host in self.hosts.values() if not host.is_leaving]
        mine = Counter(crawl_id for host in staying for crawl_id in _crawls_of(host))
        for crawl_id in crawl_ids:
            sharing = max(1, sum(only in (None, crawl_id) for only in shifts))
            most = max(1, MAX_HOSTS // len(crawl_ids))
            due = count_due_hosts(crawl_id, now, 2 * most * sharing)
            self.has_work |= due > 0
            share = min(most, math.ceil(due / sharing))
            if mine[crawl_id] < share:
                self._claim(crawl_id, share - mine[crawl_id], now)
            elif (surplus := mine[crawl_id] - share - share // 10) > 0:
                spare = [host for host in staying if _crawls_of(host) == {crawl_id}]
                for host in sorted(spare, key=lambda host: len(host.unstored))[:surplus]:
                    host.is_leaving = True

    def unstored(self, crawl_id: int) -> list[FetchTask]:
        """Returns a crawl's tasks that were sent and are not yet stored."""
        tasks = (task for host in self.hosts.values() for task in host.unstored.values())
        return [task for task in tasks if task.crawl_id == crawl_id]

    def reserved_pages(self, crawl_id: int) -> int:
        return sum(host.reserved_pages(crawl_id) for host in self.hosts.values())

    def correct_times(self, jump: clock.Jump) -> None:
        """Corrects the hosts' times after the clock has jumped. Call in a transaction."""
        shift_id = self.lease.shift_id
        _HOSTS.update([host.row for host in self.hosts.values()], _SAVED)
        if jump.seconds > 0:
            # Free hosts too, since this shift may lease one before its supervisor has noticed.
            clock_jumps.keep_short_pauses(Host.objects.filter(Q(shift=None) | Q(shift=shift_id)), jump)
        else:
            TimeCorrection("crawls.Host", jump).apply(shift=shift_id)
        self._yielded_until.clear()
        for row in _HOSTS.select("shift_id = %s", shift_id):
            host = self.hosts[row.pk]
            host.row, host.slot_at, host.leased_at = row, None, jump.after
            for task in host.unstored.values():
                task.ended_at = min(task.ended_at, jump.after)

    def release_idle(self, now: float) -> None:
        """Releases the hosts that have nothing to do soon, and saves the others where needed."""
        idle = []
        for host in self.hosts.values():
            if buffer := host.next_buffer():
                host.row.next_at = host.ready_at(buffer.tasks[0])
                host.row.crawl_delay = buffer.tasks[0].crawl_delay
            if not host.unstored and (
                host.is_leaving or not host.buffers or host.row.next_at > now + KEEP_AHEAD
            ):
                idle.append(host)
        self._release(idle, now)
        changed = [host for host in self.hosts.values() if host.needs_saving]
        _HOSTS.update([host.row for host in changed], _SAVED)
        for host in changed:
            host.needs_saving = False

    def _release(self, hosts: list[LeasedHost], now: float) -> None:
        buffers = [buffer for host in hosts for buffer in host.buffers]
        self.unused_permits += [permit for buffer in buffers for permit in buffer.permits]
        for host in hosts:
            self.hosts.pop(host.row.pk).row.shift_id = None
        _HOSTS.update([host.row for host in hosts], _SAVED)
        # Round robin: the queues that were served go behind those that had no turn.
        served = [buffer.queue_id for buffer in buffers if buffer.was_served]
        ahead = "SELECT id FROM crawls_queue q WHERE +due_at < %s AND id IN ({})" + unless_locked("q")
        sql.run_in(f"UPDATE crawls_queue SET due_at = %s WHERE id IN ({ahead})", served, now, now)
        self.return_permits()

    def drop_buffers(self, is_unwanted: Callable[[QueueBuffer], bool]) -> None:
        for host in self.hosts.values():
            for buffer in list(filter(is_unwanted, host.buffers)):
                self.unused_permits += buffer.permits
                host.buffers.remove(buffer)

    def return_permits(self) -> None:
        quotas.give_back(self.unused_permits)
        self.unused_permits = []

    def _claim(self, crawl_id: int, count: int, now: float) -> None:
        self._yielded_until = {pk: until for pk, until in self._yielded_until.items() if until > now}
        statement = f"SELECT q.host_id {_DUE} AND h.shift_id IS NULL ORDER BY q.due_at LIMIT %s"
        statement += unless_locked("h")
        found = sql.rows(statement, crawl_id, now, now + CLAIM_AHEAD, count + len(self._yielded_until))
        wanted = [host_id for (host_id,) in found if host_id not in self._yielded_until][:count]
        claim = "UPDATE crawls_host SET shift_id = %s WHERE shift_id IS NULL AND id IN ({})"
        sql.run_in(claim, sorted(set(wanted)), self.lease.shift_id)
        for row in _HOSTS.select_in("+shift_id = %s AND id IN ({})", set(wanted), self.lease.shift_id):
            self.hosts[row.pk] = LeasedHost(row, now)

    def _yield_shared_hosts(self, shifts: list[int | None], now: float) -> None:
        """A shift that serves only one crawl takes turns at the hosts that other crawls' shifts need too."""
        only = self.lease.only_crawl_id
        if only is None or all(each == only for each in shifts):
            return
        statement = (
            "SELECT q.host_id, q.crawl_id FROM crawls_queue q JOIN crawls_crawl c ON c.id = q.crawl_id "
            "WHERE c.state = %s AND +q.crawl_id <> %s AND +q.due_at <= %s AND q.host_id IN ({})"
        )
        rivals = sql.rows_in(statement, self.hosts, Crawl.State.RUNNING.value, only, now)
        for host_id in {host_id for host_id, crawl_id in rivals if crawl_id in shifts or None in shifts}:
            host = self.hosts[host_id]
            if now > host.leased_at + TURN_SECONDS:
                host.is_leaving = True
                self._yielded_until[host_id] = max(now, host.row.next_at) + TURN_SECONDS


def _crawls_of(host: LeasedHost) -> set[int]:
    return {buffer.crawl_id for buffer in host.buffers}
