"""The django-q task that fetches pages. One run of it is a shift, which takes new work for up to a minute.

A shift is an event loop. Its `Dispatcher` sends requests and collects the answers. About once a second the
loop stores those as a batch, leases or releases hosts (`HostLeases`), and plans more requests (`Planner`).
"""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial

from django.db.models import F

from crawladmin.crawling import clock_jumps
from crawladmin.crawling.recording.batch import record_batch, store_batch, was_sent
from crawladmin.crawling.shifts.dispatcher import Dispatcher
from crawladmin.crawling.shifts.host_leases import HostLeases
from crawladmin.crawling.shifts.lease import Lease
from crawladmin.crawling.shifts.planner import Planner
from crawladmin.crawls.models import Crawl, Installation, Supervisor
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.schedule import crawls_that_may_fetch
from crawladmin.db import clock, disk, sql
from crawladmin.db.concurrency import OUTAGES, LeaseLost, is_shared
from crawladmin.db.file_locks import try_file_lock
from crawladmin.frontier import FrontierTransaction, open_frontier, quotas
from fetcher.download import Failure, HttpDownloader

logger = logging.getLogger(__name__)

SHIFT_SECONDS = 60
IDLE_SECONDS = 2
BATCH_SECONDS = 1.0
POLL_SECONDS = 0.25
DISMISSAL_SECONDS = 1.5  # how long requests in flight may go on once the supervisor is stopping
MAX_BATCH = 250
STORING_LOCK = "storing"  # on SQLite, the file lock of the shift that is storing a batch
# When a host waits for the batch it is stored early, but batches take at most this share of the time.
_BATCH_SHARE = 0.25
_COUNT_SECONDS = 1.0  # how often the request counts for the Workers screen are saved
_LOCK_RETRY_SECONDS = 0.01
_LOCK_WAIT_SECONDS = 1.0  # after this, a shift stops trying STORING_LOCK and waits for the database


def run_shift(shift_id: int) -> None:
    try:
        if lease := Lease.begin(shift_id):
            with closing(RunningShift(lease)) as shift:
                shift.run()
    except LeaseLost:
        logger.warning("A shift was too late to renew its lease. Its unstored pages will be fetched again.")
    except OUTAGES as error:
        logger.warning("A shift ended early, and its unstored pages will be fetched again: %s", error)


