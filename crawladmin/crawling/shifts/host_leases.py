"""Which hosts a shift holds: its fair share of those that are due, for each crawl that it serves."""

import math
from collections import Counter

from django.db.models import Q

from crawladmin.crawling import clock_jumps
from crawladmin.crawling.shifts.hosts import LeasedHost, Permit, QueueBuffer
from crawladmin.crawling.shifts.lease import Lease
from crawladmin.crawling.stored_times import Correction
from crawladmin.crawls.models import Crawl, Host
from crawladmin.db import clock, sql
from crawladmin.db.concurrency import unless_locked
from crawladmin.frontier import quotas
from crawladmin.frontier.fetch_task import FetchTask

MAX_HOSTS = 1000
CLAIM_AHEAD = 1.0  # seconds before its pause ends that a host may be leased
KEEP_AHEAD = 2.0  # a host that must wait longer than this is given back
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
        self._lease = lease
        self.hosts: dict[int, LeasedHost] = {}
        self.unused_permits: list[Permit] = []
        self.live_shifts = 1
        self.has_work = True  # some host is due, though perhaps another shift has it
        self._yielded_until: dict[int, float] = {}

    def balance(self, crawl_ids: list[int], now: float) -> None:
        """Leases more hosts, or marks some to be given back. Call in a transaction."""
        shifts = [only for (only,) in sql.rows("SELECT only_crawl_id FROM crawls_shift WHERE NOT leaving")]
        self.live_shifts = max(1, len(shifts))
        self.has_work = False
        self._yield_contested(shifts, now)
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
                for host in sorted(spare, key=lambda host: len(host.busy))[:surplus]:
                    host.is_leaving = True

    def busy(self, crawl_id: int) -> list[FetchTask]:
        """A crawl's errands that were sent and are not yet stored."""
        tasks = (task for host in self.hosts.values() for task in host.busy.values())
        return [task for task in tasks if task.crawl_id == crawl_id]

    def follow_clock(self, jump: clock.Jump) -> None:
        """Brings the times that it holds in line with a clock that has jumped. Call in a transaction."""
        shift_id = self._lease.shift_id
        _HOSTS.update([host.row for host in self.hosts.values()], _SAVED)
        if jump.seconds > 0:
            # Free hosts too, since this shift may lease one before its supervisor has noticed.
            clock_jumps.keep_short_pauses(Host.objects.filter(Q(shift=None) | Q(shift=shift_id)), jump)
        else:
            Correction("crawls.Host", jump).apply(shift=shift_id)
        self._yielded_until.clear()
        for row in _HOSTS.select("shift_id = %s", shift_id):
            host = self.hosts[row.pk]
            host.row, host.slot_at, host.leased_at = row, None, jump.after
            for task in host.busy.values():
                task.ended_at = min(task.ended_at, jump.after)

    def release_idle(self, now: float) -> None:
        """Gives back the hosts that have nothing to do soon, and saves what is new of the rest."""
        idle = []
        for host in self.hosts.values():
            buffer = host.next_buffer()
            if buffer:
                host.row.next_at = host.ready_at(buffer.tasks[0])
                host.row.crawl_delay = buffer.tasks[0].crawl_delay
            if not host.busy and (host.is_leaving or not host.buffers or host.row.next_at > now + KEEP_AHEAD):
                idle.append(host)
        self._release(idle, now)
        with_news = [host for host in self.hosts.values() if host.has_news]
        _HOSTS.update([host.row for host in with_news], _SAVED)
        for host in with_news:
            host.has_news = False

    def _release(self, hosts: list[LeasedHost], now: float) -> None:
        rows, served = [], []
        for host in hosts:
            served += [buffer.queue_id for buffer in host.buffers if buffer.was_served]
            for buffer in list(host.buffers):
                self.drop_buffer(host, buffer)
            host.row.shift_id = None
            rows.append(self.hosts.pop(host.row.pk).row)
        _HOSTS.update(rows, _SAVED)
        # To the back of the line, behind the hosts and crawls that had no turn.
        ahead = "SELECT id FROM crawls_queue q WHERE +due_at < %s AND id IN ({})" + unless_locked("q")
        sql.run_in(f"UPDATE crawls_queue SET due_at = %s WHERE id IN ({ahead})", served, now, now)
        self.return_permits()

    def drop_buffer(self, host: LeasedHost, buffer: QueueBuffer) -> None:
        self.unused_permits += buffer.permits
        host.buffers.remove(buffer)

    def return_permits(self) -> None:
        quotas.give_back(self.unused_permits)
        self.unused_permits = []

    def _claim(self, crawl_id: int, count: int, now: float) -> None:
        self._yielded_until = {
            host_id: until for host_id, until in self._yielded_until.items() if until > now
        }
        statement = f"SELECT q.host_id {_DUE} AND h.shift_id IS NULL ORDER BY q.due_at LIMIT %s"
        statement += unless_locked("h")
        found = sql.rows(statement, crawl_id, now, now + CLAIM_AHEAD, count + len(self._yielded_until))
        wanted = [host_id for (host_id,) in found if host_id not in self._yielded_until][:count]
        claim = "UPDATE crawls_host SET shift_id = %s WHERE shift_id IS NULL AND id IN ({})"
        sql.run_in(claim, sorted(set(wanted)), self._lease.shift_id)
        for row in _HOSTS.select_in("+shift_id = %s AND id IN ({})", set(wanted), self._lease.shift_id):
            self.hosts[row.pk] = LeasedHost(row, now)

    def _yield_contested(self, shifts: list[int | None], now: float) -> None:
        """A shift that serves one crawl takes turns with those of others at the hosts that they share."""
        only = self._lease.only_crawl_id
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
