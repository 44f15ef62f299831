"""The fetch task. For up to a minute it dispatches errands, and between them stores and plans in batches."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial

from crawladmin.crawling import clock_jumps
from crawladmin.crawling.recording.batch import record_batch, store_batch
from crawladmin.crawling.shifts.dispatcher import Dispatcher
from crawladmin.crawling.shifts.host_leases import HostLeases
from crawladmin.crawling.shifts.lease import Lease
from crawladmin.crawling.shifts.meter import Meter
from crawladmin.crawling.shifts.planner import Planner
from crawladmin.crawls.fetch_hours import crawls_that_may_fetch
from crawladmin.crawls.models import Crawl, Installation
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock, disk, sql
from crawladmin.db.concurrency import OUTAGES, LeaseLost, is_shared
from crawladmin.db.file_locks import try_file_lock
from crawladmin.frontier import FrontierTransaction, open_frontier, quotas
from fetcher.download import HttpDownloader

logger = logging.getLogger(__name__)

SHIFT_SECONDS = 60
IDLE_SECONDS = 2
BATCH_SECONDS = 1.0
POLL_SECONDS = 0.25
DISMISSAL_SECONDS = 1.5  # how long requests in flight may go on once the supervisor is stopping
MAX_BATCH = 250
# When a host waits for the batch it is stored early, but batches take at most this share of the time.
_BATCH_SHARE = 0.25
_STORING = "storing"
_ASK_SECONDS = 0.01
_PATIENCE_SECONDS = 1.0  # after this, a shift lines up at the database, whoever else is storing


def run_shift(shift_id: int) -> None:
    try:
        if lease := Lease.begin(shift_id):
            with closing(RunningShift(lease)) as shift:
                shift.work()
    except LeaseLost:
        logger.warning("A shift was too late to renew its lease. Its unstored pages will be fetched again.")
    except OUTAGES as error:
        logger.warning("A shift ended early, and its unstored pages will be fetched again: %s", error)


class RunningShift:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._leases = HostLeases(lease)
        self._meter = Meter(lease.supervisor_id)
        self._jumps = clock.JumpDetector()
        self._dispatcher = Dispatcher(self._leases.hosts, HttpDownloader(lease.is_valid))
        self._dispatcher.pipeline.limit_unstored()
        self._started_at = self._busy_at = time.monotonic()
        self._dismissed_at: float | None = None
        self._orders: object = None  # all that, when it changes, calls for planning afresh
        self._crawls: list[Crawl] = []
        self._requests_per_address = 1.0
        self._holding: dict[int, int] = {}
        self._poll_at = self._batch_at = self._early_batch_at = self._balance_at = 0.0
        self._due_since = self._ask_again_at = 0.0
        self._is_hurried = False

    def work(self) -> None:
        dispatcher, pipeline = self._dispatcher, self._dispatcher.pipeline
        while True:
            now = time.monotonic()
            if now >= self._poll_at:
                self._poll(now)
            if jump := self._jumps.look():
                self._follow_clock(jump)
            if now >= self._next_batch_at() and self._took_turn(now):
                if self._is_over():
                    return
                continue
            ready_in = dispatcher.dispatch() if self._lease.is_valid() else POLL_SECONDS
            if self._dismissed_at and now > self._dismissed_at + DISMISSAL_SECONDS:
                pipeline.abort()
            dispatcher.collect(min(ready_in, min(self._poll_at, self._next_batch_at()) - now))

    def close(self) -> None:
        self._dispatcher.pipeline.close()
        try:
            self._lease.end()
            self._meter.report()
        except OUTAGES:
            logger.warning("A shift could not give up its lease, which will expire.")

    def _follow_clock(self, jump: clock.Jump) -> None:
        with self._lease.renewing():
            self._leases.follow_clock(jump)
        self._dispatcher.gate.follow_clock(jump.seconds)
        self._dispatcher.line_up()
        # Its last batch may have been stored by the old clock after its supervisor had corrected the rest.
        clock_jumps.note(jump.before)

    def _took_turn(self, now: float) -> bool:
        """SQLite has one writer at a time. Rather than wait for another shift, this one goes on fetching."""
        with nullcontext(True) if is_shared() else try_file_lock(_STORING) as is_free:
            self._due_since = self._due_since or now
            if not is_free and now < self._due_since + _PATIENCE_SECONDS:
                self._ask_again_at = now + _ASK_SECONDS
                return False
            self._due_since = 0.0
            self._store_and_plan()
            return True

    def _next_batch_at(self) -> float:
        if self._due_since:
            return self._ask_again_at
        dispatcher = self._dispatcher
        if dispatcher.fetches and not dispatcher.pipeline.unfinished and dispatcher.is_stalled:
            return 0.0
        is_awaited = dispatcher.fetches and (dispatcher.is_starved or dispatcher.pipeline.waits_for_store)
        if is_awaited or self._is_hurried or len(dispatcher.fetches) >= MAX_BATCH:
            return min(self._early_batch_at, self._batch_at)
        return self._batch_at

    def _poll(self, now: float) -> None:
        """Notices edits, pauses and the like. It reads only, and little."""
        self._poll_at = now + POLL_SECONDS
        shift_id, only = self._lease.shift_id, self._lease.only_crawl_id
        if not self._dismissed_at and sql.rows(
            "SELECT 1 FROM crawls_shift WHERE id = %s AND dismissed", shift_id
        ):
            self._dismissed_at = now
        self._lease.leaving |= (
            bool(self._dismissed_at or disk.shortage()) or now > self._started_at + SHIFT_SECONDS
        )
        running = crawls_that_may_fetch()
        served = [] if self._lease.leaving else [crawl for crawl in running if only in (None, crawl[0])]
        orders = (served, self._lease.leaving, sql.rows("SELECT version FROM crawls_installation"))
        if orders != self._orders:
            self._orders, self._batch_at, self._balance_at = orders, 0.0, 0.0
            self._crawls = list(
                Crawl.objects.filter(pk__in=[crawl_id for crawl_id, _ in served]).order_by("pk")
            )
            self._requests_per_address = Installation.get().requests_per_address
            for crawl in self._crawls:
                rules_of(crawl)

    def _store_and_plan(self) -> None:
        started_at = time.monotonic()
        self._store()
        if started_at >= self._balance_at:
            self._balance()
        self._plan()
        with self._lease.renewing():
            self._leases.release_idle(clock.now())
            self._declare_holding(list(self._holding))
        self._dispatcher.line_up()
        now = time.monotonic()
        self._batch_at = now + (BATCH_SECONDS if self._dispatcher.pipeline.unfinished else BATCH_SECONDS / 4)
        self._early_batch_at = now + (now - started_at) * (1 / _BATCH_SHARE - 1)
        if self._leases.has_work or self._leases.hosts:
            self._busy_at = now

    def _store(self) -> None:
        fetches, self._dispatcher.fetches = self._dispatcher.fetches, []
        for crawl_id in sorted({fetch.download.task.crawl_id for fetch in fetches}):
            for batch in sql.chunks(
                [each for each in fetches if each.download.task.crawl_id == crawl_id], MAX_BATCH
            ):
                store_batch(partial(self._frontier, crawl_id), list(batch), record_batch)
        for fetch in fetches:
            task = fetch.download.task
            self._leases.hosts[task.host_id].stored(task)
        self._dispatcher.pipeline.stored(fetches)
        self._meter.count(fetches)

    def _balance(self) -> None:
        leases = self._leases
        with self._lease.renewing():
            leases.balance([crawl.pk for crawl in self._crawls], clock.now())
            self._dispatcher.gate.reshare(
                self._lease.shift_id, leases.live_shifts, self._requests_per_address
            )
        self._balance_at = time.monotonic() + (POLL_SECONDS if leases.hosts else 0)

    def _plan(self) -> None:
        leases, planned = self._leases, set()
        self._is_hurried = False
        for crawl in self._crawls if leases.hosts else ():
            with suppress(Crawl.DoesNotExist), self._frontier(crawl.pk) as frontier:
                if frontier.rules.quotas:
                    quotas.count_in_flight(
                        frontier.rules, leases.busy(crawl.pk), self._lease.shift_id, frontier.now
                    )
                if frontier.crawl.state == Crawl.State.RUNNING:
                    planner = Planner(frontier, leases, self._lease)
                    planner.plan()
                    planned.add(crawl.pk)
                    self._is_hurried |= planner.has_more_to_judge
                if frontier.rules.settings.max_pages:
                    self._declare_holding([crawl.pk])
        for host in leases.hosts.values():
            for buffer in [buffer for buffer in host.buffers if buffer.crawl_id not in planned]:
                leases.drop_buffer(host, buffer)

    def _declare_holding(self, crawl_ids: list[int]) -> None:
        for crawl_id in crawl_ids:
            self._holding[crawl_id] = sum(host.holding(crawl_id) for host in self._leases.hosts.values())
        if crawl_ids:
            self._lease.declare_holding(self._holding)

    def _is_over(self) -> bool:
        if self._leases.hosts:
            # A parser or a name lookup cannot be hurried, and is not waited for.
            return bool(
                self._dismissed_at and time.monotonic() > self._dismissed_at + DISMISSAL_SECONDS + 0.5
            )
        return self._lease.leaving or time.monotonic() > self._busy_at + IDLE_SECONDS

    @contextmanager
    def _frontier(self, crawl_id: int) -> Iterator[FrontierTransaction]:
        with self._lease.renewing(), open_frontier(crawl_id) as frontier:
            yield frontier