class RunningShift:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease  # the shift's one lease, which covers all its hosts
        self._leases = HostLeases(lease)  # those hosts
        self._jumps = clock.JumpDetector()
        self._dispatcher = Dispatcher(self._leases.hosts, HttpDownloader(lease.is_valid))
        self._dispatcher.pipeline.limit_unstored()
        self._started_at = self._busy_at = time.monotonic()
        self._dismissed_at: float | None = None
        self._polled: object = None  # when this changes, the shift plans afresh
        self._crawls: list[Crawl] = []
        self._address_rate = 1.0  # requests a second
        self._reserved: dict[int, int] = {}  # by crawl id; see `LeasedHost.reserved_pages`
        self._requests = self._failures = 0  # not yet added to the supervisor's counts
        self._poll_at = self._batch_at = self._early_batch_at = self._balance_at = 0.0
        self._due_since = self._retry_lock_at = self._count_at = 0.0
        self._has_more_to_plan = False

    def run(self) -> None:
        dispatcher, pipeline = self._dispatcher, self._dispatcher.pipeline
        while True:
            now = time.monotonic()
            if now >= self._poll_at:
                self._poll(now)
            if jump := self._jumps.look():
                self._correct_times(jump)
            if now >= self._next_batch_at() and self._try_batch(now):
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
            self._save_counts()
        except OUTAGES:
            logger.warning("A shift could not give up its lease, which will expire.")

    def _correct_times(self, jump: clock.Jump) -> None:
        with self._lease.renewing():
            self._leases.correct_times(jump)
        self._dispatcher.limiter.correct_times(jump.seconds)
        self._dispatcher.reschedule()
        # The last batch may have been stored by the old clock, after the supervisor corrected the rest.
        clock_jumps.note(jump.before)

    def _try_batch(self, now: float) -> bool:
        """Stores and plans, unless another shift is writing to SQLite. Then this one goes on fetching."""
        with nullcontext(True) if is_shared() else try_file_lock(STORING_LOCK) as is_free:
            self._due_since = self._due_since or now
            if not is_free and now < self._due_since + _LOCK_WAIT_SECONDS:
                self._retry_lock_at = now + _LOCK_RETRY_SECONDS
                return False
            self._due_since = 0.0
            self._store_and_plan()
            return True

    def _next_batch_at(self) -> float:
        """Returns when to store and plan. That is early if the batch is full, or a host waits for it."""
        if self._due_since:
            return self._retry_lock_at
        dispatcher, fetches = self._dispatcher, self._dispatcher.fetches
        if fetches and not dispatcher.pipeline.unfinished and dispatcher.has_nothing_to_send:
            return 0.0
        is_awaited = fetches and (dispatcher.waits_for_batch or dispatcher.pipeline.waits_for_store)
        if is_awaited or self._has_more_to_plan or len(fetches) >= MAX_BATCH:
            return min(self._early_batch_at, self._batch_at)
        return self._batch_at

    def _poll(self, now: float) -> None:
        """Notices a dismissal, a full disk, and crawls that were started, paused or edited."""
        self._poll_at, lease = now + POLL_SECONDS, self._lease
        if not self._dismissed_at and lease.is_dismissed():
            self._dismissed_at = now
        lease.leaving |= bool(self._dismissed_at or disk.shortage()) or now > self._started_at + SHIFT_SECONDS
        running = {} if lease.leaving else dict(crawls_that_may_fetch())
        revisions = {pk: revision for pk, revision in running.items() if lease.only_crawl_id in (None, pk)}
        polled = (revisions, lease.leaving, Installation.current_version())
        if polled != self._polled:
            self._polled, self._batch_at, self._balance_at = polled, 0.0, 0.0
            self._crawls = list(Crawl.objects.filter(pk__in=revisions).order_by("pk"))
            self._address_rate = Installation.get().requests_per_address
            for crawl in self._crawls:
                rules_of(crawl)  # compiles them now, while no transaction is open

    def _store_and_plan(self) -> None:
        """Stores first, since planning depends on the robots.txt, links and trouble that the batch brings."""
        started_at = time.monotonic()
        self._store()
        if started_at >= self._balance_at:
            self._balance()
        self._plan()
        with self._lease.renewing():
            self._leases.release_idle(clock.now())
            self._publish_reserved(list(self._reserved))
        self._dispatcher.reschedule()
        now = time.monotonic()
        self._batch_at = now + (BATCH_SECONDS if self._dispatcher.pipeline.unfinished else BATCH_SECONDS / 4)
        self._early_batch_at = now + (now - started_at) * (1 / _BATCH_SHARE - 1)
        if self._leases.has_work or self._leases.hosts:
            self._busy_at = now

    def _store(self) -> None:
        fetches, self._dispatcher.fetches = self._dispatcher.fetches, []
        for crawl_id in sorted({fetch.download.task.crawl_id for fetch in fetches}):
            of_crawl = [fetch for fetch in fetches if fetch.download.task.crawl_id == crawl_id]
            for batch in sql.chunks(of_crawl, MAX_BATCH):
                store_batch(partial(self._frontier, crawl_id), list(batch), record_batch)
        for fetch in fetches:
            task, answer = fetch.download.task, fetch.download.answer
            self._leases.hosts[task.host_id].stored(task)
            if was_sent(answer):
                self._requests += 1
                self._failures += isinstance(answer, Failure) or answer.status >= 500
        self._dispatcher.pipeline.stored(fetches)
        if clock.ticks() >= self._count_at:
            self._save_counts()

    def _save_counts(self) -> None:
        """Call outside any transaction, or a frozen shift would hold up its supervisor's heartbeat."""
        if self._requests:
            counts = {"requests": F("requests") + self._requests, "failures": F("failures") + self._failures}
            Supervisor.objects.filter(pk=self._lease.supervisor_id).update(**counts)
            self._requests = self._failures = 0
            self._count_at = clock.ticks() + _COUNT_SECONDS

    def _balance(self) -> None:
        leases, limiter = self._leases, self._dispatcher.limiter
        with self._lease.renewing():
            leases.balance([crawl.pk for crawl in self._crawls], clock.now())
            limiter.update_shares(self._lease.shift_id, leases.live_shifts, self._address_rate)
        self._balance_at = time.monotonic() + (POLL_SECONDS if leases.hosts else 0)

    def _plan(self) -> None:
        leases, planned = self._leases, set()
        self._has_more_to_plan = False
        for crawl in self._crawls if leases.hosts else ():
            with suppress(Crawl.DoesNotExist), self._frontier(crawl.pk) as frontier:
                if frontier.rules.quotas:
                    sent = leases.unstored(crawl.pk)
                    quotas.count_in_flight(frontier.rules, sent, self._lease.shift_id, frontier.now)
                if frontier.crawl.state == Crawl.State.RUNNING:
                    planner = Planner(frontier, leases)
                    planner.plan()
                    planned.add(crawl.pk)
                    self._has_more_to_plan |= planner.has_more_to_plan
                if frontier.rules.settings.max_pages:
                    self._publish_reserved([crawl.pk])
        leases.drop_buffers(lambda buffer: buffer.crawl_id not in planned)

    def _publish_reserved(self, crawl_ids: list[int]) -> None:
        for crawl_id in crawl_ids:
            self._reserved[crawl_id] = self._leases.reserved_pages(crawl_id)
        if crawl_ids:
            self._lease.publish_reserved(self._reserved)

    def _is_over(self) -> bool:
        now = time.monotonic()
        if self._leases.hosts:
            # A parser or a name lookup cannot be aborted, so a dismissed shift does not wait for it.
            return bool(self._dismissed_at and now > self._dismissed_at + DISMISSAL_SECONDS + 0.5)
        return self._lease.leaving or now > self._busy_at + IDLE_SECONDS

    @contextmanager
    def _frontier(self, crawl_id: int) -> Iterator[FrontierTransaction]:
        with self._lease.renewing(), open_frontier(crawl_id) as frontier:
            yield frontier
